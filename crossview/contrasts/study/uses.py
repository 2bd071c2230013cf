"""Where a word or phrase is used."""

import re
from collections.abc import Iterator
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import TaggedCorpus
from crossview.errors import InputError
from crossview.reading.words import normalise_word

LONGEST_QUERY = 200
CONTEXT_CHARACTERS = 80


class Uses(NamedTuple):
    """Places in the modelled documents, in order.

    Attributes:
        start, end: In the document's text, in characters.
        first, last: The tokens that a use covers. If it has none, as "the" has not, `last` is less than `first`.
    """

    document: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    first: NDArray[np.int64]
    last: NDArray[np.int64]

    def take(self, chosen: NDArray) -> "Uses":
        return Uses(*(column[chosen] for column in self))


def spell(word: str) -> str:
    """As `tagged.words` would have it."""
    spelling = " ".join(normalise_word(word).replace("_", " ").split())
    if not 0 < len(spelling) <= LONGEST_QUERY:
        raise InputError(f"Give a word or a phrase of 1 to {LONGEST_QUERY} characters.")
    return spelling


def rows_spelt(tagged: TaggedCorpus, spelling: str) -> NDArray[np.bool_]:
    return tagged.words["word"].isin([spelling, spelling.replace(" ", "_")]).to_numpy()


def find_uses(corpus: Corpus, word: str) -> Uses:
    """Every form of a lemma, or of some lemmas in a row, and these very words in any letter case."""
    tagged, spelling = corpus.tagged, spell(word)
    # A lemma is in use inside the phrases that hold it, too.
    within = (" " + tagged.words["word"] + " ").str.contains(f" {spelling} ", regex=False).to_numpy()
    tokens = np.flatnonzero((within | rows_spelt(tagged, spelling))[tagged.word_of_token])
    parts = [uses_at(tagged, tokens, tokens), _written(tagged, " ".join(word.split()))]
    if " " in spelling:
        parts.append(_in_a_row(tagged, spelling.split()))
    uses = Uses(*map(np.concatenate, zip(*parts, strict=True)))
    uses = uses.take(np.lexsort((-uses.end, uses.start, uses.document)))
    repeats = np.append(False, (np.diff(uses.document) == 0) & (uses.start[1:] < uses.end[:-1]))[: len(uses.end)]
    return uses.take(~repeats & corpus.document_is_modelled[uses.document])


def uses_at(tagged: TaggedCorpus, first: NDArray[np.int64], last: NDArray[np.int64]) -> Uses:
    document, offset = np.searchsorted(tagged.document_start, first, side="right") - 1, tagged.offset_of_token
    return Uses(
        document,
        offset[first].astype(np.int64),
        offset[last].astype(np.int64) + tagged.length_of_token[last],
        first,
        last,
    )


def texts_of(tagged: TaggedCorpus, documents: NDArray[np.int64]) -> Iterator[str]:
    """Each document's text, decoded once where it is asked for several times in a row."""
    for document, repeats in groupby(documents.tolist()):
        yield from repeat(tagged.texts[document].as_py(), len(list(repeats)))


def _in_a_row(tagged: TaggedCorpus, lemmas: list[str]) -> Uses:
    first = np.flatnonzero(rows_spelt(tagged, lemmas[0])[tagged.word_of_token[: 1 - len(lemmas)]])
    for step, lemma in enumerate(lemmas[1:], 1):
        first = first[rows_spelt(tagged, lemma)[tagged.word_of_token[first + step]]]
    uses = uses_at(tagged, first, first + len(lemmas) - 1)
    uses = uses.take(uses.last < tagged.document_start[uses.document + 1])
    # Words and punctuation that were not tagged may stand between the tokens.
    pattern = re.compile(r"(?:\w[\w'’]*[\s-]+)" + f"{{{len(lemmas) - 1}}}" + r"\w[\w'’]*")
    places = zip(texts_of(tagged, uses.document), uses.start.tolist(), uses.end.tolist(), strict=True)
    return uses.take(np.array([bool(pattern.fullmatch(*place)) for place in places], bool))


def _written(tagged: TaggedCorpus, words: str) -> Uses:
    pieces = re.split(r"[ _]+", words.strip("_"))
    pattern = r"[\s\xa0_]+".join(re.sub("['’]", "['’]", re.escape(piece)) for piece in pieces)
    # Arrow is much the quicker at finding the documents, and knows no characters' places.
    holds = pc.match_substring_regex(tagged.texts, pattern, ignore_case=True).to_numpy()
    whole, found = re.compile(rf"{pattern}(?!\w)", re.IGNORECASE), []
    for document in np.flatnonzero(holds).tolist():
        text, own = tagged.texts[document].as_py(), slice(*tagged.document_start[document : document + 2])
        spans = [
            match.span()
            for match in whole.finditer(text)
            if not text[max(match.start() - 1, 0) : match.start()].isalnum()
        ]
        if spans:
            (start, end), offsets = np.transpose(spans), tagged.offset_of_token[own]
            first = np.searchsorted(offsets + tagged.length_of_token[own], start, side="right")
            last = np.searchsorted(offsets, end) - 1
            found.append([np.full(len(start), document), start, end, own.start + first, own.start + last])
    return Uses(*np.hstack([np.zeros((5, 0), np.int64), *found]))


def cut_line(text: str, start: int, end: int, context: int = CONTEXT_CHARACTERS) -> tuple[str, str, str]:
    """`text[start:end]` between the whole words around it, on one line. An ellipsis marks where text is cut off."""
    left, right = text[max(0, start - context) : start], text[end : end + context]
    if start > context:
        left = "…" + left[left.find(" ") + 1 :]
    if end + context < len(text):
        right = right.rsplit(" ", 1)[0] + "…"
    # The bars keep the space, or the lack of one, on each side of the token.
    return " ".join(f"{left}|".split())[:-1], text[start:end], " ".join(f"|{right}".split())[1:]

"""What is counted on each side of a comparison: a word and its translations, or a group of words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, eye_array, vstack

from crossview.contrasts.communities import Sample
from crossview.corpus.prepared import Corpus

MIN_TOKENS = 10
# Adjectives in English, but other languages mostly say the same with determiners and adverbs, which are not counted.
_ENGLISH_QUANTIFIERS = "few fewer least less many more most much other own same several such".split()  # noqa: SIM905


@dataclass(frozen=True)
class Terms:
    """Sets of words to compare between two communities.

    Attributes:
        members: For each community, (terms, rows of `tagged.words`) with a one for each word that counts.
        direction: 1 or -1 if the term is only tested for being used more by the first or the second; else 0.
        names: Of groups. Otherwise a term is named after its word in the community that uses it more.
    """

    members: tuple[csr_array, csr_array]
    direction: NDArray[np.int64]
    names: Sequence[str] | None = None

    def tokens(self, samples: Sequence[Sample]) -> NDArray[np.float64]:
        """(2, terms) tokens in each community."""
        return np.array([members @ sample.word_totals for members, sample in zip(self.members, samples, strict=True)])

    def take(self, chosen: NDArray[np.int64]) -> "Terms":
        names = None if self.names is None else [self.names[term] for term in chosen]
        return Terms((self.members[0][chosen], self.members[1][chosen]), self.direction[chosen], names)

    def rows(self, side: int, term: int) -> NDArray[np.int32]:
        members = self.members[side]
        return members.indices[members.indptr[term] : members.indptr[term + 1]]


def indicator(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A matrix of ones at these places, however often a place is given."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return csr_array((np.ones(len(places[0]), bool), places), shape).astype(np.float32)


def translation_matrix(corpus: Corpus) -> csr_array:
    """(words, words), with a one for each dictionary pair in either direction."""
    first, second = (corpus.translations[side].to_numpy(np.int32) for side in ("first", "second"))
    size = len(corpus.tagged.words)
    return indicator(np.append(first, second), np.append(second, first), (size, size))


def has_counterpart(corpus: Corpus) -> NDArray[np.bool_]:
    """For each row of `tagged.words`, whether the other language's text has words that it can be compared with."""
    words = corpus.tagged.words
    quantifier = (words["language"] == "en") & (words["pos"] == "ADJ") & words["word"].isin(_ENGLISH_QUANTIFIERS)
    return (np.diff(translation_matrix(corpus).indptr) > 0) & ~quantifier.to_numpy()


def word_terms(corpus: Corpus, first: Sample, second: Sample, testable: NDArray[np.bool_]) -> Terms:
    """Each word against itself or, across languages, against all its translations.

    A word that is rarer than all its translations together shows nothing, for they have other meanings too. So
    across languages each word is tested only for being the commoner, and the other language's words do the rest.
    """
    same = eye_array(len(testable), dtype=np.float32, format="csr")
    if first.language == second.language:
        chosen = np.flatnonzero(testable & (first.word_totals + second.word_totals >= MIN_TOKENS))
        return Terms((same[chosen], same[chosen]), np.zeros(len(chosen), np.int64))
    translations = translation_matrix(corpus)
    translated = testable & has_counterpart(corpus)
    # A word that is the commoner has at least its community's share of the tokens that a cell needs.
    sizes = np.array([first.size.sum(), second.size.sum()])
    enough = MIN_TOKENS * sizes / max(sizes.sum(), 1) / 2
    ours = np.flatnonzero(translated & (first.word_totals > enough[0]))
    theirs = np.flatnonzero(translated & (second.word_totals > enough[1]))
    members = (vstack([same[ours], translations[theirs]], "csr"), vstack([translations[ours], same[theirs]], "csr"))
    terms = Terms(members, np.repeat([1, -1], [len(ours), len(theirs)]))
    return terms.take(np.flatnonzero(terms.tokens((first, second)).sum(axis=0) >= MIN_TOKENS))


def describe(terms: Terms, samples: Sequence[Sample], words: NDArray, term: int, side: int) -> tuple[str, ...]:
    """`word, pos, translations, word_rows, versus_rows` of a term that community `side` uses more.

    `words` holds the word and part of speech of each row of `tagged.words`.
    """
    rows, versus_rows = terms.rows(side, term), terms.rows(1 - side, term)
    versus_rows = versus_rows[np.lexsort((versus_rows, -samples[1 - side].word_totals[versus_rows]))]
    name, pos = words[rows[0]] if terms.names is None else (terms.names[term], "")
    translated = samples[0].language != samples[1].language
    translations = ", ".join(dict.fromkeys(words[versus_rows, 0])) if translated else ""
    return name, pos, translations, " ".join(map(str, rows)), " ".join(map(str, versus_rows))

"""The texts that two communities are compared on: documents, with the long ones cut into passages."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.pairs import Pair, second_side
from crossview.contrasts.settings import ContrastSettings
from crossview.corpus.prepared import Corpus
from crossview.corpus.tokens import token_positions


@dataclass(frozen=True)
class Units:
    """The first side's units come first. Those of a source are together, and within it those of a cluster.

    Attributes:
        tokens: (units, rows of `tagged.words`) with an entry of 1 for each token. Repeats are not summed.
        document: The number in the corpus of each unit's document.
        stretch: The number of the longer stretch of text that each unit is judged by.
        language: An index into `tagged.languages`.
        cluster: Units with the same number are not independent.
        source: Numbered from 0. A source that writes for both sides is two, and without sources each side is one.
        side_of_source: 0 or 1.
    """

    tokens: csr_array
    document: NDArray[np.int64]
    stretch: NDArray[np.int64]
    language: NDArray[np.int8]
    cluster: NDArray[np.int32]
    source: NDArray[np.int32]
    side_of_source: NDArray[np.int8]

    @cached_property
    def side(self) -> NDArray[np.int8]:
        return self.side_of_source[self.source]

    @cached_property
    def totals(self) -> NDArray[np.float64]:
        """(2, rows of `tagged.words`) each side's tokens."""
        return np.array([np.ones(own.shape[0]) @ own for own in map(self.tokens_of, (0, 1))])

    def stretches(self) -> "Units":
        """The same text with a unit for each stretch. It is `self` if no stretch has several."""
        first = np.flatnonzero(np.diff(self.stretch, prepend=-1))
        if len(first) == len(self.stretch):
            return self
        arrays = self.tokens.data, self.tokens.indices, self.tokens.indptr[np.append(first, -1)]
        fields = {name: getattr(self, name)[first] for name in ("document", "stretch", "language", "cluster", "source")}
        return replace(self, tokens=csr_array(arrays, (len(first), self.tokens.shape[1])), **fields)

    def tokens_of(self, side: int) -> csr_array:
        first, last = np.searchsorted(self.side, [side, side + 1])
        start = self.tokens.indptr[first : last + 1]
        own = slice(start[0], start[-1])
        arrays = self.tokens.data[own], self.tokens.indices[own], start - start[0]
        return csr_array(arrays, (last - first, self.tokens.shape[1]))


def make_units(corpus: Corpus, pair: Pair, passage_tokens: int = ContrastSettings.passage_tokens) -> Units:
    """Cut long documents into stretches of about five passages, and in one language those into passages.

    What a stretch is about is guessed from its nouns, and the guesses are alike only if the lengths are. So it is no
    longer than the shorter side's median document. Passages keep a word beside its own nouns. Across languages that
    would single out idioms, which each language words in its own way.
    """
    tagged, second = corpus.tagged, second_side(corpus, pair)
    documents = np.flatnonzero(corpus.document_is_modelled & np.isin(tagged.community_of_document, [pair[0], *second]))
    side = (tagged.community_of_document[documents] != pair[0]).astype(np.int8)
    languages = np.array([tagged.languages.index(community.language) for community in tagged.communities], np.int8)
    language = languages[tagged.community_of_document]
    translated = (languages[second] != languages[pair[0]]).any()
    source = side if corpus.source_of_document is None else corpus.source_of_document[documents]
    cluster = documents if corpus.cluster_of_document is None else corpus.cluster_of_document[documents]
    order = np.lexsort((cluster, source, side))
    documents, side, source, cluster = documents[order], side[order], source[order], cluster[order]
    new_source = np.append(True, (np.diff(side) != 0) | (np.diff(source) != 0))
    new_cluster = new_source | np.append(True, np.diff(cluster) != 0)

    lengths = np.diff(tagged.document_start)[documents]
    usual = np.clip(pd.Series(lengths).groupby(side).median().min(), 1, 5 * passage_tokens)
    words = tagged.word_of_token[token_positions(tagged.document_start[documents], lengths)]
    start = np.append(0, np.cumsum(lengths))
    _mix_word_lists(
        words, start, lengths > 2 * min(usual, passage_tokens), (tagged.words["kind"] == "topic").to_numpy()
    )
    document_of_stretch, cuts = _cut(start, usual)
    stretch, cuts = _cut(cuts, np.inf if translated else passage_tokens)
    owner, cuts = document_of_stretch[stretch], cuts.astype(np.int32 if len(words) < 2**31 else np.int64)
    return Units(
        tokens=csr_array((np.ones(len(words), np.float32), words, cuts), (len(owner), len(tagged.words))),
        document=documents[owner],
        stretch=stretch,
        language=language[documents[owner]],
        cluster=np.cumsum(new_cluster, dtype=np.int32)[owner] - 1,
        source=np.cumsum(new_source, dtype=np.int32)[owner] - 1,
        side_of_source=side[new_source],
    )


def _cut(start: NDArray[np.int64], length: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Cut texts of over twice this length into pieces of about that. Gives each piece's text, and the starts."""
    lengths = np.diff(start)
    pieces = np.where(lengths > 2 * length, np.rint(lengths / length), 1).astype(np.int64)
    text, piece = np.repeat(np.arange(len(lengths)), pieces), token_positions(np.zeros_like(pieces), pieces)
    return text, np.append(start[text] + piece * lengths[text] // pieces[text], start[-1])


def _mix_word_lists(
    words: NDArray[np.int32], start: NDArray[np.int64], cut: NDArray[np.bool_], is_topic_word: NDArray[np.bool_]
) -> None:
    """A document that came as two lists of words is shuffled, so that each of its passages gets both kinds."""
    is_topic = is_topic_word[words]
    changes = np.flatnonzero(is_topic[1:] != is_topic[:-1]) + 1
    within = np.searchsorted(changes, start[1:]) - np.searchsorted(changes, start[:-1], side="right")
    random = np.random.default_rng(0)
    for document in np.flatnonzero(cut & (within == 1)):
        random.shuffle(words[start[document] : start[document + 1]])

"""What `infer` returns: new documents' topics, as tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.corpus.tagged import TaggedCorpus
from crossview.errors import InputError
from crossview.evaluation.measures import translation_retrieval

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, repr=False)
class Inference:
    """New documents with their topics, in the order of the input.

    Attributes:
        shares: (documents, topics) sparse mixtures. The row of a document with no known topic word is empty.
        kind_of_token: 0 for a topic word, 1 for a perspective word, -1 for a word that the model lacks.
        topic_of_token, probability_of_token: The likeliest topic, or -1, and how likely it is.
        corpus_words: The first so many rows of `tagged.words` were in the model's own corpus.
    """

    tagged: TaggedCorpus
    shares: csr_array
    kind_of_token: NDArray[np.int8]
    topic_of_token: NDArray[np.int16]
    probability_of_token: NDArray[np.float32]
    corpus_words: int

    @cached_property
    def documents(self) -> pd.DataFrame:
        """`id, community, status`, the tokens that were used and those `unseen`, and the `main_topic`."""
        start = self.tagged.document_start
        topic_words, perspective_words, unseen = (
            np.diff(np.searchsorted(np.flatnonzero(self.kind_of_token == kind), start)) for kind in (0, 1, -1)
        )
        return self._names(np.arange(len(unseen))).assign(
            status=np.select([topic_words > 0, np.diff(start) > 0], ["ok", "no known topic word"], "empty"),
            topic_words=topic_words,
            perspective_words=perspective_words,
            unseen_words=unseen,
            main_topic=pd.arrays.IntegerArray(self.shares.argmax(axis=1).astype(np.int64), topic_words == 0),
        )

    @property
    def mixtures(self) -> pd.DataFrame:
        """`documents`, with a column for each topic's share. Without a known topic word, all shares are equal."""
        return pd.concat(self.mixture_parts())

    @property
    def tokens(self) -> pd.DataFrame:
        """A row a noun, verb or adjective: its document, its place in the text, and its likeliest `topic`, if any."""
        return pd.concat(self.token_parts(), ignore_index=True)

    @cached_property
    def unseen(self) -> pd.DataFrame:
        """The words that the model lacks, commonest first, and whether its corpus had them but left them out."""
        words = self.tagged.words[["language", "word", "pos", "kind"]]
        tokens = np.bincount(self.tagged.word_of_token[self.kind_of_token < 0], minlength=len(words))
        table = words.assign(tokens=tokens, in_corpus=np.arange(len(words)) < self.corpus_words)[tokens > 0]
        return table.sort_values("tokens", ascending=False, kind="stable", ignore_index=True)

    def retrieval(self) -> pd.DataFrame:
        """For documents that translate each other and have the same id: from each language to each other, how
        often the translation has the nearest mixture."""
        language = np.array([each.language for each in self.tagged.communities])[self.tagged.community_of_document]
        rows = self.documents[["id"]].assign(row=np.arange(len(language)))
        sides = {code: rows[language == code].drop_duplicates("id", keep=False) for code in self.tagged.languages}
        found = []
        for source, target in permutations(sides, 2):
            if len(pairs := sides[source].merge(sides[target], on="id")) > 1:
                shares = (self.shares[pairs[column].to_numpy()] for column in ("row_x", "row_y"))
                found.append((source, target, len(pairs), translation_retrieval(*shares)))
        if not found:
            raise InputError("--translations needs documents in two languages, where translations have the same id.")
        return pd.DataFrame(found, columns=["from", "to", "pairs", "accuracy"])

    def _names(self, documents: NDArray[np.intp]) -> pd.DataFrame:
        tagged = self.tagged
        names = pd.array([community.name for community in tagged.communities], "string")
        ids = tagged.documents["id"].array.take(documents)
        return pd.DataFrame({"id": ids, "community": names.take(tagged.community_of_document[documents])})

    def mixture_parts(self) -> Iterator[pd.DataFrame]:
        """`mixtures`, a few rows at a time."""
        count, topics = self.shares.shape
        for start in range(0, count, step := _CELLS_AT_ONCE // topics):
            documents, shares = self.documents[start : start + step], self.shares[start : start + step].toarray()
            shares[~shares.any(axis=1)] = 1 / topics
            yield documents.join(pd.DataFrame(shares.astype(float).round(7), documents.index).add_prefix("topic_"))

    def token_parts(self) -> Iterator[pd.DataFrame]:
        """`tokens`, a few rows at a time."""
        tagged, count = self.tagged, len(self.topic_of_token)
        for start in range(0, max(count, 1), step := _CELLS_AT_ONCE // 10):
            tokens = np.arange(start, min(start + step, count))
            words, topics = tagged.words.iloc[tagged.word_of_token[tokens]], self.topic_of_token[tokens]
            yield self._names(np.searchsorted(tagged.document_start, tokens, side="right") - 1).assign(
                offset=tagged.offset_of_token[tokens],
                length=tagged.length_of_token[tokens],
                **{name: words[name].array for name in ("word", "pos", "kind")},
                topic=pd.arrays.IntegerArray(topics, topics < 0),
                probability=np.where(topics < 0, np.nan, self.probability_of_token[tokens].astype(float).round(4)),
            )

    def __repr__(self) -> str:
        unseen, blank = (self.kind_of_token < 0).sum(), self.documents["id"][self.documents["status"] != "ok"]
        lines = [f"Topics of {len(self.documents):,} documents."]
        if unseen:
            words = ", ".join(self.unseen["word"].head(5))
            lines.append(f"Outside the model's vocabulary: {unseen:,} of {len(self.kind_of_token):,} words ({words}…).")
        if len(blank):
            lines.append(f"With no known topic word, and so equal shares: {len(blank):,} (first: id {blank.iloc[0]}).")
        return "\n".join(lines)

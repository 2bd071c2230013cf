"""Two communities under one chain: which topics they share, and the tested cells as rows of the table."""

from concurrent.futures import Executor
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.by_documents import DocumentsTest
from crossview.contrasts.by_tokens import paper_cells
from crossview.contrasts.findings import with_p_values
from crossview.contrasts.regression import Regression, is_balanced
from crossview.contrasts.result import ONE_SIDED_COLUMNS, P_VALUES
from crossview.contrasts.subjects import Subjects
from crossview.contrasts.terms import Terms, describe
from crossview.training.model import Chain

# A balanced topic is shared if each community has the evidence of this many documents or clusters on it.
MIN_TOPIC_UNITS = 3

_SIGNED = (*(f"z_{test}" for test in P_VALUES), "log2_ratio")
_SWAPPED = ("count", "documents", "rate", "in_topic")


class Comparison:
    """`topics` are the chain's numbers for the regressions' columns, and `perspective` marks the perspective words.

    `word_terms` are the single words that the pair is compared on, in topics and in any `subjects`.
    """

    def __init__(
        self,
        chain: Chain,
        topics: NDArray[np.int64],
        sides: tuple[Regression, Regression],
        perspective: NDArray[np.bool_],
        word_terms: Terms,
        test: str,
        subjects: Subjects | None,
    ) -> None:
        self.chain, self.topics, self.sides, self.test = chain, topics, sides, test
        self.perspective, self.word_terms, self.subjects = perspective, word_terms, subjects
        self.samples = (sides[0].sample, sides[1].sample)
        self.share = np.array([side.exposure / max(side.exposure.sum(), 1) for side in sides])
        self.balanced = is_balanced(self.share)
        self.units = np.array([side.effective_units for side in sides])
        self.shared = self.balanced & (test == "paper" or (self.units >= MIN_TOPIC_UNITS).all(axis=0))

    @cached_property
    def _documents_test(self) -> DocumentsTest:
        return DocumentsTest(*self.sides, self.shared, self.word_terms)

    def cells(self, terms: Terms, threads: Executor) -> pd.DataFrame:
        """The tests of these terms, each turned so that `side` of the pair uses the term more."""
        if self.test == "paper":
            cells = paper_cells(self.chain, self.samples, terms, self.topics[self.shared], self.perspective)
        else:
            cells = self._documents_test.cells(terms, threads, self.subjects if terms is self.word_terms else None)
            cells["topic"] = self.topics[cells["topic"]]
        term = cells["term"].to_numpy()
        turned = np.where(terms.direction[term] == 0, cells["log2_ratio"], terms.direction[term]) < 0
        cells.loc[turned, list(_SIGNED)] *= -1
        cells.loc[turned, ["log2_low", "log2_high"]] = -cells.loc[turned, ["log2_high", "log2_low"]].to_numpy()
        for own in _SWAPPED:
            cells.loc[turned, [own, f"versus_{own}"]] = cells.loc[turned, [f"versus_{own}", own]].to_numpy()
        cells["side"] = turned.astype(int)
        if self.test == "paper":
            return cells.assign(p_topic=cells["p_rate"], p_overall=np.nan)
        return with_p_values(cells)

    def rows(self, terms: Terms, words: NDArray, threads: Executor) -> pd.DataFrame:
        """The cells, named. `words` holds the word and part of speech of each row of `tagged.words`."""
        cells = self.cells(terms, threads)
        term, side = cells["term"].to_numpy(), cells["side"].to_numpy()
        names = np.array([sample.name for sample in self.samples], object)
        distinct, place = np.unique(2 * term + side, return_inverse=True)
        labels = pd.DataFrame(
            [describe(terms, self.samples, words, *divmod(key, 2)) for key in distinct],
            columns=["word", "pos", "translations", "word_rows", "versus_rows"],
            dtype=str,
        )
        return cells.join(labels.iloc[place].reset_index(drop=True)).assign(
            community=names[side],
            versus=names[1 - side],
            test=self.test,
            **self._subject_names(cells, words),
            topic_share=cells["in_topic"] / np.maximum(terms.tokens(self.samples)[side, term], 1),
        )

    def _subject_names(self, cells: pd.DataFrame, words: NDArray) -> dict[str, NDArray]:
        """A subject is named in the language of the side that uses the word more."""
        (names, rows), dimensions = np.full((2, len(cells)), "", object), np.zeros(len(cells), int)
        if self.subjects is not None and "noun" in cells:
            for (noun, side), places in cells.groupby(["noun", "side"]).indices.items():
                names[places] = ", ".join(words[self.subjects.naming_words(int(noun), self.samples[side].language), 0])
                rows[places] = " ".join(map(str, self.subjects.nouns[int(noun)]))
                dimensions[places] = self.subjects.dimensions
        return {"subject": names, "subject_rows": rows, "subject_dimensions": dimensions}

    def one_sided_topics(self) -> pd.DataFrame:
        """The topics that are not compared, each under the community that has more of it."""
        rows = []
        for topic in np.flatnonzero(~self.shared & (self.share.max(axis=0) > 0)):
            side = int((self.units if self.balanced[topic] else self.share)[:, topic].argmax())
            community, versus = self.samples[side], self.samples[1 - side]
            units = "clusters" if versus.clustered else "documents"
            reason = f"too few {units} in {versus.name}" if self.balanced[topic] else f"rare in {versus.name}"
            shares = self.share[[side, 1 - side], topic]
            rows.append((self.topics[topic], community.name, versus.name, *shares, reason))
        return pd.DataFrame(rows, columns=ONE_SIDED_COLUMNS)

"""Two communities under one chain: which topics they share, and the tested cells as rows of the table."""

from concurrent.futures import Executor
from functools import cached_property

import numpy as np
import pandas as pd

from crossview.contrasts.documents_test import DocumentsTest
from crossview.contrasts.paper_test import paper_cells
from crossview.contrasts.regression import Regression
from crossview.contrasts.result import ONE_SIDED_COLUMNS
from crossview.contrasts.terms import Terms, describe
from crossview.training.model import Chain

# A topic is shared if neither community's share of it is below this part of the other's,
MIN_BALANCE = 0.15
# and if each has the evidence of this many documents or clusters on it.
MIN_TOPIC_UNITS = 3

_SIGNED = ("z_rate", "z_interaction", "overall_difference", "log2_ratio")
_SWAPPED = ("count", "documents", "rate", "in_topic")


class Comparison:
    """`words` is `tagged.words`, and `word_terms` are the single words that the pair is compared on."""

    def __init__(
        self, chain: Chain, sides: tuple[Regression, Regression], words: pd.DataFrame, word_terms: Terms, test: str
    ) -> None:
        self.chain, self.sides, self.words, self.word_terms, self.test = chain, sides, words, word_terms, test
        self.samples = (sides[0].sample, sides[1].sample)
        self.share = np.array([side.exposure / max(side.exposure.sum(), 1) for side in sides])
        self.balanced = self.share.min(axis=0) > MIN_BALANCE * self.share.max(axis=0)
        self.units = np.array([side.effective_units for side in sides])
        self.shared = self.balanced & (test == "paper" or (self.units >= MIN_TOPIC_UNITS).all(axis=0))

    @cached_property
    def _documents_test(self) -> DocumentsTest:
        return DocumentsTest(*self.sides, self.shared, self.word_terms)

    def cells(self, terms: Terms, threads: Executor) -> pd.DataFrame:
        """The tests of these terms. Signed columns are positive if the first community uses the term more."""
        if self.test == "paper":
            perspective = (self.words["kind"] == "perspective").to_numpy()
            return paper_cells(self.chain, self.samples, terms, self.shared, perspective)
        return self._documents_test.cells(terms, threads)

    def rows(self, terms: Terms, threads: Executor) -> pd.DataFrame:
        """The cells, named, and turned so that `community`, which is `side` of the pair, uses the term more."""
        cells = self.cells(terms, threads)
        term = cells["term"].to_numpy()
        turned = np.where(terms.direction[term] == 0, cells["log2_ratio"], terms.direction[term]) < 0
        cells.loc[turned, list(_SIGNED)] *= -1
        cells.loc[turned, ["log2_low", "log2_high"]] = -cells.loc[turned, ["log2_high", "log2_low"]].to_numpy()
        for own in _SWAPPED:
            cells.loc[turned, [own, f"versus_{own}"]] = cells.loc[turned, [f"versus_{own}", own]].to_numpy()

        side, names = turned.astype(int), np.array([sample.name for sample in self.samples], object)
        distinct, place = np.unique(2 * term + side, return_inverse=True)
        words = self.words[["word", "pos"]].to_numpy(object)
        labels = pd.DataFrame(
            [describe(terms, self.samples, words, *divmod(key, 2)) for key in distinct],
            columns=["word", "pos", "translations", "word_rows", "versus_rows"],
            dtype=str,
        )
        return cells.join(labels.iloc[place].reset_index(drop=True)).assign(
            side=side,
            community=names[side],
            versus=names[1 - side],
            test=self.test,
            topic_share=cells["in_topic"] / np.maximum(terms.tokens(self.samples)[side, term], 1),
        )

    def one_sided_topics(self) -> pd.DataFrame:
        """The topics that are not compared, each under the community that has more of it."""
        rows = []
        for topic in np.flatnonzero(~self.shared & (self.share.max(axis=0) > 0)):
            side = int((self.units if self.balanced[topic] else self.share)[:, topic].argmax())
            community, versus = self.samples[side], self.samples[1 - side]
            units = "clusters" if versus.clustered else "documents"
            reason = f"too few {units} in {versus.name}" if self.balanced[topic] else f"rare in {versus.name}"
            rows.append((topic, community.name, versus.name, *self.share[[side, 1 - side], topic], reason))
        return pd.DataFrame(rows, columns=ONE_SIDED_COLUMNS)

"""The scores of several models on one held-out split, and the one that they favour."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossview.evaluation.split import Split
from crossview.evaluation.trial import Scores, perplexity, token_counts
from crossview.training.settings import VARIANTS

# Models this close to the best perplexity count as equally good.
TOLERANCE = 0.01


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns.

    Attributes:
        table: A row a model, as in comparison.csv. `perplexity` is over both kinds of word. `above_best` is how far it
            lies above the lowest, as a share, and `above_best_se` its standard error over documents or clusters.
        by_sweep: Each model's perplexities along the way, from single states and a sample of the held-out documents.
        documents, topic_words, perspective_words: How much was held out.
    """

    table: pd.DataFrame
    by_sweep: pd.DataFrame
    documents: int
    topic_words: int
    perspective_words: int

    @property
    def variant(self) -> str:
        """The recommended variant."""
        return str(self.table["variant"][self.table["recommended"]].item())

    @property
    def topics(self) -> int:
        """The recommended number of topics."""
        return int(self.table["topics"][self.table["recommended"]].item())

    @property
    def advice(self) -> str:
        """The recommendation and its reason, in words."""
        chosen, counts = self.table[self.table["recommended"]].iloc[0], self.table["topics"]
        if len(self.table) == 1:
            return "Only one model was scored. Give more --topics or --variants to get a recommendation."
        reason = "It predicts the held-out documents best."
        if chosen["above_best"] > 0:
            reason = f"It is the simplest that predicts about as well as the best (within {chosen['above_best']:.1%})."
        if self.topics == counts.max() > counts.min():
            reason += " More topics than were tried may do better still."
        if self.topics == counts.min() < counts.max() and self.topics > 2:
            reason += " Fewer topics than were tried may do as well."
        return f"Recommended: --topics {self.topics} --variant {self.variant}. {reason}"

    def __repr__(self) -> str:
        shown = self.table.drop(columns=["above_best", "above_best_se", "recommended"])
        return f"{shown.round(2).to_string(index=False)}\n{self.advice}"


def summarise(split: Split, scores: Mapping[tuple[str, int], Scores]) -> Comparison:
    """`scores` are by variant and number of topics."""
    cells = sorted(scores, key=lambda cell: (VARIANTS.index(cell[0]), cell[1]))
    tokens = token_counts(split.held_out)
    totals = tokens.sum(axis=1)
    logs = np.array([scores[cell]["log_likelihoods"] for cell in cells])
    table = pd.DataFrame(cells, columns=["variant", "topics"])
    table[["topic_perplexity", "perspective_perplexity"]] = perplexity(logs.sum(axis=2), totals)
    for name in ("coherence", "shared_topics"):
        table[name] = [scores[cell][name].item() for cell in cells]
    table["perplexity"] = perplexity(logs.sum(axis=(1, 2)), totals.sum())

    # Every model scores the same documents, so their differences are paired.
    by_unit = np.array([np.bincount(split.unit_of_document, each) for each in logs.sum(axis=1)])
    sizes, losses = (
        np.bincount(split.unit_of_document, tokens.sum(axis=0)),
        by_unit[by_unit.sum(axis=1).argmax()] - by_unit,
    )
    loss = losses.sum(axis=1) / sizes.sum()
    correction = len(sizes) / (len(sizes) - 1) if len(sizes) > 1 else np.nan
    error = np.sqrt(correction * ((losses - np.outer(loss, sizes)) ** 2).sum(axis=1)) / sizes.sum()
    table = table.assign(above_best=np.expm1(loss), above_best_se=error * np.exp(loss))

    close = table[table["above_best"] <= np.fmax(TOLERANCE, table["above_best_se"])]
    table["recommended"] = table.index == close["topics"].idxmin()
    by_sweep = [
        (*cell, sweep, *pair)
        for cell in cells
        for sweep, pair in zip(scores[cell]["sweeps"], scores[cell]["perplexities"].T, strict=True)
    ]
    columns = ["variant", "topics", "sweep", "topic_perplexity", "perspective_perplexity"]
    return Comparison(table, pd.DataFrame(by_sweep, columns=columns), tokens.shape[1], *totals.tolist())

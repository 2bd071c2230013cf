"""The paper's weights: 1 + 1/r for the translation at rank r."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A pair that the user adds outranks whatever the dictionaries say.
ADDED_SCORE = 1e6


def rank_weight(rank: NDArray[np.integer]) -> NDArray[np.float64]:
    return 1 + 1 / rank


def rank_pairs(pairs: pd.DataFrame, within: Sequence[str] = ()) -> pd.DataFrame:
    """Add each pair's ranks by `score`, among the translations of `first` and of `second`, and its weight.

    Ties keep the rows' order. A pair has two ranks and the model needs one weight, so it gets the mean of the two.
    """
    ranked = pairs.sort_values("score", ascending=False, kind="stable")
    ranks = {f"{side}_rank": ranked.groupby([side, *within], sort=False).cumcount() + 1 for side in ("first", "second")}
    weight = (rank_weight(ranks["first_rank"]) + rank_weight(ranks["second_rank"])) / 2
    return pairs.assign(weight=weight, **ranks)

"""Whether another chain shows the reported chain's contrasts."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.result import FINDING_LEVEL


def agrees(rows: pd.DataFrame, cells: pd.DataFrame, topic_in_chain: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether the chain's `cells` pass each row's tests, uncorrected and in the row's direction."""

    def keys(table: pd.DataFrame, topic: NDArray[np.int64]) -> pd.DataFrame:
        # Only a test within a topic has one to match.
        return table.assign(topic=np.where(table["scope"] == "topic", topic, -1))

    wanted = keys(rows, topic_in_chain[rows["topic"].to_numpy(int)])[["term", "scope", "topic", "side"]]
    other = wanted.merge(keys(cells, cells["topic"].to_numpy()), how="left")
    return np.where(rows["kind"] == "topic", other["p_topic"], other["p_overall"]) <= FINDING_LEVEL

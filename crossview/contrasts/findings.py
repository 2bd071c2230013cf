"""From tests to findings: the false-discovery correction, and which kind a finding is."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.tails import two_sided

Floats = NDArray[np.float64]

# A test's weight in the correction grows with the square of its pooled tokens up to this many, since small cells can
# rarely pass anyway. Corpus-wide tests, which are not what the analysis is for, weigh less.
FULL_WEIGHT_TOKENS, CORPUS_WIDE_WEIGHT = 100, 0.25


def benjamini_hochberg(p: Floats, family: Floats | None = None) -> Floats:
    """The lowest false-discovery rate at which the procedure, run on `family` (by default `p`), would pass each p."""
    ranked = np.sort(p if family is None else family)
    passing = np.minimum.accumulate((ranked * len(ranked) / np.arange(1, len(ranked) + 1))[::-1])[::-1]
    rank = np.searchsorted(ranked, p, side="right")
    return np.minimum(np.minimum(p * len(ranked) / np.maximum(rank, 1), np.append(passing, 1)[rank]), 1)


def classify(cells: pd.DataFrame) -> pd.DataFrame:
    """Add `kind`, `p` and `q` to the cells of the documents test, turned so that `community` uses the word more."""
    within = (cells["scope"] == "topic").to_numpy()
    weight = np.minimum(cells["tokens"].to_numpy(), FULL_WEIGHT_TOKENS) ** 2 * np.where(within, 1, CORPUS_WIDE_WEIGHT)
    p_rate, p_interaction = (
        two_sided(np.fmax(cells[f"z_{test}"], 0) * cells[f"support_{test}"]) for test in ("rate", "interaction")
    )
    # A regression can reach beyond its data, so the counted tokens must bear a significant test out.
    p_rate[(cells["log2_low"] <= 0) & (p_rate <= FINDING_LEVEL)] = 1
    p_topic, q_topic = np.maximum(p_rate, p_interaction), np.ones(len(cells))
    q_topic[within] = benjamini_hochberg(p_topic[within] * weight[within].sum() / (weight[within] * within.sum()))
    q_topic = np.maximum(q_topic, p_topic)

    # A word is listed once, so the false-discovery rate is over words, each with Bonferroni's bound over its cells.
    word = cells.groupby(["pair", "term"]).ngroup().to_numpy()
    bound = p_rate * weight.sum() / (weight * (word.max(initial=0) + 1))
    q_rate = np.maximum(benjamini_hochberg(bound, pd.Series(bound).groupby(word).min().to_numpy()), p_rate)
    general = within & (q_topic > FINDING_LEVEL) & (cells["overall_difference"] > 0)
    passing = np.flatnonzero(general & (q_rate <= FINDING_LEVEL))
    passing = passing[np.argsort(-cells["count"].to_numpy()[passing], kind="stable")]
    overall = ~within
    overall[passing[np.unique(word[passing], return_index=True)[1]]] = True
    q = np.where(overall, q_rate, q_topic)
    # A word's corpus-wide test is listed only if it has no finding within a topic.
    listed = (within | ~np.isin(word, word[within & (q <= FINDING_LEVEL)])) & (cells["log2_ratio"] >= 0)
    kind = np.where(overall, "overall", "topic")
    return cells.assign(kind=kind, p=np.where(overall, p_rate, p_topic), q=q, listed=listed)


def withdraw_contradictions(table: pd.DataFrame, translations: csr_array) -> pd.DataFrame:
    """Give q = 1 to both findings when a word and a translation of it are found in opposite directions.

    Two `topic` findings contradict each other only in one topic; two `overall` findings do so anywhere.
    """
    found = table.loc[
        table["listed"] & (table["q"] <= FINDING_LEVEL), ["community", "versus", "topic", "kind", "word_rows"]
    ]
    found = found.assign(row=found["word_rows"].astype(int)).reset_index()
    which, translation = translations[found["row"].to_numpy()].nonzero()
    opposite = found.iloc[which].assign(row=translation).rename(columns={"community": "versus", "versus": "community"})
    both = found.merge(opposite, on=["community", "versus", "row"])
    general = (both["kind_x"] == "overall") & (both["kind_y"] == "overall")
    withdrawn = both.loc[general | (both["topic_x"] == both["topic_y"]), "index_x"]
    return table.assign(q=table["q"].mask(table.index.isin(withdrawn), 1.0))


def in_reading_order(table: pd.DataFrame) -> pd.DataFrame:
    """The listed rows: `topic` findings, `overall` ones of words bound to their topic, other findings, the rest."""
    table = table[table["listed"]]
    found, overall = table["q"] <= FINDING_LEVEL, table["kind"] == "overall"
    order = np.lexsort((table["p_rate"], table["p"], overall & (table["topic_share"] < 0.5), overall, ~found))
    return table.iloc[order].reset_index(drop=True)

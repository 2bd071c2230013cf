"""From tests to findings: the false-discovery correction, and which kind a finding is."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.tails import two_sided

Floats = NDArray[np.float64]

# A test's weight in the correction grows with the square of its pooled tokens up to this many, since small cells can
# rarely pass anyway. Corpus-wide tests, which are not what the analysis is for, weigh less. The search among
# subjects weighs as much as all the word's topics.
FULL_WEIGHT_TOKENS, CORPUS_WIDE_WEIGHT = 100, 0.5
# A cell's own tests have this part of its weight, and those of the text around its topic have the rest.
OWN_WEIGHT = 0.2
# A difference in a topic must show at this level in the text around it. Where topics are many, one that does not is
# often tokens that the regression has moved between near twins.
AROUND_LEVEL = 0.01
# A word is bound to a topic that has this part of its tokens.
BOUND_SHARE = 0.5
# The plain correction gives a false finding on one corpus in twenty that has no contrast at all. A higher bar for the
# first few words makes that about one in fifty, and costs little where there are several.
CAUTION = 2
_SMALLEST_P = 1e-290


def benjamini_hochberg(p: Floats, caution: int = 0) -> Floats:
    """The lowest false-discovery rate at which the procedure would pass each p. A weighted p may be over 1.

    With `caution`, the bar for n findings is raised by (n + caution) / n, relative to that for all of them.
    """
    order, rank = np.argsort(p, kind="stable")[::-1], np.arange(len(p), 0, -1)
    bar = len(p) / rank * (1 + caution / rank) / (1 + caution / max(len(p), 1))
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * bar)
    return np.minimum(q, 1)


def with_p_values(cells: pd.DataFrame) -> pd.DataFrame:
    """Add what a finding of each kind would rest on to cells that are turned towards the side that uses a word more.

    `p_overall` and `p_topic` take in the text around the topic, and `p_topic_alone` does not.
    """

    def p_of(test: str) -> Floats:
        z = np.fmax(cells[f"z_{test}"], 0) * cells.get(f"support_{test}", 1)
        return np.maximum(two_sided(z), _SMALLEST_P)

    rate, around = p_of("rate"), p_of("around_rate")
    # A regression can reach beyond its data, so the counted tokens must bear a significant test out.
    rate[(cells["log2_low"] <= 0) & (rate <= FINDING_LEVEL)] = 1

    def with_surroundings(own: Floats, other: Floats) -> Floats:
        """The weighted harmonic mean. Neither a topic nor its surroundings can make a difference alone."""
        both = 1 / (OWN_WEIGHT / own + (1 - OWN_WEIGHT) / other)
        both = np.where((rate <= FINDING_LEVEL) & (around <= AROUND_LEVEL), both, np.maximum(own, around))
        return np.select([cells["scope"] == "topic", cells["scope"] == "subject"], [both, np.maximum(own, other)], own)

    alone = np.maximum(rate, p_of("interaction"))
    return cells.assign(
        p_overall=with_surroundings(rate, around),
        p_topic=with_surroundings(alone, np.maximum(around, p_of("around_interaction"))),
        p_topic_alone=alone,
    )


def classify(cells: pd.DataFrame) -> pd.DataFrame:
    """Add `kind`, `p`, `q` and `listed` to the cells of the documents test.

    First the words that differ are found; then, among them, those that differ most in one topic or subject. Each gets
    one row. Neighbouring topics share their surroundings, so any further row must pass on its own tests, among all
    cells.
    """
    within, in_subject = ((cells["scope"] == scope).to_numpy() for scope in ("topic", "subject"))
    weight = np.minimum(cells["tokens"].to_numpy(), FULL_WEIGHT_TOKENS) ** 2 * np.where(within, 1, CORPUS_WIDE_WEIGHT)
    word = cells.groupby(["pair", "term"]).ngroup().to_numpy()
    weight[in_subject] = np.bincount(word, weight * within)[word[in_subject]]
    p_overall, p_topic, p_alone = (cells[f"p_{name}"].to_numpy() for name in ("overall", "topic", "topic_alone"))
    q_word, strongest = _differing_words(p_overall, weight, word, in_subject)
    # For a word that is bound to a topic, the figures there say more than the corpus-wide ones.
    place = cells.groupby(["pair", "term", "topic", "side"]).ngroup().to_numpy()
    bound = (cells["topic_share"].to_numpy() >= BOUND_SHARE) & (p_overall <= FINDING_LEVEL)
    strongest |= bound & np.isin(place, place[strongest])

    q_topic = np.ones(len(cells))
    q_topic[within] = benjamini_hochberg(p_alone[within] / weight[within] * weight[within].sum() / max(within.sum(), 1))
    differing = np.flatnonzero((within | in_subject) & (q_word <= FINDING_LEVEL))
    q_particular, leading = _correct_by_word(p_topic[differing], weight[differing], word[differing])
    best = differing[leading]
    q_topic[best] = np.minimum(q_topic[best], q_particular[leading])
    q_topic = np.max([q_topic, p_topic, q_word], axis=0)

    particular = np.isin(word, word[q_topic <= FINDING_LEVEL])
    overall = ~(within | in_subject) | (strongest & (q_word <= FINDING_LEVEL) & ~particular)
    p = np.where(overall, p_overall, p_topic)
    q = np.maximum(np.where(overall, q_word, q_topic), p)
    # A word's corpus-wide test is listed only if it has no narrower finding, and its subject only if it is a finding.
    narrow = (within | in_subject) & (q <= FINDING_LEVEL)
    listed = (within | narrow | ~(in_subject | np.isin(word, word[narrow]))) & (cells["log2_ratio"] >= 0)
    return cells.assign(kind=np.where(overall, "overall", "topic"), p=p, q=q, listed=listed)


def _differing_words(
    p: Floats, weight: Floats, word: NDArray[np.int64], in_subject: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.bool_]]:
    """As `_correct_by_word`, but topics come first: a subject speaks only for a word that is not found without it."""
    q, strongest = _correct_by_word(p, weight, word, CAUTION)
    q_without, strongest_without = _correct_by_word(np.where(in_subject, 1, p), weight, word, CAUTION)
    needs_subject = np.isin(word, word[in_subject & strongest & (q <= FINDING_LEVEL) & (q_without > FINDING_LEVEL)])
    return np.where(in_subject == needs_subject, q, 1), np.where(needs_subject, in_subject, strongest_without)


def _correct_by_word(
    p: Floats, weight: Floats, word: NDArray[np.int64], caution: int = 0
) -> tuple[Floats, NDArray[np.bool_]]:
    """For each cell, the q of its word, and whether it is the word's strongest.

    A word's p is the weighted harmonic mean of its cells', in which those that are not significant say nothing.
    """
    word = np.unique(word, return_inverse=True)[1]
    evidence, word_weight = weight / p * (p <= FINDING_LEVEL), np.bincount(word, weight)
    word_p = word_weight / np.maximum(np.bincount(word, evidence), 1e-30)
    q = benjamini_hochberg(word_p / word_weight * weight.sum() / max(len(word_p), 1), caution)
    q = np.maximum(q, np.minimum(word_p, 1))
    strongest = np.zeros(len(p), bool)
    strongest[pd.Series(evidence).groupby(word).idxmax().to_numpy(int)] = True
    return q[word], strongest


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
    order = np.lexsort((table["p_rate"], table["p"], overall & (table["topic_share"] < BOUND_SHARE), overall, ~found))
    return table.iloc[order].reset_index(drop=True)

"""What a contrast analysis returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.sparse import coo_array, csr_array

from crossview.errors import InputError

FINDING_LEVEL = 0.05
TESTS = ("documents", "paper")
# The documents test gives a column `p_NAME` for each of these.
P_VALUES = ("rate", "interaction", "around_rate", "around_interaction")

CONTRAST_COLUMNS = [
    *("topic", "community", "versus", "test", "kind", "word", "pos", "translations", "log2_ratio", "p", "q"),
    *("log2_low", "log2_high", "count", "versus_count", "documents", "versus_documents", "rate", "versus_rate"),
    *("scope", "topic_share", "p_rate", "p_interaction", "chains_agreeing", "word_rows", "versus_rows"),
    *("p_around_rate", "p_around_interaction", "subject", "subject_rows", "subject_dimensions"),
]
GROUP_PAIR_COLUMNS = [
    *("topic", "community", "versus", "group", "against", "log2_ratio", "log2_low", "log2_high", "p", "q"),
]
NO_COUNTERPART_COLUMNS = ["topic", "community", "word", "pos", "count", "topic_share", "word_rows"]
ONE_SIDED_COLUMNS = ["topic", "community", "versus", "share", "versus_share", "reason"]


def check_test(test: str) -> None:
    if test not in TESTS:
        raise InputError(f"There is no test {test!r}. Choose from: {', '.join(TESTS)}.")


@dataclass(frozen=True, repr=False)
class Contrasts:
    """The tables of one analysis. docs/contrasts.md describes their columns.

    Attributes:
        table: A row for each word, topic and pair of communities that was tested, findings first.
        groups: The same for the user's groups of words; `word` is the group's name.
        group_pairs: For two groups in one topic, whether the communities choose between them differently.
        no_counterpart: Words that have no translation in the other language's text. They are never tested.
        one_sided_topics: Topics that one community of a pair uses too little for a comparison.
        summary: The settings, and the numbers of tests and findings.
        mixtures: (documents, topics) the mixtures by which the test shared out the tokens, if they are at hand.
    """

    table: pd.DataFrame
    groups: pd.DataFrame
    group_pairs: pd.DataFrame
    no_counterpart: pd.DataFrame
    one_sided_topics: pd.DataFrame
    summary: dict[str, Any]
    mixtures: csr_array | coo_array | None = None

    @property
    def findings(self) -> pd.DataFrame:
        """The rows of `table` with q ≤ 0.05."""
        return self.table[self.table["q"] <= FINDING_LEVEL]

    def __repr__(self) -> str:
        kinds = self.findings["kind"]
        counts = f"{(kinds == 'topic').sum():,} topic findings and {(kinds == 'overall').sum():,} overall findings"
        return f"Contrasts: {counts} from {self.summary['tests']:,} tests"

    def _repr_html_(self) -> str:
        from crossview.report.notebook import contrasts_html

        return contrasts_html(self)

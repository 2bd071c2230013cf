"""What a contrast analysis returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from crossview.errors import InputError

FINDING_LEVEL = 0.05
TESTS = ("documents", "paper")

CONTRAST_COLUMNS = [
    *("topic", "community", "versus", "test", "kind", "word", "pos", "translations", "log2_ratio", "p", "q"),
    *("log2_low", "log2_high", "count", "versus_count", "documents", "versus_documents", "rate", "versus_rate"),
    *("scope", "subject", "topic_share", "translation_shares", "instead", "sources", "sources_agreeing", "doubt"),
    *("chains_agreeing", "word_rows", "versus_rows", "subject_rows"),
]
FAMILY_COLUMNS = [*CONTRAST_COLUMNS, "members", "leaning"]
GROUP_PAIR_COLUMNS = [
    *("topic", "community", "versus", "group", "against", "log2_ratio", "log2_low", "log2_high", "p", "q"),
]
NO_COUNTERPART_COLUMNS = ["topic", "community", "word", "pos", "count", "topic_share", "word_rows"]
ONE_SIDED_COLUMNS = ["topic", "community", "versus", "share", "versus_share", "reason"]
OVERLAP_COLUMNS = ["community", "versus", "comparable", "documents", "clusters", "apart"]

_RATIO = ("count", "versus_count", "log2_ratio", "p", "q", "log2_low", "log2_high", "documents", "versus_documents")
_WORD = ("community", "versus", "word", "pos", *_RATIO)
KEYWORD_COLUMNS = [
    *(*_WORD, "rate", "versus_rate", "like_log2_ratio", "like_log2_low", "like_log2_high", "remains"),
    *("translations", "doubt", "word_rows"),
]
NOUN_CHOICE_COLUMNS = ["nouns", *_WORD, "share", "versus_share", "translations", "doubt", "word_rows"]
SKETCH_COLUMNS = ["noun", "relation", *_WORD, "uses", "versus_uses", "versus_noun", "translations", "doubt"]
PREVALENCE_COLUMNS = [
    *("topic", "term", "estimate", "low", "high", "p", "q", "se", "kind", "community", "versus", "change", "doubt"),
]
PREVALENCE_OVER_COLUMNS = ["topic", "community", "time", "label", "estimate", "low", "high"]
_FINDING = ("table", "topic", "community", "versus", "word", "pos")
WORDS_OVER_COLUMNS = [*_FINDING, "time", "label", "count", "versus_count", "log2_ratio", "log2_low", "log2_high"]
WORD_TREND_COLUMNS = [*_FINDING, "periods", "first_log2_ratio", "last_log2_ratio", "p", "q", "change"]
STUDY_COLUMNS = {
    "keywords": KEYWORD_COLUMNS,
    "noun_choice": NOUN_CHOICE_COLUMNS,
    "prevalence": PREVALENCE_COLUMNS,
    "prevalence_over": PREVALENCE_OVER_COLUMNS,
    "words_over": WORDS_OVER_COLUMNS,
    "word_trends": WORD_TREND_COLUMNS,
}


def _empty(table: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=STUDY_COLUMNS[table])


def check_test(test: str, languages: int = 1) -> None:
    if test not in TESTS:
        raise InputError(f"There is no test {test!r}. Choose from: {', '.join(TESTS)}.")
    if test == "paper" and languages > 2:
        raise InputError(f"--test paper is for one or two languages, and this run has {languages}.")


@dataclass(frozen=True, repr=False)
class Contrasts:
    """The tables of one analysis. docs/contrasts.md describes their columns.

    Attributes:
        table: A row for each word and pair of communities that was tested, findings first.
        families: The same for families of words with like meanings; `word` is the family's name.
        groups: The same for the user's groups of words, followed by each group's figures in the other topics.
        group_pairs: For two groups in one topic, whether the communities choose between them differently.
        overlap: How much of each community's text the other of a pair could have written, and what the rest is about.
        no_counterpart: Words that have no translation in the other language's text. They are never tested.
        one_sided_topics: Topics that one community of a pair hardly uses.
        summary: The settings, the numbers of tests and findings, and the `verdict` in a sentence or two.
        mixtures: (documents, topics) from the topic words alone, as the test used them.
        comparable: (documents, pairs of `summary`) the share of each document that was comparable.
        keywords: Words of any class that one community simply uses more. docs/study.md describes this table and
            those after it, which `find_contrasts` leaves empty.
        noun_choice: Which of some nouns of like meaning each community prefers.
        prevalence: Each topic's share in each community, the differences, and the effects of covariates and time.
        prevalence_over, words_over, word_trends: Shares and findings over time, if that was asked for.
    """

    table: pd.DataFrame
    families: pd.DataFrame
    groups: pd.DataFrame
    group_pairs: pd.DataFrame
    overlap: pd.DataFrame
    no_counterpart: pd.DataFrame
    one_sided_topics: pd.DataFrame
    summary: dict[str, Any]
    mixtures: csr_array | coo_array | None = None
    comparable: csr_array | coo_array | None = None
    extra: dict[str, pd.DataFrame] = field(default_factory=dict)
    keywords: pd.DataFrame = field(default_factory=_empty("keywords"))
    noun_choice: pd.DataFrame = field(default_factory=_empty("noun_choice"))
    prevalence: pd.DataFrame = field(default_factory=_empty("prevalence"))
    prevalence_over: pd.DataFrame = field(default_factory=_empty("prevalence_over"))
    words_over: pd.DataFrame = field(default_factory=_empty("words_over"))
    word_trends: pd.DataFrame = field(default_factory=_empty("word_trends"))

    @property
    def findings(self) -> pd.DataFrame:
        """The rows of `table` with q ≤ 0.05."""
        return self.table[self.table["q"] <= FINDING_LEVEL]

    @property
    def family_findings(self) -> pd.DataFrame:
        """The rows of `families` with q ≤ 0.05."""
        return self.families[self.families["q"] <= FINDING_LEVEL]

    @property
    def keyword_findings(self) -> pd.DataFrame:
        """The rows of `keywords` with q ≤ 0.05."""
        return self.keywords[self.keywords["q"] <= FINDING_LEVEL]

    @property
    def share_findings(self) -> pd.DataFrame:
        """The rows of `prevalence` that are differences between communities with q ≤ 0.05."""
        return self.prevalence[(self.prevalence["kind"] == "difference") & (self.prevalence["q"] <= FINDING_LEVEL)]

    def comparable_documents(self, community: str, versus: str) -> NDArray[np.floating] | None:
        """The share of each document that was comparable between two communities, if that is known."""
        pairs = [set(pair) for pair in self.summary["pairs"]]
        if self.comparable is None or {community, versus} not in pairs:
            return None
        return self.comparable.tocsc()[:, [pairs.index({community, versus})]].toarray().ravel()

    def __repr__(self) -> str:
        kinds = self.findings["kind"]
        counts = f"{(kinds == 'topic').sum():,} topic findings and {(kinds == 'overall').sum():,} overall findings"
        families = f", and {len(self.family_findings):,} among families of words" if len(self.families) else ""
        return f"Contrasts: {counts} from {self.summary['tests']:,} tests{families}"

    def _repr_html_(self) -> str:
        from crossview.report.notebook import contrasts_html

        return contrasts_html(self)

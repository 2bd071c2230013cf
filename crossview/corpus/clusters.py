"""Columns that group documents which are not independent: authors, accounts, speeches, outlets."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from crossview.corpus.tagged import TaggedCorpus
from crossview.corpus.tokens import token_positions
from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import match_column, missing_column, to_label

FEWEST_CLUSTERS = 20
_SAMPLE, _SAMPLE_OF_A_GROUP = 2000, 20
_COMMON_WORDS, _SUBJECT_WORDS, _SUBJECTS = 200, 1000, 40
_CHANCE, _SHUFFLES = 0.001, 999
_NEARLY_ALL = 0.9
# What a text is about is for the topics to tell, so a column that is named for it groups nothing.
_SUBJECT_COLUMN = re.compile(
    r"(?i)secti|secci|categor|topic|subject|theme|tema\b|rubri|genre|рубрик|раздел|(?<![a-z])tags?\b"
)
_TIME_COLUMN = re.compile(r"(?i)(?<![a-z])(?:date|time|day|week|month|year|fecha|mes|año|дата|год)(?![a-z])")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?(?:$|[ T]\d)|\d\d?[/.]\d\d?[/.]\d{2,4}\b")
# One day's news is always a little alike. Passages of one speech reach about twice this correlation.
_ONE_OCCASION = 0.01


class Grouping(NamedTuple):
    """A column, and each document's group in it. A document with no value is a group of its own."""

    column: str
    codes: NDArray[np.int32]
    values: int


class Resemblance(NamedTuple):
    """How alike the documents of a group are.

    Attributes:
        correlation: The intraclass correlation of word use.
        beyond_chance: It is significant, or some one word is more bound to groups than any is when they are shuffled.
    """

    correlation: float = 0
    beyond_chance: bool = False


def find_clusters(documents: pd.DataFrame, column: str) -> Grouping:
    """The column that the user named. Equal values make one cluster, across communities too."""
    name = match_column(documents.columns, column)
    if name is None:
        raise missing_column(f"--cluster {column}: the input", column, documents.columns)
    grouping = group_by_value(documents[name])
    if not grouping.values:
        raise InputError(f"--cluster {column}: that column is empty.")
    if alone := np.count_nonzero(grouping.codes >= grouping.values):
        log.warning("%d documents have nothing in column %r. Each counts as independent.", alone, name)
    return grouping


def group_by_value(column: pd.Series) -> Grouping:
    value_of_document, values = pd.factorize(column, use_na_sentinel=False)
    group_of_value, labels = pd.factorize(np.array([to_label(value) or None for value in values], object))
    codes = group_of_value[value_of_document].astype(np.int32)
    codes[codes < 0] = len(labels) + np.arange(np.count_nonzero(codes < 0))
    return Grouping(str(column.name), codes, len(labels))


def discover_groups(
    tagged: TaggedCorpus, modelled: NDArray[np.bool_], excluded: Collection[str | None]
) -> tuple[Grouping | None, Grouping | None]:
    """The best column with enough values to be the cluster, and the best with too few, which names sources."""
    documents = np.flatnonzero(modelled)
    community = tagged.community_of_document[documents]
    is_topic = (tagged.words["kind"] == "topic").to_numpy()

    def counts(rows: NDArray[np.intp]) -> tuple[sparse.csr_array, sparse.csr_array]:
        start = tagged.document_start[documents[rows]]
        sizes = tagged.document_start[documents[rows] + 1] - start
        places = np.repeat(np.arange(len(rows)), sizes), tagged.word_of_token[token_positions(start, sizes)]
        matrix = sparse.csr_array((np.ones(sizes.sum()), places), shape=(len(rows), len(is_topic)))
        return matrix[:, ~is_topic], matrix[:, is_topic]

    skipped = {match_column(tagged.documents.columns, name) for name in ("id", *excluded) if name}
    ranked = []
    for name in (name for name in tagged.documents.columns if name not in skipped and not _SUBJECT_COLUMN.search(name)):
        column = tagged.documents[name]
        if column.iloc[documents].nunique() > _NEARLY_ALL * len(documents):
            continue
        grouping = group_by_value(column)
        codes = grouping.codes[documents]
        cells = pd.DataFrame({"group": codes, "community": community})[codes < grouping.values].value_counts()
        if not cells.index.get_level_values("community").has_duplicates:
            continue  # It is empty, or restates the community.
        measured = resemblance(counts, codes, community)
        nested = cells.groupby("group").max().sum() >= _NEARLY_ALL * cells.sum()
        is_time = _TIME_COLUMN.search(name) or _DATE.match(str(column.dropna().iloc[0]))
        if measured.beyond_chance and (not is_time or (nested and measured.correlation >= _ONE_OCCASION)):
            merit = nested, not is_time, measured.correlation * cells.sum()
            ranked.append((merit, len(cells.index.unique("group")), grouping))
    ranked.sort(key=lambda each: each[0], reverse=True)
    cluster = next((grouping for _, values, grouping in ranked if values >= FEWEST_CLUSTERS), None)
    source = next((grouping for _, values, grouping in ranked if values < FEWEST_CLUSTERS), None)
    if source:
        codes = np.where(source.codes < source.values, source.codes, source.values + tagged.community_of_document)
        source = source._replace(codes=pd.factorize(codes)[0].astype(np.int32))
    return cluster, source


def resemblance(
    counts: Callable[[NDArray[np.intp]], tuple[sparse.csr_array, sparse.csr_array | None]],
    groups: NDArray[np.integer],
    strata: NDArray[np.integer],
) -> Resemblance:
    """How alike the documents of a group are in their common words, beyond what their strata and subjects explain.

    This is an analysis of covariance on a sample, pooled over words.

    Args:
        counts: For some documents, their counts of the words to compare and of those that show their subjects.
    """
    rows = _sample(groups)
    if not len(rows):
        return Resemblance()
    words, subject_words = counts(rows)
    use = _profiles(words, _COMMON_WORDS)
    known = pd.get_dummies(strata[rows]).to_numpy(float)
    if subject_words is not None:
        about = _profiles(subject_words, _SUBJECT_WORDS)
        subjects = min(_SUBJECTS, len(rows) // 10)
        axes = np.random.default_rng(0).normal(size=(len(rows), subjects))
        for _ in range(3):
            axes = np.linalg.qr(about @ (about.T @ axes))[0]
        known = np.column_stack([known, axes, np.log1p(words.sum(axis=1))])
    group = pd.factorize(groups[rows])[0]
    sizes = np.bincount(group)
    members = sparse.csr_array((1 / sizes[group], (group, np.arange(len(rows)))))
    pooled, pooled_freedom = _residuals(use, known)
    within, freedom = _residuals(*(table - (members @ table)[group] for table in (use, known)))
    freedom -= len(sizes)
    between_freedom, noise = pooled_freedom - freedom, np.sum(within**2)
    if min(freedom, between_freedom) < 1 or noise < 1e-9:
        return Resemblance()
    ratio = (np.sum(pooled**2) - noise) / between_freedom / (noise / freedom)
    # Correlated words are worth fewer independent ones (Box's correction).
    independent = np.sum(pooled**2) ** 2 / np.sum((pooled.T @ pooled) ** 2)
    p = special.fdtrc(independent * between_freedom, independent * freedom, max(ratio, 0))
    correlation = (ratio - 1) / (ratio - 1 + sizes.mean())
    return Resemblance(float(correlation), bool(p < _CHANCE or _has_pet_word(use, group, strata[rows])))


def _has_pet_word(use: NDArray[np.float64], group: NDArray[np.intp], strata: NDArray[np.integer]) -> bool:
    """One author's one habit is lost in an average over words, and would still be a finding."""
    order = np.argsort(strata, kind="stable")
    use, group, strata = use[order], group[order], strata[order]
    centred = use - pd.DataFrame(use).groupby(strata).transform("mean").to_numpy()
    centred = (centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)).astype(np.float32)
    weight, rng = (np.bincount(group)[group] ** -0.5).astype(np.float32), np.random.default_rng(0)

    def most_explained(rows: NDArray[np.intp]) -> float:
        return float(np.square(sparse.csr_array((weight, (group, rows))) @ centred).sum(axis=0).max())

    observed = most_explained(np.arange(len(group))) * (1 - 1e-4)
    return all(most_explained(np.argsort(strata + rng.random(len(group)))) < observed for _ in range(_SHUFFLES))


def _sample(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """Some documents of each of some groups, at random. A document that is alone in its group shows nothing."""
    rng, sizes = np.random.default_rng(0), np.bincount(groups)
    shared = np.flatnonzero(sizes > 1)
    shared = shared[np.argsort(rng.exponential(1 / sizes[shared]))]  # Large groups matter most, and tend to come first.
    each = max(_SAMPLE_OF_A_GROUP, _SAMPLE // max(len(shared), 1))
    chosen = shared[np.cumsum(np.minimum(sizes[shared], each)) <= _SAMPLE]
    rows = rng.permutation(np.flatnonzero(np.isin(groups, chosen)))
    return rows[pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy() < each]


def _profiles(counts: sparse.csr_array, words: int) -> NDArray[np.float64]:
    """Square roots of each document's shares of the commonest words, centred."""
    commonest = np.argsort(-(counts > 0).sum(axis=0), kind="stable")[:words]
    table = counts[:, commonest].toarray()
    table = np.sqrt(table / np.maximum(table.sum(axis=1, keepdims=True), 1))
    return table - table.mean(axis=0)


def _residuals(outcomes: NDArray[np.float64], predictors: NDArray[np.float64]) -> tuple[NDArray[np.float64], int]:
    """Of least squares, with their degrees of freedom."""
    axes, strengths, _ = np.linalg.svd(predictors, full_matrices=False)
    axes = axes[:, strengths > 1e-8]
    return outcomes - axes @ (axes.T @ outcomes), len(outcomes) - axes.shape[1]

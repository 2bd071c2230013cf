"""Concepts from links, seed counts from words, and the M-step that matches the words of two languages again."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, coo_array, csr_array, eye_array, hstack

from fastgibbs.corpus import NO_WORD, Concepts, Corpus, SeedCounts, degrees, require_below

Pairs = NDArray[np.int32]
Counts = NDArray[Any]
Floats = NDArray[np.float64]

# A pair that is not listed needs two of their languages' commonest words, which bounds time and memory.
OPEN_WORDS, OPEN_WORDS_IN_PAPER = 4000, 2000
LEAST_TOKENS = 20

# The prior on a profile that two words share is worth this many tokens for each topic.
_PROFILE_STRENGTH = 2.0
# Variances of the log ratio of two words' frequencies: the least for translations, and what unrelated words add.
_LEAST_SPREAD, _UNRELATED_SPREAD = 0.005, 2.0
_GAUGE_PAIRS = 300
# Evidence counts in full where translations are as alike as the model has them, and half at this spread.
_DOUBTFUL_SPREAD, _LEAST_TRUST = 0.08, 0.1
_WEIGHT_STEPS = 16
_ROWS_AT_ONCE = 10_000


def concepts_from(links: Concepts, vocabulary: tuple[int, ...], include_unmatched: bool) -> Concepts:
    """A concept for each link and, unless they are relegated, for each word in no link."""
    parts = [np.reshape(links, (len(links), len(vocabulary)))]
    for language, words in enumerate(vocabulary if include_unmatched else ()):
        unmatched = np.flatnonzero(degrees(parts[0], language, words) == 0)
        parts.append(np.full((len(unmatched), len(vocabulary)), NO_WORD))
        parts[-1][:, language] = unmatched
    return np.concatenate(parts).astype(np.int32)


def seed_counts_from(
    seeds: NDArray[np.integer], corpus: Corpus, concepts: Concepts, topics: int, strength: float = 1.0
) -> SeedCounts:
    """Seed counts for rows of (topic, language, topic word).

    A word weighs `strength` times its tokens in the corpus, shared evenly among its concepts and rounded up. So a
    seed's pull keeps pace with the data. A word in no concept seeds nothing.
    """
    topic, language, word = np.unique(np.reshape(seeds, (len(seeds), 3)).astype(np.int64), axis=0).T
    require_below(topic, topics, "the seeds' topics")
    require_below(language, len(corpus.languages), "the seeds' languages")
    require_below(word, np.array(corpus.topic_vocabulary)[language], "the seeds' words")
    language_of_token = np.repeat(corpus.language_of_document, np.diff(corpus.topic_start))
    counts = csr_array((len(concepts), topics), dtype=np.int32)
    for own in np.unique(language):
        words, seeded = corpus.topic_vocabulary[own], language == own
        tokens = np.bincount(corpus.topic_words[language_of_token == own], minlength=words)
        for_each_concept = np.ceil(strength * tokens / degrees(concepts, own, words).clip(1)).astype(np.int32)
        # NO_WORD takes the last row, which is empty.
        of_words = csr_array((for_each_concept[word[seeded]], (word[seeded], topic[seeded])), (words + 1, topics))
        counts += of_words[concepts[:, own]]
    return counts.tocoo()


def best_matching(weights: csr_array) -> Pairs:
    """The one-to-one pairs of greatest total weight among the positive entries, by Jonker and Volgenant's method."""
    from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

    # The solver can bid for a very long time over tiny differences, so it is given whole numbers.
    whole = csr_array(weights.multiply(weights > 0), dtype=np.float64)
    whole.eliminate_zeros()
    whole.data = np.ceil(whole.data * _WEIGHT_STEPS) + 1

    # Its time grows with the square of the words, so groups that no pair joins are solved apart.
    component = connected_components(block_array([[None, whole], [whole.T, None]]), directed=False)[1]
    row_counts = np.bincount(component[: whole.shape[0]], minlength=len(component))
    row_group, column_group = np.split((row_counts.cumsum() - 1)[component] // _ROWS_AT_ONCE, whole.shape[:1])
    pairs = [np.empty((0, 2), np.int32)]
    for group in np.unique(row_group):
        rows, columns = np.flatnonzero(row_group == group), np.flatnonzero(column_group == group)
        # It must match every row, so each has a column of its own that stands for staying unmatched.
        graph = hstack([whole[rows][:, columns], eye_array(len(rows))], format="csr")
        row, column = min_weight_full_bipartite_matching(graph, maximize=True)
        matched = column < len(columns)
        pairs.append(np.column_stack([rows[row[matched]], columns[column[matched]]]).astype(np.int32))
    return np.concatenate(pairs)


def rematch(
    first: Counts, second: Counts, listed: csr_array, unlisted: float, plug_in_beta: float | None = None
) -> Pairs:
    """The M-step: match the words of two (words, topics) count tables.

    A pair weighs the log Bayes factor that its words are one concept, plus its log prior odds: `unlisted`, and on top
    of that its positive entry in `listed`. With `plug_in_beta` the paper's plug-in odds, smoothed by that β, take the
    Bayes factor's place, and the counts must be whole. A pair of negative weight is never matched.
    """
    from scipy.optimize import linear_sum_assignment

    if plug_in_beta is None:
        evidence, most, least = _bayes_factor(first, second, best_matching(listed)), OPEN_WORDS, LEAST_TOKENS
    else:
        evidence, most, least = _plug_in_odds(first, second, plug_in_beta), OPEN_WORDS_IN_PAPER, 1
    rows, columns = (_commonest(counts.sum(axis=1), most, least) for counts in (first, second))
    weights = evidence.of_all(rows, columns)
    weights += listed[rows][:, columns].toarray()
    weights += unlisted
    row, column = linear_sum_assignment(np.maximum(weights, 0, out=weights), maximize=True)

    # The best pairs among the common words then compete with all listed pairs.
    proposed = coo_array((np.ones(len(row)), (rows[row], columns[column])), shape=listed.shape)
    candidates = coo_array(listed + proposed)
    candidates.data = evidence.of_pairs(*candidates.coords) + listed[candidates.coords] + unlisted
    return best_matching(candidates.tocsr())


def _commonest(tokens: Counts, most: int, least: int) -> NDArray[np.intp]:
    words = np.argsort(-tokens, kind="stable")[:most]
    return words[tokens[words] >= least]


class _Evidence(NamedTuple):
    """For words with counts a and b: the sum over topics of h(a + b) − h(a) − h(b) + h(0), plus `of_totals`."""

    first: Counts
    second: Counts
    h: Callable[[Counts, int], Floats]
    of_totals: Callable[[Counts, Counts], Floats | float]

    def of_pairs(self, rows: Counts, columns: Counts) -> Floats:
        weights = np.zeros(len(rows)) + self.of_totals(rows, columns)
        for topic in range(self.first.shape[1]):
            weights += self._gain(self.first[rows, topic], self.second[columns, topic], topic)
        return weights

    def of_all(self, rows: Counts, columns: Counts) -> Floats:
        weights = np.zeros((len(rows), len(columns)))
        for place, row in enumerate(rows):
            weights[place] = self.of_totals(row, columns)
        for topic, (a, b) in enumerate(zip(self.first[rows].T, self.second[columns].T, strict=True)):
            # A topic adds nothing unless both words are in it.
            weights[np.ix_(a > 0, b > 0)] += self._gain(a[a > 0, None], b[b > 0], topic)
        return weights

    def _gain(self, a: Counts, b: Counts, topic: int) -> Floats:
        h = self.h(np.arange(a.max(initial=0) + b.max(initial=0) + 1), topic)
        return h[a + b] - h[a] - (h[b] - h[0])


def _plug_in_odds(first: Counts, second: Counts, beta: float) -> _Evidence:
    return _Evidence(first, second, lambda counts, _: counts * np.log(counts + beta), lambda *_: 0.0)


def _bayes_factor(first: Counts, second: Counts, trusted: Pairs) -> _Evidence:
    """That two words share one profile over topics, and are about equally frequent.

    Real translations differ more than chance allows, so the commonest `trusted` pairs gauge by how much, and counts
    and evidence are discounted to match. Otherwise most frequent words would be parted from their translations.
    """
    from scipy.special import gammaln

    # Each language has its own mix of subjects, so a topic's tokens are thinned on the side that has more of them.
    sizes = np.array([first.sum(axis=0), second.sum(axis=0)]) + 1.0
    thinning = sizes.min(axis=0) / sizes
    first_tokens, second_tokens = (
        np.einsum("wk,k->w", *side) + 0.5 for side in zip((first, second), thinning, strict=True)
    )
    rarer = np.minimum(first_tokens[trusted[:, 0]], second_tokens[trusted[:, 1]])
    u, v = trusted[_commonest(rarer, _GAUGE_PAIRS, 5)].T
    dispersion, spread = _gauge(first[u] * thinning[0], second[v] * thinning[1])
    trust = max(1 / (1 + (spread / _DOUBTFUL_SPREAD) ** 2), _LEAST_TRUST)
    first = _scaled(first, 1 / (1 + dispersion * first_tokens), thinning[0])
    second = _scaled(second, 1 / (1 + dispersion * second_tokens), thinning[1])
    first_totals, second_totals = first.sum(axis=1), second.sum(axis=1)
    smoothing = _PROFILE_STRENGTH * sizes.min(axis=0) / sizes.min(axis=0).mean()
    rising = gammaln(np.arange(first_totals.max() + second_totals.max() + 1) + smoothing.sum())

    def of_totals(rows: Counts, columns: Counts) -> Floats:
        a, b = first_totals[rows], second_totals[columns]
        squared = np.log(first_tokens[rows] / second_tokens[columns]) ** 2
        same = 1 / first_tokens[rows] + 1 / second_tokens[columns] + spread
        apart = same + _UNRELATED_SPREAD
        frequency = (np.log(apart / same) + squared / apart - squared / same) / 2
        return trust * (frequency - (rising[a + b] - rising[a] - rising[b] + rising[0]))

    return _Evidence(first, second, lambda counts, topic: trust * gammaln(counts + smoothing[topic]), of_totals)


def _gauge(first: Floats, second: Floats) -> tuple[float, float]:
    """From the counts of translations, row by row: the extra variance of their profiles, for each token, and that of
    the log ratio of their frequencies. Medians, so that wrong pairs do little harm."""
    if not len(first):
        return 0.0, _UNRELATED_SPREAD
    a, b, both = first.sum(axis=1), second.sum(axis=1), first + second
    chi_squared = (a * b) * ((first / a[:, None] - second / b[:, None]) ** 2 / np.maximum(both, 1)).sum(axis=1)
    freedom = np.maximum(np.minimum(both, 1).sum(axis=1) - 1, 1)
    dispersion = np.median((chi_squared / freedom - 1) * (1 / a + 1 / b) / 2)
    spread = np.median(np.log(a / b) ** 2) / 0.455 - np.median(1 / a + 1 / b)  # 0.455 is the median of χ²(1)
    return max(float(dispersion), 0.0), max(float(spread), _LEAST_SPREAD)


def _scaled(counts: Counts, of_word: Floats, of_topic: Floats) -> NDArray[np.int32]:
    """Whole numbers, with each word's rounding errors carried from topic to topic."""
    scaled, carried = np.empty(counts.shape, np.int32, order="F"), np.zeros(len(counts))
    for topic, factor in enumerate(of_topic):
        carried += counts[:, topic] * of_word * factor
        scaled[:, topic] = np.rint(carried)
        carried -= scaled[:, topic]
    return scaled

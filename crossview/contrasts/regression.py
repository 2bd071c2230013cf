"""A word's rate in each topic, by weighted least squares of its counts on the documents' mixtures.

The regressors are the same for every word. So a community's design is worked out once, and a word then costs only
a visit to the documents that hold it.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpstrf
from scipy.sparse import csr_array
from scipy.special import erfcx

from crossview.contrasts.communities import Sample
from crossview.contrasts.kernels import Design, add_gram, as_rows, fill_influence

Floats = NDArray[np.float64]

# Words come in bursts, so a long unit says less than its length suggests. One of this many times the median
# length has half the weight, token for token, of a very short one.
HALF_WEIGHT_LENGTH = 2.0
# A topic or subject is compared if neither community's share of it is below this part of the other's.
MIN_BALANCE = 0.15


class Regression:
    """The design of one community given the mixtures of its sample's documents.

    Attributes:
        weight, size: Of each document: the weight of a token, and that of all its perspective tokens.
        gram: Σ θθ' over the documents, each times its weighted size.
        inverse: Its pseudo-inverse.
        unit_gram: Σ uu' over the units, where u is the sum of the documents' θ, each times its weighted size.
        exposure: Perspective tokens in each topic.
        variance: Of each topic's estimated rate, for a word of rate 1 and dispersion 1.
        effective_units: How many equal units would say as much about each topic; 0 if its rate cannot be estimated.
    """

    def __init__(self, sample: Sample, mixtures: csr_array) -> None:
        self.sample = sample
        self.mixtures = mixtures
        length = np.bincount(sample.unit_of_document, sample.size)
        self._unit_weight = 1 / (1 + length / (HALF_WEIGHT_LENGTH * np.median(length) if len(length) else 1))
        self._unit_size = length * self._unit_weight
        self.weight = weight = self._unit_weight[sample.unit_of_document]
        self.size = weight * sample.size
        self.total_size = max(float(self.size.sum()), 1e-9)
        self.exposure = _column_sums(mixtures, sample.size)

        self.gram = gram = _gram(mixtures, self.size)
        self.inverse = pseudo_inverse(gram)
        self.variance = np.diag(self.inverse).copy()
        self._fit_influence(self.inverse @ gram.sum(axis=1))
        estimable = np.einsum("ij,ji->i", self.inverse, gram) > 0.999
        self.effective_units = estimable / np.maximum(self._products[1, 1], 1e-9)

        self._unit_mixtures = self._members(self.size) @ mixtures
        self.unit_gram = _gram(self._unit_mixtures, np.ones(len(length)))

        counts = sample.counts
        weighted = csr_array(
            (counts.data * weight.astype(np.float32)[counts.indices], counts.indices, counts.indptr), counts.shape
        )
        self._word_tokens = weighted.sum(axis=1, dtype=np.float64)
        self._word_topic_tokens = weighted @ mixtures

    def _fit_influence(self, total_influence: Floats) -> None:
        """Store h = inverse θ only where θ is not zero. Elsewhere it is small, and two moments stand for it."""
        mixtures = self.mixtures
        self._influence, moments = np.empty(mixtures.nnz, np.float32), np.zeros((3, mixtures.shape[1]))
        fill_influence(as_rows(mixtures), self.size, self.inverse, self._influence, moments)
        outside = self.total_size - moments[0]
        self.background = (total_influence - moments[1]) / np.where(outside > 1e-6 * self.total_size, outside, np.inf)
        self.background_variance = np.maximum(self.variance - moments[2] - self.background**2 * outside, 0)

        size = np.repeat(self.size.astype(np.float32), np.diff(mixtures.indptr))
        centre = (_column_sums(mixtures, self.size) / self.total_size * (mixtures.shape[1] > 1)).astype(np.float32)
        leverage = mixtures.data - centre[mixtures.indices]
        leverage /= np.maximum(1 - centre, 1e-3)[mixtures.indices]
        leverage *= self._influence
        leverage *= size
        self._influence -= self.background.astype(np.float32)[mixtures.indices]
        size *= self._influence
        self._unit_influence, self._unit_leverage = self._sum_by_unit(size, leverage)
        parts = (self._unit_influence, self._unit_leverage)
        ones = np.ones(len(self._unit_size))
        self._products = np.array([[_column_sums(_like(a, a.data * b.data), ones) for b in parts] for a in parts])

    def _sum_by_unit(self, first: NDArray[np.float32], second: NDArray[np.float32]) -> tuple[csr_array, csr_array]:
        """Two sets of values laid out as the mixtures, summed over each unit into two matrices with one layout."""
        if not self.sample.clustered:
            return _like(self.mixtures, first), _like(self.mixtures, second)
        # A product drops its zeros. As one complex matrix, the two keep the same entries.
        both = self._members(np.ones(len(self.size))) @ _like(self.mixtures, first + np.complex64(1j) * second)
        return _like(both, both.data.real.copy()), _like(both, both.data.imag.copy())

    def _members(self, weights: Floats) -> csr_array:
        """(units, documents) with each document's weight in the row of its unit."""
        places = (self.sample.unit_of_document, np.arange(len(weights), dtype=np.int32))
        return csr_array((weights.astype(np.float32), places), (len(self._unit_size), len(weights)))

    def topic_tokens(self, shares: NDArray[np.float32]) -> Floats:
        """(topics, columns) weighted perspective tokens, if each document counts by its (documents, columns) share."""
        return (self._weighted_mixtures.T @ shares).astype(np.float64)

    @cached_property
    def _weighted_mixtures(self) -> csr_array:
        sizes = np.repeat(self.size.astype(np.float32), np.diff(self.mixtures.indptr))
        return _like(self.mixtures, self.mixtures.data * sizes)

    def sum_tokens(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """(units, columns) sums over the perspective tokens, each of which has its document's row of `values`."""
        return self._unit_tokens @ values

    @cached_property
    def _unit_tokens(self) -> csr_array:
        return self._members(self.sample.size)

    def rates(self, members: csr_array) -> tuple[Floats, Floats]:
        """For (terms, words) `members`: the rate in each topic, which noise can make negative, and the mean rate."""
        return self.term_tokens(members) @ self.inverse, members @ self._word_tokens / self.total_size

    def term_tokens(self, members: csr_array) -> NDArray[np.float32]:
        """(terms, topics) weighted tokens, each shared out by its document's mixture."""
        return (members @ self._word_topic_tokens).toarray()

    def plausible_rates(self, rates: Floats, mean_rate: Floats, dispersion: Floats) -> Floats:
        """Posterior means of the rates, which are positive, under an exponential prior.

        The prior's mean is the term's mean rate, or the estimate where that is larger, so as not to flatten a peak.
        """
        squared_error = (dispersion * mean_rate)[:, None] * self.variance + 1e-30
        centre = rates - squared_error / np.maximum(rates, mean_rate[:, None] + 1e-15)
        error = np.sqrt(squared_error)
        mean = centre + error * np.sqrt(2 / np.pi) / erfcx(-centre / error / np.sqrt(2))
        return np.where(self.effective_units > 0, np.maximum(mean, 0), mean_rate[:, None])

    def _by_unit(self, counts: csr_array, factor: Floats | None = None) -> csr_array:
        """(terms, documents) counts, each times its document's `factor`, summed within units."""
        values = counts.data if factor is None else counts.data * factor[counts.indices]
        if not self.sample.clustered:
            return _like(counts, values)
        places = (self.sample.unit_of_document[counts.indices], counts.indptr)
        summed = csr_array((values, *places), (counts.shape[0], len(self._unit_size)), copy=True)
        summed.sum_duplicates()
        return summed

    def unit_sums(self, counts: csr_array, factor: Floats) -> tuple[Floats, Floats]:
        """For each term, the sum over the units of its weighted counts times `factor`, and the sum of their squares."""
        parts = self._by_unit(counts, factor)
        return parts @ self._unit_weight, squared(parts) @ self._unit_weight**2

    def dispersion(self, counts: csr_array, mean_rate: Floats) -> Floats:
        """Variance over mean of each term's weighted counts in the units."""
        counts = self._by_unit(counts)
        squares = squared(counts) @ self._unit_weight**2
        squares += mean_rate * (
            mean_rate * (self._unit_size @ self._unit_size) - 2 * (counts @ (self._unit_weight * self._unit_size))
        )
        return np.maximum(squares / np.maximum(mean_rate * self.total_size, 1e-9), 0.01)

    def document_bursts(self, counts: csr_array) -> Floats:
        """For each term, the weighted count in a typical token's document. One lone token is added, for want of any."""
        lone = self.weight.mean() if len(self.weight) else 1.0
        return (squared(counts) @ self.weight**2 + lone**2) / (counts @ self.weight + lone)

    def design(self, overall_influence: Floats) -> tuple[Design, Floats]:
        """The kernels' view, in which a token adds θ · `overall_influence` to the corpus-wide rate.

        Also returns, for each topic, Σ ff' over the units, where f holds Σ size · h, the leverage and Σ size · overall.
        A term's squared scores in the units that lack it add up to a quadratic form in these.
        """
        overall = _row_sums(self.mixtures, overall_influence)
        unit_overall = np.bincount(self.sample.unit_of_document, self.size * overall).astype(np.float64)
        parts, dense = (self._unit_influence, self._unit_leverage), np.array([self._unit_size, unit_overall])
        moments = np.empty((len(self.gram), 4, 4))
        moments[:, :2, :2] = self._products.transpose(2, 0, 1)
        moments[:, :2, 2:] = np.array([[_column_sums(part, row) for row in dense] for part in parts]).transpose(2, 0, 1)
        moments[:, 2:, :2] = moments[:, :2, 2:].transpose(0, 2, 1)
        moments[:, 2:, 2:] = dense @ dense.T
        combine = np.tile(np.eye(4)[[0, 1, 3]], (len(self.gram), 1, 1))
        combine[:, 0, 2] = self.background
        design = Design(
            mixtures=as_rows(self.mixtures),
            influence=self._influence,
            background=self.background,
            overall=overall,
            unit_of_document=self.sample.unit_of_document,
            unit_weight=self._unit_weight,
            unit_size=self._unit_size,
            unit_overall=unit_overall,
            unit_influence=as_rows(self._unit_influence),
            unit_leverage=self._unit_leverage.data,
            unit_mixtures=as_rows(self._unit_mixtures),
        )
        return design, combine @ moments @ combine.transpose(0, 2, 1)


def is_balanced(shares: Floats) -> NDArray[np.bool_]:
    """Given two communities' shares of some topics or subjects, which of them can be compared."""
    return shares.min(axis=0) > MIN_BALANCE * shares.max(axis=0)


def pseudo_inverse(gram: Floats) -> Floats:
    """Of a positive semi-definite matrix. The time goes with its rank, which is low if the documents are few."""
    factor, order, rank, _ = dpstrf(gram, tol=1e-8 * gram.diagonal().max())
    root = np.triu(factor[:rank])[:, np.argsort(order)]
    half = cho_solve(cho_factor(root @ root.T), root) if rank else root
    return half.T @ half


def _gram(rows: csr_array, weights: Floats) -> Floats:
    half = np.zeros((rows.shape[1], rows.shape[1]))
    add_gram(as_rows(rows), weights, half)
    return half + half.T - np.diag(half.diagonal())


def squared(matrix: csr_array) -> csr_array:
    """Each entry's square. Unlike `power`, it does not copy the indices."""
    return _like(matrix, matrix.data**2)


def _like(matrix: csr_array, values: NDArray) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


# With a float64 vector, SciPy would first copy the whole float32 matrix.
def _column_sums(matrix: csr_array, weights: Floats) -> Floats:
    return (matrix.T @ weights.astype(np.float32)).astype(np.float64)


def _row_sums(matrix: csr_array, weights: Floats) -> Floats:
    return (matrix @ weights.astype(np.float32)).astype(np.float64)

"""What each unit is about, by latent semantic analysis of its topic words (Deerwester et al. 1990).

A noun's subject is the text that lies near it in that space. Neither the perspective words nor the sampler has a say.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.units import Units

# These bound time and memory: the space is fitted to the commonest nouns, in a sample of a large corpus.
_MOST_NOUNS, _MOST_ENTRIES, _UNITS_AT_ONCE = 6000, 600_000, 5000
_NAMING_WORDS = 12


class Subjects:
    """A unit's place is its row of `profiles @ axes`, a vector of length 1.

    Attributes:
        memberships: (subjects, units) how much each unit belongs to each subject, from 0 to 1.
    """

    def __init__(self, units: Units, nouns: pd.DataFrame, settings: ContrastSettings) -> None:
        """`nouns` is as `shared_nouns` gives it."""
        self._nouns, profiles, to_nouns = _tf_idf(units, nouns)
        count = profiles.shape[0]
        # Each language is centred on its own, so that being in one of them is no subject.
        in_language = csr_array(np.eye(units.language.max(initial=0) + 1, dtype=np.float32)[units.language])
        sizes = np.maximum(in_language.sum(axis=0), 1)[:, None]
        self.profiles = hstack([profiles, in_language], "csr")
        to_nouns = vstack([to_nouns, -(in_language.T @ profiles @ to_nouns) / sizes], "csr", np.float32)
        sample = self.profiles[np.random.default_rng(0).random(count) * profiles.nnz < _MOST_ENTRIES]
        dimensions = min(settings.dimensions, sample.shape[0] // 4, len(self._nouns) // 4)
        axes, spread = _principal_axes(aslinearoperator(sample) @ aslinearoperator(to_nouns), dimensions)
        self.axes = to_nouns @ axes

        directions = _leading_directions(axes * spread, settings)
        self._naming = np.argsort(-directions @ (axes * spread).T, axis=1)[:, : 4 * _NAMING_WORDS].copy()
        scales, memberships = [], []
        for first in range(0, count, _UNITS_AT_ONCE):
            block = self.profiles[first : first + _UNITS_AT_ONCE]
            places = block @ self.axes
            scales.append((np.diff(block.indptr) > 1) / (np.linalg.norm(places, axis=1) + 1e-9))
            cosines = directions @ places.T * scales[-1].astype(np.float32)
            memberships.append(csr_array(np.clip(2 * cosines / settings.full_cosine - 1, 0, 1)))
        self.profiles.data *= np.repeat(np.concatenate(scales), np.diff(self.profiles.indptr))
        self.memberships = hstack(memberships, "csr")

    def naming_words(self, subject: int, side: int) -> NDArray[np.int32]:
        """Rows of `tagged.words`: a side's nouns that lie furthest in the subject's direction."""
        return pd.unique(self._nouns[self._naming[subject], side])[:_NAMING_WORDS]


def _principal_axes(matrix: LinearOperator, dimensions: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Roughly the first right singular vectors and values. Exact ones take ARPACK three times as long, to no gain."""
    axes = np.random.default_rng(0).standard_normal((matrix.shape[1], dimensions), np.float32)
    squares = np.zeros(0, np.float32)
    for _ in range(3 if dimensions else 0):
        axes, squares, _ = np.linalg.svd(matrix.T @ (matrix @ axes), full_matrices=False)
    return axes, np.sqrt(squares)


def _leading_directions(places: NDArray[np.float32], settings: ContrastSettings) -> NDArray[np.float32]:
    """Those of the nouns that set units apart most, and are unlike each other."""
    distance = np.linalg.norm(places, axis=1)
    directions = places / np.maximum(distance, 1e-9)[:, None]
    left = np.argsort(-distance, kind="stable")[: np.count_nonzero(distance)]
    leading: list[int] = []
    while len(left) and len(leading) < settings.subjects:
        leading.append(left[0])
        left = left[(directions @ directions[left[0]])[left] < settings.alike_cosine]
    return directions[leading]


def _tf_idf(units: Units, nouns: pd.DataFrame) -> tuple[NDArray[np.int32], csr_array, csr_array]:
    """The nouns that are used, and (units, words) and (words, nouns), whose product has rows of length 1."""
    counts = units.tokens.copy()
    counts.sum_duplicates()
    rows, shares = nouns[["first", "second"]].to_numpy(np.int32), nouns[["first_share", "second_share"]].to_numpy()
    holders = np.bincount(counts.indices, minlength=counts.shape[1])[rows] * shares
    support = holders.min(axis=1)
    # A noun relates units to each other only if several hold it.
    chosen = np.argsort(-support, kind="stable")[: min(_MOST_NOUNS, np.count_nonzero(support > 2))]
    rows, shares, holders = rows[chosen], shares[chosen], holders[chosen]
    distinct = np.column_stack([np.ones(len(rows), bool), rows[:, 0] != rows[:, 1]])
    rarity = np.log((counts.shape[0] + 1) / (holders * distinct).sum(axis=1, keepdims=True))
    used, word = np.unique(rows[distinct], return_inverse=True)
    weights = (np.sqrt(shares) * rarity)[distinct].astype(np.float32)
    to_nouns = csr_array((weights, (word, distinct.nonzero()[0])), (len(used), len(rows)))
    profiles = counts[:, used]
    profiles.data /= np.repeat(profiles @ to_nouns.power(2).sum(axis=1), np.diff(profiles.indptr))
    return rows, profiles.sqrt(), to_nouns

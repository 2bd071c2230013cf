"""Subjects that need not be topics: for a noun, the documents whose nouns are like those that come with it.

Likeness is the cosine in latent semantic analysis (Deerwester et al. 1990). Perspective words have no say in it.
"""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from crossview.contrasts.communities import token_matrix
from crossview.training.model import Model

SUBJECTS, DIMENSIONS = 512, 200
# A noun whose cosine with a more distinctive one is over this has no subject of its own.
ALIKE_COSINE = 0.75
# A document belongs to a subject by its cosine over this, from not at all up to wholly.
FULL_COSINE = 0.5
# The space is fitted to the commonest nouns, in a sample of a large corpus.
_MOST_NOUNS, _MOST_ENTRIES, _FEWEST_DOCUMENTS = 4000, 600_000, 5
_DOCUMENTS_AT_ONCE, _AXES_AT_ONCE, _POWER_STEPS = 25_000, 50, 3
# A subject is named by this many nouns, taken from this many of the most distinctive.
_NAMING_WORDS, _NAMING_CHOICE = 3, 1000


class Subjects:
    """The subjects of one language, or those of two, where a noun is a linked pair of words.

    Attributes:
        languages: In the corpus's order.
        nouns: (nouns, languages) rows of `tagged.words`.
    """

    def __init__(self, model: Model, languages: Collection[str], dimensions: int = DIMENSIONS) -> None:
        corpus, tagged = model.corpus, model.corpus.tagged
        self.languages = [language for language in tagged.languages if language in languages]
        numbers = [tagged.languages.index(community.language) for community in tagged.communities]
        self._language = np.array(numbers, np.int8)[tagged.community_of_document]
        included = corpus.document_is_modelled & np.isin(tagged.languages, list(languages))[self._language]
        self.nouns, self._profiles, to_nouns = _profiles(model, languages, included)

        chance = _MOST_ENTRIES / max(self._profiles.nnz, 1)
        sample = np.flatnonzero(included & (np.random.default_rng(0).random(len(included)) < chance))
        profiles, in_language = self._profiles[sample], np.eye(2, dtype=np.float32)[self._language[sample]]
        # Each language is centred on its own, so that being in one of them is no subject.
        means = (in_language / np.maximum(in_language.sum(axis=0), 1)).T @ profiles
        centred = aslinearoperator(profiles) - aslinearoperator(in_language) @ aslinearoperator(means)
        self.dimensions = min(dimensions, len(sample) // 4, len(self.nouns) // 4)
        axes, spread = _principal_axes(centred @ aslinearoperator(to_nouns), self.dimensions)
        self._axes = to_nouns @ axes
        self._centres = means @ self._axes
        parts = (slice(at, at + _DOCUMENTS_AT_ONCE) for at in range(0, len(included), _DOCUMENTS_AT_ONCE))
        centred_parts = (self._profiles[part] @ self._axes - self._centres[self._language[part]] for part in parts)
        lengths = np.concatenate([np.linalg.norm(part, axis=1) for part in centred_parts])
        self._scale = (np.diff(self._profiles.indptr) > 0) / (FULL_COSINE * lengths + 1e-9)

        places = axes * spread
        distance = np.linalg.norm(places, axis=1)
        self._directions = places / np.maximum(distance, 1e-9)[:, None]
        self._distinctive = np.argsort(-distance, kind="stable")[: np.count_nonzero(distance)]

    @cached_property
    def leading(self) -> NDArray[np.int64]:
        """The nouns whose subjects are tested: unlike each other, and setting documents apart most."""
        chosen: list[int] = []
        left = self._distinctive
        while len(left) and len(chosen) < SUBJECTS:
            chosen.append(left[0])
            left = left[(self._directions @ self._directions[left[0]])[left] < ALIKE_COSINE]
        return np.array(chosen, np.int64)

    def memberships(self, documents: NDArray[np.integer]) -> Callable[[ArrayLike], NDArray[np.float32]]:
        """For documents of one language: given some nouns, (documents, nouns) how much each belongs, from 0 to 1."""
        profiles, scale = self._profiles[documents], self._scale[documents, None]
        centre = self._centres[self._language[documents].max(initial=0)]

        def of(nouns: ArrayLike) -> NDArray[np.float32]:
            directions = self._directions[np.asarray(nouns)].T
            shares = profiles @ (self._axes @ directions)
            shares -= centre @ directions
            shares *= scale
            return np.clip(shares, 0, 1, out=shares)

        return of

    def membership(self, noun: int, documents: NDArray[np.integer]) -> NDArray[np.float32]:
        return self.memberships(documents)([noun])[:, 0]

    def naming_words(self, noun: int, language: str) -> NDArray[np.int64]:
        """Rows of `tagged.words`: the noun, and the distinctive nouns whose subjects are most like its own."""
        choice = self._distinctive[:_NAMING_CHOICE]
        alike = choice[np.argsort(-self._directions[choice] @ self._directions[noun])]
        return pd.unique(self.nouns[np.append(noun, alike), self.languages.index(language)])[:_NAMING_WORDS]

    def find(self, rows: list[int]) -> int | None:
        """The number of the noun that is these rows of `tagged.words`."""
        if len(rows) != len(self.languages):
            return None
        return next(iter(np.flatnonzero((self.nouns == rows).all(axis=1)).tolist()), None)


def _principal_axes(matrix: LinearOperator, dimensions: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Roughly the first right singular vectors and values. Exact ones take ARPACK three times as long, to no gain."""
    axes = np.random.default_rng(0).standard_normal((matrix.shape[1], dimensions), np.float32)
    squares = np.zeros(0, np.float32)
    for _ in range(_POWER_STEPS if dimensions else 0):
        parts = np.array_split(axes, -(-dimensions // _AXES_AT_ONCE), axis=1)
        product = np.hstack([matrix.T @ (matrix @ part) for part in parts])
        axes, squares, _ = np.linalg.svd(product, full_matrices=False)
    return axes, np.sqrt(squares)


def _profiles(
    model: Model, languages: Collection[str], included: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], csr_array, csr_array]:
    """The nouns, and two matrices, (documents, words) and (words, nouns), whose product has rows of length 1.

    Repeated and widespread nouns count for less.
    """
    tagged, words = model.corpus.tagged, model.corpus.tagged.words
    if len(languages) > 1:
        nouns = model.reported.concepts[(model.reported.concepts >= 0).all(axis=1)]
    else:
        own = (words["kind"] == "topic") & words["language"].isin(languages) & model.corpus.word_is_modelled
        nouns = np.flatnonzero(own).astype(np.int32)[:, None]
    kept = np.isin(np.arange(len(words)), nouns)[tagged.word_of_token]
    counts = token_matrix(tagged, kept & np.repeat(included, np.diff(tagged.document_start)))
    counts.sum_duplicates()
    holders = np.bincount(counts.indices, minlength=len(words))

    # A word goes to its translations in proportion to their documents, so that a pair gets as much in both languages.
    partner = holders[nouns[:, ::-1]]
    shares = partner / np.maximum(np.bincount(nouns.ravel(), partner.ravel(), len(words)), 1)[nouns]
    support = (holders[nouns] * shares).min(axis=1)
    chosen = np.argsort(-support, kind="stable")[: min(_MOST_NOUNS, (support >= _FEWEST_DOCUMENTS).sum())]
    nouns, shares = nouns[chosen], shares[chosen]
    rarity = np.log((included.sum() + 1) / (holders[nouns] * shares).sum(axis=1, keepdims=True))
    used, word = np.unique(nouns.ravel(), return_inverse=True)
    places = word, np.arange(len(nouns)).repeat(nouns.shape[1])
    to_nouns = csr_array((np.sqrt(shares * rarity, dtype=np.float32).ravel(), places), (len(used), len(nouns)))
    profiles = counts[:, used]
    profiles.data /= np.repeat(profiles @ to_nouns.power(2).sum(axis=1), np.diff(profiles.indptr))
    return nouns, profiles.sqrt(), to_nouns

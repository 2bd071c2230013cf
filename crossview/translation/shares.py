"""Translation shares: how the tokens of each word would be rendered in another language.

Each language's words are masses, as large as their relative frequencies. Optimal transport moves one language's masses
onto the other's, between words that are close in meaning. It is unbalanced, so mass that finds no good place stays
unmatched. The method is set out in docs/dictionaries.md.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from crossview.translation.vectors import WordVectors

_COLUMNS = {"word": "int32", "translation": "int32", "share": "float64"}
_COSINES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class ShareSettings:
    """The constants of the transport. Similarities are differences of cosines, and mostly lie between -0.5 and 0.7.

    Attributes:
        candidates: How many of its nearest words may translate a word, besides those that a dictionary lists.
        neighbours: Two words' similarity is how much closer they are than this many nearest words of each.
        sure: The similarity of a sure pair. So much is added for a dictionary's first translation.
        temperature: A pair that is more similar by this much draws e times the mass.
        balance: At 1, all of a word's mass must go somewhere, however bad the place. At 0, frequencies are ignored.
        least_share: Smaller shares are left out of the table.
    """

    candidates: int = 15
    neighbours: int = 10
    sure: float = 0.3
    temperature: float = 0.05
    balance: float = 0.8
    iterations: int = 60
    least_share: float = 0.01


SETTINGS = ShareSettings()


def learn_shares(
    language_of_word: ArrayLike,
    counts: ArrayLike,
    vectors: WordVectors | None,
    links: pd.DataFrame | None,
    settings: ShareSettings = SETTINGS,
) -> pd.DataFrame:
    """P(translation | word) between each two languages, from vectors, a dictionary or both.

    Args:
        counts: Each word's tokens.
        links: A dictionary's pairs: `first` and `second` number the words, and `weight` is the paper's.

    Returns:
        `word, translation, share`, by word and then by falling share. A word's shares in one language sum to at most
        1, and the rest of it is unmatched.
    """
    languages, rates = pd.factorize(np.asarray(language_of_word))[0], relative_frequencies(language_of_word, counts)
    tables = []
    for one, other in combinations(np.unique(languages[rates > 0]), 2):
        sides = (languages == one) & (rates > 0), (languages == other) & (rates > 0)
        pairs = _listed_pairs(sides, links, settings)
        if vectors is not None:
            with threadpool_limits(1):  # BLAS rounds differently with each number of threads.
                pairs = _with_vectors(pairs, sides, vectors, settings)
        # Two words that are no closer than their usual neighbours would only take up each other's surplus.
        tables.append(_transport(pairs[pairs["similarity"] > 0], rates, settings))
    return share_table(*tables)


def share_table(*parts: pd.DataFrame) -> pd.DataFrame:
    """Rows of shares as one table, in its order and types."""
    table = pd.concat([part.astype(_COLUMNS) for part in parts or [pd.DataFrame(columns=list(_COLUMNS))]])
    return table.sort_values(["word", "share", "translation"], ascending=[True, False, True], ignore_index=True)


def relative_frequencies(language_of_word: ArrayLike, counts: ArrayLike) -> NDArray[np.float64]:
    languages, tokens = pd.factorize(np.asarray(language_of_word))[0], np.asarray(counts, float)
    return tokens / np.maximum(np.bincount(languages, tokens), 1)[languages]


def _listed_pairs(
    sides: tuple[NDArray[np.bool_], ...], links: pd.DataFrame | None, settings: ShareSettings
) -> pd.DataFrame:
    """`first, second, similarity`. A dictionary's translation at rank r draws 1/r² of the mass of its first."""
    if links is None:
        links = pd.DataFrame(columns=["first", "second", "weight"])
    first, second = (links[side].to_numpy(np.int64) for side in ("first", "second"))
    similarity = settings.sure + 2 * settings.temperature * np.log(links["weight"].to_numpy(float) - 1)
    first, second = np.append(first, second), np.append(second, first)
    pairs = pd.DataFrame({"first": first, "second": second, "similarity": np.tile(similarity, 2)})
    return pairs[sides[0][first] & sides[1][second]]


def _with_vectors(
    listed: pd.DataFrame, sides: tuple[NDArray[np.bool_], ...], vectors: WordVectors, settings: ShareSettings
) -> pd.DataFrame:
    """Add each word's nearest words, and to each pair's similarity its CSLS (Conneau et al. 2018)."""
    own = [np.flatnonzero(side[vectors.words]) for side in sides]
    if not all(map(len, own)):
        return listed
    crowding, found = np.zeros(len(vectors.words), np.float32), []
    for (asked, others), columns in zip((own, own[::-1]), (("first", "second"), ("second", "first")), strict=True):
        nearest, cosines = _nearest(vectors.values[asked], vectors.values[others], settings.candidates)
        crowding[asked] = np.sort(cosines, axis=1)[:, -settings.neighbours :].mean(axis=1)
        ends = vectors.words[np.repeat(asked, nearest.shape[1])], vectors.words[others[nearest.ravel()]]
        found.append(pd.DataFrame({**dict(zip(columns, ends, strict=True)), "similarity": 0.0}))
    pairs = pd.concat([listed, *found]).drop_duplicates(["first", "second"])
    first, second = (pd.Index(vectors.words).get_indexer(pairs[side]) for side in ("first", "second"))
    csls = np.zeros(len(pairs))
    known = np.flatnonzero((first >= 0) & (second >= 0))
    for part in np.array_split(known, 1 + len(known) * vectors.values.shape[1] // _COSINES_AT_ONCE):
        cosines = np.vecdot(vectors.values[first[part]], vectors.values[second[part]])
        csls[part] = 2 * cosines - crowding[first[part]] - crowding[second[part]]
    return pairs.assign(similarity=pairs["similarity"] + csls)


def _nearest(
    asked: NDArray[np.float32], others: NDArray[np.float32], count: int
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """For each row of `asked`, the nearest rows of `others` and their cosines, in no order."""
    count = min(count, len(others))
    nearest, cosines = [], []
    for block in np.array_split(asked, 1 + len(asked) * len(others) // _COSINES_AT_ONCE):
        products = block @ others.T
        nearest.append(np.argpartition(products, -count, axis=1)[:, -count:].copy())
        cosines.append(np.take_along_axis(products, nearest[-1], axis=1))
    return np.concatenate(nearest), np.concatenate(cosines)


def _transport(pairs: pd.DataFrame, rates: NDArray[np.float64], settings: ShareSettings) -> pd.DataFrame:
    """Unbalanced Sinkhorn iterations (Chizat et al. 2018), and the shares of the plan in both directions."""
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    affinity = np.exp((pairs["similarity"].to_numpy() - settings.sure) / settings.temperature)
    kernel = affinity * np.sqrt(rates[first] * rates[second])
    matrix = csr_array((kernel, (first, second)), shape=(len(rates), len(rates)))

    def rescale(mass: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.divide(rates, mass, out=np.zeros_like(rates), where=mass > 0) ** settings.balance

    of_first = of_second = np.ones(len(rates))
    for _ in range(settings.iterations):
        of_first = rescale(matrix @ of_second)
        of_second = rescale(of_first @ matrix)
    mass = np.tile(kernel * of_first[first] * of_second[second], 2)
    word, translation = np.append(first, second), np.append(second, first)
    share = mass / np.maximum(rates, np.bincount(word, mass, len(rates)))[word]
    return pd.DataFrame({"word": word, "translation": translation, "share": share})[share >= settings.least_share]

"""Translation shares: how the tokens of each word would be rendered in another language."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array

from crossview.translation.vectors import WordVectors

COLUMNS = {"word": "int32", "translation": "int32", "share": "float32"}
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class ShareSettings:
    candidates: int = 15
    neighbours: int = 10
    listed_bonus: float = 0.3
    temperature: float = 0.1
    neutral: float = 0.3
    balance: float = 0.9
    least_share: float = 0.01
    iterations: int = 200


def learn_shares(
    language_of_word: NDArray[np.object_],
    counts: NDArray[np.int64],
    vectors: WordVectors | None,
    links: pd.DataFrame | None,
    settings: ShareSettings = ShareSettings(),
) -> pd.DataFrame:
    tables = [pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)]
    for one, other in combinations(pd.unique(language_of_word), 2):
        sides = language_of_word == one, language_of_word == other
        pairs = _similarities(sides, vectors, links, settings)
        pairs = pairs[(counts[pairs["first"]] > 0) & (counts[pairs["second"]] > 0)]
        rates = counts / np.where(sides[0], counts[sides[0]].sum(), counts[sides[1]].sum())
        tables.append(_transport(pairs, rates, settings))
    table = pd.concat(tables).astype(COLUMNS)
    return table.sort_values(["word", "share", "translation"], ascending=[True, False, True], ignore_index=True)


def _similarities(sides, vectors, links, settings):
    listed = np.empty((0, 2), np.int64) if links is None else links[["first", "second"]].to_numpy(np.int64)
    listed = np.concatenate([listed, listed[:, ::-1]])
    listed = pd.DataFrame(listed[sides[0][listed[:, 0]] & sides[1][listed[:, 1]]], columns=["first", "second"])
    listed = listed.drop_duplicates()
    if vectors is None:
        return listed.assign(similarity=settings.listed_bonus)
    own = [np.flatnonzero(side[vectors.words]) for side in sides]
    place = np.full(len(sides[0]), -1)
    place[vectors.words] = np.arange(len(vectors.words))
    crowding, found = np.zeros(len(vectors.words), np.float32), []
    for side in (0, 1):
        nearest, cosines = _nearest(vectors.values[own[side]], vectors.values[own[1 - side]], settings.candidates)
        crowding[own[side]] = np.sort(cosines, axis=1)[:, -settings.neighbours :].mean(axis=1)
        ends = [np.repeat(own[side], nearest.shape[1]), own[1 - side][nearest.ravel()]]
        found.append(pd.DataFrame({"first": vectors.words[ends[side]], "second": vectors.words[ends[1 - side]], "cosine": cosines.ravel()}))
    first, second = place[listed["first"]], place[listed["second"]]
    listed["cosine"] = np.einsum("ij,ij->i", vectors.values[first], vectors.values[second])
    pairs = pd.concat([listed.assign(bonus=settings.listed_bonus), *found]).drop_duplicates(["first", "second"])
    first, second = place[pairs["first"]], place[pairs["second"]]
    csls = np.where((first >= 0) & (second >= 0), 2 * pairs["cosine"] - crowding[first] - crowding[second], 0)
    return pairs.assign(similarity=csls + pairs["bonus"].fillna(0))


def _nearest(queries, others, count):
    count = min(count, len(others))
    nearest, cosines = [], []
    for start in range(0, len(queries), _ROWS_AT_ONCE):
        block = queries[start : start + _ROWS_AT_ONCE] @ others.T
        nearest.append(np.argpartition(block, -count, axis=1)[:, -count:].copy())
        cosines.append(np.take_along_axis(block, nearest[-1], axis=1))
    return np.concatenate(nearest), np.concatenate(cosines)


def _transport(pairs, rates, settings):
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    kernel = np.exp((pairs["similarity"].to_numpy(float) - settings.neutral) / settings.temperature) * np.sqrt(rates[first] * rates[second])
    matrix = coo_array((kernel, (first, second)), shape=(len(rates),) * 2).tocsr()
    transposed = matrix.T.tocsr()
    b = np.ones(len(rates))
    for _ in range(settings.iterations):
        a = (rates / (matrix @ b + 1e-300)) ** settings.balance
        b = (rates / (transposed @ a + 1e-300)) ** settings.balance
    mass = np.tile(kernel * a[first] * b[second], 2)
    word, translation = np.append(first, second), np.append(second, first)
    share = mass / np.maximum(rates, np.bincount(word, mass, len(rates)))[word]
    return pd.DataFrame({"word": word, "translation": translation, "share": share})[share >= settings.least_share]

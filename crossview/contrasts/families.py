"""Families: perspective words of like meaning. Together they have the power that each lacks.

Families overlap, as meanings do. A partition would often part *climb* from *soar*, and neither half could be found.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.corpus.prepared import Corpus

SIZE, CORE, NAMING_WORDS = 12, 5, 3
# A rarer word's vector rests on too few contexts.
LEAST_TOKENS = 20


def family_terms(corpus: Corpus, lexicon: Lexicon) -> Terms:
    """The families of each language and word class, named after their central words. None without an encoder."""
    words, vectors, parts = corpus.tagged.words, corpus.vectors, [np.zeros((0, SIZE), int)]
    if vectors is not None:
        known = words.iloc[vectors.words].assign(
            place=np.arange(len(vectors.words)), tokens=lexicon.tokens[vectors.words]
        )
        known = known[lexicon.testable[vectors.words] & (known["tokens"] >= LEAST_TOKENS)]
        for _, own in known.sort_values("tokens", ascending=False, kind="stable").groupby(["language", "pos"]):
            # Among few words, the nearest would be unrelated ones.
            if len(own) >= CORE * SIZE:
                places = own["place"].to_numpy()
                parts.append(vectors.words[places][_neighbourhoods(vectors.values[places])])
    members, spellings = np.vstack(parts), lexicon.spellings
    matrix = indicator(np.arange(len(members)).repeat(SIZE), members.ravel(), (len(members), len(words)))
    return lexicon.terms(matrix, [", ".join(spellings[own[:NAMING_WORDS]]) for own in members])


def _neighbourhoods(values: NDArray[np.float32]) -> NDArray[np.intp]:
    """(families, words), the most central first. `values` are unit vectors, the commonest word's first.

    Each word that is not yet in a family's core starts one, with its nearest words as the core.
    """
    cores, covered, chosen = _nearest(values, values, CORE), np.zeros(len(values), bool), []
    for word, core in enumerate(cores):
        if not covered[word]:
            covered[core] = True
            chosen.append(word)
    return _nearest(values[cores[chosen]].sum(axis=1), values, SIZE)


def _nearest(asked: NDArray[np.float32], values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    parts = []
    for block in np.array_split(asked, 1 + len(asked) // 256):
        cosines = block @ values.T
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        parts.append(np.take_along_axis(nearest, np.argsort(-np.take_along_axis(cosines, nearest, 1), axis=1), 1))
    return np.vstack(parts)


def without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Of corrected rows, drop each finding that has half of its leaning words in stronger ones."""
    found = rows[rows["q"] <= FINDING_LEVEL].sort_values("p", kind="stable")
    repeats = []
    for _, own in found.groupby(["pair", "side"]):
        earlier: set[str] = set()
        for row in own.itertuples():
            leaning = set(row.leaning.split(", "))
            if 2 * len(leaning & earlier) >= len(leaning):
                repeats.append(row.Index)
            else:
                earlier |= set(row.members.split(", "))
    return rows.drop(index=repeats).reset_index(drop=True)

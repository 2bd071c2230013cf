"""What else could have made a difference: one source, one word of a family, or a translation that the table lacks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import vstack

from crossview.contrasts.multiplicity import upper_tail
from crossview.contrasts.scan import Scan
from crossview.contrasts.terms import Lexicon, indicator
from crossview.translation import WordVectors

# The words that could stand in a word's place are this many nearest in meaning; the first of them could translate it.
_RELATED, _SYNONYMS = 20, 5


def by_source(scan: Scan, rows: pd.DataFrame) -> pd.DataFrame:
    """`sources, sources_agreeing`, and `p`: the largest with any one source left out."""
    parts = [
        pd.DataFrame(scan.by_source(window, own["term"].to_numpy(), own["side"].to_numpy()), own.index)
        for window, own in rows.groupby("window")
    ]
    return pd.concat(parts).loc[rows.index]


def by_member(scan: Scan, rows: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
    """`p` of each family without the word that leans most, and `leaning`: the words that lean its way, most first."""
    members = [scan.terms.members[side][[term]].indices for term, side in zip(rows["term"], rows["side"], strict=True)]
    words = _word_figures(scan, rows, members, lexicon, same_side=True)
    rest = words[words.duplicated("place")]
    remaining = lexicon.terms(indicator(rest["place"], rest["word"], (len(rows), len(lexicon.testable))))
    without = Scan(scan.balance, remaining, scan.pool).figures(rows.assign(term=np.arange(len(rows))))
    leaning = words[words["z"] >= 1].groupby("place")["word"].agg(list).reindex(range(len(rows)))
    return pd.DataFrame({"p": np.minimum(2 * upper_tail(without["z"]), 1), "leaning": leaning.to_numpy()}, rows.index)


def by_substitute(scan: Scan, rows: pd.DataFrame, lexicon: Lexicon, vectors: WordVectors) -> pd.DataFrame:
    """`instead`: related words that the other side uses more in the same window, by a quarter of the difference.

    `synonym` is the row of a near-synonym among them that makes up for half of the difference, or else -1.
    """
    sides = rows["side"].to_numpy()
    members = vstack(scan.terms.members, "csr")[sides * len(scan.terms) + rows["term"].to_numpy()][:, vectors.words]
    known = np.flatnonzero(lexicon.testable[vectors.words])
    candidates, cosines = vectors.words[known], members @ vectors.values @ vectors.values[known].T
    eligible = lexicon.in_language[:, candidates][1 - sides] & (members[:, known].toarray() == 0)
    related = [
        candidates[others[np.argsort(-own[others])[: _RELATED * own.any()]]]
        for own, others in zip(cosines, map(np.flatnonzero, eligible), strict=True)
    ]
    words = _word_figures(scan, rows, related, lexicon, same_side=False)
    words["made_up"] = words["excess"] / (rows["rate"] - rows["versus_rate"]).to_numpy()[words["place"]]
    words = words[(words["log2_low"] > 0) & (words["made_up"] >= 1 / 4)]
    synonyms = words[(words["rank"] < _SYNONYMS) & (words["made_up"] >= 1 / 2)]
    columns = {
        "instead": words.groupby("place")["word"].agg(list).reindex(range(len(rows))),
        "synonym": synonyms.groupby("place")["word"].first().reindex(range(len(rows)), fill_value=-1),
    }
    return pd.DataFrame(columns).set_axis(rows.index)


def _word_figures(
    scan: Scan, rows: pd.DataFrame, words: Sequence[NDArray[np.integer]], lexicon: Lexicon, same_side: bool
) -> pd.DataFrame:
    """Some words for each of `rows`, each scored alone in that row's window, the largest `excess` first.

    `place` is the row's position, and `rank` the word's in its list.
    """
    place = np.repeat(np.arange(len(rows)), [len(own) for own in words])
    distinct, term = np.unique(np.concatenate(words), return_inverse=True)
    singles = lexicon.terms(indicator(np.arange(len(distinct)), distinct, (len(distinct), len(lexicon.testable))))
    side, window = (rows[name].to_numpy()[place] for name in ("side", "window"))
    asked = pd.DataFrame({"term": term, "side": side if same_side else 1 - side, "window": window})
    table = Scan(scan.balance, singles, scan.pool).figures(asked).assign(place=place, word=distinct[term])
    table = table.assign(rank=table.groupby("place").cumcount(), excess=table["rate"] - table["versus_rate"])
    return table.sort_values("excess", ascending=False, kind="stable")

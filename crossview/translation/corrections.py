"""The user's own pairs and vetoes, applied to a table of shares."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.dictionaries.corrections import EVERY_WORD, Veto, is_vetoed
from crossview.dictionaries.entries import ANY_POS
from crossview.dictionaries.links import link_words
from crossview.dictionaries.weights import ADDED_SCORE
from crossview.progress import log
from crossview.translation.shares import relative_frequencies, share_table


def apply_corrections(
    shares: pd.DataFrame, words: pd.DataFrame, counts: NDArray[np.int64], languages: Sequence[str], pairs: pd.DataFrame
) -> pd.DataFrame:
    """A vetoed pair's mass stays unmatched. An added pair takes all of its rarer word, and as much of the other.

    Args:
        pairs: From `read_dictionaries`, for these two `languages`. Only its corrections are used.
    """
    between = words["language"].isin(languages).to_numpy()[shares[["word", "translation"]].to_numpy()].all(axis=1)
    shares, elsewhere = shares[between], shares[~between]
    shares = shares[~_vetoed(shares, words, languages, pairs.attrs.get("vetoes", ()))]
    first, second = _added(pairs[pairs["score"] >= ADDED_SCORE], words, counts, languages)
    rates = relative_frequencies(words["language"], counts)
    word, translation = np.append(first, second), np.append(second, first)
    share = np.minimum(1, rates[translation] / rates[word])
    share /= np.maximum(1, np.bincount(word, share, len(words)))[word]
    added = pd.DataFrame({"word": word, "translation": translation, "share": share})

    key = ["word", "translation"]
    others = shares[~pd.MultiIndex.from_frame(shares[key]).isin(pd.MultiIndex.from_frame(added[key]))]
    room = (1 - np.bincount(word, share, len(words)))[others["word"]]
    scale = np.minimum(1, room / others.groupby("word")["share"].transform("sum"))
    return share_table(elsewhere, added, others.assign(share=others["share"] * scale)[room > 1e-9])


def _vetoed(
    shares: pd.DataFrame, words: pd.DataFrame, languages: Sequence[str], vetoes: Sequence[Veto]
) -> NDArray[np.bool_]:
    """A pair can join two word classes. A veto's class is that of the first word that it names."""
    ends = shares[["word", "translation"]].to_numpy()
    ends = np.where((words["language"] == languages[0]).to_numpy()[ends[:, :1]], ends, ends[:, ::-1])
    first, second = (words.iloc[ends[:, side]].reset_index(drop=True) for side in (0, 1))
    pairs = pd.DataFrame({"first": first["word"], "second": second["word"]})
    by_first = is_vetoed(pairs.assign(pos=first["pos"]), [veto for veto in vetoes if veto.first != EVERY_WORD])
    return by_first | is_vetoed(pairs.assign(pos=second["pos"]), [veto for veto in vetoes if veto.first == EVERY_WORD])


def _added(
    pairs: pd.DataFrame, words: pd.DataFrame, counts: NDArray[np.int64], languages: Sequence[str]
) -> NDArray[np.int64]:
    """(2, pairs) of rows. A pair without a class joins the two words' commonest classes too: world and mundial."""
    if pairs.empty:
        return np.empty((2, 0), np.int64)
    used = words.assign(row=np.arange(len(words))).iloc[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]
    commonest = used.drop_duplicates(["language", "word"])
    across = pairs[pairs["pos"] == ANY_POS]
    for side, language in zip(("first", "second"), languages, strict=True):
        row_of_word = commonest[commonest["language"] == language].set_index("word")["row"]
        across = across.assign(**{side: across[side].map(row_of_word)})
    within = link_words(pairs, words, languages)
    ends = pd.concat([part[["first", "second"]].dropna() for part in (within, across)]).drop_duplicates()
    rows = ends.to_numpy(np.int64)
    rows = rows[(counts[rows] > 0).all(axis=1)]
    if not len(rows):
        log.warning("None of the pairs that the corrections add has both of its words in the text.")
    return rows.T

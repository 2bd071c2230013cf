"""The pairs that the user adds and vetoes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossview.dictionaries.entries import ANY_POS, Entries
from crossview.reading.words import normalise_word

EVERY_WORD = "*"


class Veto(NamedTuple):
    first: str
    second: str
    pos: str


def correction_pairs(entries: Entries) -> pd.DataFrame:
    """`headword, translation, pos, action`. The words are taken as typed, with no notes to strip."""
    words = {"headword": entries.headwords, "translation": entries.translations}
    columns = {side: [normalise_word(word) for word in own] for side, own in words.items()}
    return pd.DataFrame({**columns, "pos": entries.pos, "action": entries.actions}, dtype="string[pyarrow]")


def word_class(pos: pd.Series) -> pd.Series:
    """Taggers and dictionaries disagree on which nouns are proper (Gobierno, Congress), so the two are one class."""
    return pos.mask(pos == "PROPN", "NOUN")


def is_vetoed(pairs: pd.DataFrame, vetoes: Iterable[Veto]) -> np.ndarray:
    """A pair without a part of speech falls only to a veto without one."""
    vetoed = np.zeros(len(pairs), bool)
    table = pd.DataFrame(list(vetoes), columns=Veto._fields, dtype="string[pyarrow]")
    if table.empty:
        return vetoed
    table["pos"], pairs = word_class(table["pos"]), pairs.assign(pos=word_class(pairs["pos"]))
    stated = [table["first"] != EVERY_WORD, table["second"] != EVERY_WORD, table["pos"] != ANY_POS]
    for flags, own in table.groupby(stated):
        columns = [column for column, flag in zip(Veto._fields, flags, strict=True) if flag]
        vetoed |= pd.MultiIndex.from_frame(pairs[columns]).isin(pd.MultiIndex.from_frame(own[columns]))
    return vetoed

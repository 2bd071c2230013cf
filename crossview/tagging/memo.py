"""Caches that hold their results in flat arrays, so that work in Python is done once for each distinct word."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Key = TypeVar("Key", bound=Hashable)


class Numbering(dict[Key, int]):
    """Numbers keys as it first meets them. `in_order` maps the numbers back."""

    def __init__(self) -> None:
        self.in_order: list[Key] = []

    def __missing__(self, key: Key) -> int:
        self[key] = number = len(self.in_order)
        self.in_order.append(key)
        return number


class RowCache(dict[Key, int]):
    """Remembers a function that gives some rows of `width` integers, laid end to end, for each key."""

    def __init__(self, rows_of: Callable[[Key], Iterable[int]], width: int) -> None:
        self._rows_of, self._width = rows_of, width
        self._cells, self._ends = array("i"), array("i", [0])

    def __missing__(self, key: Key) -> int:
        self._cells.extend(self._rows_of(key))
        self._ends.append(len(self._cells) // self._width)
        self[key] = number = len(self)
        return number

    def find(self, keys: Sequence[Key]) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
        """The table of all rows so far, and each key's first row and number of rows."""
        numbers = np.fromiter(map(self.__getitem__, keys), np.int64, len(keys))
        ends = np.array(self._ends, np.int32)
        return np.array(self._cells, np.int32).reshape(-1, self._width), ends[numbers], np.diff(ends)[numbers]

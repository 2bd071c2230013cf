"""Named arrays in one file, without pickle."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossview.storage.files import StrPath, atomic_file, expect, refusing_damage


def save_arrays(path: StrPath, arrays: Mapping[str, ArrayLike]) -> None:
    """Write an uncompressed .npz file, whole or not at all. Missing folders are made."""
    with atomic_file(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: StrPath) -> dict[str, NDArray[Any]]:
    """Read what `save_arrays` wrote. A damaged file raises `InputError`."""
    with refusing_damage(path), Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        stored = all(member.compress_type == zipfile.ZIP_STORED for member in zipfile.ZipFile(file).infolist())
        expect(stored, "its arrays are compressed")
        return {name: archive[name] for name in archive.files}


def expect_indices(name: str, array: NDArray[Any], shape: tuple[int, ...], low: int, stop: int) -> None:
    """Compiled code does not check bounds, so every stored index is checked as it is loaded."""
    expect(array.dtype.kind in "iu" and array.shape == shape, f"{name} has the wrong type or length")
    expect(array.size == 0 or (array.min() >= low and array.max() < stop), f"{name} holds values out of range")

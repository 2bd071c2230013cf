"""Writing a file whole or not at all, and refusing one that is damaged."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from crossview.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_file(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only once it is complete and on the disk."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        # A failed write, as on a full disk, names no file.
        if error.errno and not error.filename:
            error.filename = str(target)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_json(value: object, path: StrPath) -> None:
    with atomic_file(path) as file:
        file.write(json.dumps(value, indent=2, default=_plain).encode("ascii"))


def _plain(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} cannot be stored as JSON")


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def refusing_damage(path: StrPath) -> Iterator[None]:
    """Turn whatever goes wrong in reading a stored file into one line that names it."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} is missing, so the run is damaged.") from None
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path} is damaged: {cause}.") from None


def expect(condition: object, otherwise: str) -> None:
    """State a fact about a stored file, inside `refusing_damage`."""
    if not condition:
        raise ValueError(otherwise)

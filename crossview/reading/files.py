"""Opening a user's file, compressed or not, within limits."""

import codecs
import io
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import chardet
from xopen import xopen

from crossview.errors import InputError
from crossview.progress import log

MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 61_000_000  # JSON may spend six characters on one
MAX_WHOLE = 500_000_000  # bytes or characters, of a file that cannot be streamed
# Text compresses 3 to 20 times. Past the first UNCHECKED_BYTES, a file may not expand by more than MAX_EXPANSION.
MAX_EXPANSION, UNCHECKED_BYTES = 100, 64 << 20
_BLOCK, _MIB = 4 << 20, 1 << 20
_ADVICE = "Save it as UTF-8, or give --encoding."


def uncompressed_name(path: Path) -> Path:
    """`news.csv` for `news.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".dz", ".bz2", ".xz", ".zst") else path


def suffix_of(path: Path) -> str:
    suffix = uncompressed_name(path).suffix.lower()
    return "" if suffix[1:].isdigit() else suffix


def check_limit(size: int, limit: int, what: object, unit: str = "characters") -> None:
    if size > limit:
        raise InputError(f"{what} has over {limit:,} {unit}, which is the limit. Split it.")


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(UNCHECKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"{path} expands to over {MAX_EXPANSION} times its size, the limit. Save it as CSV or text.")


@contextmanager
def reading_as(kind: str, path: Path) -> Iterator[None]:
    """Each library has errors of its own for a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        place = error.object[max(0, error.start - 30) : error.end + 10].decode("utf-8", "replace")
        raise InputError(f"{path} mixes encodings or is not in {error.encoding}, near {place!r}. {_ADVICE}") from None
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path} cannot be read as {kind}, and may be damaged or incomplete: {cause}.") from None


@contextmanager
def open_bytes(path: Path, checked: bool = True) -> Iterator[Any]:
    """Open a file, and decompress it if its first bytes say so."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    with io.FileIO(path) as file, io.BufferedReader(file, _MIB) as packed:
        file.name = ""  # xopen would trust a name, but browsers unpack downloads and keep the .gz.
        if (stream := xopen(packed, "rb", threads=0)) is not packed and checked:
            _try_unpacking(path, path.stat().st_size, path.stat().st_mtime_ns)
        yield packed if stream is packed else io.BufferedReader(stream, _MIB)


@lru_cache(16)
def _try_unpacking(path: Path, size: int, _changed: int) -> None:
    """Unpacking is far quicker than parsing, so a trial refuses a file that is cut off or expands too much at once."""
    with open_bytes(path, checked=False) as stream, reading_as("a compressed file", path):
        for unpacked in accumulate(map(len, iter(lambda: stream.read(_MIB), b""))):
            check_expansion(path, size, unpacked)


def read_whole(path: Path) -> io.BytesIO:
    """For the formats that cannot be streamed. Office's are zip archives, whose contents are held to the limits too."""
    with open_bytes(path) as stream:
        content = stream.read(MAX_WHOLE + 1)
    parts = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
    check_expansion(path, len(content), unpacked := sum(part.file_size for part in parts))
    check_limit(max(len(content), unpacked), MAX_WHOLE, path, "bytes")
    return io.BytesIO(content)


@cache
def _note_guess(folder: Path, encoding: str) -> None:
    log.info("Text in %s is read as %s. Does it come out wrong? %s", folder.resolve(), encoding, _ADVICE)


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[Any]:
    """`encoding` is for a file that is not in Unicode. Without it, chardet's guess is taken."""
    with open_bytes(path) as stream, reading_as("text", path):
        start = stream.peek(_MIB)
        found = chardet.detect(start, max_bytes=_MIB - 1, prefer_superset=True, compat_names=False)["encoding"] or ""
        # A start in plain ASCII says nothing about the rest.
        default = "utf-8" if start.isascii() and not found.startswith("iso2022") else found
        chosen = found if found.startswith("utf") else encoding or default
        if not encoding and not chosen.startswith("utf"):
            # One stray byte in UTF-8 would otherwise turn all of its accents into nonsense, silently.
            letters = start.decode("utf-8", "replace")
            if not chosen or len(letters) - len(letters.encode("ascii", "ignore")) > 2 * letters.count("\ufffd") + 1:
                raise InputError(f"{path} mixes encodings, or is not text. {_ADVICE}")
            _note_guess(path.parent, chosen)
        yield io.TextIOWrapper(stream, encoding=chosen)


def read_blocks(path: Path, encoding: str | None = None) -> Iterator[bytes]:
    """Some megabytes of whole lines at a time, in UTF-8 that is not yet checked."""
    with open_text(path, encoding) as text:
        # Bytes that need no change are passed on as they are, which is many times quicker.
        stream = text.buffer if text.encoding.startswith("utf-8") and b"\n" in text.buffer.peek(_MIB) else text
        while lines := stream.read(_BLOCK) + (end := stream.readline(MAX_LINE_CHARACTERS + 1)):
            check_limit(len(end), MAX_LINE_CHARACTERS, f"A line of {path}")
            block = lines.encode() if stream is text else lines
            # Files joined with `cat` have byte-order marks in the middle.
            yield block.replace(codecs.BOM_UTF8, b"") if b"\xef" in block else block


def read_lines(path: Path, languages: Collection[str] = (), encoding: str | None = None) -> Iterator[str]:
    """A file's lines, each with a line feed for whatever ending it has. `languages` has no effect."""
    with reading_as("text", path):
        for block in read_blocks(path, encoding):
            yield from io.TextIOWrapper(io.BytesIO(block), "utf-8")


def read_pieces(path: Path, encoding: str | None = None) -> Iterator[str]:
    with open_text(path, encoding) as text:
        while piece := text.read(_MIB // 4):
            yield piece.replace("\ufeff", "")


def read_start(path: Path, encoding: str | None = None) -> str:
    return next(read_pieces(path, encoding), "")


def read_text(path: Path, limit: int, encoding: str | None = None) -> str:
    return join_within(limit, read_pieces(path, encoding), path)


def join_within(limit: int, pieces: Iterable[str], path: Path) -> str:
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        check_limit(size := size + len(piece), limit, path)
    return "".join(kept)

"""Opening a user's file, compressed or not, within limits."""

import io
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from crossview.errors import InputError
from crossview.progress import log

MAX_DOCUMENT_CHARACTERS = 10_000_000
# JSON may spend six characters on one.
MAX_LINE_CHARACTERS = 6 * MAX_DOCUMENT_CHARACTERS + 1_000_000
MAX_WHOLE_BYTES = 500_000_000
# Text compresses 3 to 20 times. Past the first UNCHECKED_BYTES, a file may not expand by more than MAX_EXPANSION.
MAX_EXPANSION = 100
UNCHECKED_BYTES = 64 << 20
_MIB = 1 << 20
_ADVICE = "Save it as UTF-8, or give --encoding."
_COMPRESSED_SUFFIXES = {".gz", ".dz", ".bz2", ".xz", ".zst"}


def uncompressed_name(path: Path) -> Path:
    """`news.csv` for `news.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED_SUFFIXES else path


def suffix_of(path: Path) -> str:
    """In lower case. The `.03` of `RC_2021.03` is none."""
    suffix = uncompressed_name(path).suffix.lower()
    return "" if suffix[1:].isdigit() else suffix


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(UNCHECKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"{path} expands to over {MAX_EXPANSION} times its size, which is the limit. Save it as CSV.")


@contextmanager
def reading_as(kind: str, path: Path) -> Iterator[None]:
    """Each library has errors of its own for a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path} cannot be read as {kind}, and may be damaged or incomplete: {cause}.") from None


class _Unpacked(io.RawIOBase):
    """A decompressing stream that stops as soon as the file is damaged or expands too much."""

    def __init__(self, path: Path, packed: IO[bytes], unpacked: Any) -> None:
        self.path, self.packed, self.unpacked, self.size = path, packed, unpacked, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reading_as("a compressed file", self.path):
            size = self.unpacked.readinto(buffer)
        self.size += size
        check_expansion(self.path, self.packed.tell(), self.size)
        return size


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file, and decompress it if its first bytes say so."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    with io.FileIO(path) as file, io.BufferedReader(file, _MIB) as packed:
        file.name = ""  # xopen would trust a name, but browsers unpack downloads and keep the .gz.
        if (stream := xopen(packed, "rb", threads=0)) is packed:
            yield packed
            return
        # Unpacking is far quicker than parsing, so a trial run refuses a file that expands too much at once.
        trial = _Unpacked(path, packed, stream)
        while packed.tell() <= _MIB // 2 and trial.read(_MIB):
            pass
        packed.seek(0)
        yield io.BufferedReader(_Unpacked(path, packed, xopen(packed, "rb", threads=0)), _MIB)


def read_whole(path: Path) -> io.BytesIO:
    """For the formats that cannot be streamed. Office's are zip archives, whose contents are held to the limits too."""
    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read(MAX_WHOLE_BYTES + 1))
    size = len(content.getvalue())
    if content.getvalue().startswith(b"PK"):
        size = sum(part.file_size for part in zipfile.ZipFile(content).infolist())
        check_expansion(path, len(content.getvalue()), size)
    if size > MAX_WHOLE_BYTES:
        raise InputError(f"{path} holds over {MAX_WHOLE_BYTES:,} bytes, which is the limit. Split it.")
    content.seek(0)
    return content


def undecodable(path: Path, error: UnicodeDecodeError) -> InputError:
    place = error.object[max(0, error.start - 30) : error.end + 10].decode("utf-8", "replace")
    return InputError(f"{path} mixes encodings or is not in {error.encoding}, near {place!r}. {_ADVICE}")


def long_line(path: Path) -> InputError:
    return InputError(f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters, which is the limit.")


@cache
def _note_guess(folder: Path, encoding: str) -> None:
    log.info("Reading text in %s as %s. If its letters come out wrong: %s", folder.resolve(), encoding, _ADVICE)


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """`encoding` is for a file that is not in Unicode. Without it, chardet's guess is taken."""
    with open_bytes(path) as stream:
        start = stream.peek()
        guess = chardet.detect(start, max_bytes=_MIB - 1, prefer_superset=not start.isascii(), compat_names=False)
        found = guess["encoding"] or ""
        chosen = found if found.startswith("utf") else encoding or found.replace("ascii", "utf-8")
        if not chosen:
            raise InputError(f"{path} is not text in any known encoding. {_ADVICE}")
        if not encoding and not chosen.startswith("utf"):
            # One stray byte in UTF-8 would otherwise turn all of its accents into nonsense, silently.
            as_utf_8 = start.decode("utf-8", "replace")
            if len(as_utf_8) - len(as_utf_8.encode("ascii", "ignore")) > 2 * as_utf_8.count("\ufffd") + 1:
                raise InputError(f"{path} mixes UTF-8 with another encoding, or has damaged characters. {_ADVICE}")
            _note_guess(path.parent, chosen)
        try:
            yield io.TextIOWrapper(stream, encoding=chosen)
        except UnicodeDecodeError as error:
            raise undecodable(path, error) from None


def read_lines(path: Path, languages: Collection[str] = (), encoding: str | None = None) -> Iterator[str]:
    """A file's lines, each with a line feed for whatever ending it has. `languages` has no effect."""
    with open_text(path, encoding) as text:
        while line := text.readline(MAX_LINE_CHARACTERS + 2):
            if len(line) > MAX_LINE_CHARACTERS + 1:
                raise long_line(path)
            # Files joined with `cat` have byte-order marks in the middle.
            yield line.replace("\ufeff", "")


def read_start(path: Path, encoding: str | None = None) -> str:
    """Enough of a file to tell how it is laid out."""
    with open_text(path, encoding) as text:
        return text.read(_MIB // 4).replace("\ufeff", "")


def read_text(path: Path, limit: int, encoding: str | None = None) -> str:
    """A whole file, refused as soon as it passes `limit` characters."""
    with open_text(path, encoding) as text:
        return join_within(limit, iter(lambda: text.read(_MIB), ""), path)


def join_within(limit: int, pieces: Iterable[str], path: Path) -> str:
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece.replace("\ufeff", ""))
        if (size := size + len(piece)) > limit:
            raise InputError(f"{path} has over {limit:,} characters, which is the limit. Split it.")
    return "".join(kept)

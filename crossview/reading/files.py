"""Opening a user's file, compressed or not, within limits."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import chardet

from crossview.errors import InputError
from crossview.reading.languages import code_pages

MAX_DOCUMENT_CHARACTERS = 10_000_000
# JSON may spend six characters on one.
MAX_LINE_CHARACTERS = 6 * MAX_DOCUMENT_CHARACTERS + 1_000_000
# Text compresses 3 to 20 times. Past the first UNCHECKED_BYTES, a file may not expand by more than MAX_EXPANSION.
MAX_EXPANSION = 100
UNCHECKED_BYTES = 64 << 20

_BLOCK = 1 << 20
_TRIAL_BYTES = 1 << 17
_ENCODING_SAMPLE = 1 << 16
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_UTF_8_LETTER = re.compile(rb"[\xc3\xd0\xd1][\x80-\xbf]|\xe2\x80")
_ASCII = bytes(range(128))
_COMPRESSED_SUFFIXES = {".gz", ".dz", ".bz2", ".xz"}
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}


def uncompressed_name(path: Path) -> Path:
    """`news.csv` for `news.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED_SUFFIXES else path


def suffix_of(path: Path) -> str:
    return uncompressed_name(path).suffix.lower()


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(UNCHECKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{path} expands to over {MAX_EXPANSION} times its compressed size, which is the limit. "
            "If you trust it, unpack it or save it as plain CSV first."
        )


class _Unpacked(io.RawIOBase):
    """A decompressing stream that stops as soon as the file is damaged or expands too much."""

    def __init__(self, path: Path, packed: IO[bytes], unpacked: io.BufferedIOBase) -> None:
        self.path, self.packed, self.unpacked = path, packed, unpacked

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self.unpacked.readinto(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.path} is damaged or incomplete: {error}.") from None
        check_expansion(self.path, self.packed.tell(), self.unpacked.tell())
        return size


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if its first bytes say so: browsers unpack downloads and keep the name."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    with path.open("rb") as packed:
        start = packed.peek(8)
        decompress = next((opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), None)
        if decompress is None:
            yield packed
            return
        # Unpacking is far quicker than parsing, so a trial run refuses a file that expands too much at once.
        trial = _Unpacked(path, packed, decompress(packed))
        while packed.tell() <= _TRIAL_BYTES and trial.read(_TRIAL_BYTES):
            pass
        packed.seek(0)
        yield io.BufferedReader(_Unpacked(path, packed, decompress(packed)), _ENCODING_SAMPLE)


def _encoding_sample(path: Path) -> bytes:
    """A stretch from where the file stops being plain ASCII, which reads the same in every code page."""
    with open_bytes(path) as stream:
        while block := stream.read(_ENCODING_SAMPLE):
            if not block.isascii() or b"\0" in block:
                return block + stream.read(_ENCODING_SAMPLE)
    return b""


def _encoding(path: Path, language: str | None) -> str:
    sample, pages = _encoding_sample(path), code_pages(language)
    found = chardet.detect(sample, include_encodings=_UNICODE + pages, no_match_encoding=None, compat_names=False)
    if found["encoding"] is None:
        raise InputError(f"{path} is not text in {', '.join(['UTF-8', 'UTF-16', *pages])}. Save it as UTF-8.")
    # One stray byte in UTF-8 would otherwise turn all of its accents into nonsense, silently.
    if found["encoding"] in pages and len(_UTF_8_LETTER.findall(sample)) > len(sample.translate(None, _ASCII)) / 5 + 1:
        raise InputError(f"{path} mixes UTF-8 with another encoding, or has damaged characters. Save it as UTF-8.")
    return found["encoding"]


def text_blocks(path: Path, language: str | None = None) -> Iterator[str]:
    """A file's text in pieces, with every line ending in a line feed and no byte-order mark."""
    encoding = _encoding(path, language)
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding=encoding) as text:
        try:
            for block in iter(partial(text.read, _BLOCK), ""):
                # Files joined with `cat` have marks in the middle too.
                yield block.replace("\ufeff", "")
        except UnicodeDecodeError as error:
            place = error.object[max(0, error.start - 30) : error.end + 10].decode(encoding, "replace")
            raise InputError(f"{path} mixes encodings, near {place!r}. Save it as UTF-8.") from None


def line_blocks(path: Path, language: str | None = None) -> Iterator[list[str]]:
    """A file's lines, without their endings, many at a time."""
    unfinished: list[str] = []
    for block in text_blocks(path, language):
        *lines, rest = block.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished = []
            yield lines
        unfinished.append(rest)
        if len(unfinished) * _BLOCK > MAX_LINE_CHARACTERS + 2 * _BLOCK:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters, which is the limit. "
                f"Put each document, of at most {MAX_DOCUMENT_CHARACTERS:,} characters, on a line of its own."
            )
    if any(unfinished):
        yield ["".join(unfinished)]


def read_lines(path: Path, language: str | None = None) -> Iterator[str]:
    return chain.from_iterable(line_blocks(path, language))


def read_text(path: Path, limit: int, language: str | None = None) -> str:
    """A whole file, refused as soon as it passes `limit` characters."""
    blocks, size = [], 0
    for block in text_blocks(path, language):
        blocks.append(block)
        size += len(block)
        if size > limit:
            raise InputError(f"{path} has over {limit:,} characters, which is the limit. Split it.")
    return "".join(blocks)

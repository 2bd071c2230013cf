"""Opening a user's file, compressed or not, within limits."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from crossview.errors import InputError
from crossview.reading.languages import code_pages

MAX_DOCUMENT_CHARACTERS = 10_000_000
# JSON may spend six characters on one.
MAX_LINE_CHARACTERS = 6 * MAX_DOCUMENT_CHARACTERS + 1_000_000
# Text compresses 3 to 20 times. Past the first UNCHECKED_BYTES, a file may not expand by more than MAX_EXPANSION.
MAX_EXPANSION = 100
UNCHECKED_BYTES = 64 << 20

_TRIAL_BYTES = 1 << 19
_BLOCK = 1 << 12
_ENCODING_SAMPLE = 1 << 17
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_UTF_8_LETTER = re.compile(rb"[\xc3\xd0\xd1][\x80-\xbf]|\xe2\x80")
# chardet judges by pairs of letters, and takes a table of numbers for Cyrillic.
_WORDS_ONLY = bytes.maketrans(bytes(range(ord("!"), ord("A"))), b" " * 32)
_ASCII = bytes(range(128))
_COMPRESSED_SUFFIXES = {".gz", ".dz", ".bz2", ".xz", ".zst"}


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

    def __init__(self, path: Path, packed: IO[bytes], unpacked: Any) -> None:
        self.path, self.packed, self.unpacked, self.size = path, packed, unpacked, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self.unpacked.readinto(buffer)
        except Exception as error:  # Each library of compression has an error class of its own.
            raise InputError(f"{self.path} is damaged or incomplete: {error}.") from None
        self.size += size
        check_expansion(self.path, self.packed.tell(), self.size)
        return size


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, and decompress it if its first bytes say so."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    with io.FileIO(path) as file, io.BufferedReader(file) as packed:
        file.name = ""  # xopen would trust a name, but browsers unpack downloads and keep the .gz.
        stream = xopen(packed, "rb", threads=0)
        if stream is packed:
            yield packed
            return
        # Unpacking is far quicker than parsing, so a trial run refuses a file that expands too much at once.
        trial = _Unpacked(path, packed, stream)
        while packed.tell() <= _TRIAL_BYTES and trial.read(_TRIAL_BYTES):
            pass
        packed.seek(0)
        yield io.BufferedReader(_Unpacked(path, packed, xopen(packed, "rb", threads=0)), _ENCODING_SAMPLE)


def _encoding(path: Path, languages: Collection[str]) -> str:
    with open_bytes(path) as stream:
        # Plain ASCII reads the same in every code page, so the sample begins where it ends.
        blocks = dropwhile(lambda block: block.isascii() and 0 not in block, iter(partial(stream.read, _BLOCK), b""))
        sample = next(blocks, b"") + stream.read(_ENCODING_SAMPLE)
    pages = code_pages(languages)
    # Doubled, a short file does not end in an é that passes for the start of a longer character.
    encoding = chardet.detect(
        sample.translate(_WORDS_ONLY) * 2,
        max_bytes=_ENCODING_SAMPLE,
        include_encodings=_UNICODE + pages,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not text in {', '.join(['UTF-8', 'UTF-16', *pages])}. Save it as UTF-8.")
    # One stray byte in UTF-8 would otherwise turn all of its accents into nonsense, silently.
    if encoding in pages and len(_UTF_8_LETTER.findall(sample)) > len(sample.translate(None, _ASCII)) / 5 + 1:
        raise InputError(f"{path} mixes UTF-8 with another encoding, or has damaged characters. Save it as UTF-8.")
    return encoding


@contextmanager
def open_text(path: Path, languages: Collection[str] = ()) -> Iterator[IO[str]]:
    """Open a file in Unicode or in the Windows code page of one of its `languages`."""
    encoding = _encoding(path, languages)
    with open_bytes(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding=encoding)
        except UnicodeDecodeError as error:
            place = error.object[max(0, error.start - 30) : error.end + 10].decode(encoding, "replace")
            raise InputError(f"{path} mixes encodings, near {place!r}. Save it as UTF-8.") from None


def read_lines(path: Path, languages: Collection[str] = ()) -> Iterator[str]:
    """A file's lines, each with a line feed for whatever ending it has."""
    with open_text(path, languages) as text:
        while line := text.readline(MAX_LINE_CHARACTERS + 2):
            if len(line) > MAX_LINE_CHARACTERS + 1:
                raise InputError(
                    f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters, which is the limit. "
                    f"Put each document, of at most {MAX_DOCUMENT_CHARACTERS:,} characters, on a line of its own."
                )
            # Files joined with `cat` have byte-order marks in the middle.
            yield line.replace("\ufeff", "")


def read_text(path: Path, limit: int, languages: Collection[str] = ()) -> str:
    """A whole file, refused as soon as it passes `limit` characters."""
    blocks, size = [], 0
    with open_text(path, languages) as text:
        while block := text.read(_ENCODING_SAMPLE):
            blocks.append(block.replace("\ufeff", ""))
            size += len(block)
            if size > limit:
                raise InputError(f"{path} has over {limit:,} characters, which is the limit. Split it.")
    return "".join(blocks)

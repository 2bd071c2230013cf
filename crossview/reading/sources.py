"""What the user calls each community, its language, and where its documents are."""

import encodings
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import to_label
from crossview.reading.files import uncompressed_name
from crossview.reading.languages import language_code

# Undetermined, and Twitter's codes for tweets of only links, tags or pictures.
_NO_LANGUAGE = re.compile("und|zxx|art|q[a-t][a-z]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Source:
    """One file, folder, DataFrame or iterable of documents.

    Attributes:
        name: The community. With `by`, the prefix of its communities' names, if any.
        language: An ISO 639 code. None if each row gives its own, in a column `lang` or `language`.
        by: The columns whose values together name each row's community.
        encoding: That of its files which are not in Unicode. None to have it guessed.
        metadata: A table about its documents.
    """

    name: str
    language: str | None
    data: Any
    by: tuple[str, ...] = ()
    encoding: str | None = None
    metadata: Any = None

    @property
    def path(self) -> Path | None:
        return self.data if isinstance(self.data, Path) else None

    @property
    def label(self) -> str:
        """How messages refer to it."""
        return str(self.path or (f"The data for {self.name}" if self.name else "The data"))


def parse_sources(
    sources: Any, by: Any = None, language: str | None = None, *, encoding: str | None = None, metadata: Any = None
) -> list[Source]:
    """Understand every way to say where the documents are.

    >>> parse_sources(["en=news.csv", "lima:es=peru.csv"])  # doctest: +SKIP
    >>> parse_sources({"en": frame, "lima:es": ["Un texto.", "Otro."]})  # doctest: +SKIP
    >>> parse_sources("speeches.csv", by=["party", "year"], language="en")  # doctest: +SKIP

    With `language`, `NAME=PATH` is enough. Sources with the same name make one community.
    """
    if not (labelled := _labelled(sources)):
        raise InputError("No documents were given. Name a source, as in en=news.csv.")
    default = None if language is None else require_language(language)
    several = len({label for label, _ in labelled}) > 1
    columns = tuple(dict.fromkeys(filter(None, [by] if isinstance(by, str) else by or ())))
    if encoding and not encodings.search_function(encoding.lower()):
        raise InputError(f"{encoding!r} is not an encoding such as cp1252, mac-roman, koi8-r or gbk.")
    parsed, communities = [], dict[str, tuple[str, str]]()
    for label, data in labelled:
        if not isinstance(data, Source):
            data = replace(_source(label, data, columns, default, several), encoding=encoding, metadata=metadata)
        if data.language and not data.by:
            place(communities, data)
        parsed.append(data)
    return parsed


def require_language(name: str, advice: str = "") -> str:
    if (code := language_code(name)) is None:
        raise InputError(f"{name!r} is not a language code such as en, es or ru.{advice}")
    return code


def place(known: dict[str, tuple[str, str]], source: Source, *cells: str) -> tuple[str, str]:
    """A row's community and language, or empty names, from its `by` cells and then its language, if it gives one.

    Names typed in a column are one, whatever their case or spacing. `known` gathers the communities met so far.
    """
    if not all(cells) or (not source.language and _NO_LANGUAGE.fullmatch(cells[-1])):
        return "", ""
    name = " ".join(filter(None, (source.name, *cells[: len(source.by)])))
    language = source.language or require_language(cells[-1])
    first = known.setdefault(" ".join(name.casefold().split()) if source.by else name, (name, language))
    if "NA" in cells:
        log.warning("NA is taken as a name, in the community %r. If it means no value, empty those cells.", name)
    if first[1] != language:
        raise InputError(f"Community {name!r} is in both {first[1]} and {language}. It can have one language.")
    if first[0] != name:
        log.warning("%r is taken to be the community %r.", name, first[0])
    return first


def _labelled(sources: Any) -> list[tuple[str | None, Any]]:
    if isinstance(sources, Mapping):
        return [(str(label), data) for label, data in sources.items()]
    if not isinstance(sources, list | tuple):
        sources = [sources]
    elif sources and isinstance(sources[0], Mapping):
        return [(None, sources)]
    return [_split_argument(source) if isinstance(source, str) else (None, source) for source in sources]


def _split_argument(argument: str) -> tuple[str | None, str]:
    # A path may hold "=" too, as in year=2016/part.parquet.
    match = re.fullmatch(r"([^=/\\]+)=(.*)", argument, re.DOTALL)
    return (match[1], match[2]) if match and not os.path.exists(argument) else (None, argument)  # noqa: PTH110


def _source(label: str | None, data: Any, by: tuple[str, ...], language: str | None, several: bool) -> Source:
    if isinstance(data, str | os.PathLike):
        if not str(data):
            raise InputError(f"{label}= needs a path after it, with no space between.")
        data = Path(data).expanduser()
        if not os.path.exists(data):  # noqa: PTH110 (Path.exists raises on text too long for a name)
            raise InputError(f"{str(data)[:300]} does not exist.")
    elif not isinstance(data, Iterable):
        raise InputError(f"A source is a path, a DataFrame or an iterable of documents, not {type(data).__name__}.")
    if label is None:
        name = uncompressed_name(data.resolve()).stem if isinstance(data, Path) else language or "documents"
    elif ":" in label:
        name, _, code = label.rpartition(":")
        language = require_language(code)
    else:
        name = label
        # Nearly any three letters (dem, rep) are some language's code, so --language goes first.
        language = language or require_language(label, f" Write {label}:en=PATH, or add --language.")
    if not (name := to_label(name)):
        raise InputError(f"{label!r} lacks the community's name. Write NAME:LANGUAGE=PATH.")
    return Source("" if by and not (label and several) else name, language, data, by)

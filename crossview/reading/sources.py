"""What the user calls each community, its language, and where its documents are."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import to_label
from crossview.reading.files import uncompressed_name
from crossview.reading.languages import language_code


@dataclass(frozen=True, eq=False)
class Source:
    """One file, folder, DataFrame or iterable of documents.

    Attributes:
        name: The community. With `by`, the prefix of its communities' names, if any.
        language: An ISO 639 code. None if each row gives its own, in a column `lang` or `language`.
        by: The column that names each row's community.
    """

    name: str
    language: str | None
    data: Any
    by: str | None = None

    @property
    def path(self) -> Path | None:
        return self.data if isinstance(self.data, Path) else None

    @property
    def languages(self) -> list[str]:
        """The language, if it is known before the file is read."""
        return [self.language] if self.language else []

    @property
    def label(self) -> str:
        """How messages refer to it."""
        return str(self.path or (f"The data for {self.name}" if self.name else "The data"))


def parse_sources(sources: Any, by: str | None = None, language: str | None = None) -> list[Source]:
    """Understand every way to say where the documents are.

    >>> parse_sources(["en=news.csv", "lima:es=peru.csv"])  # doctest: +SKIP
    >>> parse_sources({"en": frame, "lima:es": ["Un texto.", "Otro."]})  # doctest: +SKIP
    >>> parse_sources("speeches.csv", by="party", language="en")  # doctest: +SKIP

    With `language`, `NAME=PATH` is enough. Sources with the same name make one community.
    """
    labelled = _labelled(sources)
    if not labelled:
        raise InputError("No documents were given. Name a source, as in en=news.csv.")
    default = None if language is None else require_language(language)
    several = len({label for label, _ in labelled}) > 1
    parsed = [
        data if isinstance(data, Source) else _source(label, data, by, default, several) for label, data in labelled
    ]
    communities = Communities()
    for source in parsed:
        if source.language and not source.by:
            communities.add(source.name, source.language)
    return parsed


def require_language(name: str, advice: str = "") -> str:
    code = language_code(name)
    if code is None:
        raise InputError(f"{name!r} is not a language code such as en, es or ru.{advice}")
    return code


class Communities:
    """The communities met so far. Refuses one that the model cannot take."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, str]] = {}
        self._languages: dict[str, None] = {}

    def add(self, name: str, language: str, typed: bool = False) -> tuple[str, str]:
        """The community's name and language. Names `typed` in a column are one, whatever their case or spacing."""
        known = self._known.setdefault(" ".join(name.casefold().split()) if typed else name, (name, language))
        if known[1] != language:
            raise InputError(f"Community {name!r} is in both {known[1]} and {language}. It can have one language.")
        if known[0] != name:
            log.warning("%r is taken to be the community %r.", name, known[0])
        self._languages[language] = None
        if len(self._languages) > 2:
            raise InputError(f"The documents are in {', '.join(self._languages)}. One run takes one or two languages.")
        return known


def _labelled(sources: Any) -> list[tuple[str | None, Any]]:
    if isinstance(sources, Mapping):
        return [(str(label), data) for label, data in sources.items()]
    single = str | os.PathLike | pd.DataFrame | Source
    if isinstance(sources, single) or not isinstance(sources, list | tuple):
        sources = [sources]
    elif sources and isinstance(sources[0], Mapping):
        return [(None, sources)]
    return [_split_argument(source) if isinstance(source, str) else (None, source) for source in sources]


def _split_argument(argument: str) -> tuple[str | None, str]:
    # A path may hold "=" too, as in year=2016/part.parquet.
    match = re.fullmatch(r"([^=/\\]+)=(.*)", argument, re.DOTALL)
    return (match[1], match[2]) if match and not os.path.exists(argument) else (None, argument)  # noqa: PTH110


def _source(label: str | None, data: Any, by: str | None, language: str | None, several: bool) -> Source:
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
    name = to_label(name)
    if not name:
        raise InputError(f"{label!r} lacks the community's name. Write NAME:LANGUAGE=PATH.")
    return Source("" if by and not (label and several) else name, language, data, by)

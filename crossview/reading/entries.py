"""The rows of a source, be it a table, a file of text or a folder of these, joined to any table about them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import cells_of, match_column, missing_column, to_label
from crossview.reading.conllu import read_conllu
from crossview.reading.files import read_start, suffix_of
from crossview.reading.prose import PLAIN_SUFFIXES, PROSE_SUFFIXES, read_prose, split_export
from crossview.reading.records import TABLE_SUFFIXES, Record, Table, format_of, label_of, read_frames, record_frames
from crossview.reading.sources import Source
from crossview.reading.tables import read_table

TOKENS = "\0tokens"
_TEXTS_AT_ONCE = 500
_TEXT_SUFFIXES = PROSE_SUFFIXES | {".conllu", ".conll"}
_ENDING = re.compile(rf"(?i)({'|'.join(map(re.escape, _TEXT_SUFFIXES))})(\.(gz|bz2|xz|zst))?$")
_KEYS = ("id", "doc_id", "file", "filename", "path")
# What operating systems, Office and Spark leave in a folder.
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX|_SUCCESS|_(common_)?metadata$)")
# Where a tweet's whole text may be, best last. A retweet cuts the original short.
_WHOLE_TWEET = ["full_text", "note_tweet.text", "extended_tweet.full_text"]
_WHOLE_TWEET += [f"retweeted_status.{name}" for name in ("text", *_WHOLE_TWEET)]


@dataclass(frozen=True)
class SourceReader:
    """Yields frames of rows. Tagged formats add the column TOKENS. `expected` are likely column names."""

    source: Source
    text_column: str
    expected: Collection[str]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        path, encoding = self.source.path, self.source.encoding
        if path and path.is_dir():
            return self._folder(path)
        is_plain = path and suffix_of(path) in PLAIN_SUFFIXES  # and so a table, unless it is an export
        if path and self._is_text(path) and (not is_plain or split_export(read_start(path, encoding))):
            return self._joined(record_frames(self._texts(path, None), _TEXTS_AT_ONCE))
        return self._joined(self._table(self.source.data))

    def _is_text(self, path: Path) -> bool:
        if suffix := format_of(path):
            return suffix in _TEXT_SUFFIXES
        # With no suffix to go by, a first line that names the text column makes a table.
        return not self._has_text(re.split(r'[,;\t|"]', read_start(path, self.source.encoding).split("\n")[0][:999]))

    def _has_text(self, columns: Collection[str]) -> bool:
        return any(match_column(columns, name) for name in (self.text_column, "topic_words"))

    def _frames(self, table: Table) -> Iterator[pd.DataFrame]:
        for frame in read_frames(table, self.expected, self.source.encoding):
            yield _with_whole_tweets(frame, label_of(table)) if self.text_column == "text" else frame

    def _table(self, table: Table) -> Iterator[pd.DataFrame]:
        frames = self._frames(table)
        if (first := next(frames, None)) is None or self._has_text(first):
            return chain([] if first is None else [first], frames)
        advice = "Name the right one with --text-column."
        if isinstance(table, Path) and format_of(table) in PLAIN_SUFFIXES:
            advice = "For a document a line, make the first line the word text. For a document a file, give the folder."
        raise InputError(f"{missing_column(label_of(table), self.text_column, first)} {advice}")

    def _texts(self, path: Path, name: str | None) -> Iterator[Record]:
        if suffix_of(path) in PROSE_SUFFIXES:
            records = read_prose(path, name or _ENDING.sub("", path.name), self.source.encoding)
        else:
            tagged = read_conllu(path, name, self.source.encoding, self.expected)
            records = ({**record, TOKENS: tokens} for record, tokens in tagged)
        return ({self.text_column: record.pop("text"), **record} for record in records)

    def _folder(self, folder: Path) -> Iterator[pd.DataFrame]:
        """Unless `metadata` is given, a table with no texts is taken to be about the files beside it."""
        metadata, encoding = self.source.metadata, self.source.encoding
        found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
        found = {name: path for name, path in found.items() if not _HIDDEN.search(name)}
        ids = {name: _ENDING.sub("", name) for name in found if self._is_text(found[name])}
        # A PDF beside a text file of its name is that text's original.
        texts = {name: own for name, own in ids.items() if name == f"{own}.txt" or f"{own}.txt" not in found}
        about = _about_files(metadata, texts, encoding, required=True) if texts and metadata is not None else {}
        skipped = []
        for name, path in ((name, path) for name, path in found.items() if name not in texts):
            is_table = name not in ids and format_of(path) in TABLE_SUFFIXES
            if is_table and (self._has_text(next(self._frames(path), ())) or (not texts and metadata is None)):
                frames = (pd.DataFrame(_place(name) | dict(frame.items())) for frame in self._table(path))
                yield from frames if texts else self._joined(frames)
            elif not is_table or metadata is None:
                beside = [text for text in texts if is_table and found[text].is_relative_to(path.parent)]
                if not (rows := _about_files(path, beside or texts, encoding) if is_table else {}):
                    skipped.append(name)
                about |= {text: about.get(text, {}) | row for text, row in rows.items()}
        if skipped:
            log.warning("%s: left out %d files with no text to add, such as %s.", folder, len(skipped), skipped[0])
        records = ((name, record) for name in texts for record in self._texts(found[name], texts[name]))
        yield from record_frames((_place(name) | about.get(name, {}) | own for name, own in records), _TEXTS_AT_ONCE)

    def _joined(self, frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        if self.source.metadata is None:
            return frames
        about = read_table(self.source.metadata, expected=_KEYS, encoding=self.source.encoding).astype(object)
        return (_about_rows(frame, about) for frame in frames)


def _place(name: str) -> Record:
    """The first subfolder is the column `folder`. Spark and Arrow store a column as subfolders such as `year=2016`."""
    partitions = re.findall(r"([^/=]+)=(?:__HIVE_DEFAULT_PARTITION__)?([^/]*)/", name)
    return {"folder": name.split("/")[0], **{key: unquote(own) for key, own in partitions}} if "/" in name else {}


def _with_whole_tweets(frame: pd.DataFrame, label: str) -> pd.DataFrame:
    cut: Any = frame["truncated"].map(to_label).str.lower() == "true" if "truncated" in frame else False
    for name in (name for name in _WHOLE_TWEET if name in frame and ("." in name or "truncated" in frame)):
        whole = frame.pop(name).astype(object)
        frame["text"], cut = whole.where(whole.notna(), frame.get("text")), cut & whole.isna()
    if cut is not False and cut.any():
        log.warning("%s: %d texts are marked as truncated, and have no full text.", label, cut.sum())
    return frame


def _about_rows(frame: pd.DataFrame, about: pd.DataFrame) -> pd.DataFrame:
    """Joined by the first shared column that has a different value in each row about the documents."""
    shared = [name for name in about if match_column(frame, name)]
    if (key := next((name for name in shared if about[name].map(to_label).is_unique), None)) is None:
        raise InputError("The metadata needs a column that the documents have too, with no value twice.")
    rows = about.set_index(about[key].map(to_label)).drop(index="", errors="ignore").drop(columns=shared)
    return pd.concat([frame, rows.reindex(frame[match_column(frame, key)].map(to_label)).set_axis(frame.index)], axis=1)


def _tails(path: object) -> list[str]:
    """`a/b` and `b`, for `A\\b.txt`."""
    parts = re.split(r"[/\\]", _ENDING.sub("", to_label(path)).casefold())
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _about_files(table: Table, names: Collection[str], encoding: str | None, required: bool = False) -> Record:
    """The row for each of the named files that has one. A row may give less of the path, or more."""
    frame, label = read_table(table, expected=_KEYS, encoding=encoding), label_of(table)
    whole, ending = {_tails(name)[0]: [name] for name in names}, defaultdict(list)
    for name in names:
        for tail in _tails(name):
            ending[tail].append(name)
    meant = frame.map(lambda cell: next(filter(None, map(whole.get, _tails(cell))), ending[_tails(cell)[0]]))
    matched = {column: len({*chain(*meant[column])}) for column in frame}
    key = max(frame, key=lambda column: (matched[column] > 0 and bool(match_column(_KEYS, column)), matched[column]))
    if required and not matched[key]:
        raise InputError(f"No column of {label} holds the names of the files, such as {min(names)}.")
    rows: Record = {}
    for cell, found, row in zip(frame.pop(key), meant[key], cells_of(frame), strict=True):
        if len(found) > 1:
            raise InputError(f"{label}: {cell!r} could be {found[0]} or {found[1]}. Write it with its subfolder.")
        if found and rows.setdefault(found[0], row) != row:
            raise InputError(f"{label} has more than one row for {found[0]}. Keep one.")
    log.info("%s has rows for %d of %d files, by its column %r.", label, len(rows), len(names), key)
    return {name: dict(zip(frame, row, strict=True)) for name, row in rows.items()}

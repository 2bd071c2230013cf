"""The rows of a source: a table, a file of prose or CoNLL-U, or a folder of these."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pandas as pd

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import match_column, missing_column, to_label
from crossview.reading.conllu import read_conllu
from crossview.reading.files import read_start, suffix_of
from crossview.reading.grids import count_named
from crossview.reading.metadata import TEXT_SUFFIXES, about_files, id_of, with_metadata
from crossview.reading.news import is_export
from crossview.reading.prose import PLAIN_SUFFIXES, PROSE_SUFFIXES, read_prose
from crossview.reading.records import TABLE_SUFFIXES, Record, Table, format_of, read_frames, record_frames
from crossview.reading.sources import Source

TOKENS = "\0tokens"
_TEXTS_AT_ONCE = 500
# What operating systems, Office and Spark leave in a folder.
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX|_SUCCESS|_(common_)?metadata$)")
# Where a tweet's whole text may be, best last. A retweet cuts the original short.
_WHOLE_TWEET = ["full_text", "note_tweet.text", "extended_tweet.full_text"]
_WHOLE_TWEET += [f"retweeted_status.{name}" for name in ("text", *_WHOLE_TWEET)]


class _NoText(InputError):
    pass


@dataclass(frozen=True)
class SourceReader:
    """Yields frames of rows. Tagged formats add the column TOKENS. `expected` are likely column names."""

    source: Source
    text_column: str
    expected: Collection[str]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        path, metadata, encoding = self.source.path, self.source.metadata, self.source.encoding
        if path and path.is_dir():
            return self._folder(path)
        if path and self._is_text(path) and (suffix_of(path) not in PLAIN_SUFFIXES or is_export(path, encoding)):
            frames = record_frames(self._texts(path, None), _TEXTS_AT_ONCE)
        else:
            frames = self._table(self.source.data)
        return frames if metadata is None else with_metadata(frames, metadata, encoding)

    def _is_text(self, path: Path) -> bool:
        """With no suffix to go by, a first line that names the text column makes a table."""
        if (suffix := format_of(path)) == "":
            first_line = read_start(path, self.source.encoding).partition("\n")[0]
            return not count_named(re.split(r'[,;\t|"]', first_line), [self.text_column])
        return suffix in TEXT_SUFFIXES

    def _table(self, table: Table) -> Iterator[pd.DataFrame]:
        frames = map(self._with_whole_tweets, read_frames(table, self.expected, self.source.encoding))
        if (first := next(frames, None)) is None:
            return frames
        if match_column(first, self.text_column) or match_column(first, "topic_words"):
            return chain([first], frames)
        advice = "Name the right one with --text-column."
        if isinstance(table, Path) and format_of(table) in PLAIN_SUFFIXES:
            advice = "For a document a line, make the first line the word text. For a document a file, give the folder."
        label = str(table) if isinstance(table, Path) else self.source.label
        raise _NoText(f"{missing_column(label, self.text_column, first)} {advice}")

    def _with_whole_tweets(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.text_column != "text":
            return frame
        cut = frame["truncated"].map(to_label).str.lower() == "true" if "truncated" in frame else False
        for name in (name for name in _WHOLE_TWEET if name in frame and ("." in name or "truncated" in frame)):
            whole = frame.pop(name).astype(object)
            frame["text"], cut = whole.where(whole.notna(), frame.get("text")), cut & whole.isna()
        if cut is not False and cut.any():
            log.warning("%s: %d texts are marked as truncated, and have no full text.", self.source.label, cut.sum())
        return frame

    def _texts(self, path: Path, name: str | None) -> Iterator[Record]:
        if suffix_of(path) not in PROSE_SUFFIXES:
            tagged = read_conllu(path, name, self.source.encoding, self.expected)
            return ({self.text_column: record.pop("text"), **record, TOKENS: tokens} for record, tokens in tagged)
        name = name or id_of(path.name)
        return (
            {"id": f"{name}/{number}" if len(record) > 1 else name, self.text_column: record.pop("text"), **record}
            for number, record in enumerate(read_prose(path, self.source.encoding), 1)
        )

    def _folder(self, folder: Path) -> Iterator[pd.DataFrame]:
        """Unless `metadata` is given, a table with no texts is taken to be about the files beside it."""
        found = {_printable(path.relative_to(folder)): path for path in sorted(folder.rglob("*")) if path.is_file()}
        found = {name: path for name, path in found.items() if not _HIDDEN.search(name)}
        # A PDF beside a text file of its name is that text's original.
        texts = [
            name for name in found if self._is_text(found[name]) and {name} >= {f"{id_of(name)}.txt"} & found.keys()
        ]
        others = sorted(found.keys() - texts)
        skipped, tables, about = [], [], {}
        for name in others:
            try:
                if format_of(found[name]) in TABLE_SUFFIXES and next(self._table(found[name]), None) is not None:
                    tables.append(name)
                    continue
            except _NoText:
                if not texts and self.source.metadata is None:
                    raise
                if self.source.metadata is not None:
                    continue
                beside = [text for text in texts if PurePosixPath(text).is_relative_to(PurePosixPath(name).parent)]
                if rows := about_files(found[name], beside or texts, self.source.encoding):
                    about |= {text: about.get(text, {}) | row for text, row in rows.items()}
                    continue
            skipped.append(name)
        if self.source.metadata is not None and texts:
            about = about_files(self.source.metadata, texts, self.source.encoding, required=True)
        if skipped:
            log.warning(
                "%s: left out %d files with no text of their own, such as %s.", folder, len(skipped), skipped[0]
            )
        records = (
            _place(name) | about.get(name, {}) | record
            for name in texts
            for record in self._texts(found[name], id_of(name))
        )
        yield from record_frames(records, _TEXTS_AT_ONCE)
        for name in tables:
            frames = (pd.DataFrame(_place(name) | dict(frame.items())) for frame in self._table(found[name]))
            metadata = None if texts else self.source.metadata
            yield from frames if metadata is None else with_metadata(frames, metadata, self.source.encoding)


def _place(name: str) -> Record:
    """The first subfolder is the column `folder`. Spark and Arrow store a column as subfolders such as `year=2016`."""
    subfolders = name.split("/")[:-1]
    pairs = (map(unquote, part.split("=", 1)) for part in subfolders if "=" in part)
    partitions = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
    return {"folder": subfolders[0], **partitions} if subfolders else {}


def _printable(path: Path) -> str:
    """A name that is not valid in the file system's encoding reaches Python with lone surrogates."""
    return path.as_posix().encode("utf-8", "surrogateescape").decode("utf-8", "replace")

"""Lists of word pairs: MUSE files, tables, and the user's own corrections."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from crossview.dictionaries.entries import ANY_POS, Entries, universal_pos
from crossview.errors import InputError
from crossview.reading.columns import cells_of, column_key, list_columns, tidy, to_label
from crossview.reading.delimited import delimited_grids, find_delimiter
from crossview.reading.files import read_lines, suffix_of
from crossview.reading.grids import Row, workbook_grids
from crossview.reading.languages import language_code
from crossview.reading.records import WORKBOOK_SUFFIXES, is_delimited, read_frames

_ACTIONS = {"add": "add", "+": "add", "veto": "veto", "remove": "veto", "-": "veto"}
_POS_NAMES = {"pos", "upos", "partofspeech", "wordclass"}
_LABELS = {*_ACTIONS, *_POS_NAMES, "action"}
_SIDE_NAMES = [{"first", "source", "src", "word", "headword"}, {"second", "target", "tgt", "translation"}]
_SAMPLE_ROWS = 50


class _Columns(NamedTuple):
    words: tuple[int, int] = (0, 1)
    pos: int | None = None
    action: int | None = None
    languages: tuple[str, str] | None = None


def read_word_pairs(table: Path | pd.DataFrame, languages: tuple[str, str], corrections: bool) -> Entries:
    """Each row is a sense. With `corrections`, or with a column of actions, rows add and veto pairs."""
    label = str(table) if isinstance(table, Path) else "The table of word pairs"
    # Words are listed in lower case, so NA is R's missing value even where nothing is quoted.
    cells = (["" if cell == "NA" else cell for cell in map(to_label, row)] for row in _rows(table, languages))
    rows = ((number, row) for number, row in enumerate(cells, 1) if any(row) and not row[0].startswith("#"))
    start = list(islice(rows, _SAMPLE_ROWS))
    skip, columns = _find_columns([row for _, row in start], languages)
    entries = Entries(label, columns.languages, actions=[] if corrections or columns.action is not None else None)
    for number, row in chain(start[skip:], rows):
        word, translation, pos, action = (
            row[column] if column is not None and column < len(row) else ""
            for column in (*columns.words, columns.pos, columns.action)
        )
        if entries.actions is not None:
            if action and action.lower() not in _ACTIONS:
                raise InputError(f"{label}, row {number}: the action is {action!r}, and must be add or veto.")
            if not (word and translation) or " " in word + translation:
                raise InputError(f"{label}, row {number}: a correction is a pair of single words.")
            if universal_pos(pos) == "X":
                raise InputError(f"{label}, row {number}: {pos!r} is not a part of speech such as noun, verb or adj.")
            entries.actions.append(_ACTIONS[action.lower() or "add"])
        entries.add(word, ANY_POS if universal_pos(pos) == "X" else universal_pos(pos), translation)
    return entries


def _rows(table: Path | pd.DataFrame, languages: Sequence[str]) -> Iterator[Row]:
    grids: Iterable[pd.DataFrame]
    if isinstance(table, Path) and suffix_of(table) in WORKBOOK_SUFFIXES:
        grids = workbook_grids(table, languages).values()
    elif isinstance(table, Path) and is_delimited(table):
        delimiter = find_delimiter(table)
        lines = [line for line in islice(read_lines(table), _SAMPLE_ROWS) if line.strip() and line[0] != "#"]
        if 2 * sum(delimiter in line for line in lines) < len(lines):
            yield from (_split_on_spaces(line) for line in read_lines(table))
            return
        grids = delimited_grids(table, delimiter)
    else:
        grids = [frame := pd.concat([*read_frames(table)] or [pd.DataFrame()])]
        yield [*frame] if any(name.isalpha() for name in frame) else []
    for grid in grids:
        yield from cells_of(grid.apply(tidy))


def _split_on_spaces(line: str) -> list[str]:
    """With more than two words there is no telling where a phrase ends, unless the rest are labels or numbers."""
    cells = line.split()
    rest = cells[3:] if cells[:1] in (["+"], ["-"]) else cells[2:]
    labels = (cell.lower() in _LABELS or universal_pos(cell) != "X" or cell[0].isdigit() for cell in rest)
    return cells if all(labels) else [line]


def _find_columns(rows: list[list[str]], languages: tuple[str, str]) -> tuple[int, _Columns]:
    """How many rows come before the pairs, and what each column holds. A header is optional."""
    wide = [index for index, row in enumerate(rows) if sum(map(bool, row)) > 1]
    for index in wide[:10]:
        if columns := _header(rows[index], languages, is_first=index == wide[0]):
            return index + 1, columns
    body = [rows[index] for index in wide]
    values = [
        {row[column] for row in body if column < len(row)} - {""} for column in range(max(map(len, body), default=0))
    ]
    action = next((at for at, own in enumerate(values) if own and {cell.lower() for cell in own} <= {*_ACTIONS}), None)
    words = [at for at, own in enumerate(values) if at != action and not all(cell.isdigit() for cell in own)]
    if len(words) < 2:
        return len(rows), _Columns()
    pos = next((at for at in words[2:] if {universal_pos(cell) for cell in values[at]} - {"X", ANY_POS}), None)
    return wide[0], _Columns((words[0], words[1]), pos, action)


def _header(row: list[str], languages: tuple[str, str], is_first: bool) -> _Columns | None:
    keys = [column_key(cell) for cell in row]
    pos = next((at for at, key in enumerate(keys) if key in _POS_NAMES), None)
    action = keys.index("action") if "action" in keys else None
    # Most three-letter words are some small language's code, so only languages with a two-letter code count.
    named = enumerate(map(language_code, row))
    codes = {code: at for at, code in named if code and (len(code) == 2 or code in languages)}
    if set(languages) <= codes.keys():
        return _Columns((codes[languages[0]], codes[languages[1]]), pos, action, languages)
    sides = [next((at for at, key in enumerate(keys) if key in names), None) for names in _SIDE_NAMES]
    if sides[0] is not None and sides[1] is not None:
        return _Columns((sides[0], sides[1]), pos, action)
    if is_first and len(codes) > 1 and codes.keys() & set(languages):
        (one, first), (other, second) = list(codes.items())[:2]
        return _Columns((first, second), pos, action, (one, other))
    others = [at for at, key in enumerate(keys) if key and at not in (pos, action)]
    # "action" alone may be a word of the first pair.
    if is_first and (pos is not None or (action is not None and len(others) > 1)):
        if len(others) < 2:
            raise InputError(f"A list of word pairs needs two columns of words, and this has: {list_columns(row)}.")
        return _Columns((others[0], others[1]), pos, action)
    return None

"""Each answer counts once, however many times it was downloaded, merged, saved again or written out by an analysis.

Answers that the task's page recorded name their sitting and trial. Any others are known by their values, a
participant at a time: a single row is no evidence, since two honest rows are often alike.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from crossview.behavioural.columns import MISSING, list_counts, to_labels
from crossview.behavioural.formula import MixedFormula
from crossview.behavioural.languages import group_code
from crossview.behavioural.responses import SOURCE
from crossview.behavioural.task import SITTING
from crossview.errors import InputError
from crossview.reading.columns import column_key, match_column, to_label

_EMPTY, _NUMBER, _TEXT = range(3)
_PERSON = re.compile("participant|subj|person|worker|p?id$")
_TRIAL_NUMBERS = ("trial", "trial_index", "trial_number")
# What R and pandas call the row numbers that they add to a file.
_ROW_NUMBERS = re.compile(r"X?|\.*\d+|index|(column|Unnamed:) \d+")
# What file managers, merging scripts and our own trials.csv add to an id.
_AROUND_ID = re.compile(r"^.*[/\\]|^[\w-]+:|\.(csv|tsv|xlsx)$|( ?\(\d+\)| - copy| copy( \d+)?)+(\.\w+)?$")


def drop_repeats(table: pd.DataFrame, formula: MixedFormula, nameless: set[str]) -> tuple[pd.DataFrame, list[str]]:
    """The table without repeated answers, and a note that counts them. `nameless` files have no ids of their own."""
    answers = _Answers(table, formula.outcome_columns, formula.columns, person_column(table, formula))
    answers.drop_by_sitting()
    answers.drop_within_files()
    if nameless:
        answers.drop_under_other_ids(nameless)
    answers.drop_under_the_same_id()
    if answers.kept.all():
        return table, []
    counts = list_counts(table.loc[~answers.kept, SOURCE].value_counts(sort=False).to_dict())
    return table[answers.kept], [f"Rows left out, as they repeat answers that are counted already: {counts}."]


def person_column(table: pd.DataFrame, formula: MixedFormula) -> str:
    """The grouping that stands for participants: one that is called so, or else the one that varies least in a file."""
    files = table.groupby(SOURCE)
    return min(formula.groups, key=lambda name: (not _PERSON.match(column_key(name)), files[name].nunique().sum()))


class _Answers:
    """The table's cells as codes that survive being saved again, and which rows are still `kept`."""

    def __init__(self, table: pd.DataFrame, outcome: Collection[str], modelled: Collection[str], person: str) -> None:
        self.table = table = table.reset_index(drop=True)
        self.person, self.outcome, self.modelled = person, set(outcome), set(modelled)
        self.kept = np.ones(len(table), bool)
        self.ids = to_labels(table[person]).fillna("")
        self.trial = next(filter(None, (match_column(table.columns, name) for name in _TRIAL_NUMBERS)), None)
        self.has_sitting = table[SITTING].notna().to_numpy() if SITTING in table and self.trial else ~self.kept
        names = [name for name in table if name in modelled or not _ROW_NUMBERS.fullmatch(str(name))]
        coded = {name: _code_cells(table[name]) for name in names if name not in (SOURCE, person)}
        self.cells = pd.DataFrame({name: codes for name, (codes, _) in coded.items()})
        self.kinds = pd.DataFrame({name: kinds for name, (_, kinds) in coded.items()}).groupby(table[SOURCE]).max()
        # Of two copies, the one in a participant's own file is kept: a merged file may have lost columns.
        rows, people = table.groupby(SOURCE).indices, self.ids.groupby(table[SOURCE]).nunique()
        order = sorted(rows, key=lambda file: (_is_analysed(file), people[file] > 1, -len(rows[file]), len(file)))
        self.rows_of_file = {str(file): rows[file] for file in order}

    def comparable(self, files: Collection[str]) -> list[str]:
        """The columns to compare these files on: numbers and the model's, unless a file lacks or has recoded them.

        Other text is left aside, because spreadsheets and scripts rewrite dates and accents.
        """
        kinds = self.kinds.to_numpy()[self.kinds.index.get_indexer(list(files))]
        recoded = self.outcome if len(set(map(_is_analysed, files))) > 1 else set()
        return [
            name
            for name, least, most in zip(self.kinds.columns, kinds.min(axis=0), kinds.max(axis=0), strict=True)
            if least == most != _EMPTY and (most == _NUMBER or name in self.modelled) and name not in recoded
        ]

    def values(self, rows: np.ndarray, columns: list[str]) -> list[tuple]:
        return list(map(tuple, self.cells.to_numpy()[np.ix_(rows, self.cells.columns.get_indexer(columns))].tolist()))

    def drop_by_sitting(self) -> None:
        if not self.has_sitting.any():
            return
        rows = np.concatenate(list(self.rows_of_file.values()))
        cells, key = self.cells.iloc[rows[self.has_sitting[rows]]], [SITTING, self.trial]
        distinct = cells[~cells.duplicated([*key, *self.outcome])]
        if len(clashing := distinct[distinct.duplicated(key, keep=False)].sort_values(key).index):
            raise self._disagreement(clashing[:2])
        self.kept[cells.index[cells.duplicated(key)]] = False

    def drop_within_files(self) -> None:
        """A participant's rows pasted in twice. This needs trial numbers that otherwise do not recur."""
        if self.trial is None:
            return
        numbers = pd.concat([self.table[SOURCE], self.ids, self.cells[self.trial]], axis=1)[~self.has_sitting]
        for file in numbers.loc[numbers.duplicated(), SOURCE].unique():
            rows = self.rows_of_file[file][~self.has_sitting[self.rows_of_file[file]]]
            cells = self.cells.iloc[rows][list(dict.fromkeys([self.trial, *self.comparable([file])]))]
            cells = cells.assign(**{self.person: self.ids})
            again = cells.duplicated()
            recurs = cells[~again].duplicated([self.person, self.trial]).groupby(self.ids).any()
            if recurs.mean() < 0.5:
                self.kept[rows[again & ~cells[self.person].map(recurs)]] = False

    def drop_under_other_ids(self, nameless: set[str]) -> None:
        """Files without ids, found whole and in order inside others: merged files, and renamed copies."""
        files = self.table[SOURCE].to_numpy()
        if not (columns := self.comparable(self.rows_of_file)):
            return
        codes = self.cells.groupby(columns).ngroup().to_numpy(np.uint32)
        own = {file: rows for file, rows in self.rows_of_file.items() if file in nameless}
        found = {file: list(_occurrences(codes, rows, files)) for file, rows in own.items()}
        usual = np.median([len(rows) for rows in own.values()] or 0)
        covered = np.zeros(len(codes), bool)
        for places in found.values():
            for rows in places:
                covered[rows] |= usual / 2 <= len(rows) < len(self.rows_of_file[files[rows[0]]])
        for file, rows in self.rows_of_file.items():
            if covered[rows].sum() > 1.5 * usual:
                self.kept[rows if file in nameless else rows[covered[rows]]] = False
        times = np.bincount(codes)
        for file, rows in reversed(own.items()):
            # Two people may answer alike. A row that no third file has, as with a response time, rules that out.
            telling = (times[codes[rows]] == len(found[file]) + 1).any()
            if telling and any(self.kept[place].all() for place in found[file]):
                self.kept[rows] = False

    def drop_under_the_same_id(self) -> None:
        counted: dict[str, list[np.ndarray]] = defaultdict(list)
        ids = self.ids.to_numpy()
        for rows in self.rows_of_file.values():
            rows = rows[self.kept[rows] & (ids[rows] != "")]
            parts = [(_bare_id(name), rows[at]) for name, at in pd.Series(rows).groupby(ids[rows]).indices.items()]
            verdicts = []
            for name, part in parts:
                # Sittings that name themselves have been compared already.
                rivals = [
                    old for old in counted[name] if self.kept[old[0]] and not self.has_sitting[[old[0], part[0]]].all()
                ]
                if rivals:
                    verdicts.append((part, rivals))
            repeats = [self._repeated(part, rivals, alone=len(verdicts) == 1) for part, rivals in verdicts]
            # Where only a few of a file's participants match, it is by chance.
            if 2 * sum(len(rows) > 0 for rows in repeats) > len(repeats):
                for (part, rivals), repeated in zip(verdicts, repeats, strict=True):
                    if not len(repeated):
                        raise self._disagreement([rivals[0][0], part[0]])
                    self.kept[repeated] = False
            for name, part in parts:
                counted[name].append(part)

    def _repeated(self, part: np.ndarray, rivals: list[np.ndarray], alone: bool) -> np.ndarray:
        """The rows to drop: `part` if the rivals hold all of it, or else the rivals of which it holds all."""
        columns = self.comparable({self.table[SOURCE].iat[rows[0]] for rows in (part, *rivals)})

        def within(some: np.ndarray, others: np.ndarray) -> bool:
            inner, outer = self.values(some, columns), self.values(others, columns)
            if not columns or not Counter(inner) <= Counter(outer):
                return False
            # Equal totals in each condition happen by chance, so one participant's rows must be distinct or in order.
            remaining = iter(outer)
            return not alone or len(set(inner)) == len(inner) or all(row in remaining for row in inner)

        if within(part, np.concatenate(rivals)):
            return part
        return np.concatenate([part[:0], *(old for old in rivals if within(old, part))])

    def _disagreement(self, rows: Collection[int]) -> InputError:
        first, second = self.table[SOURCE].iloc[list(rows)]
        return InputError(
            f"{first} and {second} hold the same responses, but disagree on those of {self.person} "
            f"'{self.ids.iloc[next(iter(rows))]}'. Take the wrong copy out."
        )


def _code_cells(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, a code that is the same for 7, 007 and 7,0, and whether it is empty, a number or text."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    spellings, kinds = [], []
    for label in map(to_label, values):
        spelling = group_code(label) if column.name == "language" else label.casefold().lstrip("'")
        kind = _EMPTY if label in MISSING or spelling == "none" else _TEXT
        try:
            number = float(spelling.replace(",", ".").replace("−", "-")) + 0.0
            # Spreadsheets drop the later decimals.
            spelling, kind = f"{number:.0f}" if number.is_integer() else f"{number:.4g}", min(kind, _NUMBER)
        except ValueError:
            pass
        spellings.append(spelling if kind else "")
        kinds.append(kind)
    return pd.factorize(np.array(spellings, object))[0][codes], np.array(kinds, np.int8)[codes]


def _occurrences(codes: np.ndarray, rows: np.ndarray, files: np.ndarray) -> Iterator[np.ndarray]:
    """The runs of rows in other files that equal `rows`."""
    for start in np.flatnonzero(codes[: len(codes) - len(rows) + 1] == codes[rows[0]]):
        end = start + len(rows)
        if files[rows[0]] != files[start] == files[end - 1] and codes[start:end].tobytes() == codes[rows].tobytes():
            yield np.arange(start, end)


def _bare_id(name: str) -> str:
    bare = _AROUND_ID.sub("", name.casefold())
    if re.fullmatch(r"\d+[.,]\d+(e\+?\d\d?)?", bare):  # 7 comes back as 7.0 from a column with an empty cell
        bare = to_label(float(bare.replace(",", ".")))
    return bare.lstrip("'0")


def _is_analysed(file: str) -> bool:
    """Whether it is an analysis's own trials.csv, which has the outcome as 0 and 1 however it was spelled."""
    return _bare_id(PurePosixPath(file).name) == "trials"

"""Several dictionaries, in any format and direction, as one weighted table."""

import os
from collections.abc import Iterable, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from crossview.dictionaries.corrections import EVERY_WORD, Veto, correction_pairs, is_vetoed
from crossview.dictionaries.ding import read_ding
from crossview.dictionaries.direction import describe, find_direction
from crossview.dictionaries.dsl import read_dsl
from crossview.dictionaries.entries import ANY_POS, Entries, is_word, list_pairs, without_particle
from crossview.dictionaries.freedict import read_dictd, read_tei
from crossview.dictionaries.weights import ADDED_SCORE, rank_pairs, rank_weight
from crossview.dictionaries.wiktextract import read_wiktextract
from crossview.dictionaries.word_pairs import read_word_pairs
from crossview.errors import InputError
from crossview.reading.files import read_lines
from crossview.reading.records import JSON_SUFFIXES, TABLE_SUFFIXES, format_of, is_delimited, json_records
from crossview.reading.sources import require_language

Dictionary: TypeAlias = str | os.PathLike[str] | pd.DataFrame
PairTables: TypeAlias = dict[tuple[str, str], pd.DataFrame]
_KEY = ["first", "second", "pos"]


def read_dictionaries(
    paths: Dictionary | Iterable[Dictionary],
    languages: Sequence[str],
    *,
    corrections: Dictionary | Iterable[Dictionary] | None = None,
) -> pd.DataFrame:
    """Read dictionaries between two languages into one table of single-word pairs.

    The translation at rank r of a sense scores 1 + 1/r, and a pair's scores add up over senses, directions and files.
    Each word's translations are then ranked again by score, for each part of speech.

    Args:
        paths: Files, or DataFrames of word pairs.
        languages: The languages of the columns `first` and `second`.
        corrections: Tables of pairs to add or, where the column `action` says `veto`, to remove.

    Returns:
        `first, second, pos, score, weight, first_rank, second_rank`. `pos` is a Universal Dependencies tag, or empty
        for a pair that applies to any. `attrs["vetoes"]` carries the vetoes to `link_words`.
    """
    codes = list(dict.fromkeys(map(require_language, languages)))
    if len(codes) != 2:
        raise InputError(f"A dictionary links two languages, and the documents are in {describe(codes)}.")
    both = (codes[0], codes[1])
    files = [(file, False) for file in list_dictionaries(paths)] + [
        (file, True) for file in list_dictionaries(corrections)
    ]
    if not files:
        raise InputError(f"Documents in {describe(both)} need a dictionary. Give one with --dictionary.")
    tables = []
    for file, is_corrections in files:
        own = [_pairs(part, both) for part in _read_entries(file, both, is_corrections) if part.headwords]
        if not is_corrections and not any(map(len, own)):
            raise InputError(f"{_name(file)} holds no single-word translations between {describe(both)}.")
        tables += own
    return _combine(tables)


def read_by_language_pair(
    paths: Dictionary | Iterable[Dictionary],
    languages: Sequence[str],
    *,
    corrections: Dictionary | Iterable[Dictionary] | None = None,
) -> PairTables:
    """`read_dictionaries` for each two of the languages that a file serves.

    With more than two languages, a file must say which it is for: related languages cannot be told apart safely.
    """
    if len(languages) <= 2:
        return {(languages[0], languages[-1]): read_dictionaries(paths, languages, corrections=corrections)}
    tables: dict[tuple[str, str], list[pd.DataFrame]] = {both: [] for both in combinations(languages, 2)}
    for is_corrections, files in ((False, paths), (True, corrections)):
        for file in list_dictionaries(files):
            found = [
                (both, _pairs(part, both))
                for both in tables
                for part in _read_entries(file, both, is_corrections)
                if part.headwords and set(part.languages or ()) == set(both)
            ]
            if not any(len(table) for _, table in found):
                raise InputError(
                    f"{_name(file)} holds no pairs that it says are between two of {', '.join(languages)}. "
                    f"In a list of pairs, name the columns in a first row, as in {languages[0]},{languages[1]}."
                )
            for both, table in found:
                tables[both].append(table)
    return {both: _combine(own) for both, own in tables.items() if own}


def _name(file: Path | pd.DataFrame) -> str:
    return str(file) if isinstance(file, Path) else "The table of word pairs"


def list_dictionaries(files: Dictionary | Iterable[Dictionary] | None) -> list[Path | pd.DataFrame]:
    """One or several, as a list. A file given twice must not count twice."""
    if files is None:
        return []
    if isinstance(files, str | os.PathLike | pd.DataFrame):
        files = [files]
    given = [file if isinstance(file, pd.DataFrame) else Path(file).expanduser() for file in files]
    return list({file.resolve() if isinstance(file, Path) else id(file): file for file in given}.values())


def _read_entries(file: Path | pd.DataFrame, languages: tuple[str, str], corrections: bool) -> list[Entries]:
    if isinstance(file, pd.DataFrame) or corrections:
        return [read_word_pairs(file, languages, corrections)]
    suffix = format_of(file)
    if suffix in (".tei", ".xml"):
        return [read_tei(file)]
    if suffix in (".dict", ".index"):
        return [read_dictd(file)]
    if suffix == ".dsl":
        return [read_dsl(file)]
    if suffix in JSON_SUFFIXES and any("lang_code" in record for record in islice(json_records(file), 1000)):
        return read_wiktextract(file, languages)
    if suffix == ".ding" or (is_delimited(file) and any("::" in line for line in _first_entries(file))):
        return [read_ding(file)]
    if suffix in TABLE_SUFFIXES:
        return [read_word_pairs(file, languages, corrections)]
    raise InputError(
        f"{file}: {suffix} is not a dictionary format. Give word pairs (.txt, .tsv, .csv, .xlsx), ding (.txt), "
        "DSL (.dsl), TEI (.tei), dictd (.dict.dz) or wiktextract (.jsonl)."
    )


def _first_entries(path: Path) -> Iterable[str]:
    return islice((line for line in read_lines(path) if line.strip() and not line.startswith("#")), 5)


def _pairs(entries: Entries, languages: tuple[str, str]) -> pd.DataFrame:
    """`first, second, pos`, and `score` or `action`, for each pair of each sense."""
    pairs = list_pairs(entries) if entries.actions is None else correction_pairs(entries)
    telling = pairs[(pairs["headword"] != EVERY_WORD) | (pairs["translation"] != EVERY_WORD)]
    if entries.actions is not None and len(telling) < len(pairs):
        raise InputError(f"{entries.label}: a correction needs a word on at least one side.")
    direction = find_direction(entries, pairs, languages)
    if entries.actions is None:
        if direction[1] == "en":
            pairs["translation"] = without_particle(pairs["translation"], pairs["pos"])
        elif direction[0] == "en":
            # A dictionary's own headword "a lot" is a phrase. In a plain list, "to go" is how people write a verb.
            pairs["headword"] = without_particle(pairs["headword"], pairs["pos"].where(pairs["pos"] != "NOUN", "X"))
        pairs = pairs[is_word(pairs["headword"]) & is_word(pairs["translation"]) & (pairs["pos"] != "X")]
        # Russian words are often listed twice, with and without their stress mark.
        pairs = pairs.drop_duplicates(["entry", "headword", "translation"])
        rank = pairs.groupby(["entry", "headword"], sort=False).cumcount() + 1
        pairs = pairs.assign(score=rank_weight(rank)).drop(columns="entry")
    sides = ("first", "second") if direction == languages else ("second", "first")
    return pairs.rename(columns=dict(zip(("headword", "translation"), sides, strict=True)))


def _combine(tables: list[pd.DataFrame]) -> pd.DataFrame:
    listed, corrected = ([table for table in tables if ("action" in table) == flag] for flag in (False, True))
    vetoes: list[Veto] = []
    added = []
    for table in corrected:
        is_veto = table["action"] == "veto"
        vetoes += map(Veto._make, table.loc[is_veto, _KEY].itertuples(index=False))
        added.append(table.loc[~is_veto, _KEY].assign(score=ADDED_SCORE))
    if not listed and not corrected:
        raise InputError("The corrections hold no pair.")
    # Added pairs survive vetoes, so that "veto all of a word's translations, then add the right one" works.
    kept = [table[~is_vetoed(table, vetoes)] for table in listed]
    pairs = pd.concat([*added, *kept]).groupby(_KEY, sort=False, as_index=False)["score"].sum()
    pairs = rank_pairs(pairs, within=["pos"])
    pairs.attrs["vetoes"] = tuple(vetoes)
    return pairs


def parts_of_speech(pairs: pd.DataFrame, languages: Sequence[str]) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each language, the tags that the dictionaries give each lemma, best attested first."""
    tagged = pairs[pairs["pos"] != ANY_POS]
    found: dict[str, dict[str, tuple[str, ...]]] = {}
    for side, language in zip(("first", "second"), languages, strict=True):
        scores = tagged.groupby([side, "pos"], sort=False, as_index=False)["score"].sum()
        scores = scores.sort_values("score", ascending=False, kind="stable")
        tags = found[language] = {}
        for lemma, tag in zip(scores[side].tolist(), scores["pos"].tolist(), strict=True):
            tags[lemma] = (*tags.get(lemma, ()), tag)
    return found

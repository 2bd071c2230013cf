"""The files that a run was made from, and whether a later command names the same ones."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossview.corpus.phrases import listed_phrases
from crossview.dictionaries.combine import list_dictionaries
from crossview.errors import InputError
from crossview.reading import Source, parse_sources
from crossview.reading.files import read_lines
from crossview.storage import Run
from crossview.storage.files import StrPath, sha256
from crossview.tagging import word_kinds
from crossview.translation import encoder_name


def read_stop_words(given: StrPath | Iterable[str] | None, languages: Iterable[str | None]) -> tuple[str, ...]:
    return _read_list(given, "stop words", languages)


def phrase_settings(given: StrPath | Iterable[str] | None) -> dict[str, Any]:
    """The fields of `CorpusSettings` that `--phrases` sets."""
    if given is None:
        return {}
    if isinstance(given, str | os.PathLike) and os.fspath(given).lower() == "none":
        return {"find_phrases": False}
    return {"phrases": listed_phrases(_read_list(given, "phrases", ()))}


def _read_list(given: StrPath | Iterable[str] | None, what: str, languages: Iterable[str | None]) -> tuple[str, ...]:
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        if not path.is_file():
            raise InputError(f"The file of {what}, {given}, does not exist.")
        lines = (line.partition("#")[0] for line in read_lines(path, [*filter(None, languages)]))
        given = (word.strip().strip('"') for line in lines for word in re.split("[,;\t]", line))
    return tuple(sorted(set(given or ()) - {""}))


def identify(path: object) -> dict[str, str | None]:
    """A folder's hash covers the names and contents of its files. Data from memory or a pipe has none."""
    if not isinstance(path, Path):
        return {"path": None, "sha256": None}
    digest = None
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        listing = "".join(f"{sha256(file)}  {file.relative_to(path).as_posix()}\n" for file in files)
        digest = hashlib.sha256(os.fsencode(listing)).hexdigest()
    elif path.is_file():
        digest = sha256(path)
    return {"path": str(path), "sha256": digest}


def reading_settings(source: Source) -> dict[str, Any]:
    """As run.json keeps them: `by` is a list only if it has several columns, and the metadata is its hash."""
    by = list(source.by) if len(source.by) > 1 else next(iter(source.by), None)
    path = Path(source.metadata).expanduser() if isinstance(source.metadata, str | os.PathLike) else None
    return {"by": by, "encoding": source.encoding, "metadata": identify(path)["sha256"]}


def refuse_other_inputs(run: Run, sources: Any, **options: Any) -> None:
    """Raise unless these sources, and those options of `prepare` that are given, are the ones in the run's record."""
    record = run.record("prepare")
    settings, languages = record["settings"], {each["language"] for each in record["communities"]}
    asked = {name: value for name, value in options.items() if value is not None and value is not False}
    reading = {name: asked.get(name) for name in ("language", "encoding", "metadata")}
    parsed = parse_sources(sources, asked.get("by", settings["by"]), **reading)
    asked |= {name: value for name, value in reading_settings(parsed[0]).items() if name in asked}
    asked["inputs"] = [identify(source.path)["sha256"] for source in parsed]
    asked["communities"] = [source.name for source in parsed]
    asked["languages"] = [new.language or old["language"] for new, old in zip(parsed, record["inputs"], strict=False)]
    for name in ("dictionaries", "corrections"):
        hashes = [identify(table)["sha256"] for table in list_dictionaries(asked.pop(name, None))]
        if hashes and len(languages) > 1:
            asked[name] = hashes
    if "encoder" in asked:
        asked["encoder"] = encoder_name(asked["encoder"])
    if "stop_words" in asked:
        asked["stop_words"] = list(read_stop_words(asked["stop_words"], languages))
    if chosen := phrase_settings(asked.pop("phrases", None)):
        asked["phrases"] = list(chosen.get("phrases", ()))
        asked["find_phrases"] = chosen.get("find_phrases", settings.get("find_phrases"))
    if asked.keys() & {"topic_pos", "perspective_pos"}:
        asked["parts_of_speech"] = word_kinds(asked.get("topic_pos"), asked.get("perspective_pos"))
    if asked.get("tagger", "auto") == "auto" or not record["tagger"]:
        asked.pop("tagger", None)
    stored = {
        **{name: [each["sha256"] for each in record[name]] for name in ("inputs", "dictionaries", "corrections")},
        "communities": [each["name"] for each in record["inputs"]],
        "languages": [each["language"] for each in record["inputs"]],
        "preset": record["preset"] or "default",
        "tagger": record["tagger"] and record["tagger"]["name"],
        "parts_of_speech": settings["kinds"],
        "keep_duplicates": settings["duplicate_words"] is None,
        "no_links": not (record["dictionaries"] + record["corrections"] or record.get("encoder")),
        "encoder": None,
        "phrases": [],
        **settings,
    }
    for name, value in stored.items():
        if asked.get(name, value) != value:
            raise InputError(
                f"--resume cannot change the {name.replace('_', ' ')} of {run.path}. Use --overwrite to start again."
            )

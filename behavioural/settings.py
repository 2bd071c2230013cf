"""The experiment's settings file: the sizes of the stimuli, and the wording in each language."""

import re
import tomllib
from dataclasses import dataclass, fields
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.reading.files import read_text
from crossview.storage.files import StrPath

MAX_TRIALS = 2_000
MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Stimuli:
    """Lengths are in pixels. `displacements` are per cent of the frame's width, and `sizes` of the diameter."""

    frame_width: int = 1200
    frame_height: int = 700
    diameter: float = 64
    displacements: tuple[float, ...] = (-20, -10, 10, 20)
    sizes: tuple[float, ...] = (-20, -10, 10, 20)
    repeats: int = 3
    duration_ms: int = 1000

    def __post_init__(self) -> None:
        whole = {
            "frame_width": (400, 8000),
            "frame_height": (500, 8000),
            "repeats": (1, 500),
            "duration_ms": (1, 60000),
        }
        for name, (least, most) in whole.items():
            if type(value := getattr(self, name)) is not int or not least <= value <= most:
                raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
        if not _is_number(self.diameter) or self.diameter < 4:
            raise InputError(f"diameter must be a number of pixels, at least 4, not {self.diameter!r}.")
        for name in ("displacements", "sizes"):
            values = getattr(self, name)
            if not isinstance(values, tuple | list) or not values or not all(map(_is_number, values)):
                raise InputError(f"{name} must be a list of numbers, such as [-20, -10, 10, 20].")
            if 0 in values or len(set(values)) < len(values) or not -100 < min(values) < 0 < max(values):
                raise InputError(f"{name} needs changes in both directions, above -100, with no zero and no repeats.")
        largest = self.diameter * (1 + max(self.sizes) / 100)
        reach = self.frame_width * max(map(abs, self.displacements)) / 100 + largest / 2
        if reach > self.frame_width / 2 or largest > self.frame_height:
            raise InputError("The sphere would leave the frame. Reduce displacements, sizes or diameter.")
        if self.trials > MAX_TRIALS:
            raise InputError(f"These settings make {self.trials:,} trials; the limit is {MAX_TRIALS:,}.")

    @property
    def conditions(self) -> list[tuple[float, float]]:
        """Every displacement with every size."""
        return list(product(self.displacements, self.sizes))

    @property
    def trials(self) -> int:
        return len(self.displacements) * len(self.sizes) * self.repeats


@dataclass(frozen=True)
class Settings:
    stimuli: Stimuli
    wording: dict[str, dict[str, str]]  # by language code
    text: str  # the file as written


def read_settings(path: StrPath | None = None) -> Settings:
    """Read a TOML settings file. What it leaves out keeps its default, but a new language needs all its wording."""
    default_text = (files("crossview.behavioural") / "data" / "settings.toml").read_text(encoding="utf-8")
    defaults = tomllib.loads(default_text)["wording"]
    text = default_text if path is None else read_text(Path(path).expanduser(), MAX_CHARACTERS)
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    _check_table("The settings file", given, ["languages", "stimuli", "wording"])
    stimuli, changes = given.get("stimuli", {}), given.get("wording", {})
    _check_table("[stimuli]", stimuli, [field.name for field in fields(Stimuli)])
    _check_table("[wording]", changes, None)

    languages = given.get("languages", list(defaults | changes))
    if not isinstance(languages, list) or not languages:
        raise InputError('languages must be a list of codes, such as ["en", "es"].')
    wording = {}
    for code in languages:
        if not isinstance(code, str) or not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})?", code):
            raise InputError(f"{code!r} is not a language code such as en, es or pt-BR.")
        _check_table(f"[wording.{code}]", changes.get(code, {}), list(defaults["en"]))
        wording[code] = defaults.get(code, {}) | changes.get(code, {})
        if lacking := [key for key in defaults["en"] if not _is_text(wording[code].get(key))]:
            raise InputError(f"[wording.{code}] needs text for: {', '.join(lacking)}.")
    if unused := changes.keys() - wording.keys() - defaults.keys():
        raise InputError(f"There is wording for {', '.join(sorted(unused))}: add it to the list of languages.")
    return Settings(Stimuli(**stimuli), wording, text)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e6


def _check_table(label: str, table: Any, known: list[str] | None) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{label} must be a section of the settings file, not a single value.")
    if known is not None and (unknown := [key for key in table if key not in known]):
        raise InputError(f"{label} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}.")

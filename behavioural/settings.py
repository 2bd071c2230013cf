"""The experiment's settings file: the sizes of the stimuli, the wording in each language, and running online."""

import hashlib
import json
import re
import tomllib
from dataclasses import asdict, dataclass, fields
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.files import read_text
from crossview.storage.files import StrPath

MAX_TRIALS = 2_000
MAX_CHARACTERS = 1_000_000
MAX_QUESTION_CHARACTERS = 1_000
_ASKED = ("question", "positive", "negative")
# A language that lacks these shows them in English.
_SELDOM_SEEN = ("agree", "disagree", "declined", "turn", "cannot_turn", "sending", "sent", "not_sent", "code", "return")
_WEB_ADDRESS = re.compile(r"(https://[\w.-]+|http://(127\.0\.0\.1|localhost))(:\d+)?([/?]\S*)?")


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
class Online:
    """Where a page on a static host sends its answers, and how a participant gets back to be paid."""

    datapipe: str = ""  # the experiment's ID there
    datapipe_url: str = "https://pipe.jspsych.org/api/data/"
    completion_code: str = ""
    completion_url: str = ""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, str):
                raise InputError(f"{name} must be text in quotes, not {value!r}.")
        if not re.fullmatch(r"[\w-]*", self.datapipe):
            raise InputError(f"datapipe must be the experiment ID from DataPipe's dashboard, not {self.datapipe!r}.")
        for address in (self.datapipe_url, *filter(None, [self.completion_url])):
            if not _WEB_ADDRESS.fullmatch(address):
                raise InputError(f"{address!r} is not a web address that starts with https://.")


@dataclass(frozen=True)
class Settings:
    stimuli: Stimuli
    wording: dict[str, dict[str, str]]  # by language code
    online: Online
    content: bytes  # the file as written

    @property
    def version(self) -> str:
        """A fingerprint of what can sway the answers: the stimuli, instructions, question and buttons."""
        return _fingerprint({code: [self.design(code), each["instructions"]] for code, each in self.wording.items()})

    def design(self, language: str) -> str:
        """A fingerprint of what an answer means. A sitting can go on for as long as this is unchanged."""
        return _fingerprint([asdict(self.stimuli), *(self.wording[language][key] for key in _ASKED)])


def read_settings(path: StrPath | None = None) -> Settings:
    """Read a TOML settings file. What it leaves out keeps its default, but a new language needs its own wording."""
    default = (files("crossview.behavioural") / "data" / "settings.toml").read_bytes()
    defaults = tomllib.loads(default.decode())["wording"]
    text = default.decode() if path is None else read_text(Path(path).expanduser(), MAX_CHARACTERS)
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    _check_table("The settings file", given, ["languages", "stimuli", "online", "wording"])
    stimuli, online, changes = (given.get(name, {}) for name in ("stimuli", "online", "wording"))
    _check_table("[online]", online, [field.name for field in fields(Online)])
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
        wording[code] = _complete_wording(code, changes.get(code, {}), defaults)
    if unused := changes.keys() - wording.keys() - defaults.keys():
        raise InputError(f"There is wording for {', '.join(sorted(unused))}: add it to the list of languages.")
    without = [code for code, each in wording.items() if not each["consent"]]
    if 0 < len(without) < len(wording):
        raise InputError(f"[wording.{without[0]}] needs text for consent, as another language has it.")
    stock = [code for code in wording if code in defaults and _on_the_economy(wording[code])]
    if stock and any(code in defaults and code not in stock for code in wording):
        log.warning(f"[wording.{stock[0]}] still asks about the economy. Reword it too, or take it off the languages.")
    content = default if path is None else Path(path).expanduser().read_bytes()
    return Settings(Stimuli(**stimuli), wording, Online(**online), content)


def _complete_wording(code: str, changes: dict[str, Any], defaults: dict[str, dict[str, str]]) -> dict[str, str]:
    english, own = defaults["en"], defaults.get(code, {})
    wording = {"consent": ""} | {key: english[key] for key in _SELDOM_SEEN} | own | changes
    texts = {key: value.strip() for key, value in wording.items() if isinstance(value, str)}
    if lacking := [key for key in english if key not in texts or not (texts[key] or key == "consent")]:
        raise InputError(f"[wording.{code}] needs text for: {', '.join(lacking)}.")
    if any(len(texts[key]) > MAX_QUESTION_CHARACTERS for key in _ASKED):
        raise InputError(f"The question and its answers may have {MAX_QUESTION_CHARACTERS:,} characters each.")
    if untranslated := [key for key in _SELDOM_SEEN if key not in own | changes]:
        log.warning(f"[wording.{code}] will show English for: {', '.join(untranslated)}.")
    if own and not _on_the_economy(texts):
        neutral = tomllib.loads((files("crossview.behavioural") / "data" / "other_subject.toml").read_text("utf-8"))
        if stale := [key for key in neutral[code] if texts[key] == own[key]]:
            texts |= {key: neutral[code][key] for key in stale}
            log.warning(f"[wording.{code}] asks a new question, so it gets a general {' and '.join(stale)}.")
        if texts["positive"] == own["positive"]:
            log.warning(f'[wording.{code}] asks a new question, but its positive answer is still "{own["positive"]}".')
    return texts


def _on_the_economy(wording: dict[str, str]) -> bool:
    """For English and Spanish, whose default story is about it."""
    return bool(re.search("econ[oó]m", wording["question"], re.IGNORECASE))


def _fingerprint(value: object) -> str:
    # The letter keeps spreadsheets from reading one such as 12e45678 as a number.
    return "v" + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e6


def _check_table(label: str, table: Any, known: list[str] | None) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{label} must be a section of the settings file, not a single value.")
    if known is not None and (unknown := [key for key in table if key not in known]):
        raise InputError(f"{label} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}.")

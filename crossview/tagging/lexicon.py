"""What a word can be before its context is known."""

import lzma
from collections import defaultdict
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

from crossview.tagging.spelling import inflection_key, without_accents

DATA = files("crossview.tagging") / "data"
SHIPPED_LANGUAGES = ("en", "es")
OWN_LANGUAGES = (*SHIPPED_LANGUAGES, "ru")
LONGEST_SUFFIX = 6
NEARLY_ALWAYS = 0.9  # A word that has a capital this often inside a sentence is a name.


class Reading(NamedTuple):
    """One analysis of a word. `state` is a Universal Dependencies tag, then any detail after a dot: `VERB.fin`."""

    state: str
    probability: float
    lemma: str


class Entry(NamedTuple):
    """A word's readings in lower case and with a capital, and how often it has a capital inside a sentence."""

    lower: list[Reading]
    capital: list[Reading]
    capital_share: float


class ShippedLexicon:
    """The English or Spanish word list that scripts/tagger/ builds.

    A line is `word TAB capital share TAB lower-case readings TAB capitalised readings`. A reading is
    `state,percent,letters to cut,letters to add`, the last two making the lemma. A word that starts with `*`
    stands for the unlisted words with that ending.
    """

    def __init__(self, language: str) -> None:
        self._lines = _read_table(f"{language}.tsv.xz")

    def __contains__(self, word: str) -> bool:
        return word in self._lines

    def look_up(self, word: str) -> Entry:
        return _entry(self._lines.get(word) or self._guess(word), word)

    def look_up_either_spelling(self, word: str) -> Entry:
        """The same readings for criticised as for criticized, each with its own lemma."""
        lines = self._english_spellings.get(inflection_key(word))
        return _mix([(_entry(line, word), 1 / len(lines), word) for line in lines]) if lines else self.look_up(word)

    def look_up_unaccented(self, word: str) -> Entry:
        """The readings of all the Spanish words that differ from this one only in accents, weighted by frequency."""
        return _mix([(self.look_up(spelling), share, spelling) for spelling, share in self.accentuations(word)])

    def accentuations(self, word: str) -> list[tuple[str, float]]:
        """The ways to accent a Spanish word, with their shares, commonest first."""
        plain = without_accents(word)
        cells = self._accents.get(plain, f"{plain} 100").split()
        return [(spelling, int(percent) / 100) for spelling, percent in zip(cells[::2], cells[1::2], strict=True)]

    def capital_share(self, word: str) -> float:
        """How often a listed word has a capital inside a sentence; 0 for other words."""
        return float(self._lines.get(word, "0").partition("\t")[0])

    @cached_property
    def _accents(self) -> dict[str, str]:
        return _read_table("es.accents.xz")

    @cached_property
    def _english_spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = defaultdict(list)
        for word, line in self._lines.items():
            if ("is" in word or "ys" in word or "our" in word) and (key := inflection_key(word)) != word:
                spellings[key] += [line, *([self._lines[key]] if key in self._lines else [])]
        return spellings

    def lemmas(self, word: str, pos: str) -> list[str]:
        """A listed word's lemmas as a `pos`, likeliest first."""
        readings = self.look_up(word).lower if word in self._lines else []
        return [reading.lemma for reading in readings if reading.state.partition(".")[0] == pos]

    def _guess(self, word: str) -> str:
        # A compound inflects like its last part, unless that is a function word.
        line = self._lines.get(word.rpartition("-")[2], "")
        if "NOUN" in line or "ADJ" in line or "VERB" in line:
            return line
        endings = (f"*{word[start:]}" for start in range(max(3, len(word) - LONGEST_SUFFIX), len(word)))
        return self._lines[next((ending for ending in endings if ending in self._lines), "*")]


@cache
def shipped_lexicon(language: str) -> ShippedLexicon:
    return ShippedLexicon(language)


def _read_table(name: str) -> dict[str, str]:
    lines = lzma.decompress((DATA / name).read_bytes()).decode("utf-8").splitlines()
    return dict(line.split("\t", 1) for line in lines)


def _entry(line: str, word: str) -> Entry:
    share, lower, capital = line.split("\t")
    return Entry(_parse(lower, word), _parse(capital, word), float(share))


def _mix(entries: list[tuple[Entry, float, str]]) -> Entry:
    """One entry from several, each with its weight and its spelling as a name."""
    share = sum(entry.capital_share * weight for entry, weight, _ in entries)
    lower: list[Reading] = []
    capital: list[Reading] = []
    for entry, weight, name in entries:
        for mixed, readings, part in (
            (lower, entry.lower, (1 - entry.capital_share) / (1 - share)),
            (capital, entry.capital or [Reading("PROPN", 1.0, name)], entry.capital_share / share),
        ):
            mixed += [Reading(state, probability * weight * part, lemma) for state, probability, lemma in readings]
    return Entry(lower, capital, share)


def _parse(listed: str, word: str) -> list[Reading]:
    readings = []
    for reading in listed.split():
        state, percent, cut, add = reading.split(",")
        readings.append(Reading(state, int(percent) / 100, word[: len(word) - int(cut)] + add))
    return readings

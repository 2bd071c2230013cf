"""What a word can be before its context is known."""

import lzma
from functools import cache
from importlib.resources import files
from typing import NamedTuple

DATA = files("crossview.tagging") / "data"
SHIPPED_LANGUAGES = ("en", "es")
OWN_LANGUAGES = (*SHIPPED_LANGUAGES, "ru")
LONGEST_SUFFIX = 6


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
        lines = lzma.decompress((DATA / f"{language}.tsv.xz").read_bytes()).decode("utf-8").splitlines()
        self._lines = dict(line.split("\t", 1) for line in lines)

    def look_up(self, word: str) -> Entry:
        line = self._lines.get(word) or self._guess(word)
        share, lower, capital = line.split("\t")
        return Entry(_parse(lower, word), _parse(capital, word), float(share))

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


def _parse(listed: str, word: str) -> list[Reading]:
    readings = []
    for reading in listed.split():
        state, percent, cut, add = reading.split(",")
        readings.append(Reading(state, int(percent) / 100, word[: len(word) - int(cut)] + add))
    return readings

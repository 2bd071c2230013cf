"""A synthetic English and Spanish corpus whose differences are known."""

import random
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from crossview.errors import InputError

LANGUAGES = ("en", "es")
_POS_OF_SLOT = {"who": "NOUN", "what": "NOUN", "where": "NOUN", "adjective": "ADJ", "verb": "VERB"}
_TIMES_AS_OFTEN = 6
_OPENERS = ("Then|Luego", "Later,|Después,", "Meanwhile,|Mientras,", "Finally,|Finalmente,", *["|"] * 6)
_JOINERS = (", and| y", ", but|, pero", " while| mientras")


@dataclass(frozen=True)
class SyntheticCorpus:
    """Made-up documents, a dictionary for them, and the truth.

    Attributes:
        documents: `id, text, subject` for `en` and for `es`.
        dictionary: `en, es, pos`.
        planted: `subject, community, word, translation` of each verb that a community prefers in one subject.
    """

    documents: dict[str, pd.DataFrame]
    dictionary: pd.DataFrame
    planted: pd.DataFrame


def synthetic_corpus(documents: int = 360, seed: int = 0) -> SyntheticCorpus:
    """Generate this many short documents in each language, on six subjects.

    In English the economy moves (*rises, falls*) and in Spanish it changes size (*crece, mengua*). English doctors
    fight a disease and Spanish ones watch it. Every other word is as common as its translation in every subject.
    """
    if documents < 1:
        raise InputError(f"The demo needs at least 1 document in each language, not {documents}.")
    dictionary = [
        (*_lemmas(entry, pos), pos)
        for clauses in _subjects().values()
        for clause in clauses
        for slot, pos in (_POS_OF_SLOT | dict.fromkeys(LANGUAGES, "VERB")).items()
        for entry in _entries(clause, slot)
    ]
    planted = [
        (subject, language, _lemmas(entry, "VERB")[side], _lemmas(entry, "VERB")[1 - side])
        for subject, clauses in _subjects().items()
        for clause in clauses
        for side, language in enumerate(LANGUAGES)
        for entry in _entries(clause, language)
    ]
    return SyntheticCorpus(
        {language: _Writer(language, seed).documents(documents) for language in LANGUAGES},
        pd.DataFrame(sorted(set(dictionary)), columns=[*LANGUAGES, "pos"]),
        pd.DataFrame(planted, columns=["subject", "community", "word", "translation"]),
    )


@cache
def _subjects() -> dict[str, list[dict[str, Any]]]:
    return tomllib.loads(files("crossview.demo").joinpath("data/subjects.toml").read_text(encoding="utf-8"))


def _entries(clause: dict[str, Any], slot: str) -> list[str]:
    return clause[slot].split(", ") if slot in clause else []


def _lemmas(entry: str, pos: str) -> list[str]:
    return [phrase.split()[0 if pos == "VERB" else -1] for phrase in entry.split("|")]


class _Writer:
    """Deals every choice from a shuffled deck, so that chance adds no difference to those that are planted."""

    def __init__(self, language: str, seed: int) -> None:
        self._language, self._side = language, LANGUAGES.index(language)
        self._random = random.Random(f"{language} {seed}")
        self._decks: dict[tuple[object, ...], list[Any]] = {}

    def _deal(self, cards: Sequence[Any], *deck_name: object) -> Any:
        deck = self._decks.setdefault(deck_name, [])
        if not deck:
            deck += self._random.sample(cards, len(cards))
        return deck.pop()

    def _say(self, entries: Sequence[str], *deck_name: object) -> str:
        return self._deal(entries, *deck_name).split("|")[self._side] if entries else ""

    def documents(self, count: int) -> pd.DataFrame:
        subjects = [self._deal(list(_subjects()), "subject") for _ in range(count)]
        return pd.DataFrame(
            {
                "id": [f"synthetic-{self._language}-{number + 1}" for number in range(count)],
                "text": [" ".join(self._sentences(subject)) for subject in subjects],
                "subject": subjects,
            }
        )

    def _sentences(self, subject: str) -> Iterator[str]:
        """Most documents keep to their subject; a third end on another."""
        others = [other for other in _subjects() if other != subject]
        aside = self._deal(others + [subject] * 2 * len(others), subject, "aside")
        for number, about in enumerate([subject] * self._deal(range(5, 9), subject, "length") + [aside]):
            sentence = f"{self._say(_OPENERS, 'opener') if number else ''} {self._clause(about)}".strip()
            if self._deal((True, False, False), about, "joined"):
                sentence += f"{self._say(_JOINERS, 'joiner')} {self._clause(about)}"
            yield f"{sentence[0].upper()}{sentence[1:]}."

    def _clause(self, subject: str) -> str:
        clauses = _subjects()[subject]
        number = self._deal([n for n, clause in enumerate(clauses) for _ in range(clause.get("share", 1))], subject)
        clause = clauses[number]
        entries = {slot: _entries(clause, slot) for slot in _POS_OF_SLOT}
        for slot in ("who", "what"):
            entries[slot] += entries[slot][:1] * 3 + entries[slot][1:2]
        entries["verb"] += _entries(clause, self._language) * _TIMES_AS_OFTEN
        entries["verb"] += _entries(clause, LANGUAGES[1 - self._side])
        said = {slot: self._say(entries[slot], subject, number, slot) for slot in entries}
        past_tense = said["verb"].partition(" ")[2]
        what = said["what"] and self._with_adjective(said["what"], said["adjective"])
        return " ".join(filter(None, (said["who"], past_tense, what, said["where"])))

    def _with_adjective(self, phrase: str, adjective: str) -> str:
        article, noun = phrase.split()
        if self._language == "en":
            return f"{article} {adjective} {noun}"
        feminine = article == "la" and adjective.endswith("o")
        return f"{phrase} {adjective[:-1] + 'a' if feminine else adjective}"

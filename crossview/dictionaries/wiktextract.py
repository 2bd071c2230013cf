"""Wiktionary as wiktextract (kaikki.org) writes it: a JSON object for each word and part of speech."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from crossview.dictionaries.direction import share_known
from crossview.dictionaries.entries import Entries, universal_pos
from crossview.errors import InputError
from crossview.reading.records import json_records
from crossview.reading.words import normalise_word

_GLOSSES_TO_TELL_LANGUAGE = 300
# Wiktionary files these under Mandarin, Serbo-Croatian and Bokmål.
_FILED_UNDER = {"zh": "cmn", "hr": "sh", "sr": "sh", "bs": "sh", "no": "nb"}
_NOT_A_MEANING = {"form-of", "alt-of", "obsolete", "archaic", "misspelling"}


def read_wiktextract(path: Path, languages: tuple[str, str]) -> list[Entries]:
    """Translation sections in both directions, and glosses if the edition is in the other language."""
    other_of = dict(zip(languages, reversed(languages), strict=True))
    translated = {own: Entries(str(path), (own, other)) for own, other in other_of.items()}
    glossed = {own: Entries(str(path), (own, other)) for own, other in other_of.items()}
    # A code that is asked for by name serves no other language.
    served: dict[Any, str] = {
        _FILED_UNDER.get(language): language for language in languages if language in _FILED_UNDER
    }
    served |= {language: language for language in languages}
    confirmed = set()
    try:
        for entry in json_records(path, holding=[f'"{code}"' for code in served]):
            own, word = served.get(entry.get("lang_code")), entry.get("word")
            if own not in other_of or not isinstance(word, str):
                continue
            pos = universal_pos(entry.get("pos") or "")
            for words in _translations(entry, {code for code in served if served[code] == other_of[own]}):
                # Chinese is given in both scripts, as in 國家 /国家.
                listed = ";".join(words)
                translated[own].add(word, pos, listed.replace("/", ";") if other_of[own] == "zh" else listed)
            if own not in glossed:
                continue
            for gloss in _glosses(entry):
                glossed[own].add(word, pos, gloss)
            if own not in confirmed and len(glossed[own].translations) >= _GLOSSES_TO_TELL_LANGUAGE:
                confirmed.add(own)
                if not _written_in(glossed[own].translations, other_of[own], own):
                    del glossed[own]
    except (AttributeError, TypeError):
        raise InputError(f"{path} has an entry that is not laid out as wiktextract's are.") from None
    usable = [
        entries
        for own, entries in glossed.items()
        if own in confirmed or _written_in(entries.translations, other_of[own], own)
    ]
    return [*translated.values(), *usable]


def _translations(entry: dict[str, Any], codes: set[str]) -> list[list[str]]:
    """Lists of words, one for each sense. Post-processed files move them from the entry into its senses."""
    by_sense = defaultdict(list)
    for holder in (entry, *(entry.get("senses") or ())):
        for translation in holder.get("translations") or ():
            if codes & {translation.get("lang_code"), translation.get("code")} and translation.get("word"):
                by_sense[translation.get("sense"), str(translation.get("sense_index"))].append(translation["word"])
    return list(by_sense.values())


def _glosses(entry: dict[str, Any]) -> list[str]:
    # A sub-sense repeats its parents' glosses before its own.
    return [
        str(sense["glosses"][-1])
        for sense in entry.get("senses") or ()
        if sense.get("glosses")
        and not (sense.get("form_of") or sense.get("alt_of") or _NOT_A_MEANING.intersection(sense.get("tags") or ()))
    ]


def _written_in(glosses: list[str], language: str, rival: str) -> bool:
    """The file does not name its edition, so the glosses' own words must show their language."""
    words = re.findall(r"[^\W\d]{3,}", normalise_word(" ".join(glosses)))
    return bool(words) and share_known(words, language) > max(0.6, share_known(words, rival))

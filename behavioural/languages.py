"""Which language a participant names, in whatever words."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache

from babel import Locale, UnknownLocaleError

from crossview.reading.languages import language_code

# "Not English", "British Sign Language" and "English (second language)" all hold the word, and none is native English.
_NOT_NATIVE = {
    "not",
    "non",
    "no",
    "не",
    "second",
    "segunda",
    "learning",
    "sign",
    "senas",
    "signos",
    "creole",
    "criollo",
}


@cache
def group_code(name: str) -> str:
    """One spelling for a language group. A region, as in en-GB, marks a group of its own."""
    return name if "-" in name else language_code(name) or name.casefold()


def names_language(answer: str, group: str, known: Collection[str]) -> bool:
    """Whether an answer such as "es-MX", "Español mexicano" or "French and English (US)" names a group's language.

    The name may be in English, in the language itself or in that of any `known` group.
    """
    code = _language_of(group)
    names = {_name(code, spoken) for spoken in {"en", code, *map(_language_of, known)}} - {""}
    if language_code(group) is None:  # a name that no list has
        names.add(_words(group))
    for item in re.split(r"[,;/&+](?![^(]*\))| and | y | и ", answer.casefold()):
        bare = re.sub(r"\(.*?\)", "", item).strip(" .")
        if bare and language_code(bare) == code and not _NOT_NATIVE & set(_words(item).split()[1:]):
            return True
        words = _words(item)
        named = any(f" {name} " in f" {words} " for name in names) or code in _spelled_out(item)
        if named and _NOT_NATIVE.isdisjoint(words.split()):
            return True
    return False


def _language_of(group: str) -> str:
    return language_code(group) or next(iter(_spelled_out(group)), group.casefold())


def _spelled_out(text: str) -> list[str]:
    """The languages that single words name. Short words are passed over: in a phrase, "es" and "de" are no codes."""
    return [code for word in re.findall(r"\w{4,}", text) if (code := language_code(word))]


@cache
def _name(code: str, spoken: str) -> str:
    try:
        return _words(Locale.parse(spoken).languages.get(code, ""))
    except (UnknownLocaleError, ValueError):
        return ""


def _words(text: str) -> str:
    """In lower case, without accents or punctuation."""
    letters = "".join(
        each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each)
    )
    return " ".join(re.findall(r"\w+", letters))

"""Language codes."""

import re
from collections.abc import Collection
from functools import cache

from iso639 import Lang
from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

UNKNOWN_LANGUAGE = "und"

# As speakers head a column, and as WikDict titles its files.
_OWN_NAMES = {
    "en": "inglés ingles английский",
    "es": "español espanol castellano испанский",
    "ru": "русский ruso",
    "de": "deutsch",
    "fr": "français",
    "it": "italiano",
    "pt": "português",
}

_CODE_PAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl",
    "cp1251": "be bg mk ru uk",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
}


def code_pages(languages: Collection[str]) -> list[str]:
    """The code pages in which Windows may have saved these languages. A few words are too few to tell them apart by."""
    if not languages or UNKNOWN_LANGUAGE in languages:
        return ["cp1252", "cp1251"]
    page_of = {language: page for page, listed in _CODE_PAGES.items() for language in listed.split()}
    # Every page holds English.
    return sorted({page_of.get(language, "cp1252") for language in languages if language != "en"}) or ["cp1252"]


@cache
def language_code(name: str) -> str | None:
    """The shortest ISO 639 code for `es`, `ES`, `es-MX`, `spa` or `Spanish`. None if no language is called so."""
    name = re.split("[-_]", name.strip())[0]
    for code, own_names in _OWN_NAMES.items():
        if name.lower() in own_names.split():
            return code
    try:
        language = Lang(name.lower() if len(name) <= 3 else name.title())
    except (InvalidLanguageValue, DeprecatedLanguageValue):
        return None
    return language.pt1 or language.pt3 or None


def has_word_list(language: str) -> bool:
    """Whether simplemma knows the language."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return language in SUPPORTED_LANGUAGES


def language_name(code: str) -> str:
    return Lang(code).name if language_code(code) == code else code

"""Language codes."""

import re
from functools import cache

from iso639 import Lang
from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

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


def code_pages(language: str | None) -> list[str]:
    """The code pages in which Windows may have saved the language. A few words are too few to tell them apart by."""
    if language is None:
        return ["cp1252", "cp1251"]
    return [page for page, languages in _CODE_PAGES.items() if language in languages.split()] or ["cp1252"]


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


def language_name(code: str) -> str:
    return Lang(code).name if language_code(code) == code else code

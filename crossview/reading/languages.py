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

"""Adjectives that take no view of anything: those of place and people, parts of names, and quantifiers."""

import lzma
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

from babel import Locale, UnknownLocaleError

from crossview.tagging.lexicon import DATA, NEARLY_ALWAYS, shipped_lexicon
from crossview.tagging.spelling import without_accents

# Treebanks make these adjectives in one language and determiners in the next.
_QUANTIFIER_LISTS = {
    "de": "ander anderer viel mehr meist wenig mehrere einige zahlreich beide übrig solch",
    "en": "other another few fewer many much more most several less least enough such various numerous multiple",
    "es": "otro mucho poco varios vario tanto demasiado bastante demás más menos ambos sendos tal todo numeroso "
    "múltiple",
    "fr": "autre plusieurs nombreux quelque tel tout divers",
    "it": "altro molto poco parecchio tanto troppo vario numeroso tale",
    "nl": "ander veel meer meest weinig enkel verscheiden talrijk",
    "pt": "outro muito pouco vário vários tanto demais tal todo numeroso",
    "ru": "другой иной многий многие немногий немногие некоторый остальной прочий многочисленный такой",
}
QUANTIFIERS = {language: frozenset(lemmas.split()) for language, lemmas in _QUANTIFIER_LISTS.items()}

# The endings that make such an adjective of a place's name, written without accents.
_ENDINGS = {
    "ca": "ia|a|enc|es|i|ita",
    "de": "ianisch|anisch|esisch|isch|er",
    "es": "iano|eano|ano|iense|ense|eno|ino|es|io|ita|i|ol|eo|ayo",
    "fr": "ien|ain|ais|ois|een|an|ol|in",
    "it": "iano|ano|ense|ese|ino|eno|eo",
    "pt": "iano|ano|ense|eiro|es|ino|eno|eu|ol",
    "ru": "ианский|анский|инский|ийский|ейский|овский|ский|цкий",
}
# Endings that make little else, and common adjectives that are not formed on the place's present name.
_BY_FORM = {
    "es": "(?!pequeño|risueño|halagüeño|navideño|hogareño|dueño|forense|castrense|circense|(?:des)?cortés|burgués)"
    ".{2,}(?:eño|ense|és)|.*(?:americano|europeo|africano|asiático|coreano)|británico|soviético|vasco|andaluz|galo|luso|"
    "belga|suizo|sueco|marroquí|saudí|guatemalteco|austr[ií]aco|egipcio|judío|musulmán|islámico|cristiano|católico|"
    "hispano|latino|andino|canario|balear|manchego|navarro|cántabro|sevillano|murciano|riojano|granadino|gaditano|"
    "toledano|zaragozano|bilbaíno|alicantino|neoyorquino|parisino|ibérico|amazónico|mediterráneo|gitano|germano|heleno|"
    "venezolano|palestino|ecuatoriano|iraquí|valenciano|castellano|californiano|otomano|nórdico|hispánico|indio",
    "ru": ".*(?:американский|европейский|африканский|азиатский|корейский)|советский|еврейский|исламский|мусульманский|"
    "христианский|католический|православный|британский|курдский|афганский|саудовский|бразильский|славянский",
}
# To be anti-American is to take a view, and the others only look like a place's adjective.
_NOT_A_PLACE = re.compile("anti|анти|pro-|про(?:ам|евр)|царский|олимпийский|exprés")
_SHORTEST_STEM = 3
_SPANISH_NAMES = (
    "tribunal supremo,corte suprema,tribunal constitucional,audiencia nacional,asamblea nacional,partido popular,"
    "partido socialista,guardia civil,policía nacional,fuerzas armadas,casa blanca,banco central,banco mundial,"
    "fondo monetario,monetario internacional,seguridad social,poder judicial,cruz roja,nueva york,buenos aires"
)


@lru_cache(maxsize=2**16)
def names_a_place_or_people(adjective: str, language: str) -> bool:
    """Dutch, alemán, российский. English shows it by a capital; elsewhere the word is formed on a place's name."""
    if _NOT_A_PLACE.match(adjective):
        return False
    adjective = adjective.rpartition("-")[2]
    if language == "en":
        return shipped_lexicon("en").capital_share(adjective) >= NEARLY_ALWAYS
    if language in _BY_FORM and re.fullmatch(_BY_FORM[language], adjective):
        return True
    languages, places = _unicode_names(language)
    if adjective in languages:
        return True
    plain = without_accents(adjective)
    stems = [plain.removesuffix(ending) for ending in _ENDINGS.get(language, "").split("|") if plain.endswith(ending)]
    stems = [stem for stem in stems if _SHORTEST_STEM <= len(stem) < len(plain)]
    if any(_is_stem(stem, without_accents(place)) for stem in stems for place in places.get(stem[:_SHORTEST_STEM], ())):
        return True
    return language == "ru" and any(_russian_places()(stem) for stem in stems)


@cache
def name_pairs(language: str) -> frozenset[tuple[str, str]]:
    """Neighbouring words, in lower case, that are a name even where no capital shows it: white house, reino unido."""
    names = [name for places in _unicode_names(language)[1].values() for name in places]
    if language == "en":
        names += lzma.decompress((DATA / "en.names.xz").read_bytes()).decode("utf-8").splitlines()
    elif language == "es":
        names += _SPANISH_NAMES.split(",")
    pairs = (re.split("[ _]", spelling) for name in names for spelling in (name, without_accents(name)))
    return frozenset((pair[0], pair[1]) for pair in pairs if len(pair) == 2)


def _is_stem(stem: str, place: str) -> bool:
    """The stem is the place's name, but for its last vowels."""
    return place.startswith(stem) and not place[len(stem) :].strip("aeiouyаеиоыьяй")


@cache
def _unicode_names(language: str) -> tuple[frozenset[str], dict[str, list[str]]]:
    """From the Unicode CLDR: the names of countries' languages, and of places by their first letters."""
    from babel.core import get_global

    places = defaultdict(list)
    with suppress(UnknownLocaleError, ValueError):
        locale = Locale.parse(language)
        cities = [locale.time_zones.get(zone, {}).get("city", zone) for zone in get_global("zone_territories")]
        for name in (*locale.territories.values(), *(city.rpartition("/")[2] for city in cities)):
            places[without_accents(name.lower())[:_SHORTEST_STEM]].append(name.lower())
        spoken = get_global("territory_languages").values()
        official = {code for codes in spoken for code, facts in codes.items() if facts["official_status"]}
        return frozenset(name.lower() for code, name in locale.languages.items() if code in official), places
    return frozenset(), places


@cache
def _russian_places() -> Callable[[str], bool]:
    import pymorphy3

    dictionary = pymorphy3.MorphAnalyzer()

    def is_stem_of_place(stem: str) -> bool:
        names = (stem + ending for ending in ("", "а", "ия", "ь", "ы") if dictionary.word_is_known(stem + ending))
        return any("Geox" in (best := dictionary.parse(name)[0]).tag and best.normal_form == name for name in names)

    return is_stem_of_place

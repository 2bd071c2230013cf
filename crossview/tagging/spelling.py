"""Spellings of one word: British and American, with and without accents, with and without capitals."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# The results are only compared, never shown, so a rule may also change a word that has one spelling.
_SAME_ENDING = ((r"(?<=[a-z]{2}[a-z][iy])s(?=e[drs]?$|ers$|ing$|ation|able$)", "z"), (r"(?<=[a-z]{2})our", "or"))
_OTHER_BRITISH = (
    (r"(?<=[a-z]{2}[bgt])re$", "er"),
    (r"(?<=(?:def|off|lic)en)ce|(?<=preten)ce", "se"),
    ("(?<=practi)ze", "ce"),
    (r"(?<=[a-z]{3}[eio])ll(?=(?:er|or|ed|ing|ous|ment)?$)|ll(?=ful$)", "l"),
    (r"(?<=[a-z])[ao](?=e[a-z]{3})|(?<=log)ue$|(?<=gram)me$|(?<=dg)e(?=ment)|(?<=^ag)e(?=ing)", ""),
    (r"(?<=^co)-|(?<=^e)-|(?<=^non)-|(?<=^anti)-|(?<=^mo)u(?=ld)", ""),
    ("^scep", "skep"),
    ("^grey$", "gray"),
    ("^plough", "plow"),
    ("^cosy", "cozy"),
    ("euvre$", "euver"),
)
_ENDING_RULES = [(re.compile(pattern), new) for pattern, new in _SAME_ENDING]
_ALL_RULES = [(re.compile(pattern), new) for pattern, new in _SAME_ENDING + _OTHER_BRITISH]
_ANY_RULE = re.compile("|".join(pattern for pattern, _ in _SAME_ENDING + _OTHER_BRITISH))

# Latin letters only: й is no accented и. One letter stands for one, so offsets hold.
_UNACCENTED = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x250)}
# Spanish words that are always written with an accent, and are common in any text.
_ACCENTED = "ción|más|también|así|aquí|días?|país|después|según|están|había"
_NOTICEABLE_SHARE = 0.05


class Style(NamedTuple):
    """How a language's texts are read.

    Attributes:
        variants: Tag a word's spellings alike, and expect names in lower case in a text that has no capitals.
        ignore_capitals, ignore_accents: Read every text as if it had none. Errors then fall on all communities alike.
        names: An adjective with a capital inside a sentence is part of a name.
    """

    variants: bool = False
    ignore_capitals: bool = False
    ignore_accents: bool = False
    names: bool = False

    def distrusts_capitals(self, text: str) -> bool:
        return self.ignore_capitals or (self.variants and lacks_capitals(text))


AS_WRITTEN = Style()


def without_accents(text: str) -> str:
    return text if text.isascii() else text.translate(_UNACCENTED)


def lower_case(text: str) -> str:
    """Of the same length, which `str.lower` alone does not promise."""
    return text.replace("İ", "i").lower()


def lacks_capitals(text: str) -> bool:
    """True for a text all in capitals too, where they say as little."""
    return text.islower() or text.isupper()


def english_key(lemma: str) -> str:
    """The same for criticise and criticize, colour and color, centre and center, café and cafe."""
    lemma = without_accents(lemma)
    if _ANY_RULE.search(lemma):
        for pattern, new in _ALL_RULES:
            lemma = pattern.sub(new, lemma)
    return lemma


def inflection_key(form: str) -> str:
    """The same for those English spellings that also inflect alike: criticised and criticized."""
    for pattern, new in _ENDING_RULES:
        form = pattern.sub(new, form)
    return form


def often_lack_capitals(texts: Sequence[str]) -> bool:
    return sum(len(text) for text in texts if lacks_capitals(text)) > _NOTICEABLE_SHARE * sum(map(len, texts))


def often_lack_accents(spanish_texts: Sequence[str]) -> bool:
    sample = " ".join(spanish_texts).lower()
    kept, lost = (
        len(re.findall(rf"(?:{ending}|\b(?:{words}))\b", sample))
        for ending, _, words in (_ACCENTED.partition("|"), without_accents(_ACCENTED).partition("|"))
    )
    return lost > _NOTICEABLE_SHARE * (kept + lost)

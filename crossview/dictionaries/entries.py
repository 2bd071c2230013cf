"""What every format is read into, and the single words that it holds."""

import re
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crossview.errors import InputError
from crossview.reading.languages import language_code
from crossview.reading.words import normalise_word

MAX_ENTRIES = 5_000_000
ANY_POS = ""

_POS_LABELS = {
    "NOUN": r"n|nns?|nouns?|s|sust(antivo)?|nombre|сущ\w*|n?[mfn](-?p|pl)?|mf|mpfp|pl?|abbr\w*|initialism\w*|acronym",
    "PROPN": r"prop[mfn]?|nnps?|pn|name|proper ?noun",
    "VERB": r"v[tirpmf]*|vb[dgnpz]?|verb[os]?|гл\w*",
    "ADJ": r"a|jj[rs]?|adj\w*|прил\w*",
    "ADV": r"rb|adv\w*|нареч\w*",
    "ADP": r"adp|prep\w*|postp\w*",
    "PRON": r"pron|pronoun",
    "DET": r"det|determiner|art|article",
    "NUM": r"(cardinal )?num\w*",
    "CCONJ": r"c?conj\w*",
    "INTJ": r"intj|int|interj\w*",
    "PART": r"part|particle",
}
# A comma-separated item of this many words is a definition, and what follows it is no list of translations.
_DEFINITION_WORDS = 4
_NOTE = r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>"
_WORD = r"^[\pL\pN](?:[\pL\pM\pN'\-\x{200c}\x{200d}]*[\pL\pM\pN])?$"
_ENGLISH_PARTICLES = {"VERB": "to", "NOUN": "an?|the", "PROPN": "the", ANY_POS: "to|an?|the"}


@cache
def universal_pos(label: str) -> str:
    """The Universal Dependencies tag for a dictionary's label: ANY_POS for no label, X for an unknown one."""
    label = label.strip(" .<>{}").lower()
    if not label:
        return ANY_POS
    return next((tag for tag, pattern in _POS_LABELS.items() if re.fullmatch(pattern, label)), "X")


def stated_languages(first: str | None, second: str | None) -> tuple[str, str] | None:
    """A header's two languages, if both are names or codes of languages."""
    one, other = language_code(first or ""), language_code(second or "")
    return (one, other) if one and other else None


def languages_in_title(title: str) -> tuple[str, str] | None:
    """The languages of "English-Spanish Dictionary" or "# English :: Spanish"."""
    match = re.match(r"[#\s]*(\w{4,})\s*(?:-|::)\s*(\w{4,})", title)
    return stated_languages(match[1], match[2]) if match else None


@dataclass
class Entries:
    """A file's senses in one direction, in three parallel lists.

    Attributes:
        translations: For each sense, as written: between commas or semicolons, best first, with notes in brackets.
        languages: Of the headwords and of the translations, where the file says.
        actions: `add` or `veto` for each sense, in a file of corrections.
    """

    label: str
    languages: tuple[str, str] | None = None
    headwords: list[str] = field(default_factory=list)
    pos: list[str] = field(default_factory=list)
    translations: list[str] = field(default_factory=list)
    actions: list[str] | None = None

    def add(self, headword: str, pos: str, translations: str) -> None:
        self.headwords.append(headword)
        self.pos.append(pos)
        self.translations.append(translations)
        if len(self.headwords) > MAX_ENTRIES:
            raise InputError(f"{self.label} has over {MAX_ENTRIES:,} senses, which is the limit for a dictionary.")


def _replace(texts: pa.Array, sign: str, pattern: str, replacement: str) -> pa.Array:
    """Replace only in the texts that hold `sign`, which is far quicker to look for."""
    has_sign = pc.match_substring(texts, sign)
    changed = pc.replace_substring_regex(texts.filter(has_sign), pattern, replacement)
    return pc.replace_with_mask(texts, has_sign, changed)


def _without_notes(texts: pa.Array) -> pa.Array:
    texts = _replace(texts, "[[", r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1")  # [[page|shown word]]
    texts = pc.replace_substring_regex(texts, _NOTE, "")
    for opening in "(([":  # Notes nest.
        texts = _replace(texts, opening, _NOTE, "")
    # A transliteration stands between slashes. Of niño/a, the first form is kept.
    return _replace(texts, "/", r"(?:^|\s)/[^/\s][^/]*/|/[^\s,;/]+", "")


def _items(texts: list[str]) -> pd.DataFrame:
    """`entry, word` for each item of one or two words in the lists, normalised and in order."""
    parts = pc.split_pattern(_without_notes(pa.array(texts, pa.large_string())), ";")
    items = pc.split_pattern(parts.flatten(), ",")
    part_of_item = pc.list_parent_indices(items).to_numpy()
    spellings = pc.utf8_trim(items.flatten(), ' \t\n\xa0.!?¡¿"“”«»').dictionary_encode()
    spelling_of_item = spellings.indices.to_numpy()
    length = pc.list_value_length(pc.utf8_split_whitespace(spellings.dictionary)).to_numpy()[spelling_of_item]

    definitions = np.cumsum(length >= _DEFINITION_WORDS)
    before_part = np.append(0, definitions)[items.offsets.to_numpy()[:-1]]
    filled = pc.binary_length(spellings.dictionary).to_numpy()[spelling_of_item] > 0
    kept = filled & (length <= 2) & (definitions == before_part[part_of_item])

    words = spellings.dictionary
    special = pc.invert(pc.string_is_ascii(words))
    normalised = pa.array([normalise_word(word) for word in words.filter(special).to_pylist()], words.type)
    words = pc.replace_with_mask(pc.ascii_lower(words), special, normalised).take(spelling_of_item[kept])
    entry = pc.list_parent_indices(parts).to_numpy()[part_of_item[kept]]
    return pd.DataFrame({"entry": entry, "word": pd.array(words, "string[pyarrow]")})


def list_pairs(entries: Entries) -> pd.DataFrame:
    """`entry, headword, translation, pos` for each listed translation. Words may still have an article or "to"."""
    headwords = _items(entries.headwords).rename(columns={"word": "headword"})
    pairs = _items(entries.translations).rename(columns={"word": "translation"}).merge(headwords, on="entry")
    pos = pa.array(entries.pos, pa.large_string()).take(pairs["entry"].to_numpy())
    return pairs.assign(pos=pd.array(pos, "string[pyarrow]"))


def without_particle(words: pd.Series, pos: pd.Series) -> pd.Series:
    """English words without the "to" of a verb or the article of a noun."""
    phrases = words[words.str.contains(" ", regex=False)]
    stripped = [
        own.str.replace(rf"^(?:{_ENGLISH_PARTICLES[tag]}) +", "", regex=True)
        for tag, own in phrases.groupby(pos[phrases.index])
        if tag in _ENGLISH_PARTICLES
    ]
    return pd.concat([*stripped, words]).pipe(lambda both: both[~both.index.duplicated()]).reindex(words.index)


def is_word(words: pd.Series) -> np.ndarray:
    """False for phrases, prefixes, suffixes and remains of markup."""
    return np.asarray(pc.match_substring_regex(pa.array(words), _WORD))

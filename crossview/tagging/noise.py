"""Stretches of raw text that are not words, for both taggers."""

import regex

from crossview.reading import normalise_word
from crossview.tagging.markup import Rewritten, rewrite

# Chinese and Japanese leave no space after a link or a handle, so their letters and marks end one.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fc\uff01-\uff65"
_SOLID, _WORD = rf"[^\s{UNSPACED}]", rf"[^\W{UNSPACED}]"

# Repeats are bounded so that a long run without spaces still takes linear time.
LINK = (
    rf"(?i:https?:/|www\.){_SOLID}*"
    rf"|(?:(?:{_WORD}|-){{1,40}}\.){{1,4}}(?:(?:com|org|net|gov|edu)(?!{_WORD})(?:/{_SOLID}*)?|[a-z]{{2}}/{_SOLID}+)"
)
STAMP = r"\p{L}{1,40}:\d\d?/\d\d?/\d{2,4}|\d\d?:\d\dh(?!\p{Ll})"  # Actualizado:27/03/2015 10:34hEl
IGNORED = rf"{LINK}|{STAMP}|</?[a-z]{{1,6}}/?>|\b(?:RT|rt)\b"

CONTRACTION = r"(?i:s|t|d|m|re|ve|ll)\b"
HANDLE_NAME = f"@{_WORD}+"
HANDLE = rf"(?:{_WORD}|[.+-]){{0,40}}{HANDLE_NAME}(?:\.{_WORD}+){{0,4}}"
DAMAGED = rf"\p{{L}}{{0,40}}(?:[?\ufffd]{{1,3}}(?!{CONTRACTION})\p{{Ll}}+){{1,9}}"  # Sch?uble, ?ireann
# These fill a name's place in the sentence, so they inform their neighbours' tags, but are not kept.
PLACEHOLDER = f"{HANDLE}|{DAMAGED}"

LOST_APOSTROPHE = rf"(?<=\p{{L}})[?\ufffd](?={CONTRACTION})"  # don?t
# Where a heading ran into the text (`ComentarEl`). Names such as YouTube and WhatsApp change case sooner.
SEAM = r"(?=\p{Lu})(?<=\p{Ll}{5}|\b\p{Ll}{3,4})(?<!#\w{1,60})"
INVISIBLE = "\u00ad\u2060\ufeff"

_REPAIRS = regex.compile(
    rf"(?P<name>{PLACEHOLDER})|(?P<apostrophe>{LOST_APOSTROPHE})|(?P<marked>\p{{L}}[\p{{Mn}}{INVISIBLE}]+)"
    rf"|(?:\s|{IGNORED}|[#\p{{So}}\p{{Cs}}\p{{Emoji_Modifier}}\ufe0f\u200b\ufeff]){{2,}}"
    rf"|{IGNORED}|[#\p{{So}}\p{{Cs}}]|[^\S ]|{SEAM}"
)


def clean_text(text: str) -> Rewritten:
    """Remove noise and compose accents, for a tagger that has its own tokeniser."""
    return rewrite(text, _REPAIRS, _repair)


def _repair(match: regex.Match[str]) -> str:
    if match.lastgroup == "marked":
        letter = normalise_word(match[0])
        return letter.upper() if match[0][0].isupper() else letter
    # A lone capital is never kept as a word.
    return {"name": "X", "apostrophe": "'"}.get(match.lastgroup or "", " ")

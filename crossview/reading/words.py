"""The one spelling under which taggers, word lists and dictionaries meet."""

import re
import unicodedata

# Only after a Cyrillic letter is an accent a stress mark: Spanish "sí" and "si" are different words.
_STRESS = re.compile("(?<=[\u0400-\u04ff])[\u0300\u0301]+")
_SAME = {"ё": "е", "’": "'", "\u2010": "-", "\u2011": "-", "i\u0307": "i", "\xad": "", "\u200b": "", "\ufeff": ""}


def normalise_word(word: str) -> str:
    """Lower case and composed accents, without Cyrillic stress marks or invisible breaks, and with е for ё.

    >>> normalise_word("Ёлка"), normalise_word("сторона\u0301"), normalise_word("An\u0303o")
    ('елка', 'сторона', 'año')
    """
    word = word.lower()
    if word.isascii():
        return word
    word = unicodedata.normalize("NFC", word)
    for spelling, plain in _SAME.items():
        word = word.replace(spelling, plain)
    return unicodedata.normalize("NFC", _STRESS.sub("", word))

"""The one spelling under which taggers, word lists and dictionaries meet."""

import re
import unicodedata

# Only after a Cyrillic letter is an accent a stress mark: Spanish "sí" and "si" are different words.
_STRESS = re.compile("(?<=[\u0400-\u04ff])[\u0300\u0301]+")
_SAME = {"ё": "е", "’": "'", "\u2010": "-", "\u2011": "-", "i\u0307": "i", "\xad": "", "\u200b": "", "\ufeff": ""}

# Latin letters typed inside a Cyrillic word: look-alikes, and accented vowels that stand for stressed ones.
_LATIN, _CYRILLIC = "aceopxyáéóý", "асеорхуаеоу"
_LOOK_ALIKES = re.compile(f"(?<=[а-я])[{_LATIN}]+(?![a-z])|(?<![a-z])[{_LATIN}]+(?=[а-я])")
_TO_CYRILLIC = str.maketrans(_LATIN, _CYRILLIC)
_SPECIAL = re.compile(f"[\u0300\u0301{''.join(spelling[-1] for spelling in _SAME)}]|[{_LATIN}][а-я]|[а-я][{_LATIN}]")


def normalise_word(word: str) -> str:
    """Lower case and composed accents, without ligatures, Cyrillic stress marks or invisible breaks; е for ё.

    >>> normalise_word("Ёлка"), normalise_word("сторона\u0301"), normalise_word("An\u0303o")
    ('елка', 'сторона', 'año')
    """
    if word.isascii():
        return word.lower()
    word = unicodedata.normalize("NFC", unicodedata.normalize("NFKC", word).lower())
    if not _SPECIAL.search(word):
        return word
    for spelling, plain in _SAME.items():
        word = word.replace(spelling, plain)
    word = _LOOK_ALIKES.sub(lambda match: match[0].translate(_TO_CYRILLIC), _STRESS.sub("", word))
    return unicodedata.normalize("NFC", word)

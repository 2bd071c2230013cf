"""Which side of a dictionary is in which language, and whether they are the corpus's languages at all."""

from collections.abc import Sequence

import pandas as pd

from crossview.dictionaries.entries import Entries
from crossview.errors import InputError
from crossview.reading.languages import has_word_list, language_name

_SAMPLE_PAIRS = 1000
# A side in the right language has most of its words known; one in a related language, well under half.
_ENOUGH_KNOWN = 0.5
_FEW_PAIRS = 30


def share_known(words: Sequence[str], language: str) -> float:
    """The share of the words that simplemma lists for the language; none if it has no list."""
    import simplemma

    known = sum(simplemma.is_known(word, language) for word in words if word) if has_word_list(language) else 0
    return known / max(1, len(words))


def describe(languages: Sequence[str]) -> str:
    return " and ".join(map(language_name, languages))


def find_direction(entries: Entries, pairs: pd.DataFrame, languages: tuple[str, str]) -> tuple[str, str]:
    """The languages of the headwords and of the translations.

    Raises:
        InputError: If the dictionary is for other languages, or if nothing shows its direction.
    """
    if entries.languages:
        if set(entries.languages) != set(languages):
            raise InputError(
                f"{entries.label} is a dictionary of {describe(entries.languages)}, "
                f"but the documents are in {describe(languages)}."
            )
        return entries.languages
    # Names and loans, spelled alike on both sides, say nothing about either.
    pairs = pairs[pairs["headword"] != pairs["translation"]]
    if pairs.empty:
        return languages
    sample = pairs.iloc[:: max(1, len(pairs) // _SAMPLE_PAIRS)]
    sides = [sample[side].str.replace(r"^.* ", "", regex=True).tolist() for side in ("headword", "translation")]
    known = {
        direction: [share_known(words, language) for words, language in zip(sides, direction, strict=True)]
        for direction in (languages, languages[::-1])
    }
    best, worst = sorted(known, key=lambda direction: -sum(known[direction]))
    enough = _ENOUGH_KNOWN if len(pairs) > _FEW_PAIRS else _ENOUGH_KNOWN / 2
    for side, language, share in zip(("left", "right"), best, known[best], strict=True):
        # Corrections are for the words that lists lack.
        if entries.actions is None and has_word_list(language) and share < enough:
            raise InputError(
                f"{entries.label} is not a dictionary of {describe(languages)}: only {share:.0%} of the words on its "
                f"{side} are {language_name(language)}. If it is, name its columns {best[0]} and {best[1]}."
            )
    if sum(known[best]) == sum(known[worst]):
        raise InputError(
            f"{entries.label}: nothing shows which column is in which language. "
            f"Name them {languages[0]} and {languages[1]} in a first row."
        )
    return best

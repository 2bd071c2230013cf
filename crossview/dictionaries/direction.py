"""Which side of a dictionary is in which language, and whether they are the corpus's languages at all."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from crossview.dictionaries.entries import Entries
from crossview.errors import InputError
from crossview.reading.languages import language_name

_SAMPLE_PAIRS = 1000
# A side in the right language has most of its words known; one in a related language, well under half.
_ENOUGH_KNOWN = 0.5
# Without a word list, only the corpus knows a word, and it lacks most of a large dictionary.
_ENOUGH_IN_CORPUS = 0.1
_FEW_PAIRS = 30


class Lexicon:
    """The words known to be in each language: the corpus's own, and simplemma's lists where it has them."""

    def __init__(self, corpus_words: Mapping[str, Collection[str]] | None) -> None:
        self.corpus_words = {language: set(words) for language, words in (corpus_words or {}).items()}

    @staticmethod
    def has_word_list(language: str) -> bool:
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

        return language in SUPPORTED_LANGUAGES

    def share_known(self, words: Sequence[str], language: str) -> float:
        import simplemma

        own, listed = self.corpus_words.get(language, ()), self.has_word_list(language)
        known = sum(word in own or (listed and word != "" and simplemma.is_known(word, language)) for word in words)
        return known / max(1, len(words))

    def share_linked(self, pairs: pd.DataFrame, languages: Sequence[str]) -> float:
        """Of the corpus's words that are listed, the share with a translation in the corpus, on the better side."""
        sides = [pairs["headword"], pairs["translation"]]
        found = [
            side.isin(self.corpus_words.get(language, ())) for side, language in zip(sides, languages, strict=True)
        ]
        linked = found[0] & found[1]
        return max(side[linked].nunique() / max(1, side[own].nunique()) for side, own in zip(sides, found, strict=True))


def describe(languages: Sequence[str]) -> str:
    return " and ".join(map(language_name, languages))


def find_direction(
    entries: Entries, pairs: pd.DataFrame, languages: tuple[str, str], lexicon: Lexicon
) -> tuple[str, str]:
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
        direction: [lexicon.share_known(words, language) for words, language in zip(sides, direction, strict=True)]
        for direction in (languages, languages[::-1])
    }
    best, worst = sorted(known, key=lambda direction: -sum(known[direction]))
    is_own = entries.actions is not None
    for side, language, share in zip(("left", "right"), best, known[best], strict=True):
        if is_own:  # Corrections are for the words that lists lack.
            continue
        if lexicon.has_word_list(language):
            wrong = share < (_ENOUGH_KNOWN if len(pairs) > _FEW_PAIRS else _ENOUGH_KNOWN / 2)
        else:
            wrong = language in lexicon.corpus_words and lexicon.share_linked(pairs, best) < _ENOUGH_IN_CORPUS
        if wrong:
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

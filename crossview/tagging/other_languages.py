"""The builtin tagger for languages without a lexicon of their own: simplemma's lemmas, the dictionary's tags."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd
from simplemma import is_known, lemmatize

from crossview.reading import normalise_word
from crossview.tagging.auxiliaries import AUXILIARIES
from crossview.tagging.builtin import BuiltinTagger, load_lexicon
from crossview.tagging.lexicon import OWN_LANGUAGES, Entry, Reading
from crossview.tagging.spelling import Style

_STATES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "AUX", "X")
_CAPITALISED_NOUNS = ("de", "lb")


def pack_parts_of_speech(pairs: pd.DataFrame, languages: Sequence[str], language: str) -> str:
    """Lines of `lemma TAB tags`, which travel to workers far more cheaply than a mapping.

    A translation into English, Spanish or Russian supplies the tag where the dictionary has none, and exposes
    function words, which dictionaries also list as rare nouns.
    """
    from crossview.dictionaries import parts_of_speech

    tags = dict(parts_of_speech(pairs, languages).get(language, {}))
    own, other = ("first", "second") if language == languages[0] else ("second", "first")
    other_language = languages[-1] if language == languages[0] else languages[0]
    if other_language in OWN_LANGUAGES:
        look_up = cache(load_lexicon(other_language))
        votes: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        for lemma, translation, weight in pairs[[own, other, "weight"]].to_numpy().tolist():
            for state, probability, _ in look_up(translation).lower:
                pos = state.partition(".")[0]
                votes[lemma][pos if pos in _STATES and pos != "AUX" else "X"] += weight * probability
        for lemma, vote in votes.items():
            winner = max(vote, key=vote.__getitem__)
            if not tags.get(lemma) or vote.get("X", 0) > 0.7 * sum(vote.values()):
                tags[lemma] = (winner,)
    return "\n".join(f"{lemma}\t{' '.join(listed)}" for lemma, listed in sorted(tags.items()))


@lru_cache(maxsize=2)
def load_other_language(language: str, packed_parts_of_speech: str, style: Style) -> BuiltinTagger:
    """A tagger that sees a word's spelling and capitals, but not its neighbours."""
    tags = dict(line.rsplit("\t", 1) for line in packed_parts_of_speech.split("\n"))
    no_context = np.zeros((len(_STATES),) * 3, np.int8)
    return BuiltinTagger(language, partial(_look_up, language, tags), _STATES, no_context, style)


def _look_up(language: str, tags: Mapping[str, str], word: str) -> Entry:
    if not any(map(str.isalpha, word)):
        return Entry([Reading("X", 1.0, word)], [], 0.01)
    readings = _readings(language, tags, word)
    if not readings and not is_known(word, language):
        return Entry([Reading("X", 1.0, word)], [], 0.9)
    lower = readings[0] if readings else Reading("X", 1.0, word)
    if language not in _CAPITALISED_NOUNS:
        return Entry([lower], [lower] if len(word) < 4 else [], 0.01)
    not_nouns = [reading for reading in readings if reading.state != "NOUN"]
    noun = Reading("NOUN", 1.0, normalise_word(lemmatize(word.capitalize(), language)))
    could_be_noun = "NOUN" in tags.get(noun.lemma, "") or len(word) > 3
    is_noun = "NOUN" in tags.get(noun.lemma, "") and not not_nouns
    return Entry(not_nouns[:1] or [lower], [noun if could_be_noun else lower], 0.9 if is_noun else 0.01)


def _readings(language: str, tags: Mapping[str, str], word: str) -> list[Reading]:
    """What the dictionary lists for the word's lemma, and then for the word itself."""
    lemma = normalise_word(lemmatize(word, language))
    if lemma in AUXILIARIES.get(language, ()):
        return [Reading("AUX", 1.0, lemma)]
    listed = ((headword, pos) for headword in (lemma, word) for pos in tags.get(headword, "").split())
    return [Reading(pos if pos in _STATES else "X", 1.0, headword) for headword, pos in listed]

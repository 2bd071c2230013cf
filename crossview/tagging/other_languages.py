"""The builtin tagger for languages without a lexicon of their own: simplemma's lemmas, the dictionary's tags."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from crossview.reading import normalise_word
from crossview.tagging.auxiliaries import AUXILIARIES
from crossview.tagging.builtin import BuiltinTagger, load_lexicon
from crossview.tagging.lexicon import OWN_LANGUAGES, Entry, Reading

_STATES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "AUX", "X")
_CAPITALISED_NOUNS = ("de", "lb")


def pack_parts_of_speech(pairs: pd.DataFrame, languages: Sequence[str], language: str) -> str:
    """Lines of `lemma TAB tag`, which travel to workers far more cheaply than a mapping.

    A translation into English, Spanish or Russian supplies the tag where the dictionary has none, and exposes
    function words, which dictionaries also list as rare nouns.
    """
    from crossview.dictionaries import parts_of_speech

    tags = {lemma: listed[0] for lemma, listed in parts_of_speech(pairs, languages).get(language, {}).items() if listed}
    own, other = ("first", "second") if language == languages[0] else ("second", "first")
    other_language = languages[-1] if language == languages[0] else languages[0]
    if other_language in OWN_LANGUAGES:
        look_up = load_lexicon(other_language)
        votes: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        for lemma, translation, weight in zip(pairs[own], pairs[other], pairs["weight"], strict=True):
            for state, probability, _ in look_up(translation).lower:
                pos = state.partition(".")[0]
                votes[lemma][pos if pos in _STATES and pos != "AUX" else "X"] += weight * probability
        for lemma, vote in votes.items():
            winner = max(vote, key=vote.__getitem__)
            if lemma not in tags or vote.get("X", 0) > 0.7 * sum(vote.values()):
                tags[lemma] = winner
    return "\n".join(f"{lemma}\t{pos if pos in _STATES else 'X'}" for lemma, pos in sorted(tags.items()))


@lru_cache(maxsize=2)
def load_other_language(language: str, packed_parts_of_speech: str) -> BuiltinTagger:
    """A tagger that sees a word's spelling and capitals, but not its neighbours."""
    tags = dict(line.rsplit("\t", 1) for line in packed_parts_of_speech.split("\n"))
    no_context = np.zeros((len(_STATES),) * 3, np.int8)
    return BuiltinTagger(language, partial(_look_up, language, tags), _STATES, no_context)


def _look_up(language: str, tags: Mapping[str, str], word: str) -> Entry:
    from simplemma import is_known, lemmatize

    if not any(map(str.isalpha, word)):
        return Entry([Reading("X", 1.0, word)], [], 0.01)

    def read(spelling: str, preferred: str | None) -> Reading:
        lemma = normalise_word(lemmatize(spelling, language))
        if lemma in AUXILIARIES.get(language, ()):
            return Reading("AUX", 1.0, lemma)
        listed = [Reading(tags[headword], 1.0, headword) for headword in (lemma, word) if headword in tags]
        fitting = [reading for reading in listed if reading.state == preferred]
        return next(iter(fitting + listed), Reading("X", 1.0, lemma))

    lower = read(word, None)
    known = lower.state != "X" or lower.lemma in tags or is_known(word, language)
    if language not in _CAPITALISED_NOUNS:
        return Entry([lower], [lower] if known and len(word) < 4 else [], 0.01 if known else 0.9)
    capital = read(word.capitalize(), "NOUN")
    if capital.state != "PROPN" and (len(word) > 3 or capital.state == "NOUN" or not known):
        capital = capital._replace(state="NOUN" if known else "PROPN")
    if lower.state == "NOUN":
        return Entry([lower], [capital], 0.9)
    return Entry([lower], [capital], 0.01 if known else 0.9)

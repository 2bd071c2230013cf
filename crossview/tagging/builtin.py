"""The builtin tagger: a lexicon proposes each word's readings, and its neighbours decide among them."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from crossview.reading import normalise_word
from crossview.tagging.batch import TaggedText
from crossview.tagging.lexicon import DATA, Entry, Reading, ShippedLexicon
from crossview.tagging.tokens import STOP, Tokens, run_starts, sizes, tokenise
from crossview.tagging.viterbi import MOST_READINGS, best_readings

POINTS_PER_NAT = 8
_BETWEEN_TEXTS = " \n \n "


class Case(IntEnum):
    LOWER = 0
    UNINFORMATIVE = 1  # a capital at the start of a sentence, or in a headline
    UPPER = 2
    TITLE = 3


# How many times likelier each case makes a word's capitalised readings.
_CAPITAL_ODDS = {Case.LOWER: 0.01, Case.UNINFORMATIVE: 1.0, Case.UPPER: 30.0, Case.TITLE: 3000.0}


class BuiltinTagger:
    """Tags one language, given its lexicon and the scores of every three `states` in a row."""

    def __init__(
        self, language: str, look_up: Callable[[str], Entry], states: Sequence[str], transitions: NDArray[np.int8]
    ) -> None:
        self._language = language
        self._look_up = look_up
        self._states = {state: (index, state.partition(".")[0]) for index, state in enumerate(states)}
        self._transitions = transitions
        self._readings = lru_cache(maxsize=200_000)(self._weigh_readings)

    def __call__(self, texts: Sequence[str]) -> TaggedText:
        tokens = tokenise(_BETWEEN_TEXTS.join(["", *texts, ""]), self._language)
        cased_forms, cased_form_of_token = np.unique(
            tokens.form_of_token * len(Case) + token_cases(tokens), return_inverse=True
        )
        forms, cases = np.divmod(cased_forms, len(Case))
        readings = list(map(self._readings, map(tokens.forms.__getitem__, forms.tolist()), cases.tolist()))
        states, scores, words = zip(*chain.from_iterable(readings), strict=True)

        count = sizes(readings)
        first = run_starts(count)[cased_form_of_token]
        chosen = np.zeros_like(first)
        back = np.empty((len(first), MOST_READINGS, MOST_READINGS), np.uint8)
        best = np.zeros((2, MOST_READINGS, MOST_READINGS), np.int64)
        state, score = np.array(states, np.int64), np.array(scores, np.int64)
        best_readings(first, count[cased_form_of_token], state, score, self._transitions, back, best, chosen)

        text_start = run_starts(sizes(texts) + len(_BETWEEN_TEXTS)) + len(_BETWEEN_TEXTS)
        text = np.maximum(np.searchsorted(text_start, tokens.offset, side="right") - 1, 0)
        return TaggedText(words, first + chosen, text, tokens.offset - text_start[text], tokens.length)

    def _weigh_readings(self, form: str, case: Case) -> tuple[tuple[int, int, tuple[str, str]], ...]:
        """The (state, score, (lemma, tag)) of a form's likeliest readings."""
        word = normalise_word(form)
        lower, capital, share = self._look_up(word)
        odds = _CAPITAL_ODDS[case] * share
        weight = odds / (odds + 1 - share)
        mixed: dict[tuple[str, str], float] = {}
        for readings, part in ((lower, 1 - weight), (capital or [Reading("PROPN", 1.0, word)], weight)):
            for state, probability, lemma in readings:
                mixed[state, lemma] = mixed.get((state, lemma), 0.0) + probability * part
        likeliest = sorted(mixed, key=mixed.__getitem__, reverse=True)[:MOST_READINGS]
        floor = mixed[likeliest[0]] / 300
        return tuple(
            (self._states[state][0], round(POINTS_PER_NAT * math.log(p)), (lemma, self._states[state][1]))
            for state, lemma in likeliest
            if (p := mixed[state, lemma]) > floor
        )


def load_lexicon(language: str) -> Callable[[str], Entry]:
    """The function that looks up a normalised English, Spanish or Russian word."""
    if language == "ru":
        from crossview.tagging.russian import RussianLexicon

        return RussianLexicon().look_up
    return ShippedLexicon(language).look_up


@cache
def load_builtin(language: str) -> BuiltinTagger:
    """The tagger for English, Spanish or Russian, loaded once in each process."""
    look_up = load_lexicon(language)
    with (DATA / f"{language}.npz").open("rb") as file, np.load(file) as context:
        return BuiltinTagger(language, look_up, context["states"].tolist(), context["transitions"])


def token_cases(tokens: Tokens) -> NDArray[np.int64]:
    """Each token's Case. A capital says nothing at the start of a sentence, nor where most words have one."""

    def test(holds: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.fromiter(map(holds, tokens.forms), bool)[tokens.form_of_token]

    lower = test(lambda form: form == form.lower())
    upper = test(lambda form: form.isupper() and len(form) > 1)
    opens = test({STOP, ":", '"'}.__contains__)
    # An opening quote touches the next word. It starts a sentence only after a mark: a name may be quoted too.
    quote = test('"'.__eq__)
    after_mark = np.roll(test({STOP, ":", ","}.__contains__), 1)
    initial = np.roll(opens & (~quote | after_mark), 1)

    sentence = np.cumsum(test(STOP.__eq__))
    capitals = np.bincount(sentence, ~lower)
    long_lower = np.bincount(sentence, test(lambda form: len(form) > 3 and form.islower()))
    short_lower = np.bincount(sentence, test(str.islower))
    headline = ((capitals >= 4) & (long_lower == 0) & (capitals > 2 * short_lower))[sentence]
    shouted = (np.bincount(sentence, upper) > np.maximum(capitals / 2, 2))[sentence] & headline

    conditions = [lower, shouted, upper, initial | headline]
    return np.select(conditions, [Case.LOWER, Case.UNINFORMATIVE, Case.UPPER, Case.UNINFORMATIVE], Case.TITLE)

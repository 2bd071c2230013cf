"""The builtin tagger: a lexicon proposes each word's readings, and its neighbours decide among them."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from crossview.reading import normalise_word
from crossview.tagging.adjectives import name_pairs
from crossview.tagging.batch import TaggedText
from crossview.tagging.capitals import LONGEST_ACRONYM, Case, shape_of, token_cases
from crossview.tagging.lexicon import DATA, NEARLY_ALWAYS, SHIPPED_LANGUAGES, Entry, Reading, shipped_lexicon
from crossview.tagging.memo import Numbering, RowCache
from crossview.tagging.spelling import AS_WRITTEN, Style, lower_case
from crossview.tagging.tokens import Tokeniser, run_starts, sizes
from crossview.tagging.viterbi import MOST_READINGS, best_readings

POINTS_PER_NAT = 8
_BETWEEN_TEXTS = " \n \n "
_MOST_FORMS_REMEMBERED = 400_000
# How many times likelier each case makes a word's capitalised readings.
_CAPITAL_ODDS: dict[int, float] = {Case.LOWER: 0.01, Case.UNINFORMATIVE: 1.0, Case.UPPER: 30.0, Case.TITLE: 3000.0}


class BuiltinTagger:
    """Tags one language, given its lexicon and the scores of every three `states` in a row.

    `expect` is told the words that are about to be looked up, for a lexicon that reads many at once.
    """

    def __init__(
        self,
        language: str,
        look_up: Callable[[str], Entry],
        states: Sequence[str],
        transitions: NDArray[np.int8],
        style: Style,
        expect: Callable[[list[str]], None] | None = None,
    ) -> None:
        self._language, self._style = language, style
        self._look_up, self._expect = look_up, expect
        self._states = {state: (index, state.partition(".")[0]) for index, state in enumerate(states)}
        self._transitions = transitions
        self._lock = Lock()  # A Dask worker's threads share the tagger, and so its caches.
        self._forget()

    def _forget(self) -> None:
        self._tokenise = Tokeniser(self._language, join_lines=not self._style.ignore_capitals)
        self._shapes = np.empty(0, np.int8)
        forms, pairs = self._tokenise.forms, sorted(name_pairs(self._language)) if self._style.names else []
        self._name_pairs = np.array([forms[first] << 32 | forms[second] for first, second in pairs], np.int64)
        self._forms_in_pairs = len(forms)
        self._words: Numbering[tuple[str, str]] = Numbering()
        self._readings = RowCache(self._weigh_readings, 3)

    def __call__(self, texts: Sequence[str]) -> TaggedText:
        caseless = np.array([self._style.distrusts_capitals(text) for text in texts])
        texts = [lower_case(text) if lower else text for text, lower in zip(texts, caseless, strict=True)]
        text_start = run_starts(sizes(texts) + len(_BETWEEN_TEXTS)) + len(_BETWEEN_TEXTS)
        with self._lock:
            if len(self._shapes) > _MOST_FORMS_REMEMBERED:
                self._forget()
            tokens = self._tokenise(_BETWEEN_TEXTS.join(["", *texts, ""]))
            new_forms = self._tokenise.forms.in_order[len(self._shapes) :]
            self._shapes = np.append(self._shapes, np.fromiter(map(shape_of, new_forms), np.int8))
            text = np.maximum(np.searchsorted(text_start, tokens.offset, side="right") - 1, 0)
            case = token_cases(self._shapes[tokens.form], caseless[text])
            in_a_pair = tokens.form < self._forms_in_pairs
            lower = np.flatnonzero(caseless[text[:-1]] & in_a_pair[:-1] & in_a_pair[1:])
            named = lower[np.isin(tokens.form[lower].astype(np.int64) << 32 | tokens.form[lower + 1], self._name_pairs)]
            case[named] = case[named + 1] = Case.TITLE
            cased_form = tokens.form * len(Case) + case
            distinct, row = np.unique(cased_form, return_inverse=True)
            if self._expect:
                new = (key // len(Case) for key in distinct.tolist() if key not in self._readings)
                self._expect([normalise_word(self._tokenise.forms.in_order[form]) for form in new])
            table, first, count = self._readings.find(distinct.tolist())
            words = self._words.in_order.copy()

        state, score, word = table.T.copy()
        first, count = first[row], count[row]
        chosen = np.zeros_like(first)
        back = np.empty((len(first), MOST_READINGS, MOST_READINGS), np.uint8)
        best = np.zeros((2, MOST_READINGS, MOST_READINGS), np.int64)
        best_readings(first, count, state, score, self._transitions, back, best, chosen)
        return TaggedText(words, word[first + chosen], text, tokens.offset - text_start[text], tokens.length)

    def _weigh_readings(self, cased_form: int) -> list[int]:
        """The state, score and word of each of a form's likeliest readings."""
        form, case = divmod(cased_form, len(_CAPITAL_ODDS))
        word = normalise_word(self._tokenise.forms.in_order[form])
        lower, capital, share = self._look_up(word)
        # The English and Spanish lexicons list their acronyms.
        is_acronym = case == Case.UPPER and len(word) <= LONGEST_ACRONYM and self._language not in SHIPPED_LANGUAGES
        odds = _CAPITAL_ODDS[case] * share
        weight = odds / (odds + 1 - share)
        mixed: dict[tuple[str, str], float] = {}
        for readings, part in ((lower, 1 - weight), (capital or [Reading("PROPN", 1.0, word)], weight)):
            for state, probability, lemma in readings:
                if is_acronym and lemma != word and self._states[state][1] in ("NOUN", "PROPN", "VERB", "ADJ"):
                    state, lemma = "PROPN", word
                mixed[state, lemma] = mixed.get((state, lemma), 0.0) + probability * part
        likeliest = sorted(mixed, key=mixed.__getitem__, reverse=True)[:MOST_READINGS]
        floor = mixed[likeliest[0]] / 300
        cells = []
        for state, lemma in likeliest:
            if (probability := mixed[state, lemma]) > floor:
                number, pos = self._states[state]
                if self._style.names and pos == "ADJ" and _is_written_as_name(case, share):
                    pos, lemma = "PROPN", lemma if self._language == "ru" else word
                cells += [number, round(POINTS_PER_NAT * math.log(probability)), self._words[lemma, pos]]
        return cells


def _is_written_as_name(case: int, capital_share: float) -> bool:
    return case == Case.TITLE or (case == Case.UNINFORMATIVE and capital_share >= NEARLY_ALWAYS)


def load_lexicon(language: str, style: Style = AS_WRITTEN) -> Callable[[str], Entry]:
    """The function that looks up a normalised English, Spanish or Russian word."""
    if language == "ru":
        from crossview.tagging.russian import RussianLexicon

        return RussianLexicon().look_up
    lexicon = shipped_lexicon(language)
    if style.ignore_accents:
        return lexicon.look_up_unaccented
    return lexicon.look_up_either_spelling if style.variants and language == "en" else lexicon.look_up


@cache
def load_builtin(language: str, style: Style = AS_WRITTEN) -> BuiltinTagger:
    """The tagger for English, Spanish or Russian, loaded once in each process."""
    look_up = load_lexicon(language, style)
    with (DATA / f"{language}.npz").open("rb") as file, np.load(file) as context:
        return BuiltinTagger(language, look_up, context["states"].tolist(), context["transitions"], style)

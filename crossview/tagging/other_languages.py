"""The builtin tagger's lexicon for languages that have none of their own, made as their words are met.

One method serves them all. simplemma gives the lemmas and Stopwords ISO the likely function words. A word's class
comes from the encoder's vectors of it and its lemma, and from how it inflects.
"""

from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax
from simplemma import lemmatize
from simplemma.strategies.dictionaries.dictionary_factory import DEFAULT_DICTIONARY_FACTORY
from stopwordsiso import stopwords

from crossview.reading import normalise_word
from crossview.tagging.auxiliaries import AUXILIARIES
from crossview.tagging.batch import LONGEST_WORD
from crossview.tagging.builtin import BuiltinTagger
from crossview.tagging.classifier import (
    ADJ,
    ADV,
    AUX,
    CLASSES,
    NOUN,
    PROPN,
    STATES,
    VERB,
    Classifier,
    WordEncoder,
    shipped_classifier,
)
from crossview.tagging.lexicon import NEARLY_ALWAYS, Entry, Reading
from crossview.tagging.paradigms import Paradigms
from crossview.tagging.spelling import Style
from crossview.tagging.tokens import NAME, NUMBER, STOP
from crossview.translation import find_encoder

_CAPITALISED_NOUNS = ("de",)
_COMMON_WORDS = 5000
_FRAMES = 3
_MARKS = {STOP: "PUNCT.stop", NUMBER: "NUM", NAME: "PROPN"}
_LEAST_PROBABILITY = 0.003
_WORDS_AT_ONCE = 10_000
_TRUST = 0.7  # The two classifiers err partly alike, so their product is too sure of itself.


class Evidence:
    """What the classifier sees of a language's words."""

    def __init__(self, language: str, encode: WordEncoder) -> None:
        self._encode = encode
        self._code = "nb" if language == "no" else language
        self.dictionary = DEFAULT_DICTIONARY_FACTORY.get_dictionary(self._code)
        self.stop_words = frozenset(map(normalise_word, stopwords("no" if language == "nb" else language)))
        own = (word for word in encode.whole_words if len(word) > 3 and self.dictionary.get(word, "").islower())
        self.common_words = list(islice((w for w in own if w.islower() and w not in self.stop_words), _COMMON_WORDS))
        # Less their mean, the vectors of all languages lie in one place.
        self._centre = encode(self.common_words[::5]).mean(axis=0)
        # Alone, French son and German dies would be read as English, so stop words are set among the language's own.
        long_words = [word for word in self.common_words if len(word) > 6][-4 * _FRAMES :]
        frames = [(" ".join(long_words[i : i + 3]), long_words[i + 3]) for i in range(0, len(long_words), 4)]
        framed = [*sorted(self.stop_words), *self.common_words[::25]]
        vectors = np.mean([encode(framed, *frame) for frame in frames], axis=0)
        vectors -= vectors[len(self.stop_words) :].mean(axis=0)
        self._stop_vectors = dict(zip(sorted(self.stop_words), vectors, strict=False))

    def lemma(self, word: str) -> str:
        return lemmatize(word, self._code).replace("_", "") or word  # Dutch has aan_nemen.

    def features(self, words: Sequence[str]) -> NDArray[np.float64]:
        """The vectors of each word and its lemma and, for a stop word, how short and how common it is."""
        # The dictionary takes many function words for forms of rare verbs: Portuguese pelo, from pelar.
        lemmas = [word if word in self.stop_words or not word.islower() else self.lemma(word).lower() for word in words]
        row = {word: number for number, word in enumerate(dict.fromkeys([*words, *lemmas]))}
        vectors = self._encode(list(row)) - self._centre
        for word in row.keys() & self.stop_words:
            vectors[row[word]] = self._stop_vectors[word]
        whole = self._encode.whole_words
        rarity = np.log([whole.get(word, 250_000) / 250_000 for word in words])
        listed = np.array([word in self.stop_words for word in words])
        shortness = 3 / np.array([len(word) for word in words]).clip(2)
        facts = np.column_stack([np.ones(len(words)), listed, listed * shortness, listed * rarity / 3, rarity / 3])
        return np.hstack([vectors[[row[word] for word in words]], vectors[[row[word] for word in lemmas]], 5 * facts])


class LearntLexicon:
    """`look_up` knows the words that `expect` was last given."""

    def __init__(self, language: str, evidence: Evidence, classifier: Classifier) -> None:
        self._evidence, self._weights = evidence, classifier.weights
        self._auxiliaries = AUXILIARIES.get(language, frozenset())
        self._capitalises_nouns = language in _CAPITALISED_NOUNS
        common = evidence.common_words
        lemmas = [evidence.lemma(word).lower() for word in common]
        self._paradigms = Paradigms(evidence.dictionary, common, lemmas, np.exp(self._encoded_classes(common)))
        self._entries: dict[str, Entry] = {}

    def look_up(self, word: str) -> Entry:
        if word in self._entries:
            return self._entries[word]
        mark = [Reading(_MARKS.get(word, "PUNCT"), 1.0, word)]
        return Entry(mark, mark, 0.01)

    def expect(self, words: Sequence[str]) -> None:
        words = [word for word in dict.fromkeys(words) if word[:1].isalpha() and len(word) <= LONGEST_WORD]
        self._entries = {}
        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = words[start : start + _WORDS_AT_ONCE]
            lower = self._lower_case_readings(some)
            make = self._entries_with_capitalised_nouns if self._capitalises_nouns else self._entries_with_names
            self._entries.update(zip(some, make(some, lower), strict=True))

    def _encoded_classes(self, words: Sequence[str]) -> NDArray[np.float64]:
        """Log probabilities for words in lower case."""
        scores = self._evidence.features(words) @ self._weights
        scores[:, [NOUN, PROPN] if self._capitalises_nouns else PROPN] = -30
        return log_softmax(scores, axis=1)

    def _lower_case_readings(self, words: Sequence[str]) -> list[list[Reading]]:
        evidence = self._evidence
        lemmas = [normalise_word(evidence.lemma(word)) for word in words]
        encoded = self._encoded_classes(words)
        both = _TRUST * (encoded + self._paradigms.log_probabilities(words, lemmas))
        listed = np.array([word in evidence.stop_words for word in words])
        classes = softmax(np.where(listed[:, None], encoded, both), axis=1)
        # A stop word's inflection can say which kind of content word it is, but not whether it is one.
        content = np.ix_(listed, np.array([NOUN, VERB, ADJ]))
        classes[content] = classes[content].sum(axis=1, keepdims=True) * softmax(both[content], axis=1)
        # A stop word that never inflects is no noun, verb or adjective, and nor is a form of one that is a letter.
        fixed = listed & np.array([not self._paradigms.inflects(lemma) for lemma in lemmas])
        fixed |= np.array([len(lemma) == 1 and lemma in evidence.stop_words for lemma in lemmas])
        classes[np.ix_(fixed, np.array([NOUN, VERB, ADJ]))] *= 1e-6
        classes /= classes.sum(axis=1, keepdims=True)
        is_auxiliary = np.array([lemma in self._auxiliaries for lemma in lemmas])
        classes[is_auxiliary] *= 0.1
        classes[is_auxiliary, AUX] += 0.9
        of_verb = self._paradigms.log_probabilities(lemmas, lemmas).argmax(axis=1) == VERB
        return [
            [
                Reading(CLASSES[word_class], probability, self._lemma_as(word_class, word, lemma, is_verb))
                for word_class, probability in enumerate(row)
                if probability > _LEAST_PROBABILITY
            ]
            for word, lemma, is_verb, row in zip(words, lemmas, of_verb, classes.tolist(), strict=True)
        ]

    def _lemma_as(self, word_class: int, word: str, lemma: str, lemma_is_verb: bool) -> str:
        """The dictionary has one lemma for each form, which may be of another class: estar for the noun estado."""
        dictionary = self._evidence.dictionary
        possible = self._paradigms.possible_lemmas(word, word_class)
        if word_class == NOUN and self._paradigms.inflects(word):
            return word
        if word_class in (NOUN, ADJ) and lemma != word and lemma_is_verb:
            return next((each for each in possible if each != lemma and each in dictionary), word)
        if word_class == VERB and not lemma_is_verb:
            return next((each for each in possible if each != lemma and dictionary.get(each) == each), lemma)
        return lemma if word_class in (NOUN, VERB, ADJ, AUX) else word

    def _capital_share(self, word: str) -> float:
        """A guess, from the spellings that the dictionary lists."""
        dictionary = self._evidence.dictionary
        if word in self._evidence.stop_words:
            return 0.01
        if not dictionary.get(word, "").islower():
            return NEARLY_ALWAYS
        return 0.5 if dictionary.get(word.capitalize(), "").istitle() else 0.01

    def _is_function_word(self, word: str, readings: list[Reading]) -> bool:
        content = sum(reading.probability for reading in readings if reading.state in CLASSES[:ADV])
        return word in self._evidence.stop_words and content < 0.5

    def _entries_with_names(self, words: Sequence[str], lower: list[list[Reading]]) -> list[Entry]:
        entries = []
        for word, readings in zip(words, lower, strict=True):
            share, name = self._capital_share(word), self._evidence.dictionary.get(word.capitalize(), "")
            # A word that is only a name loses its case ending: Warszawie is warszawa.
            capital = [Reading("PROPN", 1.0, normalise_word(name) if name.istitle() and share > 0.5 else word)]
            # An adjective stays one with a capital, as in the other lexicons; `Style.names` then decides.
            is_adjective = share <= 0.5 and _likeliest(readings) == "ADJ"
            keeps_class = is_adjective or self._is_function_word(word, readings)
            entries.append(Entry(readings, readings if keeps_class else capital, share))
        return entries

    def _entries_with_capitalised_nouns(self, words: Sequence[str], lower: list[list[Reading]]) -> list[Entry]:
        spellings = [word.capitalize() for word in words]
        kinds = softmax(self._evidence.features(spellings) @ self._weights[:, [NOUN, PROPN]], axis=1).tolist()
        entries = []
        for word, spelling, readings, (noun, name) in zip(words, spellings, lower, kinds, strict=True):
            lemma = self._evidence.lemma(spelling)
            capital = [Reading("NOUN", noun, normalise_word(lemma)), Reading("PROPN", name, word)]
            is_listed_noun = self._evidence.dictionary.get(spelling, "").istitle()
            is_adjective = _likeliest(readings) == "ADJ" and lemma.islower()
            if is_adjective or (self._is_function_word(word, readings) and not is_listed_noun):
                capital = readings
            entries.append(Entry(readings, capital, self._capital_share(word)))
        return entries


def _likeliest(readings: list[Reading]) -> str:
    return max(readings, key=lambda reading: reading.probability).state


def make_tagger(language: str, evidence: Evidence, classifier: Classifier, style: Style) -> BuiltinTagger:
    lexicon = LearntLexicon(language, evidence, classifier)
    return BuiltinTagger(language, lexicon.look_up, STATES, classifier.transitions, style, lexicon.expect)


@cache
def load_other_language(language: str, encoder: str, style: Style) -> BuiltinTagger:
    """Loaded once in each process."""
    return make_tagger(language, Evidence(language, _word_encoder(encoder)), shipped_classifier(), style)


@cache
def _word_encoder(name: str) -> WordEncoder:
    return WordEncoder(find_encoder(name))

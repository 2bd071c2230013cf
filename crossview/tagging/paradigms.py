"""What a word's inflection says of its class, learnt for each language from its commonest words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, sparray
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

_PENALTY = 2e-4
_ROUNDS = 3
_USUAL_EDIT = 0.05


def fit_classes(features: NDArray[np.floating] | sparray, counts: NDArray[np.floating], penalty: float) -> NDArray:
    """The weights of a multinomial logistic regression, given fractional counts of each row's classes."""
    shares = (counts / counts.sum()).astype(features.dtype)
    row_shares = shares.sum(axis=1, keepdims=True)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = flat.reshape(features.shape[1], -1).astype(features.dtype)
        log_p = log_softmax(features @ weights, axis=1)
        gradient = features.T @ (np.exp(log_p) * row_shares - shares)
        return float(penalty * flat @ flat / 2) - float((shares * log_p).sum()), gradient.ravel() + penalty * flat

    with threadpool_limits(1):  # Threads would add in another order, and so give other weights.
        start = np.zeros(features.shape[1] * counts.shape[1])
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return found.x.reshape(features.shape[1], -1)


def edit(word: str, other: str) -> tuple[str, str]:
    """The ending to cut from a word, and the one to add, to make the other."""
    shared = len(commonprefix([word, other]))  # noqa: RUF071
    return word[shared:], other[shared:]


class Paradigms:
    """The encoder errs on single words, but words that end and inflect alike are mostly of one class.

    So its guesses for a language's common words teach a second classifier, which sees only endings.
    """

    def __init__(
        self, lemma_of_form: Mapping[str, str], words: Sequence[str], lemmas: Sequence[str], classes: NDArray
    ) -> None:
        self._forms: defaultdict[str, str] = defaultdict(str)
        for form, lemma in lemma_of_form.items():
            if lemma.islower() and form.islower():
                self._forms[lemma] += " " + form
        clues = list(map(self._clues, words, lemmas))
        seen = Counter(clue for row in clues for clue in row)
        self._columns = {clue: column for column, clue in enumerate(sorted(c for c in seen if seen[c] >= 5))}
        features, encoded = self._features(clues), np.log(classes)
        for _ in range(_ROUNDS):  # Each round corrects the encoder's guesses by what the last one learnt.
            self._weights = fit_classes(features, classes, _PENALTY)
            classes = softmax(encoded + features @ self._weights - np.log(classes.mean(axis=0)), axis=1)

        edits: defaultdict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
        of_word, of_lemma = classes.argmax(axis=1).tolist(), self.log_probabilities(lemmas, lemmas).argmax(axis=1)
        for word, lemma, word_class, lemma_class in zip(words, lemmas, of_word, of_lemma, strict=True):
            if word != lemma and word_class == lemma_class and not self.inflects(word):
                edits[word_class][edit(word, lemma)] += 1
        self._usual_edits = {
            word_class: [each for each, count in counts.most_common() if count >= _USUAL_EDIT * counts.total()]
            for word_class, counts in edits.items()
        }

    def log_probabilities(self, words: Sequence[str], lemmas: Sequence[str]) -> NDArray[np.float64]:
        return log_softmax(self._features(map(self._clues, words, lemmas)) @ self._weights, axis=1)

    def inflects(self, lemma: str) -> bool:
        return any(form != lemma for form in self._forms.get(lemma, "").split())

    def possible_lemmas(self, word: str, word_class: int) -> list[str]:
        """What the class's usual inflections would make this word a form of, commonest first."""
        edits = self._usual_edits.get(word_class, ())
        return [word.removesuffix(cut) + add for cut, add in edits if word.endswith(cut)]

    def _clues(self, word: str, lemma: str) -> list[str]:
        forms = self._forms.get(lemma, "").split()
        endings = [f"word {word[-size:]}" for size in (1, 2, 3, 4) if size < len(word)]
        endings += [f"lemma {lemma[-size:]}" for size in (2, 3, 4) if size < len(lemma)]
        shortest = sorted(forms, key=len)[:6]
        paradigm = [f"form {edit(lemma, form)}" for form in shortest if form != lemma]
        return ["", f"edit {edit(word, lemma)}", f"forms {len(forms).bit_length()}", *endings, *paradigm]

    def _features(self, clues: Iterable[list[str]]) -> csr_array:
        rows = [[self._columns[clue] for clue in row if clue in self._columns] for row in clues]
        columns, ends = [column for row in rows for column in row], np.cumsum([0, *map(len, rows)])
        return csr_array((np.ones(len(columns)), columns, ends), shape=(len(rows), len(self._columns)))

"""What is counted on each side of a comparison: a word, a family or a group, and across languages its translations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, diags_array

from crossview.corpus.prepared import Corpus
from crossview.corpus.vocabulary import general_words
from crossview.translation.shares import relative_frequencies

# A word has a counterpart if the other language's perspective words account for this part of its rate. Otherwise that
# language says it with a noun, or with words that the table lacks.
_LEAST_MATCHED = 0.25


@dataclass(frozen=True)
class Terms:
    """Sets of words to compare between two communities.

    Attributes:
        members: For each side, (terms, rows of `tagged.words`) how much a token of each word counts.
        translated: The sides have different languages.
        direction: 1 or -1 if the term is only tested for being used more by the first or the second side; else 0.
        names: Of groups and families. Otherwise a term is named after its word on the side that uses it more.
    """

    members: tuple[csr_array, csr_array]
    translated: bool
    direction: NDArray[np.int64]
    names: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.direction)

    def tokens(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        """(2, terms) tokens, given each side's tokens of each word."""
        return np.array([members @ own for members, own in zip(self.members, totals, strict=True)])

    def take(self, chosen: NDArray[np.intp]) -> "Terms":
        names = None if self.names is None else [self.names[term] for term in chosen]
        members = self.members[0][chosen], self.members[1][chosen]
        return Terms(members, self.translated, self.direction[chosen], names)

    def words(self, side: int, term: int, totals: NDArray[np.float64]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """A term's rows of `tagged.words` on one side, and the tokens that each adds, the most first."""
        members = self.members[side]
        own = slice(members.indptr[term], members.indptr[term + 1])
        rows = members.indices[own]
        tokens = members.data[own] * totals[side, rows]
        order = np.lexsort((rows, -tokens))
        return rows[order], tokens[order]


def indicator(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A matrix of ones at these places, however often a place is given."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return csr_array((np.ones(len(places[0]), bool), places), shape).astype(np.float32)


def _parts_of_phrases(words: pd.DataFrame) -> csr_array:
    """(words, words) with a one from each phrase to each adjective in it."""
    table = words[["language", "word"]].assign(row=np.arange(len(words)))
    phrases = table[table["word"].str.contains(" ", regex=False)]
    parts = phrases.assign(word=phrases["word"].astype(object).str.split()).explode("word").astype({"word": str})
    pairs = parts.merge(table[words["pos"] == "ADJ"], on=["language", "word"])
    return indicator(pairs["row_x"], pairs["row_y"], (len(words),) * 2)


class Lexicon:
    """The words of two sides, and how each would be said in another language. `languages` is from `languages_of`.

    Attributes:
        words_of: Whether each word is in a language.
        in_language: (2, words) whether each word is in each side's language.
        shares: (words, words) P(column | row), among these languages.
        tokens: Each word's tokens in the whole corpus.
        untranslated: The perspective words that have no counterpart in the other language.
        testable: The perspective words that are tested.
    """

    def __init__(self, corpus: Corpus, languages: Sequence[str], stop_words: Sequence[str] = ()) -> None:
        words, table = corpus.tagged.words, corpus.shares
        self.translated, self._first_language, self._second_languages = (
            len(set(languages)) > 1,
            languages[0],
            languages[1:],
        )
        self.words_of = {language: (words["language"] == language).to_numpy() for language in languages}
        self.in_language: NDArray[np.bool_] = np.array(
            [words["language"].isin(side).to_numpy() for side in (languages[:1], languages[1:])]
        )
        self.spellings, self.tags = words["word"].to_numpy(object), words["pos"].astype("category").to_numpy(object)
        self.is_topic = (words["kind"] == "topic").to_numpy()
        used = self.in_language[0] | self.in_language[1]
        table = table[used[table["word"]] & used[table["translation"]]]
        places = table["word"].to_numpy(np.int32), table["translation"].to_numpy(np.int32)
        self.shares = csr_array((table["share"].to_numpy(np.float32), places), (len(words),) * 2)
        self.testable = used & ~self.is_topic & ~words["word"].isin(list(stop_words)).to_numpy()
        self.tokens = corpus.tagged.count_tokens(corpus.document_is_modelled)
        self.untranslated = np.zeros_like(used)
        if self.translated:
            # Each language builds its idioms on words such as "get" and "dar", so they have no steady translation.
            general, others = general_words(words), len(self.words_of) - 1
            self.testable &= ~general & (self.shares @ general <= 0.5 * others)
            rates = relative_frequencies(words["language"], self.tokens)
            self.untranslated = self.testable & (
                (rates * ~self.is_topic) @ self.shares < _LEAST_MATCHED * others * rates
            )
            self.testable &= ~self.untranslated
        # One language may have joined "middle east" while the other still counts "medio" in "Oriente Medio".
        self._counterparts = self.shares + _parts_of_phrases(words) @ self.shares if self.translated else self.shares

    def terms(self, members: csr_array, names: Sequence[str] | None = None) -> Terms:
        """Terms from (terms, words) ones. In a language in which a term has no word, it takes their translations.

        Its count there is the one expected if the text were translated word by word. It is tested only for being used
        more in its own language, since the other language's words are tested too.
        """
        if not self.translated:
            return Terms((members, members), False, np.zeros(members.shape[0], np.int64), names)
        translations, counted, has = members @ self._counterparts.T, {}, {}
        for language, flags in self.words_of.items():
            has[language] = members @ flags > 0
            counted[language] = (members + translations.multiply(~has[language][:, None])).multiply(flags[None, :])
        second = sum(counted[language] for language in self._second_languages)
        first, second = (csr_array(side, dtype=np.float32) for side in (counted[self._first_language], second))
        first.eliminate_zeros()
        second.eliminate_zeros()
        direction = np.where(has[self._first_language], ~np.all(list(has.values()), axis=0), -1)
        return Terms((first, second), True, direction, names)

    def word_terms(self, totals: NDArray[np.float64], least_tokens: float) -> Terms:
        rows = np.flatnonzero(self.testable & (totals.sum(axis=0) >= least_tokens))
        return self.terms(indicator(np.arange(len(rows)), rows, (len(rows), len(self.testable))))

    def shared_nouns(self) -> pd.DataFrame:
        """`first, second, first_share, second_share`: two words that are one noun, and its part of each."""
        same = diags_array((self.in_language[0] & self.in_language[1]).astype(np.float32))
        pairs = (self.shares + same).tocoo()
        table = pd.DataFrame({"first": pairs.row, "second": pairs.col, "first_share": pairs.data})
        table = table[self.is_topic[pairs.row] & self.is_topic[pairs.col]]
        back = table.set_axis(["second", "first", "second_share"], axis=1)
        return table[self.in_language[0, table["first"]]].merge(back)

"""Finding the noun phrases and names that a language's texts use as fixed terms."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.spans import SPACE, UNDERSCORE, lemma_keys, scan_words, text_keys
from crossview.corpus.tagged import TaggedCorpus
from crossview.reading import normalise_word

_LEAST_DOCUMENTS = 10
# Dice's coefficient, 2 f(ab) / (f(a) + f(b)). A bound adjective is far rarer than its noun, which lowers it.
_LEAST_DICE, _LEAST_DICE_WITH_ADJECTIVE = 0.2, 0.1
# Joining hides an adjective from the contrasts, so it must be bound: the phrase holds this share of its uses, and is
# this many times commoner than chance. The second keeps a corpus's main nouns from swallowing what is said of them.
_BOUND_SHARE, _BOUND_RATIO = 0.6, 100
# A pair keeps its order in this share of its uses. A neighbour that comes as often is part of it: "Martin Luther King".
_NEARLY_ALWAYS = 0.75
_MOST_TOKENS = 5
_SPELLINGS_READ = 9
# What may stand between two tokens of a phrase. A token's link is its place here, or 0 for anything else.
_LINKS = ("", " ", " of ", " de ", " del ")
_ADJECTIVE_MAY_FOLLOW = ("es", "fr", "pt", "it", "ca", "gl", "ro")


def find_collocations(tagged: TaggedCorpus, counted: NDArray[np.bool_]) -> pd.DataFrame:
    """`language, phrase, lemmas, dice` of each fixed term in the `counted` documents, the strongest first.

    Words are counted by their lemma alone. Capitals change a tag, and must not make "Radical Islam" a name.
    """
    words, row = tagged.words, tagged.word_of_token
    lemma_of_row = words.assign(key=lemma_keys(words)).groupby(["key", "language"]).ngroup().to_numpy(np.int32)
    tokens = tagged.count_tokens(counted)
    frequency = np.bincount(lemma_of_row, tokens)
    language_size = words.assign(tokens=tokens).groupby("language")["tokens"].transform("sum").to_numpy()
    is_noun = ((words["kind"] == "topic") & words["pos"].isin(["NOUN", "PROPN"])).to_numpy()
    is_part = is_noun | (words["pos"] == "ADJ").to_numpy()
    may_end = is_noun | words["language"].isin(_ADJECTIVE_MAY_FOLLOW).to_numpy()

    link = _links(tagged, counted, is_part & (frequency[lemma_of_row] >= _LEAST_DOCUMENTS))
    first = np.flatnonzero(link) - 1
    left, right = lemma_of_row[row[first]], lemma_of_row[row[first + 1]]
    pair, keys = pd.factorize(_pair_keys(left, right, link[first + 1]))
    example = np.empty(len(keys), np.intp)
    example[pair] = np.arange(len(pair))
    left, right, uses = left[example], right[example], np.bincount(pair)
    reverse = np.append(uses, 0)[
        pd.Index(keys).get_indexer(pd.Index(_pair_keys(right, left, link[first[example] + 1])))
    ]
    dice = 2 * uses / (frequency[left] + frequency[right])
    # Words that only share a subject come in either order.
    is_ordered = uses >= _NEARLY_ALWAYS * (uses + reverse)
    strong = ((uses >= _LEAST_DOCUMENTS) & (dice >= _LEAST_DICE_WITH_ADJECTIVE) & is_ordered)[pair]

    found = []
    for number, places in pd.Series(first[strong]).groupby(pair[strong]):
        start, size = _completed(places.to_numpy(), link, row, lemma_of_row)
        document = np.searchsorted(tagged.document_start, start, side="right") - 1
        rows, score = row[start[:, None] + np.arange(size)], dice[number]
        nouns, share = is_noun[rows].mean(axis=0) > 0.5, len(start) / frequency[lemma_of_row[rows[0]]]
        is_phrase = nouns.any() and may_end[rows[:, -1]].mean() > 0.5
        ratio = uses[number] * language_size[rows[0, 0]] / (frequency[left[number]] * frequency[right[number]])
        is_bound = (share[~nouns] >= _BOUND_SHARE).all() and ratio >= _BOUND_RATIO
        is_fixed = score >= _LEAST_DICE if nouns.all() else is_bound
        if is_phrase and is_fixed and len(np.unique(document)) >= _LEAST_DOCUMENTS:
            between = ["", *(_LINKS[each] for each in link[start[0] + 1 : start[0] + size])]
            lemmas = "".join(gap + words["word"].iat[each] for gap, each in zip(between, rows[0], strict=True))
            spelling = _usual_spelling(tagged, document, start, size)
            found.append((words["language"].iat[rows[0, 0]], spelling, lemmas, score))
    table = pd.DataFrame(found, columns=["language", "phrase", "lemmas", "dice"])
    return table.sort_values(["dice", "phrase"], ascending=False, ignore_index=True)


def _pair_keys(left: NDArray[np.int32], right: NDArray[np.int32], link: NDArray[np.int8]) -> NDArray[np.int64]:
    return (left.astype(np.int64) * len(_LINKS) + link) << 32 | right


def _links(tagged: TaggedCorpus, counted: NDArray[np.bool_], eligible: NDArray[np.bool_]) -> NDArray[np.int8]:
    """How each token is linked to the one before, if both are `eligible` words. A last 0 closes the array."""
    link, prepositions = np.zeros(len(tagged.word_of_token) + 1, np.int8), text_keys(_LINKS[2:])
    for words in scan_words(tagged):
        is_part = (words.is_token > 0) & counted[words.document]
        is_part[is_part] = eligible[tagged.word_of_token[words.first[is_part]]]
        close = (words.gap == SPACE) | (words.gap == UNDERSCORE)
        link[words.first[1:][is_part[:-1] & is_part[1:] & close[1:]]] = 1
        bridged = is_part[:-2] & is_part[2:] & close[1:-1] & close[2:] & (words.first == words.stop)[1:-1]
        for number, key in enumerate(prepositions, 2):
            link[words.first[2:][bridged & (words.key[1:-1] == key)]] = number
    return link


def _completed(
    start: NDArray[np.intp], link: NDArray[np.int8], row: NDArray[np.int32], lemma_of_row: NDArray[np.int32]
) -> tuple[NDArray[np.intp], int]:
    """The first token of each use, and the number of tokens, once a pair has the neighbours that nearly always come."""
    size = 2
    for leftwards in (False, True):
        while size < _MOST_TOKENS:
            how, neighbour = (link[start], start - 1) if leftwards else (link[start + size], start + size)
            key = lemma_of_row[row.take(neighbour, mode="clip")] * len(_LINKS) + how
            values, counts = np.unique(key[how > 0], return_counts=True)
            if counts.max(initial=0) < _NEARLY_ALWAYS * len(start):
                break
            start, size = start[key == values[counts.argmax()]] - leftwards, size + 1
    return start, size


def _usual_spelling(tagged: TaggedCorpus, document: NDArray[np.intp], start: NDArray[np.intp], size: int) -> str:
    """As a spread of its uses most often write it, since the lemmas of "derechos humanos" are no phrase."""
    spellings: Counter[str] = Counter()
    for use in np.linspace(0, len(start) - 1, _SPELLINGS_READ).astype(int):
        last = start[use] + size - 1
        span = slice(tagged.offset_of_token[start[use]], tagged.offset_of_token[last] + tagged.length_of_token[last])
        written = normalise_word(tagged.texts[document[use]].as_py()[span])
        spellings[" ".join(written.replace("-", " ").replace("'", " ").split())] += 1
    return spellings.most_common(1)[0][0]

"""Which words the model uses."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.corpus.settings import CorpusSettings
from crossview.corpus.tagged import TaggedCorpus
from crossview.reading import normalise_word

# The least count of a word rises by one at each of these numbers of tokens.
_SIZE_STEPS = (2_000, 20_000, 100_000, 300_000)

LOCAL_NAME = "name used in one language"
UNLINKED = "uncommon and unlinked"
_EXPECTED_USES, _LOCAL_RATIO, _ENOUGH_USES = 5, 0.1, 50
_LEAST_MATCHED = 0.5

# Counts cannot tell "say", which fills half of all news, from "economy" in a corpus about the economy. So by
# default only these words, which belong to no subject, are left out for being in most documents.
_GENERAL_WORDS = {
    "en": "be have do say tell make take get go come give see know use include add other more most many much such "
    "same own last first new year time day week month thing way part",
    "es": "ser estar haber tener hacer decir poder ir dar ver saber llegar pasar llevar dejar seguir explicar "
    "asegurar otro mismo último primero primer nuevo pasado año vez día semana mes cosa parte momento",
    "ru": "быть стать иметь мочь сказать говорить заявить отметить сообщить являться считать делать сделать другой "
    "такой самый должен первый последний новый год время день раз слово дело часть",
}


class WordCounts(NamedTuple):
    """For each word: its tokens in each community, (communities, words), and the documents that hold it."""

    tokens: csr_array
    documents: NDArray[np.int64]


def count_words(tagged: TaggedCorpus, counted: NDArray[np.bool_]) -> WordCounts:
    """Count in the documents that `counted` marks."""
    # Indices of one narrow type keep SciPy from widening its copy of the tokens.
    index = np.int32 if len(tagged.word_of_token) < 2**31 else np.int64
    ones = np.repeat(counted.astype(np.int32), np.diff(tagged.document_start))
    matrix = csr_array(
        (ones, tagged.word_of_token.astype(index), tagged.document_start.astype(index)),
        shape=(len(counted), len(tagged.words)),
    )
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    members = csr_array(
        (np.ones(len(counted), np.int32), (tagged.community_of_document, np.arange(len(counted), dtype=index))),
        shape=(len(tagged.communities), len(counted)),
    )
    return WordCounts(members @ matrix, np.bincount(matrix.indices, minlength=len(tagged.words)))


def choose_vocabulary(
    tagged: TaggedCorpus,
    counted: NDArray[np.bool_],
    translations: pd.DataFrame,
    settings: CorpusSettings,
    matched: NDArray[np.float64] | None = None,
) -> pd.Categorical:
    """For each row of `tagged.words`, why it is left out, or "" if it is modelled.

    Args:
        matched: Each word's summed shares in the language that has most, where an encoder found them.
    """
    words, counts = tagged.words, count_words(tagged, counted)
    tokens = counts.tokens.sum(axis=0)
    if settings.min_count is None:
        frequent = _frequent_enough(words, counts, translations)
    else:
        frequent = tokens >= settings.min_count
    stop_words = [normalise_word(word).replace("_", " ") for word in settings.stop_words]
    left_out = {
        "stop word": words["word"].str.replace("_", " ").isin(stop_words).to_numpy(),
        "rare": ~frequent | (tokens == 0),
        "in too many documents": _too_common(tagged, counted, counts, translations, settings.max_share),
    }
    if len(translations) and not settings.keep_local_names:
        left_out[LOCAL_NAME] = _local_names(words, tokens, translations, matched)

    # Each community has an equal say in which words are the commonest, however small it is.
    rate = pd.Series((1 / np.maximum(counts.tokens.sum(axis=1), 1)) @ counts.tokens)
    rate = rate.mask(np.any(list(left_out.values()), axis=0))
    rank = rate.groupby([words["language"], words["kind"]]).rank(method="first", ascending=False).to_numpy()
    limit = np.where(words["kind"] == "topic", settings.topic_words, settings.perspective_words)
    left_out["beyond the vocabulary's size"] = rank > limit
    if len(translations):
        unlinked = ~linked_within(rank <= limit, translations) & (words["kind"] == "topic").to_numpy()
        left_out[UNLINKED] = unlinked & (rank > settings.unlinked_words)
    return pd.Categorical.from_codes(np.select(list(left_out.values()), range(1, len(left_out) + 1)), ["", *left_out])


def linked_within(marked: NDArray[np.bool_], translations: pd.DataFrame) -> NDArray[np.bool_]:
    """The marked words that have a marked translation."""
    pairs = translations[["first", "second"]].to_numpy(np.int64)
    linked = np.zeros_like(marked)
    linked[pairs[marked[pairs].all(axis=1)]] = True
    return linked


def _local_names(
    words: pd.DataFrame, tokens: NDArray[np.int64], translations: pd.DataFrame, matched: NDArray[np.float64] | None
) -> NDArray[np.bool_]:
    """Names that the other languages have enough text to use, and hardly do. They make topics of one language."""
    is_topic = (words["kind"] == "topic").to_numpy()
    own_size = pd.Series(tokens * is_topic).groupby(words["language"]).transform("sum").to_numpy()
    expected = tokens * (tokens[is_topic].sum() - own_size) / np.maximum(own_size, 1)
    pairs = translations[["first", "second"]].to_numpy()
    found = np.bincount(pairs.ravel(), tokens[pairs[:, ::-1].ravel()], len(words))
    is_name = is_topic & (words["pos"] == "PROPN").to_numpy()
    hardly_used = found < np.minimum(_LOCAL_RATIO * expected, _ENOUGH_USES)
    if matched is not None:
        # An encoder finds a faint likeness for most names, so having a link says little.
        hardly_used |= matched < _LEAST_MATCHED
    return is_name & (expected >= _EXPECTED_USES) & hardly_used


def general_words(words: pd.DataFrame) -> NDArray[np.bool_]:
    """The rows that are words such as *say* and *year*, which belong to no subject."""
    general = np.zeros(len(words), np.bool_)
    for language, listed in _GENERAL_WORDS.items():
        general |= ((words["language"] == language) & words["word"].isin(listed.split())).to_numpy()
    return general


def _too_common(
    tagged: TaggedCorpus,
    counted: NDArray[np.bool_],
    counts: WordCounts,
    translations: pd.DataFrame,
    max_share: float | None,
) -> NDArray[np.bool_]:
    words = tagged.words
    sizes = np.bincount(tagged.community_of_document[counted], minlength=len(tagged.communities))
    documents = pd.Series(sizes).groupby([community.language for community in tagged.communities]).sum()
    share = counts.documents / np.maximum(words["language"].map(documents).fillna(0).to_numpy(np.int64), 1)
    if max_share is not None:
        return share > max_share
    general = general_words(words)
    # If "año" went and "year" stayed, "year" would pull topics towards one language.
    return general & _with_main_translations(general & (share > 0.5), translations)


def _frequent_enough(words: pd.DataFrame, counts: WordCounts, translations: pd.DataFrame) -> NDArray[np.bool_]:
    """Frequent for the size of its language or of one community, or the main translation of such a word."""
    tokens = counts.tokens.sum(axis=0)
    language_size = pd.Series(tokens).groupby(words["language"]).transform("sum")
    frequent = tokens > np.searchsorted(_SIZE_STEPS, language_size)
    cells = counts.tokens.tocoo()
    most_for_rare = np.maximum(1, np.searchsorted(_SIZE_STEPS, counts.tokens.sum(axis=1)))
    frequent[cells.col[cells.data > most_for_rare[cells.row]]] = True
    return _with_main_translations(frequent, translations)


def _with_main_translations(marked: NDArray[np.bool_], translations: pd.DataFrame) -> NDArray[np.bool_]:
    main = translations[(translations["first_rank"] == 1) & (translations["second_rank"] == 1)]
    pairs = main[["first", "second"]].to_numpy(np.int64)
    spread = marked.copy()
    spread[pairs[marked[pairs].any(axis=1)]] = True
    return spread

"""A corpus's word vectors and translation shares, and the links that the topic model takes from them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.links import link_languages, link_table, no_links
from crossview.corpus.prepared import Corpus
from crossview.corpus.settings import CorpusSettings
from crossview.corpus.tagged import TaggedCorpus
from crossview.corpus.vocabulary import choose_vocabulary
from crossview.dictionaries.combine import Dictionary, PairTables, read_by_language_pair
from crossview.dictionaries.weights import rank_pairs
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.translation import Encoder, WordVectors, apply_corrections, learn_shares, word_vectors

# A pair is a concept of the topic model if it takes this share of one of its words.
_SHARE_FOR_LINK = 0.05
# A rarer noun could not be tested against its near-synonyms.
_LEAST_NOUN_TOKENS = 10


class Translated(NamedTuple):
    """`Corpus` describes the first three. `matched` is each word's summed shares in the language that has most."""

    translations: pd.DataFrame
    shares: pd.DataFrame
    vectors: WordVectors | None
    matched: NDArray[np.float64] | None


def translate(
    tagged: TaggedCorpus,
    counted: NDArray[np.bool_],
    pairs: pd.DataFrame | PairTables | None,
    settings: CorpusSettings,
    encoder: Encoder | None,
    workers: Workers,
) -> Translated:
    """Learn from an encoder, a dictionary's `pairs`, both or neither. Frequencies are those of `counted` documents."""
    languages, tokens = tagged.languages, tagged.count_tokens(counted)
    if isinstance(pairs, pd.DataFrame):
        pairs = {(languages[0], languages[1]): pairs} if len(languages) > 1 else None
    pairs = pairs or {}
    listed = link_table(*(link_languages(tagged, both, own, settings.link_names) for both, own in pairs.items()))
    vectors = encode_vocabulary(tagged, counted, settings, encoder, workers) if encoder else None
    shares = _corrected(learn_shares(tagged.words["language"], tokens, vectors, listed), tagged, tokens, pairs)
    if vectors is None or shares.empty or settings.dictionary_links:
        return Translated(listed, shares, vectors, None)
    into = shares.groupby(tagged.words["language"].to_numpy()[shares["translation"]])
    matched = np.max([np.bincount(own["word"], own["share"], len(tokens)) for _, own in into], axis=0)
    return Translated(_links_from_shares(tagged, shares, tokens), shares, vectors, matched)


def encode_vocabulary(
    tagged: TaggedCorpus, counted: NDArray[np.bool_], settings: CorpusSettings, encoder: Encoder, workers: Workers
) -> WordVectors:
    """Only words that can be modelled get a vector; with one language, only perspective words and common nouns."""
    # Words such as "say" are not modelled, but without them their translations would be matched to something else.
    left_out = choose_vocabulary(tagged, counted, no_links(), replace(settings, stop_words=(), max_share=1))
    wanted, tokens = np.asarray(left_out == ""), tagged.count_tokens(counted)
    if len(tagged.languages) == 1:
        common_noun = (tagged.words["pos"] == "NOUN") & (tokens >= _LEAST_NOUN_TOKENS)
        wanted = wanted & (common_noun | (tagged.words["kind"] == "perspective")).to_numpy()
    return word_vectors(tagged, tokens * wanted, encoder, workers)


def _links_from_shares(tagged: TaggedCorpus, shares: pd.DataFrame, tokens: NDArray[np.int64]) -> pd.DataFrame:
    """Pairs of one kind, ranked between each two languages by the tokens that they stand for."""
    ends, kind = shares[["word", "translation"]].to_numpy(), tagged.words["kind"].to_numpy()
    table = shares.assign(score=shares["share"] * tokens[ends[:, 0]])
    language = pd.Index(tagged.languages).get_indexer(tagged.words["language"])
    table[["first", "second"]] = np.where(language[ends[:, :1]] < language[ends[:, 1:]], ends, ends[:, ::-1])
    table = table[kind[ends[:, 0]] == kind[ends[:, 1]]]
    table = table.groupby(["first", "second"], as_index=False).agg({"share": "max", "score": "sum"})
    table = table[table["share"] >= _SHARE_FOR_LINK]
    by_languages = table.groupby([language[table["first"]], language[table["second"]]])
    return link_table(*(rank_pairs(own) for _, own in by_languages))


def _corrected(
    shares: pd.DataFrame, tagged: TaggedCorpus, tokens: NDArray[np.int64], pairs: PairTables
) -> pd.DataFrame:
    for languages, own in pairs.items():
        shares = apply_corrections(shares, tagged.words, tokens, languages, own)
    return shares


def correct_shares(corpus: Corpus, corrections: Dictionary) -> Corpus:
    """The corpus with a table of pairs to add and to veto applied to its shares. It needs no encoder.

    The topic model's links stay as they are, so a model that was trained on the corpus still fits it.
    """
    tagged = corpus.tagged
    if len(tagged.languages) == 1:
        raise InputError("--corrections pairs the words of two languages, and this run has one.")
    pairs = read_by_language_pair((), tagged.languages, corrections=corrections)
    tokens = tagged.count_tokens(corpus.document_is_modelled)
    return replace(corpus, shares=_corrected(corpus.shares, tagged, tokens, pairs))

"""From a tagged corpus to the corpus that is modelled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from crossview.corpus.clusters import find_clusters
from crossview.corpus.prepared import Corpus
from crossview.corpus.settings import CorpusSettings
from crossview.corpus.tagged import TaggedCorpus
from crossview.corpus.translating import translate
from crossview.corpus.vocabulary import choose_vocabulary
from crossview.dictionaries.combine import PairTables
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import log
from crossview.translation import Encoder


def build_corpus(
    tagged: TaggedCorpus,
    pairs: pd.DataFrame | PairTables | None = None,
    settings: CorpusSettings | None = None,
    *,
    cluster: str | None = None,
    unplaced: Sequence[str] = (),
    copy_of: NDArray[np.int64] | None = None,
    foreign: Mapping[int, str] | None = None,
    encoder: Encoder | None = None,
    workers: Workers | None = None,
) -> Corpus:
    """Link the languages, choose the vocabulary and drop the documents that cannot be modelled, in memory.

    Args:
        pairs: What `crossview.dictionaries.read_dictionaries` returns or, with more than two languages, such a table
            for each two, in the corpus's order. With no encoder either, nothing is linked.
        cluster: A column of `tagged.documents`. Documents with the same value in it are not independent.
        unplaced: The ids of rows that had no community, to be listed as dropped.
        copy_of: The document that each one is a near-copy of, or itself.
        foreign: The language of each document that is to be dropped for being in another, by its number.
        encoder: From `crossview.translation.find_encoder`. It runs on `workers`.
    """
    settings = settings or CorpusSettings()
    clusters = None if cluster is None else find_clusters(tagged.documents, cluster)
    own = np.arange(len(tagged.documents))
    original = _first_with_same_words(tagged, settings.duplicate_words)
    is_duplicate = original != own
    if copy_of is not None:
        original = copy_of[original]
    is_copy, is_foreign = original != own, np.isin(own, list(foreign or ()))
    counted = ~is_copy & ~is_foreign
    translations, shares, vectors, matched = translate(tagged, counted, pairs, settings, encoder, workers or Workers())
    left_out = choose_vocabulary(tagged, counted, translations, settings, matched)
    word_is_modelled = np.asarray(left_out == "")
    tagged = replace(tagged, words=tagged.words.assign(left_out=pd.Series(left_out).astype(str)))

    is_topic = (tagged.words["kind"] == "topic").to_numpy()
    topic_words = _count_in_documents(tagged, word_is_modelled & is_topic)
    document_is_modelled = counted & (topic_words >= settings.min_topic_words)
    dropped = np.flatnonzero(~document_is_modelled)
    reasons = {
        "another language": is_foreign[dropped],
        "duplicate": is_duplicate[dropped],
        "near-copy": is_copy[dropped],
        "no text": np.array([not tagged.texts[document].as_py().strip() for document in dropped], np.bool_),
        "no topic word": _count_in_documents(tagged, is_topic)[dropped] == 0,
        "no topic word in the vocabulary": topic_words[dropped] == 0,
    }
    too_few = f"fewer than {settings.min_topic_words} topic words"
    ids = tagged.documents["id"].array
    names = np.array([community.name for community in tagged.communities], object)
    table = pd.DataFrame(
        {
            "id": ids[dropped],
            "community": names[tagged.community_of_document[dropped]],
            "reason": np.select(list(reasons.values()), list(reasons), too_few),
            "duplicate_of": pd.Series(ids[original[dropped]]).where(is_copy[dropped], ""),
            "language": pd.Series(foreign or {}, dtype=object).reindex(dropped, fill_value="").to_numpy(),
        },
        dtype=str,
    )
    if unplaced:
        rows = pd.DataFrame({"id": unplaced, "community": "", "reason": "no community"}, dtype=str)
        table = pd.concat([table, rows], ignore_index=True).fillna("")
    corpus = Corpus(
        tagged, word_is_modelled, document_is_modelled, translations, None, table, shares=shares, vectors=vectors
    )
    if clusters:
        corpus = replace(corpus, cluster_of_document=clusters.codes, cluster_column=clusters.column)
    _check_what_is_left(corpus)
    return corpus


def _first_with_same_words(tagged: TaggedCorpus, least_words: int | None) -> NDArray[np.int64]:
    """For each document, the first of its community with the same words, which for most is itself."""
    own = np.arange(len(tagged.documents))
    if least_words is None:
        return own
    # Seen as one byte string a document, the tokens can be compared exactly without a copy.
    buffers = [
        None,
        pa.py_buffer(tagged.document_start * tagged.word_of_token.itemsize),
        pa.py_buffer(tagged.word_of_token),
    ]
    content = pa.Array.from_buffers(pa.large_binary(), len(own), buffers).dictionary_encode().indices.to_numpy()
    key = content.astype(np.int64) * len(tagged.communities) + tagged.community_of_document
    pa.default_memory_pool().release_unused()  # the hash table, which is larger than the tokens
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    return np.where(np.diff(tagged.document_start) >= least_words, first[group], own)


def _count_in_documents(tagged: TaggedCorpus, marked_words: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.diff(np.searchsorted(np.flatnonzero(marked_words[tagged.word_of_token]), tagged.document_start))


def _check_what_is_left(corpus: Corpus) -> None:
    tagged = corpus.tagged
    sizes = np.bincount(tagged.community_of_document[corpus.document_is_modelled], minlength=len(tagged.communities))
    left = [community for community, size in zip(tagged.communities, sizes, strict=True) if size]
    enough = len(left) >= min(2, len(sizes)) and len({each.language for each in left}) == len(tagged.languages)
    for name in (tagged.communities[number].name for number in np.flatnonzero(sizes == 0)):
        reason = corpus.dropped["reason"][corpus.dropped["community"] == name].mode()[0]
        message = f"No document of {name} is left after filtering; the commonest reason is: {reason}."
        if not enough:
            advice = " Lower --min-count or raise --max-share." if "vocabulary" in reason or "fewer" in reason else ""
            raise InputError(message + advice)
        log.warning("%s", message)

"""Taking boilerplate and copied text out of a corpus's tokens. The texts stay whole."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.boilerplate import find_boilerplate, list_boilerplate
from crossview.corpus.copies import find_copies
from crossview.corpus.sentences import SHORTEST_ENDING, find_sentences
from crossview.corpus.settings import CorpusSettings
from crossview.corpus.tagged import TaggedCorpus
from crossview.storage import load_arrays, save_arrays

REMOVED = "corpus/removed.npz"
_TOKEN_ARRAYS = ("word_of_token", "offset_of_token", "length_of_token")


class Cleaned(NamedTuple):
    """A corpus without its repeated text.

    Attributes:
        original: The document that each one is a near-copy of, or itself.
        boilerplate: `sentence, documents, first_id` of each sentence that was left out.
        counts: For run.json.
        removed: The boilerplate's keys, and the tokens that were taken out with their places.
    """

    tagged: TaggedCorpus
    original: NDArray[np.int64]
    boilerplate: pd.DataFrame
    counts: dict[str, int]
    removed: dict[str, NDArray[np.integer]]

    def save(self, folder: Path) -> None:
        save_arrays(folder / REMOVED, self.removed)


def clean(tagged: TaggedCorpus, counted: NDArray[np.bool_], settings: CorpusSettings) -> Cleaned:
    """Only the `counted` documents are compared. Boilerplate goes first, so that a footer makes no text a copy."""
    keys, original = np.empty(0, np.int64), np.arange(len(counted))
    listed = pd.DataFrame(columns=["sentence", "documents", "first_id"])
    in_boilerplate = quoted = np.zeros(len(tagged.word_of_token), np.bool_)
    documents = 0
    if np.diff(tagged.document_start)[counted].any() and not (settings.keep_boilerplate and settings.keep_near_copies):
        sentences = find_sentences(tagged)
        keys = keys if settings.keep_boilerplate else find_boilerplate(sentences, counted)
        if (sentences.words[np.isin(sentences.key, keys)] >= SHORTEST_ENDING).any():
            del sentences
            sentences = find_sentences(tagged, keys)
        marked = np.isin(sentences.key, keys) & counted[sentences.document]
        in_boilerplate, listed = sentences.tokens(marked), list_boilerplate(tagged, sentences, marked)
        documents = len(np.unique(sentences.document[marked]))
        if not settings.keep_near_copies:
            original, quoted = find_copies(tagged, sentences, counted, marked)
        del sentences
    counts = {
        "boilerplate_sentences": len(listed),
        "boilerplate_documents": documents,
        "boilerplate_tokens": int(in_boilerplate.sum()),
        "copied_tokens": int(quoted.sum()),
    }
    places = np.flatnonzero(in_boilerplate | quoted)
    removed = {name: getattr(tagged, name)[places] for name in _TOKEN_ARRAYS}
    removed |= {"place": places, "document_start": tagged.document_start, "boilerplate": keys}
    return Cleaned(_without(tagged, places), original, listed, counts, removed)


def without_stored_boilerplate(tagged: TaggedCorpus, run: Path) -> TaggedCorpus:
    """New documents without the sentences that a run left out."""
    if not (run / REMOVED).exists():
        return tagged
    keys = load_arrays(run / REMOVED)["boilerplate"]
    sentences = find_sentences(tagged, keys)
    marked = np.isin(sentences.key, keys)
    return _without(tagged, np.flatnonzero(sentences.tokens(marked)))


def as_tagged(stored: TaggedCorpus, run: Path) -> TaggedCorpus:
    """A run's corpus with the tokens put back that `clean` took out."""
    removed = load_arrays(run / REMOVED)
    before = removed["place"] - np.arange(len(removed["place"]))
    arrays: dict[str, Any] = {name: np.insert(getattr(stored, name), before, removed[name]) for name in _TOKEN_ARRAYS}
    return replace(stored, document_start=removed["document_start"], **arrays)


def _without(tagged: TaggedCorpus, places: NDArray[np.intp]) -> TaggedCorpus:
    if not len(places):
        return tagged
    arrays: dict[str, Any] = {name: np.delete(getattr(tagged, name), places) for name in _TOKEN_ARRAYS}
    start = tagged.document_start - np.searchsorted(places, tagged.document_start)
    return replace(tagged, document_start=start, **arrays)

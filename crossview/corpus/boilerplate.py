"""Sentences that frame many documents and are no part of what they say: footers, bylines, datelines."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.sentences import Sentences
from crossview.corpus.tagged import TaggedCorpus

_MANY_DOCUMENTS, _LEAST_SHARE = 5, 1e-4
# People say the same short sentence by chance, but not this many words in a row, at a paragraph's edge or anywhere.
_WORDS_AT_AN_EDGE, _WORDS_ANYWHERE = 7, 15
# A frame may outweigh a short post, if the post has a sentence's worth of its own and the frame is no story.
_OWN_WORDS, _LONGEST_FRAME = 5, 60
_LONGEST_SHOWN = 500


def find_boilerplate(sentences: Sentences, counted: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The keys of the sentences that are a frame in many of the `counted` documents, and in most of their uses.

    A frame is a run of repeated sentences beside a text of the document's own. It is long, or it is a label
    that has no full stop and begins or ends the document. A document with little else is a copy instead.
    """
    document, words = sentences.document, sentences.words
    kind, keys = pd.factorize(sentences.key)
    many = max(_MANY_DOCUMENTS, _LEAST_SHARE * counted.sum())
    used = counted[document] & (words > 0)
    repeated = used & (_documents_with(kind, document, used, len(keys)) >= many)[kind]
    if not repeated.any():
        return keys[:0]
    opens_document = np.diff(document, prepend=-1) != 0
    first = np.flatnonzero(opens_document | (repeated != np.roll(repeated, 1)))
    last = np.append(first[1:], len(document)) - 1
    run_words = np.add.reduceat(words, first)
    at_line_edge = sentences.opens_line[first] | np.roll(sentences.opens_line, -1)[last]
    at_document_edge = opens_document[first] | np.roll(opens_document, -1)[last]
    is_frame = (run_words >= np.where(at_line_edge, _WORDS_AT_AN_EDGE, _WORDS_ANYWHERE)) | (
        at_document_edge & ~sentences.stopped[last]
    )
    own, frame = np.bincount(document, words * ~repeated), np.bincount(document, words * repeated)
    has_own_text = (own > frame) | ((own >= _OWN_WORDS) & (frame <= _LONGEST_FRAME))
    framing = repeated & np.repeat(is_frame, last + 1 - first) & has_own_text[document]
    mostly = 2 * np.bincount(kind[framing], minlength=len(keys)) > np.bincount(kind[used], minlength=len(keys))
    return keys[mostly & (_documents_with(kind, document, framing, len(keys)) >= many)]


def list_boilerplate(tagged: TaggedCorpus, sentences: Sentences, marked: NDArray[np.bool_]) -> pd.DataFrame:
    """`sentence, documents, first_id` for each distinct marked sentence, commonest first."""
    rows = np.flatnonzero(marked)
    uses = pd.DataFrame({"row": rows, "document": sentences.document[rows]}).groupby(sentences.key[rows], sort=False)
    table = uses.agg(row=("row", "first"), documents=("document", "nunique"))
    table = table.sort_values("documents", ascending=False, kind="stable", ignore_index=True)
    shown = []
    for row in table["row"].tolist():
        document, start = sentences.document[row], sentences.offset[row]
        follows = row + 1 < len(marked) and sentences.document[row + 1] == document
        text = tagged.texts[document].as_py()[start : sentences.offset[row + 1] if follows else None]
        shown.append(" ".join(text.split())[:_LONGEST_SHOWN])
    first_id = tagged.documents["id"].array[sentences.document[table["row"]]]
    return pd.DataFrame({"sentence": shown, "documents": table["documents"], "first_id": first_id})


def _documents_with(
    kind: NDArray[np.intp], document: NDArray[np.int32], marked: NDArray[np.bool_], kinds: int
) -> NDArray[np.int64]:
    pairs = np.sort(document[marked] * np.int64(kinds) + kind[marked])
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] % max(kinds, 1), minlength=kinds)

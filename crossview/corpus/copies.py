"""Text that its community has already published: reprints, retweets, quoted posts.

A line or a sentence is judged as a document is, so posts count alike whether they come one by one or joined.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from crossview.corpus.sentences import Sentences
from crossview.corpus.tagged import TaggedCorpus

_SHINGLE = 5  # tagged words in a row, or about ten words of text
# With the first share of its words seen before, a text loses those words. With the second, it is a copy as a whole.
_QUOTES, _COPIES = 0.5, 0.75


class Copies(NamedTuple):
    """`original` is the document that each one copies, or itself. `quoted` marks the copied tokens of the others."""

    original: NDArray[np.int64]
    quoted: NDArray[np.bool_]


def find_copies(
    tagged: TaggedCorpus, sentences: Sentences, counted: NDArray[np.bool_], ignored: NDArray[np.bool_]
) -> Copies:
    """Compare each of the `counted` documents with the earlier ones of its community, but for `ignored` sentences."""
    start, own = tagged.document_start, np.arange(len(counted))
    skipped = sentences.tokens(ignored | ~counted[sentences.document])
    seen, original = np.zeros(len(skipped), np.bool_), own.copy()
    order = np.argsort(tagged.community_of_document, kind="stable")
    for members in np.split(order, np.cumsum(np.bincount(tagged.community_of_document))[:-1]):
        documents = members[counted[members]]
        slots = 1 + 3 * int((start[documents + 1] - start[documents]).sum()) // 2
        table = np.full(slots, -1, np.int32 if len(seen) < 2**31 else np.int64)
        _mark_seen(tagged.word_of_token, start, skipped, documents, table, seen, original)
    del table

    opens_document = np.diff(sentences.document, prepend=-1) != 0
    with_tokens = sentences.document[opens_document]
    compared = counted[sentences.document] & ~ignored
    sizes = np.diff(sentences.token_start) * compared
    seen_tokens = np.add.reduceat(seen, sentences.token_start[:-1], dtype=np.int32)
    community = tagged.community_of_document[sentences.document]
    key = (sentences.key + community) * compared

    def over(opens: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.bool_]]:
        """For each document or line: the share of its tokens seen before, its key, and whether it has no shingle."""
        size, before, keys = (np.add.reduceat(each, np.flatnonzero(opens)) for each in (sizes, seen_tokens, key))
        return before / np.maximum(size, 1), keys, (size > 0) & (size < _SHINGLE)

    document_share, document_key, is_short = over(opens_document)
    original[with_tokens[document_share < _COPIES]] = with_tokens[document_share < _COPIES]
    short, short_key = with_tokens[is_short], document_key[is_short]
    original[short] = short[_first_equal(short_key)]

    line_share, line_key, is_short_line = over(sentences.opens_line)
    # "I agree." recurs in any dialogue, so a short line is a copy only of what some community posts on its own.
    posts = (short_key - tagged.community_of_document[short])[original[short] != short]
    lines = np.flatnonzero(is_short_line & np.isin(line_key - community[sentences.opens_line], posts))
    line_share[lines[_first_equal(line_key[lines]) != np.arange(len(lines))]] = 1
    line_share = line_share[np.cumsum(sentences.opens_line) - 1]
    quotes = np.maximum(line_share, document_share[np.cumsum(opens_document) - 1]) >= _QUOTES
    is_own = compared & (original == own)[sentences.document]
    copies = (line_share >= _COPIES) | ((sizes >= _SHINGLE) & (seen_tokens >= _COPIES * sizes))
    quoted = (seen & sentences.tokens(quotes & is_own)) | sentences.tokens(copies & is_own)
    while (original != original[original]).any():
        original = original[original]
    return Copies(original, quoted)


def _first_equal(keys: NDArray[np.int64]) -> NDArray[np.intp]:
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first[group]


@numba.njit(cache=True, nogil=True)
def _mark_seen(
    word: NDArray[np.int32],
    start: NDArray[np.int64],
    skipped: NDArray[np.bool_],
    documents: NDArray[np.int64],
    table: NDArray[np.int32],
    seen: NDArray[np.bool_],
    original: NDArray[np.int64],
) -> None:
    """Mark the tokens of every shingle that came before, and note the source of each document's longest such run.

    `table` is an open-addressed hash table of the shingles' first places.
    """
    for document in documents:
        usable = run = longest = source = 0
        for last in range(start[document], start[document + 1]):
            usable = 0 if skipped[last] else usable + 1
            if usable < _SHINGLE:
                continue
            first, code = last + 1 - _SHINGLE, 0
            for token in range(first, last + 1):
                code = (code ^ code >> 31) * 0x2545F4914F6CDD1D + word[token] + 1
            slot, same = (code * 0x2545F4914F6CDD1D >> 16 & 2**47 - 1) % len(table), 0
            while table[slot] >= 0:
                same = 0
                while same < _SHINGLE and word[table[slot] + same] == word[first + same]:
                    same += 1
                if same == _SHINGLE:
                    break
                slot = slot + 1 if slot + 1 < len(table) else 0
            if same < _SHINGLE:
                table[slot], run = first, 0
                continue
            for token in range(first, last + 1):
                seen[token] = True
            run += 1
            if run > longest and table[slot] < start[document]:
                longest, source = run, table[slot]
        if longest:
            low, high = 0, document
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if start[middle] <= source else (low, middle)
            original[document] = low

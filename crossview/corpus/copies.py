"""Text that its community has already published: reprints, retweets, quoted posts.

A line or a sentence is judged as a document is, so posts count alike whether they come one by one or joined.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from crossview.corpus.sentences import Sentences
from crossview.corpus.tagged import TaggedCorpus

_SHINGLE = 5  # tagged words in a row, or about ten words of text
# With the first share of its words from one earlier document, a text loses those words. With the second, it is a copy.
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
    source, original, root = np.full(len(skipped), -1, np.int32), own.copy(), own.astype(np.int32)
    order = np.argsort(tagged.community_of_document, kind="stable")
    for members in np.split(order, np.cumsum(np.bincount(tagged.community_of_document))[:-1]):
        documents = members[counted[members]]
        slots = 1 + 3 * int((start[documents + 1] - start[documents]).sum()) // 2
        table: NDArray[Any] = np.full(slots, -1, np.int32 if len(source) < 2**31 else np.int64)
        _trace(tagged.word_of_token, start, skipped, documents, table, source, root)
    del table, skipped, root

    opens_document = np.diff(sentences.document, prepend=-1) != 0
    with_tokens = sentences.document[opens_document]
    compared = counted[sentences.document] & ~ignored
    sizes = np.diff(sentences.token_start) * compared
    community = tagged.community_of_document[sentences.document]
    key = (sentences.key + community) * compared

    def copied(first: NDArray[np.intp]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """For the runs of sentences that begin at `first`: the main source, and the share of tokens from it."""
        main, tokens = np.empty((2, len(first)), np.int32)
        _main_sources(source, np.append(sentences.token_start[first], len(source)), main, tokens)
        return main, tokens / np.maximum(np.add.reduceat(sizes, first), 1)

    def keyed(first: NDArray[np.intp]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """For the same runs: a key for the text, and whether it is too short to hold a shingle."""
        size = np.add.reduceat(sizes, first)
        return np.add.reduceat(key, first), (size > 0) & (size < _SHINGLE)

    first_of_document, first_of_line = np.flatnonzero(opens_document), np.flatnonzero(sentences.opens_line)
    main, document_share = copied(first_of_document)
    original[with_tokens[document_share >= _COPIES]] = main[document_share >= _COPIES]
    document_key, is_short = keyed(first_of_document)
    short, short_key = with_tokens[is_short], document_key[is_short]
    original[short] = short[_first_equal(short_key)]

    line_share, (line_key, is_short_line) = copied(first_of_line)[1], keyed(first_of_line)
    # "I agree." recurs in any dialogue, so a short line is a copy only of what some community posts on its own.
    posts = (short_key - tagged.community_of_document[short])[original[short] != short]
    lines = np.flatnonzero(is_short_line & np.isin(line_key - community[sentences.opens_line], posts))
    line_share[lines[_first_equal(line_key[lines]) != np.arange(len(lines))]] = 1
    line_share = line_share[np.cumsum(sentences.opens_line) - 1]
    quotes = np.maximum(line_share, document_share[np.cumsum(opens_document) - 1]) >= _QUOTES
    is_own = compared & (original == own)[sentences.document]
    copies = (line_share >= _COPIES) | ((sizes >= _SHINGLE) & (copied(np.arange(len(sizes)))[1] >= _COPIES))
    quoted = ((source >= 0) & sentences.tokens(quotes & is_own)) | sentences.tokens(copies & is_own)
    while (original != original[original]).any():
        original = original[original]
    return Copies(original, quoted)


def _first_equal(keys: NDArray[np.int64]) -> NDArray[np.intp]:
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first[group]


@numba.njit(cache=True, nogil=True)
def _trace(
    word: NDArray[np.int32],
    start: NDArray[np.int64],
    skipped: NDArray[np.bool_],
    documents: NDArray[np.int64],
    table: NDArray[np.int32],
    source: NDArray[np.int32],
    root: NDArray[np.int32],
) -> None:
    """Give the tokens of every shingle that came before the document where it came first, as their `source`.

    `table` is an open-addressed hash table of the shingles' first places. A document that is mostly quotation passes
    the credit on to its `root`.
    """
    for document in documents:
        usable, compared, earlier = 0, 0, document
        for last in range(start[document], start[document + 1]):
            usable = 0 if skipped[last] else usable + 1
            compared += usable > 0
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
                table[slot] = first
                continue
            if not start[earlier] <= table[slot] < start[earlier + 1]:
                earlier, high = 0, document + 1
                while high - earlier > 1:
                    middle = (earlier + high) // 2
                    earlier, high = (middle, high) if start[middle] <= table[slot] else (earlier, middle)
            for token in range(first, last + 1):
                # The later document wins, since a reprint's stock phrases also came before its original.
                source[token] = max(source[token], root[earlier])
        main, tokens = _majority(source[start[document] : start[document + 1]])
        if tokens and tokens >= _QUOTES * compared:
            root[document] = main


@numba.njit(cache=True, nogil=True)
def _main_sources(
    source: NDArray[np.int32], bounds: NDArray[np.int64], main: NDArray[np.int32], tokens: NDArray[np.int32]
) -> None:
    for unit in range(len(main)):
        main[unit], tokens[unit] = _majority(source[bounds[unit] : bounds[unit + 1]])


@numba.njit(cache=True, nogil=True)
def _majority(source: NDArray[np.int32]) -> tuple[int, int]:
    """Boyer and Moore's vote: the source of most tokens, and their number. Stock phrases of many make no copy."""
    main, lead, tokens = -1, 0, 0
    for each in source:
        if each >= 0:
            main = main if lead else each
            lead += 1 if each == main else -1
    for each in source:
        tokens += each >= 0 and each == main
    return main, tokens

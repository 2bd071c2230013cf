"""A vector for each word: the mean of what an encoder makes of it in a sample of its contexts."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.parallel import Workers
from crossview.progress import progress_bar
from crossview.translation import network
from crossview.translation.encoder import Encoder

_MOST_CONTEXTS = 10
_MOST_CHARACTERS_BETWEEN = 30
_MOST_SUBWORDS = 64
_SUBWORDS_IN_JOB = 25_000


class Tokens(Protocol):
    """The arrays of a `TaggedCorpus`."""

    @property
    def texts(self) -> pa.ChunkedArray: ...
    @property
    def words(self) -> pd.DataFrame: ...
    @property
    def document_start(self) -> NDArray[np.int64]: ...
    @property
    def word_of_token(self) -> NDArray[np.int32]: ...
    @property
    def offset_of_token(self) -> NDArray[np.int32]: ...
    @property
    def length_of_token(self) -> NDArray[np.uint8]: ...


class WordVectors(NamedTuple):
    """`values[i]` is the unit vector of row `words[i]` of the corpus's words. `words` rises."""

    words: NDArray[np.int32]
    values: NDArray[np.float32]


class Passages(NamedTuple):
    """Subwords, one passage after another, with the word that each is a part of (or -1) and how large a part."""

    lengths: NDArray[np.int64]
    subwords: NDArray[np.int64]
    word_of_subword: NDArray[np.int64]
    weights: NDArray[np.float32]


def word_vectors(tokens: Tokens, counts: NDArray[np.int64], encoder: Encoder, workers: Workers) -> WordVectors:
    """Vectors of the words whose count is above 0, less their language's mean."""
    from crossview.translation.passages import choose_passages  # numba is slow to import, and a stored run needs none

    quota = np.minimum(np.ceil(np.sqrt(counts) / 3), _MOST_CONTEXTS).astype(np.int64)
    first, last = choose_passages(tokens.document_start, tokens.word_of_token, quota)
    wanted = np.flatnonzero(counts).astype(np.int32)
    sums = np.zeros((len(wanted), encoder.config["hidden_size"]), np.float32)
    if len(first):
        passages = _tokenise(tokens, first, last, encoder)
        number = np.full(len(counts) + 1, -1)
        number[wanted] = np.arange(len(wanted))
        _add_states(sums, passages._replace(word_of_subword=number[passages.word_of_subword]), encoder, workers)
    found = sums.any(axis=1)
    words, values = wanted[found], _unit(sums[found])
    language = tokens.words["language"].to_numpy()[words]
    for code in set(language):
        values[language == code] -= values[language == code].mean(axis=0)
    found = values.any(axis=1)
    return WordVectors(words[found], _unit(values[found]))


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _tokenise(tokens: Tokens, first: NDArray[np.int64], last: NDArray[np.int64], encoder: Encoder) -> Passages:
    """The tokenizer gives no offsets, so each token is split apart, with the text up to the next one."""
    tokenizer = encoder.tokenizer().compile()
    opening, closing = tokenizer.encode("", padding=None).ids
    known: dict[str, list[int]] = {}

    def split(text: str) -> list[int]:
        if text not in known:
            options = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None, "truncation": None}
            known[text] = tokenizer.encode(" ".join(text.split()), **options).ids
        return known[text]

    rows = []
    for before, words, pieces in _read_passages(tokens, first, last):
        subwords = [opening, *split(before)]
        owners, weights = [-1] * len(subwords), [0.0] * len(subwords)
        for word, (form, after) in zip(words, pieces, strict=True):
            piece = split(form + after)
            own = min(len(split(form)), len(piece))
            subwords += piece
            owners += [word] * own + [-1] * (len(piece) - own)
            weights += [1 / max(own, 1)] * len(piece)
        end = _MOST_SUBWORDS - 1
        rows.append(np.array([[*subwords[:end], closing], [*owners[:end], -1], [*weights[:end], 0]]))
    rows.sort(key=lambda row: row.shape[1])
    table = np.concatenate(rows, axis=1)
    lengths = np.array([row.shape[1] for row in rows])
    return Passages(lengths, table[0].astype(np.int64), table[1].astype(np.int64), table[2].astype(np.float32))


def _read_passages(
    tokens: Tokens, first: NDArray[np.int64], last: NDArray[np.int64]
) -> Iterator[tuple[str, list[int], list[tuple[str, str]]]]:
    """For each passage: the function words before it, its words, and each one's spelling with the text after it."""
    current, text = -1, ""
    documents = np.searchsorted(tokens.document_start, first, side="right") - 1
    for document, start, stop in zip(documents.tolist(), first.tolist(), last.tolist(), strict=True):
        if document != current:
            current, text = document, tokens.texts[document].as_py()
        previous = 0
        if start > tokens.document_start[document]:
            previous = int(tokens.offset_of_token[start - 1]) + int(tokens.length_of_token[start - 1])
        begins = tokens.offset_of_token[start:stop].tolist()
        ends = (tokens.offset_of_token[start:stop] + tokens.length_of_token[start:stop]).tolist()
        pieces = [
            (text[begin:end], text[end : min(following, end + _MOST_CHARACTERS_BETWEEN)])
            for begin, end, following in zip(begins, ends, [*begins[1:], ends[-1]], strict=True)
        ]
        before = text[max(previous, begins[0] - _MOST_CHARACTERS_BETWEEN) : begins[0]]
        yield before, tokens.word_of_token[start:stop].tolist(), pieces


def _add_states(sums: NDArray[np.float32], passages: Passages, encoder: Encoder, workers: Workers) -> None:
    used, subwords = np.unique(passages.subwords, return_inverse=True)
    files = network.convert(encoder, used)
    start = np.append(0, np.cumsum(passages.lengths))
    jobs, rows = [], []
    for part in np.array_split(np.arange(len(passages.lengths)), -(-len(subwords) // _SUBWORDS_IN_JOB)):
        span = slice(start[part[0]], start[part[-1] + 1])
        owners = passages.word_of_subword[span]
        places = np.flatnonzero(owners >= 0)
        words, numbers = np.unique(owners[places], return_inverse=True)
        pooling = csr_array((passages.weights[span][places], (numbers, places)), shape=(len(words), len(owners)))
        jobs.append(network.Job(files, subwords[span].astype(np.int32), passages.lengths[part], pooling))
        rows.append(words)
    with progress_bar("Encoding words", len(jobs)) as advance:
        for words, states in zip(rows, workers.map(network.encode, jobs), strict=True):
            sums[words] += states
            advance(1)

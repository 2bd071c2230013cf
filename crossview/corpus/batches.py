"""Tagging in batches, on many cores or a cluster, with a checkpoint for each batch."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crossview.corpus.tokens import Tokens
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import log, progress_bar
from crossview.storage import load_arrays, save_arrays
from crossview.storage.arrays import expect_indices
from crossview.tagging import TaggedBatch, Tagger, tag_batch

_BATCH_CHARACTERS = {"builtin": 1_000_000, "spacy": 200_000}
# With fewer batches, starting a process and loading the tagger in it costs more than it saves.
_BATCHES_FOR_EACH_PROCESS = 3
# Raise this when the taggers' code gives other tokens, so that stored tags are not used again.
_RULES_REVISION = 4

Words = list[tuple[str, str]]


class _Batch(NamedTuple):
    language: str
    documents: NDArray[np.int64]


def tag_in_batches(
    tagger: Tagger,
    texts: pa.ChunkedArray,
    characters: NDArray[np.int64],
    documents: Mapping[str, NDArray[np.int64]],
    workers: Workers,
    checkpoints: Path | None,
) -> Iterator[tuple[NDArray[np.int64], str, Words, Tokens]]:
    """Tag each language's `documents`. Yields each batch's documents, language, (lemma, tag) table and tokens.

    A checkpoint is named by a hash of the tagger and the texts, so it can never serve for other input.
    """
    size = {language: _BATCH_CHARACTERS[tagger.name_for(language)] for language in documents}
    batches = [
        _Batch(language, part)
        for language, numbers in documents.items()
        for part in np.split(numbers, 1 + np.flatnonzero(np.diff(np.cumsum(characters[numbers]) // size[language])))
    ]
    total = int(characters.sum())
    folder = checkpoints if total > min(size.values(), default=0) else None

    def job(batch: _Batch) -> tuple[Tagger, str, list[str]]:
        # ChunkedArray.take would first copy all the chunks into one.
        first, last = batch.documents[[0, -1]]
        return tagger, batch.language, texts[first : last + 1].take(batch.documents - first).to_pylist()

    with progress_bar("Tagging (thousands of characters)", total // 1000 + 1) as advance:
        waiting = []
        for batch in batches:
            path = folder / f"{_fingerprint(*job(batch))}.npz" if folder else None
            saved = _load_checkpoint(path, len(batch.documents)) if path and path.exists() else None
            if saved:
                yield batch.documents, batch.language, *saved
                advance(characters[batch.documents].sum() / 1000)
            else:
                waiting.append((batch, path))
        if len(waiting) < len(batches):
            log.info("Resuming: %d of %d batches were already tagged.", len(batches) - len(waiting), len(batches))
        processes = min(workers.cores, max(1, len(waiting) // _BATCHES_FOR_EACH_PROCESS))
        results = Workers(processes, workers.scheduler).map(_tag, (job(batch) for batch, _ in waiting))
        for (batch, path), result in zip(waiting, results, strict=True):
            tokens = Tokens(result.word_of_token, result.offset_of_token, result.length_of_token, result.tokens_in_text)
            if path:
                table = np.frombuffer(json.dumps(result.words).encode("ascii"), np.uint8)
                save_arrays(path, {"words": table, **tokens._asdict()})
            yield batch.documents, batch.language, result.words, tokens
            advance(characters[batch.documents].sum() / 1000)


def _tag(job: tuple[Tagger, str, list[str]]) -> TaggedBatch:
    return tag_batch(*job)


def tagger_identity(tagger: Tagger) -> str:
    return json.dumps([version("crossview"), _RULES_REVISION, tagger.description], sort_keys=True)


def _fingerprint(tagger: Tagger, language: str, texts: list[str]) -> str:
    header = json.dumps([tagger_identity(tagger), language, list(map(len, texts))])
    return hashlib.sha256("".join([header, *texts]).encode("utf-8")).hexdigest()


def _load_checkpoint(path: Path, documents: int) -> tuple[Words, Tokens] | None:
    """None for a damaged one, whose batch is then tagged again."""
    with suppress(InputError, ValueError, KeyError, TypeError):
        arrays = load_arrays(path)
        words = json.loads(arrays.pop("words").tobytes())
        tokens = Tokens(**arrays)
        expect_indices("counts", tokens.tokens_in_document, (documents,), 0, 2**31)
        expect_indices("words", tokens.word_of_token, (tokens.tokens_in_document.sum(),), 0, len(words))
        return words, tokens
    return None

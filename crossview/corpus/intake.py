"""From streamed documents to a tagged corpus.

Everything is read before anything is tagged, so a fault in the last file shows at once and tagging knows how much
is left. Texts go straight into Arrow buffers: no Python object outlives its batch.
"""

import gc
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from crossview.corpus.batches import tag_in_batches, tagger_identity
from crossview.corpus.metadata import MetadataTable, text_array
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.corpus.tokens import Tokens, TokenTable
from crossview.parallel import Workers
from crossview.progress import progress_bar
from crossview.reading import Document, flatten_tokens
from crossview.tagging import Tagger, check_language

_BATCH_DOCUMENTS = 20_000
_BATCH_CHARACTERS = 4_000_000
_TEXTS_TO_CHECK = 200


class Intake:
    """All the documents, read but not yet tagged. `kinds` maps the wanted tags to `topic` or `perspective`."""

    def __init__(self, documents: Iterable[Document], kinds: Mapping[str, str]) -> None:
        self._tokens, self._came_tagged = TokenTable(kinds), False
        numbers: dict[tuple[str, str], int] = {}
        metadata, texts, count = MetadataTable(), [], 0
        community, characters = [], []
        with progress_bar("Reading", None) as advance, _collector_paused():
            for batch in _batches(documents):
                keys = ((document.community, document.language) for document in batch)
                community.append(np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32))
                characters.append(np.array([len(doc.text) if doc.tokens is None else 0 for doc in batch], np.int64))
                metadata.add(batch)
                texts.append(text_array([document.text for document in batch]))
                self._add_tagged(batch, count)
                count += len(batch)
                advance(len(batch))
                batch.clear()
                gc.collect(0)
        self.communities = tuple(Community(*key) for key in numbers)
        self.languages = tuple(dict.fromkeys(community.language for community in self.communities))
        self.community_of_document = np.concatenate(community)
        self.documents = metadata.frame()
        self.texts = pa.chunked_array(texts)
        self._characters_to_tag = np.concatenate(characters)

    def _add_tagged(self, batch: list[Document], first: int) -> None:
        for language in dict.fromkeys(document.language for document in batch):
            places = [place for place, doc in enumerate(batch) if doc.tokens is not None and doc.language == language]
            if places:
                self._came_tagged = True
                flat = flatten_tokens([batch[place] for place in places])
                words = zip(*(flat.words[name].tolist() for name in ("word", "pos", "kind")), strict=True)
                lengths = flat.length_of_token.clip(0, 255).astype(np.uint8)
                tokens = Tokens(flat.word_of_token, flat.offset_of_token, lengths, flat.tokens_in_document)
                self._tokens.add(first + np.array(places), language, words, tokens)

    def untagged(self) -> dict[str, NDArray[np.int64]]:
        """The documents that need a tagger, for each language that has any."""
        language = np.array([self.languages.index(each.language) for each in self.communities])
        wanted = np.where(self._characters_to_tag > 0, language[self.community_of_document], -1)
        found = {name: np.flatnonzero(wanted == number) for number, name in enumerate(self.languages)}
        return {name: documents for name, documents in found.items() if len(documents)}

    def check_languages(self) -> None:
        """Refuse a community whose raw text is plainly in another language than the one it was given."""
        raw = np.flatnonzero(self._characters_to_tag)
        for number, documents in pd.Series(raw).groupby(self.community_of_document[raw]):
            sample = documents.iloc[:: 1 + len(documents) // _TEXTS_TO_CHECK]
            texts = [self.texts[document].as_py()[:2000] for document in sample]
            check_language(texts, self.communities[number].language, self.communities[number].name)

    def fingerprint(self, tagger: Tagger) -> str | None:
        """Equal for two inputs that the tagger would give the same tokens. None if some tokens came with the input."""
        if self._came_tagged:
            return None
        digest = hashlib.sha256(tagger_identity(tagger).encode("ascii"))
        for language, documents in self.untagged().items():
            digest.update(language.encode("utf-8") + documents.tobytes())
        for chunk in self.texts.chunks:
            for buffer in chunk.buffers()[1:]:
                digest.update(buffer or b"")
        return digest.hexdigest()

    def with_tokens_of(self, earlier: TaggedCorpus) -> TaggedCorpus:
        """Finish the corpus from one that has the same `fingerprint`."""
        return replace(
            earlier,
            communities=self.communities,
            documents=self.documents,
            community_of_document=self.community_of_document,
            texts=self.texts,
        )

    def tag(
        self,
        tagger: Tagger | None,
        workers: Workers,
        checkpoints: Path | None = None,
        known_words: pd.DataFrame | None = None,
    ) -> TaggedCorpus:
        """Finish the corpus. No tagger is needed if nothing is `untagged`."""
        if tagger is not None:
            batches = tag_in_batches(tagger, self.texts, self._characters_to_tag, self.untagged(), workers, checkpoints)
            for documents, language, words, tokens in batches:
                self._tokens.add(documents, language, ((word, pos, "") for word, pos in words), tokens)
        return TaggedCorpus(
            communities=self.communities,
            documents=self.documents,
            community_of_document=self.community_of_document,
            texts=self.texts,
            **self._tokens.assemble(len(self.documents), known_words),
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Left to itself, the garbage collector walks each growing batch again and again, for a third of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if len(batch) >= _BATCH_DOCUMENTS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

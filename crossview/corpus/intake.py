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

import ftfy
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crossview.corpus.batches import tag_in_batches, tagger_identity
from crossview.corpus.metadata import MetadataTable, text_array
from crossview.corpus.settings import CorpusSettings
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.corpus.tokens import Tokens, TokenTable
from crossview.parallel import Workers
from crossview.progress import progress_bar
from crossview.reading import Document, flatten_tokens
from crossview.reading.tokens import ReadyWords
from crossview.tagging import Tagger, check_language
from crossview.tagging.language_check import other_languages
from crossview.tagging.spelling import Style, often_lack_accents, often_lack_capitals

_BATCH_DOCUMENTS = 20_000
_BATCH_CHARACTERS = 4_000_000
_TEXTS_TO_CHECK, _TEXTS_FOR_STYLE = 200, 1000
# How UTF-8 begins a character when it is read as Western, Cyrillic or Mac text. ftfy is too slow to be shown all.
_MAYBE_MOJIBAKE = r"[Â-Úà-ð√‚][^\x00-\x7f]|Ã |[ВГРСв][^\x00-\x7fА-яё]"


class Intake:
    """All the documents, read but not yet tagged. `kinds` maps the wanted tags to `topic` or `perspective`.

    Attributes:
        is_running_text: For each document, False if it came as ready lists of words, whose order means nothing.
        changed: How many texts were repaired and, after tagging, what `TokenTable` changed.
    """

    def __init__(
        self, documents: Iterable[Document], kinds: Mapping[str, str], settings: CorpusSettings | None = None
    ) -> None:
        self._settings = settings or CorpusSettings()
        self._tokens, self._came_tagged = TokenTable(kinds, self._settings), False
        self.changed = self._tokens.changed
        self.changed["repaired_documents"] = 0
        numbers: dict[tuple[str, str], int] = {}
        metadata, texts, count = MetadataTable(), [], 0
        community, characters, running = [], [], []
        with progress_bar("Reading", None) as advance, _collector_paused():
            for batch in _batches(documents):
                keys = ((document.community, document.language) for document in batch)
                community.append(np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32))
                texts.append(self._texts_of(batch))
                running.append(np.array([type(doc.tokens) is not ReadyWords for doc in batch], np.bool_))
                characters.append(np.array([len(doc.text) if doc.tokens is None else 0 for doc in batch], np.int64))
                metadata.add(batch)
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
        self.is_running_text = np.concatenate(running)

    def _texts_of(self, batch: list[Document]) -> pa.Array:
        """Raw texts are stored with their mojibake repaired, so that they are quoted as they were tagged."""
        texts = text_array([document.text for document in batch])
        if self._settings.keep_spellings:
            return texts
        before = self.changed["repaired_documents"]
        for place in pc.indices_nonzero(pc.match_substring_regex(texts, _MAYBE_MOJIBAKE)).to_pylist():
            document = batch[place]
            if document.tokens is None and (repaired := ftfy.fix_encoding(document.text)) != document.text:
                batch[place] = document._replace(text=repaired)
                self.changed["repaired_documents"] += 1
        return texts if self.changed["repaired_documents"] == before else text_array([each.text for each in batch])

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
        for community, texts in self._samples(_TEXTS_TO_CHECK):
            check_language(texts, community.language, community.name)

    def _samples(self, size: int) -> Iterator[tuple[Community, list[str]]]:
        raw = np.flatnonzero(self._characters_to_tag)
        for number, documents in pd.Series(raw).groupby(self.community_of_document[raw]):
            sample = documents.iloc[:: 1 + len(documents) // size]
            yield self.communities[number], [self.texts[document].as_py()[:2000] for document in sample]

    def foreign_documents(self) -> dict[int, str]:
        """The language of each raw text that is plainly not in its community's, by the document's number."""
        found: dict[int, str] = {}
        if self._settings.keep_other_languages:
            return found
        starts = np.cumsum([0, *map(len, self.texts.chunks)])
        for language, documents in self.untagged().items():
            parts = np.split(documents, np.searchsorted(documents, starts[1:-1]))
            for chunk, start, part in zip(self.texts.chunks, starts, parts, strict=False):
                names = other_languages(chunk.take(part - start), language)
                found |= {int(part[place]): name for place, name in names.items()}
        return found

    def styles(self) -> dict[str, dict[str, bool]]:
        """Each language's `Style`. What one community often leaves out is ignored in all, to read them alike."""
        variants, names = not self._settings.keep_spellings, not self._settings.keep_adjectives
        styles = {language: Style(variants=variants, names=names)._asdict() for language in self.languages}
        for community, texts in self._samples(_TEXTS_FOR_STYLE) if variants else ():
            style = styles[community.language]
            style["ignore_capitals"] |= often_lack_capitals(texts)
            style["ignore_accents"] |= community.language == "es" and often_lack_accents(texts)
        return styles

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

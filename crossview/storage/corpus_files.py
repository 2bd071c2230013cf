"""The `corpus` folder of a run."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from crossview.storage.arrays import expect_indices, load_arrays, save_arrays
from crossview.storage.files import StrPath, atomic_file, expect, refusing_damage

if TYPE_CHECKING:
    from crossview.corpus.prepared import Corpus

_TAGGED_ARRAYS = ("community_of_document", "document_start", "word_of_token", "offset_of_token", "length_of_token")
_CHOICE_ARRAYS = ("word_is_modelled", "document_is_modelled", "cluster_of_document", "source_of_document")
_GROUP_COLUMNS = ("cluster_column", "source_column")
_COLUMNS = {
    "communities": ("name", "language"),
    "documents": ("id",),
    "words": ("language", "word", "pos", "kind"),
    "translations": ("first", "second", "weight", "first_rank", "second_rank"),
    "shares": ("word", "translation", "share"),
    "dropped": ("id", "community", "reason"),
}


def save_arrow(path: StrPath, table: pa.Table) -> None:
    """Write an uncompressed Arrow file, whole or not at all."""
    table = table.replace_schema_metadata()
    with atomic_file(path) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def load_arrow(path: Path) -> pa.Table:
    """Read, not mapped: Windows could not replace the file for as long as anything held a part of the table."""
    with refusing_damage(path), pa.BufferReader(path.read_bytes()) as file:
        try:
            reader, batches, size = pa.ipc.open_file(file), [], 0
            for number in range(reader.num_record_batches):
                batches.append(reader.get_batch(number))
                size += batches[-1].nbytes
                expect(size <= file.size(), "it is compressed")
            table = pa.Table.from_batches(batches, reader.schema)
        except OSError as error:  # how Arrow reports some kinds of damage
            raise ValueError(error) from None
        for column in table.columns:
            for chunk in column.chunks:
                # As bytes, only the offsets are checked, which is far quicker.
                (chunk.view(pa.large_binary()) if chunk.type == pa.large_string() else chunk).validate(full=True)
        return table


def save_corpus(folder: StrPath, corpus: Corpus) -> None:
    """Write a corpus into the folder that `Run.stage` yields."""
    target, tagged = Path(folder) / "corpus", corpus.tagged
    arrays = {name: getattr(tagged, name) for name in _TAGGED_ARRAYS}
    arrays |= {name: getattr(corpus, name) for name in _CHOICE_ARRAYS if getattr(corpus, name) is not None}
    if corpus.vectors is not None:
        arrays |= {"word_of_vector": corpus.vectors.words, "vectors": corpus.vectors.values}
    save_arrays(target / "arrays.npz", arrays)
    save_arrow(target / "texts.arrow", pa.table({"text": tagged.texts}))
    frames = {
        "communities": pd.DataFrame([asdict(community) for community in tagged.communities]),
        "documents": tagged.documents,
        "words": tagged.words,
        "translations": corpus.translations,
        "shares": corpus.shares,
        "dropped": corpus.dropped,
        "groups": pd.DataFrame({name: [getattr(corpus, name) or ""] for name in _GROUP_COLUMNS}),
    }
    for name, frame in frames.items():
        save_arrow(target / f"{name}.arrow", pa.Table.from_pandas(frame, preserve_index=False, nthreads=1))


def load_corpus(folder: Path) -> Corpus:
    # The corpus package imports this one.
    from crossview.corpus.prepared import Corpus, WordVectors
    from crossview.corpus.tagged import Community, TaggedCorpus

    arrays = load_arrays(folder / "arrays.npz")
    frames = {}
    for name, columns in _COLUMNS.items():
        if name == "shares" and not (folder / "shares.arrow").exists():
            continue
        with refusing_damage(folder / f"{name}.arrow"):
            frames[name] = load_arrow(folder / f"{name}.arrow").to_pandas(ignore_metadata=True)
            expect(set(columns) <= set(frames[name].columns), f"it needs the columns {', '.join(columns)}")
    with refusing_damage(folder):
        groups = folder / "groups.arrow"
        [named] = load_arrow(groups).to_pylist() if groups.exists() else [{}]
        tagged = TaggedCorpus(
            communities=tuple(Community(**row) for row in frames["communities"].to_dict("records")),
            documents=frames["documents"],
            texts=load_arrow(folder / "texts.arrow")["text"],
            words=frames["words"],
            **{name: arrays[name] for name in _TAGGED_ARRAYS},
        )
        corpus = Corpus(
            tagged=tagged,
            word_is_modelled=arrays["word_is_modelled"],
            document_is_modelled=arrays["document_is_modelled"],
            translations=frames["translations"],
            cluster_of_document=arrays.get("cluster_of_document"),
            dropped=frames["dropped"],
            source_of_document=arrays.get("source_of_document"),
            **{name: named.get(name) or None for name in _GROUP_COLUMNS},
            vectors=WordVectors(arrays["word_of_vector"], arrays["vectors"]) if "vectors" in arrays else None,
        )
        _check_shapes(corpus)
        _check_languages(corpus)
        corpus = replace(corpus, shares=frames["shares"]) if "shares" in frames else corpus.with_shares_from_links()
        _check_shares(corpus)
    return corpus


def _check_shares(corpus: Corpus) -> None:
    shares, words = corpus.shares, len(corpus.tagged.words)
    for column in ("word", "translation"):
        expect_indices("shares", shares[column].to_numpy(), (len(shares),), 0, words)
    expect(shares["share"].between(0, 1 + 1e-9).all(), "a share is not between 0 and 1")
    if corpus.vectors is not None:
        rows, values = corpus.vectors
        expect(values.ndim == 2 and values.dtype == np.float32, "vectors has the wrong type")
        expect_indices("word_of_vector", rows, (len(values),), 0, words)


def _check_shapes(corpus: Corpus) -> None:
    tagged = corpus.tagged
    documents, words, tokens = len(tagged.documents), len(tagged.words), len(tagged.word_of_token)
    expect(len(tagged.texts) == documents, "texts has the wrong length")
    expect_indices("community_of_document", tagged.community_of_document, (documents,), 0, len(tagged.communities))
    expect_indices("word_of_token", tagged.word_of_token, (tokens,), 0, words)
    expect_indices("offset_of_token", tagged.offset_of_token, (tokens,), 0, 2**31)
    expect_indices("length_of_token", tagged.length_of_token, (tokens,), 0, 2**8)
    start = tagged.document_start
    expect_indices("document_start", start, (documents + 1,), 0, tokens + 1)
    expect(start[0] == 0 and start[-1] == tokens and (start[:-1] <= start[1:]).all(), "document_start is out of order")
    for name, length in (("word_is_modelled", words), ("document_is_modelled", documents)):
        flags = getattr(corpus, name)
        expect(flags.dtype == np.bool_ and flags.shape == (length,), f"{name} has the wrong type or length")
    for name in ("cluster_of_document", "source_of_document"):
        if getattr(corpus, name) is not None:
            expect_indices(name, getattr(corpus, name), (documents,), 0, documents)


def _check_languages(corpus: Corpus) -> None:
    """Later stages number words within each language and kind, so a word in the wrong one is out of range too."""
    tagged, pairs = corpus.tagged, corpus.translations
    languages = pd.Index(tagged.languages)
    language_of_word = languages.get_indexer(tagged.words["language"]).astype(np.int8)
    expect(len(languages) and (language_of_word >= 0).all(), "its languages do not agree")
    expect(tagged.words["kind"].isin(["topic", "perspective"]).all(), "a word is of an unknown kind")
    language_of_community = languages.get_indexer([community.language for community in tagged.communities])
    language_of_document = language_of_community.astype(np.int8)[tagged.community_of_document]
    expected = np.repeat(language_of_document, np.diff(tagged.document_start))
    expect((language_of_word[tagged.word_of_token] == expected).all(), "a token is not in its document's language")
    if len(pairs):
        for side in ("first", "second"):
            expect_indices("translations", pairs[side].to_numpy(), (len(pairs),), 0, len(tagged.words))
        in_order = language_of_word[pairs["first"]] < language_of_word[pairs["second"]]
        expect(in_order.all(), "a translation is in the wrong language")
        is_topic = (tagged.words["kind"] == "topic").to_numpy()
        expect((is_topic[pairs["first"]] == is_topic[pairs["second"]]).all(), "a translation joins two kinds of word")

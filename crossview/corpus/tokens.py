"""Batches of tokens, gathered into one table of words and one set of flat arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.settings import CorpusSettings
from crossview.dictionaries.corrections import word_class
from crossview.reading.tokens import UNKNOWN_POS
from crossview.tagging.adjectives import QUANTIFIERS, names_a_place_or_people
from crossview.tagging.spelling import english_key

_KEY = ["language", "word", "pos", "kind"]


class Tokens(NamedTuple):
    """Some documents' tokens, end to end."""

    word_of_token: NDArray[np.int32]
    offset_of_token: NDArray[np.int32]
    length_of_token: NDArray[np.uint8]
    tokens_in_document: NDArray[np.int64]


def token_positions(starts: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ranges of `counts` tokens from `starts`, end to end."""
    positions = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    positions += np.arange(len(positions))
    return positions


class TokenTable:
    """Takes the documents in any order. The result does not depend on how they were batched.

    `changed` counts the tokens that were read as another word or class, or left out as quantifiers.
    """

    def __init__(self, kinds: Mapping[str, str], settings: CorpusSettings) -> None:
        self._kinds, self._settings = kinds, settings
        self.changed = Counter(dict.fromkeys(("place_adjective_tokens", "quantifier_tokens", "respelt_tokens"), 0))
        self._rows: dict[tuple[str, str, str, str], int] = {}
        self._parts: list[tuple[NDArray[np.int64], Tokens]] = []

    def add(
        self, documents: NDArray[np.int64], language: str, words: Iterable[tuple[str, str, str]], tokens: Tokens
    ) -> None:
        """`words` are (word, pos, kind). Where the kind is empty the tag decides, and other tags are left out."""
        rows = []
        uses = np.bincount(tokens.word_of_token).tolist()
        for (word, pos, given_kind), count in zip(words, chain(uses, repeat(0)), strict=False):
            if pos == "ADJ" and not given_kind and self._kinds.get(pos) == "perspective":
                pos = self._class_of_adjective(word, language, count)
            kind = given_kind or self._kinds.get(pos)
            rows.append(self._rows.setdefault((language, word, pos, kind), len(self._rows)) if kind and word else -1)
        word_of_token = np.array(rows, np.int32)[tokens.word_of_token]
        kept = word_of_token >= 0
        owner = np.repeat(np.arange(len(documents)), tokens.tokens_in_document)
        counts = np.bincount(owner[kept], minlength=len(documents))
        part = Tokens(word_of_token[kept], tokens.offset_of_token[kept], tokens.length_of_token[kept], counts)
        self._parts.append((documents, part))

    def _class_of_adjective(self, word: str, language: str, tokens: int) -> str:
        if self._settings.keep_adjectives:
            return "ADJ"
        if word in QUANTIFIERS.get(language, ()):
            self.changed["quantifier_tokens"] += tokens
            return "DET"
        if names_a_place_or_people(word, language):
            self.changed["place_adjective_tokens"] += tokens
            return "PROPN"
        return "ADJ"

    def assemble(self, document_count: int, known_words: pd.DataFrame | None = None) -> dict[str, Any]:
        """The fields of `TaggedCorpus` that describe tokens. `known_words` keep their rows, and new ones follow."""
        counts = np.zeros(document_count, np.int64)
        frequency = np.zeros(len(self._rows), np.int64)
        for documents, part in self._parts:
            counts[documents] = part.tokens_in_document
            np.add.at(frequency, part.word_of_token, 1)
        seen = pd.DataFrame(list(self._rows), columns=_KEY, dtype=str).assign(tokens=frequency)
        if not self._settings.keep_spellings:
            usual = _usual_spellings(seen, known_words)
            self.changed["respelt_tokens"] = int(frequency[usual != seen["word"]].sum())
            seen["word"] = usual
        words, merged_row = _merge_words(seen)
        if known_words is not None:
            words, row = _after_known(words, known_words)
            merged_row = row[merged_row]

        start = np.concatenate(([0], np.cumsum(counts)))
        word, offset, length = (np.empty(start[-1], dtype) for dtype in (np.int32, np.int32, np.uint8))
        while self._parts:
            documents, part = self._parts.pop()
            places = token_positions(start[documents], part.tokens_in_document)
            word[places] = merged_row[part.word_of_token]
            offset[places], length[places] = part.offset_of_token, part.length_of_token
        return {
            "words": words,
            "document_start": start,
            "word_of_token": word,
            "offset_of_token": offset,
            "length_of_token": length,
        }


def _usual_spellings(seen: pd.DataFrame, known: pd.DataFrame | None) -> pd.Series:
    """Each word as the corpus, or else the run that it joins, most often spells it. Ready lists stay as they are."""
    words = seen.sort_values(["tokens", "word"], ascending=[False, True])
    if known is not None:
        words = pd.concat([known.set_axis(-1 - np.arange(len(known))), words])
    english = words["word"][(words["language"] == "en") & (words["pos"] != UNKNOWN_POS)]
    usual = english.groupby(np.array([english_key(word) for word in english.tolist()], object)).transform("first")
    return usual.reindex(seen.index).fillna(seen["word"]).astype(str)


def _merging_key(words: pd.DataFrame) -> pd.DataFrame:
    return words[_KEY].assign(pos=word_class(words["pos"]))


def _merge_words(seen: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The distinct words, sorted, and each seen one's row among them.

    A lemma tagged now NOUN and now PROPN is one word, with its commoner tag. A word from a ready list, which has
    no tag, is the commonest tagged word of its spelling and kind, if there is one.
    """
    seen = seen.assign(untagged=seen["pos"] == UNKNOWN_POS, names=seen["tokens"].where(seen["pos"] == "PROPN", 0))
    seen = seen.sort_values(["untagged", "tokens", "pos"], ascending=[True, False, True])
    commonest = seen.groupby(["language", "word", "kind"], sort=False)["pos"].transform("first")
    key = _merging_key(seen.assign(pos=seen["pos"].mask(seen["untagged"], commonest)))
    groups = seen.groupby([key[name] for name in ("language", "kind", "word", "pos")])
    words = groups[_KEY].first().assign(name_share=groups["names"].sum() / groups["tokens"].sum())
    return words.reset_index(drop=True), groups.ngroup().sort_index().to_numpy()


def _after_known(words: pd.DataFrame, known: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    new, old = _merging_key(words), _merging_key(known).assign(row=np.arange(len(known)))
    row = new.merge(old.drop_duplicates(_KEY), how="left", on=_KEY)["row"]
    spelling = ["language", "word", "kind"]
    loose = new.merge(old.drop_duplicates(spelling), how="left", on=spelling)
    row = row.fillna(loose["row"].where((loose["pos_x"] == UNKNOWN_POS) | (loose["pos_y"] == UNKNOWN_POS)))
    unseen = row.isna()
    row = row.fillna(len(known) + unseen.cumsum() - 1)
    return pd.concat([known, words[unseen]], ignore_index=True), row.to_numpy(np.int64)

"""Choosing a tagger, and running it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossview.tagging.batch import TaggedBatch


@dataclass(frozen=True)
class Tagger:
    name: str
    kinds: dict[str, str]
    description: dict[str, Any]


def word_kinds(topic_pos: Iterable[str] | None = None, perspective_pos: Iterable[str] | None = None) -> dict[str, str]:
    return dict.fromkeys(topic_pos or ("NOUN", "PROPN"), "topic") | dict.fromkeys(
        perspective_pos or ("VERB", "ADJ"), "perspective"
    )


def choose_tagger(
    name: str,
    languages: Sequence[str],
    pipelines: Mapping[str, str | Path] | None = None,
    *,
    topic_pos: Iterable[str] | None = None,
    perspective_pos: Iterable[str] | None = None,
    dictionary: Callable[[], pd.DataFrame] | None = None,
) -> Tagger:
    kinds = word_kinds(topic_pos, perspective_pos)
    return Tagger("builtin", kinds, {"name": "builtin", "kinds": kinds})


@cache
def _analyse(word: str, language: str) -> tuple[str, str]:
    import simplemma

    lemma = simplemma.lemmatize(word, language).lower()
    if len(lemma) < 4 or lemma in "that with have this from they will would para como este haber estar быть".split():
        return lemma, "X"
    if lemma.endswith(("ar", "er", "ir", "ть")) if language != "en" else word.endswith(("ed", "ing")):
        return lemma, "VERB"
    return lemma, "ADJ" if lemma.endswith(("al", "ic", "ive", "ous", "ico", "ivo", "oso", "ый", "ий")) else "NOUN"


def tag_batch(tagger: Tagger, language: str, texts: Sequence[str]) -> TaggedBatch:
    words: dict[tuple[str, str], int] = {}
    rows, counts = [], []
    for text in texts:
        found = [(_analyse(m[0].lower(), language), m) for m in re.finditer(r"[^\W\d_]{1,100}", text)]
        kept = [(words.setdefault(w, len(words)), m.start(), len(m[0])) for w, m in found if w[1] in tagger.kinds]
        rows += kept
        counts.append(len(kept))
    table = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    return TaggedBatch(list(words), table[0], table[1], table[2].astype(np.uint8), np.array(counts, np.int64))

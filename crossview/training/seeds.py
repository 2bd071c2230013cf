"""Topics that the user names, and starts from words of their own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.errors import InputError
from crossview.progress import log
from crossview.training.encoding import vocabulary_of
from crossview.training.tables import seed_shares

if TYPE_CHECKING:
    from crossview.corpus.prepared import Corpus
    from crossview.training.model import Model
    from crossview.training.settings import TrainSettings

MAX_SEED_WORDS = 20_000


class Seed(NamedTuple):
    """One word of a seeded topic. An empty `language` stands for any."""

    label: str
    word: str
    language: str = ""


def read_seeds(seeds: Any) -> tuple[Seed, ...]:
    """From a file or DataFrame, a mapping from each label to its words, or rows. Their order does not matter."""
    if isinstance(seeds, Mapping):
        seeds = [(label, word) for label, own in seeds.items() for word in ([own] if isinstance(own, str) else own)]
    if isinstance(seeds, list | tuple):
        if not all(isinstance(row, list | tuple) and len(row) in (2, 3) for row in seeds):
            raise InputError('Each seed needs a label, as in seeds={"Migration": ["refugee", "border"]}.')
        return _tidied([Seed(*row) for row in seeds]) if seeds else ()

    from crossview.reading.columns import cells_of, match_column
    from crossview.reading.tables import read_table

    table = read_table(seeds, ("label", "word"), expected=("language", "lang"))
    language = match_column(table.columns, "language") or match_column(table.columns, "lang")
    return _tidied([Seed(*row) for row in cells_of(table[["label", "word", *filter(None, [language])]])])


def _tidied(rows: list[Seed]) -> tuple[Seed, ...]:
    from crossview.reading.columns import to_label
    from crossview.reading.sources import require_language
    from crossview.reading.words import normalise_word

    seeds, labels = set(), dict[str, str]()
    for row in rows:
        label, cell, language = (" ".join(to_label(cell).split()) for cell in row)
        for word in filter(None, map(str.strip, cell.replace(";", ",").split(","))):
            if not label:
                raise InputError(f"The seed word {word!r} has no label: name its topic on every row.")
            code = require_language(language) if language not in ("", "NA") else ""
            seeds.add(Seed(labels.setdefault(label.casefold(), label), normalise_word(word).replace("_", " "), code))
    if not 1 <= len(seeds) <= MAX_SEED_WORDS:
        raise InputError(f"--seeds takes from 1 to {MAX_SEED_WORDS:,} words, not {len(seeds):,}.")
    return tuple(sorted(seeds))


def find_seed_words(corpus: Corpus, settings: TrainSettings) -> pd.DataFrame:
    """`seed, topic, row` for each topic word that a seed names and that can be in a topic.

    `seed` is its place in `settings.seeds`, `topic` that of its label, and `row` the word's in `tagged.words`.
    """
    from crossview.corpus.vocabulary import linked_within
    from crossview.dictionaries.links import lemmas_of

    seeds = pd.DataFrame(settings.seeds, columns=Seed._fields, dtype=object).reset_index(names="seed")
    seeds["topic"] = pd.factorize(seeds["label"])[0]
    asked = seeds.merge(pd.DataFrame({"code": corpus.tagged.languages}), how="cross")
    asked = asked[(asked["language"] == "") | (asked["language"] == asked["code"])]
    words = corpus.tagged.words.assign(row=np.arange(len(corpus.tagged.words)))
    usable = corpus.word_is_modelled & (words["kind"] == "topic").to_numpy()
    if not settings.includes_unmatched:
        usable = linked_within(usable, corpus.translations)
    words = words[usable]
    known = pd.DataFrame({"code": words["language"], "word": words["word"].str.replace("_", " "), "row": words["row"]})
    known = known.astype({"code": object, "word": object})
    found = [asked.merge(known, on=["code", "word"])]
    # People write "refugees", and the vocabulary holds lemmas.
    for code, own in asked[~asked["seed"].isin(found[0]["seed"])].groupby("code"):
        found.append(own.assign(word=lemmas_of(own["word"].tolist(), str(code))).merge(known, on=["code", "word"]))
    return pd.concat(found)[["seed", "topic", "row"]]


def seed_rows(corpus: Corpus, settings: TrainSettings) -> NDArray[np.int64]:
    """Rows of (topic, language, topic word) for the sampler, whose first topics are the seeded ones."""
    if not settings.seeds:
        return np.zeros((0, 3), np.int64)
    found, tagged = find_seed_words(corpus, settings), corpus.tagged
    language = pd.Index(tagged.languages).get_indexer(tagged.words["language"].take(found["row"]))
    return np.column_stack([found["topic"], language, vocabulary_of(corpus).number_of_row[found["row"]]])


def with_usable_seeds(corpus: Corpus, settings: TrainSettings) -> TrainSettings:
    """For a part of the corpus that the seeds were written for, which may lack their language."""
    used = find_seed_words(corpus, settings)["seed"].unique() if settings.seeds else ()
    return replace(settings, seeds=tuple(settings.seeds[number] for number in used))


def check_seeds(corpus: Corpus, settings: TrainSettings) -> None:
    """Refuse a topic that none of its words can seed, and name the other words that seed nothing."""
    if not settings.seeds:
        return
    found, languages = find_seed_words(corpus, settings), corpus.tagged.languages
    used = set(found["seed"])
    missing = [seed for number, seed in enumerate(settings.seeds) if number not in used]
    wanted = "topic word of the vocabulary" + " with a translation" * (not settings.includes_unmatched)
    for label in np.delete(settings.seed_labels, found["topic"].unique()):
        raise InputError(
            f"No seed of {str(label)!r} is a {wanted}: {_listed([seed for seed in missing if seed.label == label])}. "
            f"Give nouns in {' or '.join(languages)} that vocabulary.csv lists as modelled."
        )
    if missing:
        log.warning("These seeds are left out, as none is a %s (see vocabulary.csv): %s.", wanted, _listed(missing))


def report_seeded_topics(model: Model) -> None:
    """The text can overrule the seeds, and the label would then mislead."""
    if not model.seeded:
        return
    main, share = seed_shares(model)
    for topic, label in model.seeded.items():
        log.info("%s is topic %d: %s.", label, topic, model.summary["words"][topic])
        if main[topic] != topic:
            log.warning(
                "The topic labelled %r holds only %.0f%% of its seeds' tokens, and topic %d holds more. "
                "Read its words before you trust the label.",
                *(label, 100 * share[topic], main[topic]),
            )


def _listed(seeds: list[Seed], most: int = 30) -> str:
    names = list(dict.fromkeys(f"{seed.word} ({seed.language})" if seed.language else seed.word for seed in seeds))
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)

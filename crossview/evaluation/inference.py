"""The topics of new documents, under a trained model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

import fastgibbs
from crossview.corpus import tag_like
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.errors import InputError
from crossview.evaluation.measures import translation_retrieval
from crossview.parallel import Workers
from crossview.progress import log, progress_bar
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath
from crossview.training.encoding import KINDS, Vocabulary, encode, vocabulary_of
from crossview.training.model import Model
from fastgibbs import inference

SAMPLES, MAX_SAMPLES = 200, 2000

_CELLS_AT_ONCE = 2_000_000
# The files that `infer` writes, by what follows the name that the user gives, and how each one's header starts.
_HEADERS = {"": "id,community,status,", "-tokens": "id,community,offset,", "-unseen": "language,word,pos,kind,tokens,"}


@dataclass(frozen=True, repr=False)
class Inference:
    """New documents with their topics, in the order of the input.

    Attributes:
        shares: (documents, topics) sparse mixtures. The row of a document with no known topic word is empty.
        kind_of_token: 0 for a topic word, 1 for a perspective word, -1 for a word that the model lacks.
        topic_of_token, probability_of_token: The likeliest topic, or -1, and how likely it is.
        corpus_words: The first so many rows of `tagged.words` were in the model's own corpus.
    """

    tagged: TaggedCorpus
    shares: csr_array
    kind_of_token: NDArray[np.int8]
    topic_of_token: NDArray[np.int16]
    probability_of_token: NDArray[np.float32]
    corpus_words: int

    @cached_property
    def documents(self) -> pd.DataFrame:
        """`id, community, status`, the tokens that were used and those `unseen`, and the `main_topic`."""
        start = self.tagged.document_start
        topic_words, perspective_words, unseen = (
            np.diff(np.searchsorted(np.flatnonzero(self.kind_of_token == kind), start)) for kind in (0, 1, -1)
        )
        return self._names(np.arange(len(unseen))).assign(
            status=np.select([topic_words > 0, np.diff(start) > 0], ["ok", "no known topic word"], "empty"),
            topic_words=topic_words,
            perspective_words=perspective_words,
            unseen_words=unseen,
            main_topic=pd.arrays.IntegerArray(self.shares.argmax(axis=1).astype(np.int64), topic_words == 0),
        )

    @property
    def mixtures(self) -> pd.DataFrame:
        """`documents`, with a column for each topic's share. Without a known topic word, all shares are equal."""
        return pd.concat(self._mixtures())

    @property
    def tokens(self) -> pd.DataFrame:
        """A row a noun, verb or adjective: its document, its place in the text, and its likeliest `topic`, if any."""
        return pd.concat(self._tokens(), ignore_index=True)

    @cached_property
    def unseen(self) -> pd.DataFrame:
        """The words that the model lacks, commonest first, and whether its corpus had them but left them out."""
        words = self.tagged.words[["language", "word", "pos", "kind"]]
        tokens = np.bincount(self.tagged.word_of_token[self.kind_of_token < 0], minlength=len(words))
        table = words.assign(tokens=tokens, in_corpus=np.arange(len(words)) < self.corpus_words)[tokens > 0]
        return table.sort_values("tokens", ascending=False, kind="stable", ignore_index=True)

    def retrieval(self) -> pd.DataFrame:
        """For documents of two languages that translate each other and have the same id: in each direction, how
        often the translation has the nearest mixture."""
        language = np.array([each.language for each in self.tagged.communities])[self.tagged.community_of_document]
        rows = self.documents[["id"]].assign(row=np.arange(len(language)))
        sides = [rows[language == code].drop_duplicates("id", keep=False) for code in self.tagged.languages]
        pairs = sides[0].merge(sides[-1], on="id")
        if len(sides) < 2 or len(pairs) < 2:
            raise InputError("--translations needs documents in two languages, where translations have the same id.")
        shares = [self.shares[pairs[column].to_numpy()] for column in ("row_x", "row_y")]
        accuracy = [translation_retrieval(*shares), translation_retrieval(*shares[::-1])]
        codes = list(self.tagged.languages)
        return pd.DataFrame({"from": codes, "to": codes[::-1], "pairs": len(pairs), "accuracy": accuracy})

    def _names(self, documents: NDArray[np.intp]) -> pd.DataFrame:
        tagged = self.tagged
        names = pd.array([community.name for community in tagged.communities], "string")
        ids = tagged.documents["id"].array.take(documents)
        return pd.DataFrame({"id": ids, "community": names.take(tagged.community_of_document[documents])})

    def _mixtures(self) -> Iterator[pd.DataFrame]:
        count, topics = self.shares.shape
        for start in range(0, count, step := _CELLS_AT_ONCE // topics):
            documents, shares = self.documents[start : start + step], self.shares[start : start + step].toarray()
            shares[~shares.any(axis=1)] = 1 / topics
            yield documents.join(pd.DataFrame(shares.astype(float).round(7), documents.index).add_prefix("topic_"))

    def _tokens(self) -> Iterator[pd.DataFrame]:
        tagged, count = self.tagged, len(self.topic_of_token)
        for start in range(0, max(count, 1), step := _CELLS_AT_ONCE // 10):
            tokens = np.arange(start, min(start + step, count))
            words, topics = tagged.words.iloc[tagged.word_of_token[tokens]], self.topic_of_token[tokens]
            yield self._names(np.searchsorted(tagged.document_start, tokens, side="right") - 1).assign(
                offset=tagged.offset_of_token[tokens],
                length=tagged.length_of_token[tokens],
                **{name: words[name].array for name in ("word", "pos", "kind")},
                topic=pd.arrays.IntegerArray(topics, topics < 0),
                probability=np.where(topics < 0, np.nan, self.probability_of_token[tokens].astype(float).round(4)),
            )

    def __repr__(self) -> str:
        unseen, blank = (self.kind_of_token < 0).sum(), self.documents["id"][self.documents["status"] != "ok"]
        lines = [f"Topics of {len(self.documents):,} documents."]
        if unseen:
            words = ", ".join(self.unseen["word"].head(5))
            lines.append(f"The model lacks {unseen:,} of their {len(self.kind_of_token):,} words (commonest: {words}).")
        if len(blank):
            lines.append(f"With no known topic word, and so equal shares: {len(blank):,} (first: id {blank.iloc[0]}).")
        return "\n".join(lines)


def infer(
    run: StrPath,
    sources: Any,
    output: StrPath | None = None,
    *,
    samples: int = SAMPLES,
    seed: int = 0,
    translations: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    **reading: Any,
) -> Inference:
    """Tag new documents as the run's own were, and find their topics under its model.

    Args:
        sources: As for `prepare`. A community that the model lacks gets its language's pooled perspectives.
        output: A CSV file for the mixtures. Beside NAME.csv go NAME-tokens.csv and NAME-unseen.csv.
        samples: Sweeps to average over, for each document.
        translations: Documents with the same id translate each other; report `Inference.retrieval`.
        overwrite: Replace files that `infer` did not write.
        **reading: `by`, `language`, `text_column`, `group_by` and `pipelines`, as for `prepare`.

    Example:
        >>> infer("news", {"en": ["The central bank raised interest rates."]}).mixtures
    """
    workers = Workers(threads)
    if not 1 <= samples <= MAX_SAMPLES or seed < 0:
        raise InputError(f"--samples must be from 1 to {MAX_SAMPLES:,}, and --seed must not be negative.")
    paths = [] if output is None else _output_paths(Path(output).expanduser(), overwrite)
    result = infer_tagged(
        Run(run).model(), tag_like(run, sources, threads=threads, **reading), samples, seed, workers.cores
    )
    log.info("%r", result)
    for source, target, pairs, accuracy in result.retrieval().to_numpy() if translations else ():
        log.info(f"From {source} to {target}, the translation is the nearest of {pairs:,} for {accuracy:.1%}.")
    if paths:
        for table, path in zip((result._mixtures(), result._tokens(), result.unseen), paths, strict=True):
            write_csv(table, path)
        log.info("Wrote %s, with %s and %s.", paths[0], paths[1].name, paths[2].name)
    return result


def _output_paths(output: Path, overwrite: bool) -> list[Path]:
    if output.suffix.lower() != ".csv":
        raise InputError(f"The output is a CSV file, so its name must end in .csv; {output} does not.")
    paths = [output.with_stem(output.stem + ending) for ending in _HEADERS]
    for path, header in zip(paths, _HEADERS.values(), strict=True):
        if path.exists() and not overwrite:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if not file.read(100).replace('"', "").startswith(header):
                    raise InputError(f"{path} already holds something else. Choose another name, or add --overwrite.")
    return paths


def infer_tagged(
    model: Model, tagged: TaggedCorpus, samples: int = SAMPLES, seed: int = 0, threads: int = 1
) -> Inference:
    """`infer` in memory. The rows of `tagged.words` must begin with the model's own, as `tag_like` leaves them."""
    vocabulary = vocabulary_of(model.corpus)
    known = len(vocabulary.kind_of_row)
    kind_of_row = np.pad(vocabulary.kind_of_row, (0, len(tagged.words) - known), constant_values=-1)
    speakers = [_speakers(model, community) for community in tagged.communities]
    distinct = list(dict.fromkeys(speakers))
    relabelled = replace(
        tagged,
        communities=tuple(model.corpus.tagged.communities[each[0]] for each in distinct),
        community_of_document=np.array([distinct.index(each) for each in speakers])[tagged.community_of_document],
    )
    arrays = encode(relabelled, replace(vocabulary, kind_of_row=kind_of_row), np.ones(len(tagged.documents), np.bool_))
    fixed = _topics(model, vocabulary, arrays, distinct)
    with progress_bar("Inferring", len(tagged.documents)) as advance:
        result = inference.infer(arrays, fixed, samples, seed, threads, advance)

    kinds = kind_of_row[tagged.word_of_token]
    topics, probabilities = np.zeros(len(kinds), np.int16), np.zeros(len(kinds), np.float32)
    for kind in range(len(KINDS)):
        topics[kinds == kind], probabilities[kinds == kind] = result.assignments[kind], result.probabilities[kind]
    topics[probabilities == 0] = -1
    return Inference(tagged, result.mixtures, kinds, topics, probabilities, known)


def _speakers(model: Model, community: Community) -> tuple[int, ...]:
    """The model's communities whose perspectives stand for this one's: itself, or else all of its language."""
    known = model.corpus.tagged.communities
    if community in known:
        return (known.index(community),)
    numbers = tuple(number for number, each in enumerate(known) if each.language == community.language)
    if len(numbers) > 1:
        log.info(f"The model has no community {community.name}, so the perspectives of all in its language are pooled.")
    return numbers


def _topics(
    model: Model, vocabulary: Vocabulary, arrays: fastgibbs.Corpus, speakers: list[tuple[int, ...]]
) -> inference.Topics:
    chain, settings = model.reported, model.settings
    word_counts = [
        reduce(add, (chain.word_counts[each][rows[language]] for each in numbers)).toarray()
        for numbers, language in zip(speakers, arrays.language_of_community, strict=True)
        for rows in vocabulary.rows
    ]
    assert settings.alpha is not None
    priors = fastgibbs.Priors(settings.alpha, settings.beta, settings.perspective_beta)
    concepts = vocabulary.concept_numbers(chain.concepts), chain.concept_counts.toarray()
    return inference.fixed_topics(arrays, *concepts, np.concatenate(word_counts), priors, within_language=False)

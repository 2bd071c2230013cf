"""The topics of new documents, under a trained model."""

from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

import fastgibbs
from crossview.corpus import tag_like
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.errors import InputError
from crossview.evaluation.inferred import Inference
from crossview.parallel import Workers
from crossview.progress import log, progress_bar
from crossview.reading import Source, parse_sources
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath
from crossview.training.encoding import KINDS, Vocabulary, encode, vocabulary_of
from crossview.training.model import Model
from crossview.training.settings import TrainSettings
from fastgibbs import inference

SAMPLES, MAX_SAMPLES = 200, 2000

# The files that `infer` writes, by what follows the name that the user gives, and how each one's header starts.
_HEADERS = {"": "id,community,status,", "-tokens": "id,community,offset,", "-unseen": "language,word,pos,kind,tokens,"}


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
        **reading: `prepare`'s `by`, `language`, `metadata`, `encoding`, `text_column`, `group_by` and `pipelines`.

    Example:
        >>> infer("news", {"en": ["The central bank raised interest rates."]}).mixtures
    """
    workers = Workers(threads)
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"--samples must be from 1 to {MAX_SAMPLES:,}, not {samples}.")
    TrainSettings(seed=seed)  # Refuses one out of range.
    model = Run(run).model()
    parsed = parse_sources(sources, language=model.corpus.tagged.languages[0])
    paths = [] if output is None else _output_paths(Path(output).expanduser(), parsed, overwrite)
    result = infer_tagged(model, tag_like(run, sources, threads=threads, **reading), samples, seed, workers.cores)
    log.info("%r", result)
    for source, target, pairs, accuracy in result.retrieval().to_numpy() if translations else ():
        log.info(f"From {source} to {target}, the translation is the nearest of {pairs:,} for {accuracy:.1%}.")
    if paths:
        for table, path in zip((result.mixture_parts(), result.token_parts(), result.unseen), paths, strict=True):
            write_csv(table, path)
        log.info("Wrote %s, with %s and %s.", paths[0], paths[1].name, paths[2].name)
    return result


def _output_paths(output: Path, sources: list[Source], overwrite: bool) -> list[Path]:
    if output.suffix.lower() != ".csv":
        raise InputError(f"The output is a CSV file, so its name must end in .csv; {output} does not.")
    for parent in filter(Path.is_file, output.parents):
        raise InputError(f"{parent} is a file, not a folder.")
    paths = [output.with_stem(output.stem + ending) for ending in _HEADERS]
    for path, header in zip(paths, _HEADERS.values(), strict=True):
        if path.exists() and any(source.path and path.samefile(source.path) for source in sources):
            raise InputError(f"{path} is one of the sources. Choose another name for the output.")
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
    seed_counts = None if chain.seed_counts is None else chain.seed_counts.tocoo()
    return inference.fixed_topics(
        arrays, *concepts, np.concatenate(word_counts), priors, within_language=False, seed_counts=seed_counts
    )

"""Fit a model: run its chains, here or on a cluster, and turn their sums into estimates."""

from collections.abc import Callable, Iterator
from time import monotonic

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

import fastgibbs
from crossview.corpus.prepared import Corpus
from crossview.parallel import Workers
from crossview.progress import progress_bar
from crossview.training.encoding import Vocabulary, dictionary_weights, encode, kind_of_token, vocabulary_of
from crossview.training.model import Chain, Model
from crossview.training.sampling import Problem, Sampler, Snapshot, document_sums
from crossview.training.seeds import check_seeds, seed_rows
from crossview.training.settings import TrainSettings

CHECKPOINT_SECONDS = 15.0
_LOCAL = Workers()


def fit(corpus: Corpus, settings: TrainSettings, workers: Workers = _LOCAL) -> Model:
    """Train a model in memory. The same corpus and settings give the same model, whatever the workers."""
    problem = pose(corpus, settings)
    check_seeds(corpus, settings)
    snapshots = run_chains(problem, workers, load=lambda chain: None, save=lambda chain, snapshot: None)
    return Model.of(corpus, problem.settings, (estimate(corpus, problem, snapshot) for snapshot in snapshots))


def pose(corpus: Corpus, settings: TrainSettings) -> Problem:
    vocabulary = vocabulary_of(corpus)
    arrays = encode(corpus.tagged, vocabulary, corpus.document_is_modelled)
    settings = settings.completed(len(arrays.topic_words), int(corpus.document_is_modelled.sum()))
    return Problem(arrays, dictionary_weights(corpus, vocabulary), settings, seed_rows(corpus, settings))


def run_chains(
    problem: Problem, workers: Workers, load: Callable[[int], Snapshot | None], save: Callable[[int, Snapshot], None]
) -> Iterator[Snapshot]:
    """Yield each chain's last snapshot. A chain starts from what `load` gives, and is saved now and then."""
    settings = problem.settings
    with progress_bar("Sampling", settings.chains * settings.sweeps) as advance:
        if workers.scheduler is None:
            for chain in range(settings.chains):
                yield _run_here(Sampler(problem, chain, load(chain)), chain, workers.cores, save, advance)
            return
        snapshots = [load(chain) for chain in range(settings.chains)]
        advance(sum(map(_sweeps, snapshots)))
        while unfinished := [chain for chain, done in enumerate(snapshots) if _sweeps(done) < settings.sweeps]:
            jobs = [(problem, chain, snapshots[chain], workers.threads or 1) for chain in unfinished]
            for chain, snapshot in zip(unfinished, workers.map(_run_a_while, jobs), strict=True):
                advance(_sweeps(snapshot) - _sweeps(snapshots[chain]))
                snapshots[chain] = snapshot
                save(chain, snapshot)
    yield from filter(None, snapshots)


def _sweeps(snapshot: Snapshot | None) -> int:
    return int(snapshot["sweeps"]) if snapshot else 0


def _run_here(
    sampler: Sampler, chain: int, threads: int, save: Callable[[int, Snapshot], None], advance: Callable[[float], None]
) -> Snapshot:
    advance(sampler.state.sweeps)
    saved = monotonic()
    while not sampler.finished:
        sampler.step(threads)
        advance(1)
        more_chains_follow = sampler.finished and chain + 1 < sampler.problem.settings.chains
        if monotonic() - saved >= CHECKPOINT_SECONDS or more_chains_follow:
            save(chain, sampler.snapshot())
            saved = monotonic()
    return sampler.snapshot()


def _run_a_while(job: tuple[Problem, int, Snapshot | None, int]) -> Snapshot:
    problem, chain, snapshot, threads = job
    sampler = Sampler(problem, chain, snapshot)
    # Longer than on one machine, because the corpus travels each time.
    deadline = monotonic() + 4 * CHECKPOINT_SECONDS
    while True:
        sampler.step(threads)
        if sampler.finished or monotonic() >= deadline:
            return sampler.snapshot()


def estimate(corpus: Corpus, problem: Problem, snapshot: Snapshot) -> Chain:
    """Posterior means from a finished chain, with topics renumbered from the largest down."""
    vocabulary, arrays, samples = vocabulary_of(corpus), problem.arrays, np.float32(snapshot["samples"])
    sums_of_community = np.split(snapshot["word_sums"], fastgibbs.first_rows(arrays)[1:-1])
    topic_rows = np.array(arrays.topic_vocabulary)[arrays.language_of_community]
    sizes = sum(sums[:rows].sum(axis=0) for sums, rows in zip(sums_of_community, topic_rows, strict=True))
    order = np.argsort(-sizes, kind="stable")
    number_of_topic = np.argsort(order).astype(np.uint16)

    kinds = kind_of_token(corpus.tagged, vocabulary, corpus.document_is_modelled)
    topic_of_token = np.full(len(kinds), -1, np.int16)
    for kind, name in enumerate(fastgibbs.Assignments._fields):
        topic_of_token[kinds == kind] = number_of_topic[snapshot[name]]
    documents = document_sums(snapshot, len(arrays.community_of_document))
    seed_counts = problem.seed_counts(snapshot["concepts"])
    return Chain(
        concepts=vocabulary.concept_rows(snapshot["concepts"]),
        concept_counts=csr_array(snapshot["concept_sums"][:, order], dtype=np.float32) / samples,
        word_counts=tuple(
            _by_corpus_row(sums[:, order], vocabulary, language) / samples
            for sums, language in zip(sums_of_community, arrays.language_of_community, strict=True)
        ),
        mixtures=documents._replace(topics=number_of_topic[documents.topics]).mixtures(problem.topics),
        topic_of_token=topic_of_token,
        trace_sweeps=snapshot["trace_sweeps"],
        log_likelihood=snapshot["log_joint"],
        topic_share_trace=(snapshot["topic_sizes"][:, order] / len(arrays.topic_words)).astype(np.float32),
        seeded_topics=number_of_topic[: len(problem.settings.seed_labels)].astype(np.int32),
        seed_counts=None if seed_counts is None else seed_counts.tocsr()[:, order],
    )


def _by_corpus_row(sums: NDArray[np.int32], vocabulary: Vocabulary, language: int) -> csr_array:
    rows = np.concatenate([vocabulary.rows[0][language], vocabulary.rows[1][language]])
    numbers, topics = np.nonzero(sums)
    shape = len(vocabulary.number_of_row), sums.shape[1]
    return coo_array((sums[numbers, topics].astype(np.float32), (rows[numbers], topics)), shape=shape).tocsr()

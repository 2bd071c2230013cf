"""Check 5: several shards, which see each other's moves late, against the exact sampler with one."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

import fastgibbs
from crossview.diagnostics.alignment import overlap
from crossview.pages import COLOURS
from crossview.validation.enumeration import Floats
from crossview.validation.planted import Planted, plant
from crossview.validation.results import Check, Measure
from crossview.validation.subject import Subject, as_assignments, seeds, states

_EVERY, _CLIMB = 5, 80
# Late counts leave a few more tokens in topics where their word is rare. This is about 0.5% of the log joint.
_TOLERATED_GAP = 0.03


class _Path(NamedTuple):
    """Log joints for each token, from random starts and from the truth; and the topics that the latter settles on."""

    climbs: Floats
    settled: Floats
    topics: csr_array

    def sweeps_to_reach(self, level: float) -> float:
        climb = np.maximum.accumulate(self.climbs.mean(axis=0))
        return float(np.interp(level, climb, _EVERY * np.arange(len(climb)), right=np.inf))


def check_threads(subject: Subject, quick: bool, random: np.random.Generator) -> Check:
    planted = plant(12, 2000 if quick else 4000, random)
    chain_seeds, draws = seeds(random, 3 if quick else 5), 20 if quick else 80
    exact = _follow(Subject(), planted, 1, chain_seeds, draws)
    paths, measures = {"1 shard (exact)": exact}, []
    most_of_the_way = np.interp(0.8, [0, 1], [exact.climbs[:, 0].mean(), exact.settled.mean()])
    for shards in (4,) if quick else (2, 16):
        case = f"{shards} shards"
        path = paths[case] = _follow(subject, planted, shards, chain_seeds, draws)
        slowness = path.sweeps_to_reach(most_of_the_way) / exact.sweeps_to_reach(most_of_the_way)
        gap, alike = path.settled.mean() - exact.settled.mean(), np.median(overlap(path.topics, exact.topics))
        measures += [
            *_bookkeeping(subject, planted, shards, chain_seeds[0], case),
            Measure(case, "gap in the log joint, for each token", abs(gap), _TOLERATED_GAP),
            Measure(case, "median overlap of topics", alike, 0.965, at_least=True),
            Measure(case, "sweeps to climb 80% of the way, as a ratio", slowness, 1.6),
        ]

    figure = Figure(figsize=(9, 3.2))
    climbing, settled = figure.subplots(1, 2)
    for (name, path), colour in zip(paths.items(), COLOURS, strict=False):
        climbing.plot(_EVERY * np.arange(path.climbs.shape[1]), path.climbs.T, color=colour, linewidth=1)
        settled.plot(_EVERY * np.arange(draws), path.settled, color=colour, linewidth=1, label=name)
    climbing.set(title="From random starts", xlabel="sweeps", ylabel="log joint for each token")
    settled.set(title="From the planted topics", xlabel="sweeps after warm-up")
    figure.legend(loc="outside lower center", ncols=len(paths))
    return Check(
        "Threads",
        "A large corpus is cut into shards, which threads sample side by side and which see each other's moves only "
        "after a sweep. That is an approximation. It must climb about as fast as the exact sampler and settle a little "
        "below it on the same topics, lose no count, and give the same result on any number of threads.",
        measures,
        figure,
        "Chains from random starts may end in different modes, so levels are compared from a common start.",
    )


def _follow(subject: Subject, planted: Planted, shards: int, chain_seeds: list[int], draws: int) -> _Path:
    design, words, truth = planted
    tokens, threads = sum(map(len, words)), min(shards, 2)
    climbs = []
    for seed in chain_seeds[1:]:
        state = subject.start(design, words, seed, shards)
        start = fastgibbs.log_joint(state)
        climbs.append([start, *map(fastgibbs.log_joint, states(state, _CLIMB // _EVERY, _EVERY, 0, threads))])
    state = subject.start(design, words, chain_seeds[0], shards, assignments=as_assignments(truth))
    settled, topics = [], []
    for drawn in states(state, draws, _EVERY, 80, threads):
        settled.append(fastgibbs.log_joint(drawn))
        topics.append(planted.counts(0, drawn.assignments.topic_of_token))
    return _Path(np.array(climbs) / tokens, np.array(settled) / tokens, sum(topics[1:], topics[0]))


def _bookkeeping(subject: Subject, planted: Planted, shards: int, seed: int, case: str) -> list[Measure]:
    design, words, _ = planted
    alone, shared = (next(states(subject.start(design, words, seed, shards), 1, 10, 0, threads)) for threads in (1, 4))
    differing = np.count_nonzero(np.concatenate(alone.assignments) != np.concatenate(shared.assignments))
    saved = {"assignments": shared.assignments, "link_counts": shared.link_counts, "sweeps": shared.sweeps}
    drift = abs(fastgibbs.log_joint(subject.start(design, words, seed, shards, **saved)) - fastgibbs.log_joint(shared))
    return [
        Measure(case, "tokens that differ between 1 and 4 threads", int(differing), 0),
        Measure(case, "change in the log joint on counting afresh", drift, 1e-6),
    ]

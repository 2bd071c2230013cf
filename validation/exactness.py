"""Check 1: the sampler against enumeration, and enumeration against PyMC."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pymc.model.transform.conditioning import remove_value_transforms

import fastgibbs
from crossview.models import NO_WORD, Design, Words, declare
from crossview.models.design import Integers
from crossview.validation.enumeration import Enumeration, Floats, enumerate_posterior
from crossview.validation.results import Check, Measure, by_arviz, largest_error
from crossview.validation.subject import Subject, seeds, states
from crossview.validation.tiny import CONCEPTS_OF_VARIANT, tiny_corpus

_MIXED = [(0, [0, 1], [0, 1]), (1, [1, 0], [2]), (2, [0, 2], [0]), (0, [2], [1])]
_REPEATS = [(0, [0, 0], [0, 0]), (0, [0], [0]), (1, [1, 1], [1]), (1, [2], [])]
_CROWDED = [(0, [0], [0] * 5 + [1] * 4), (0, [1], [1, 1]), (1, [1], [0])]
_TRILINGUAL = [(0, [0, 1], [0]), (1, [0, 1], [2]), (3, [0, 1], [1]), (3, [2], [])]
# Links of three words and of two, which share words in each language.
_TRIPLES = [(0, 0, 0), (0, 1, 0), (1, 1, NO_WORD), (1, NO_WORD, 1), (NO_WORD, 0, 1), (NO_WORD, NO_WORD, 2)]
_SPARSE = (0.05, 0.3, 0.25)
_DEFAULT = CONCEPTS_OF_VARIANT["multiple-static-include"]

CASES = {
    **{variant: tiny_corpus(_MIXED, concepts, 2) for variant, concepts in CONCEPTS_OF_VARIANT.items()},
    "three languages": tiny_corpus(_TRILINGUAL, _TRIPLES, 2),
    "seeded topics": tiny_corpus(_MIXED[:3], _DEFAULT, 4, seed_counts=[(0, 0, 2), (3, 0, 1), (1, 1, 1), (3, 1, 3)]),
    "three languages, seeded": tiny_corpus(_TRILINGUAL, _TRIPLES, 2, seed_counts=[(1, 0, 2), (2, 1, 1), (5, 1, 2)]),
    "repeated words, 3 topics": tiny_corpus(_REPEATS, _DEFAULT, 3),
    "crowded documents, 18 topics": tiny_corpus(_CROWDED, _DEFAULT, 18),
    "one language, 35 topics": tiny_corpus(
        [(0, [0, 1, 0], [0, 1]), (2, [0], [1]), (0, [2], [0])],
        [(word, NO_WORD) for word in range(3)],
        35,
        _SPARSE,
    ),
    "two nouns, 18 topics": tiny_corpus(
        [(0, [0, 1], [0, 0, 1]), (0, [0, 2], [0, 1]), (1, [1], [2])], _DEFAULT, 18, _SPARSE
    ),
    "a word with 18 translations": tiny_corpus(
        [(0, [0, 0], [0]), (1, [17, 3], [1])], [(0, word) for word in range(18)], 2, (0.4, 0.05, 0.25)
    ),
}
_ALSO_IN_PYMC = (*CONCEPTS_OF_VARIANT, "three languages", "seeded topics")
# Each language is awake at some of these sweeps.
_ESTIMATE_EVERY = 7


def check_enumeration(subject: Subject, quick: bool, random: np.random.Generator) -> Check:
    figure = Figure()
    axes, measures = figure.subplots(), []
    for (case, (design, words)), seed in zip(CASES.items(), seeds(random, len(CASES)), strict=True):
        exact = enumerate_posterior(design, words)
        chains = (subject.start(design, words, seed, by_word=by_word) for by_word in (False, True))
        errors = np.concatenate([sampler_errors(chain, exact, sweeps=8000 if quick else 50_000) for chain in chains])
        measures.append(largest_error(case, errors))
        if case in _ALSO_IN_PYMC:
            gap = density_gap(design, words, exact, random, points=5 if quick else 50)
            measures.append(Measure(case, "largest gap to PyMC's log-density", gap, 1e-9))
        axes.plot(errors, [case] * len(errors), "|", markersize=11, alpha=0.6)
        axes.plot(np.array([-1, 1]) * largest_error(case, errors).limit, [case] * 2, "k.")
    axes.invert_yaxis()
    axes.set_xlabel("sampler − exact value, in Monte Carlo standard errors")
    return Check(
        "Exact enumeration",
        "On corpora of a few tokens every assignment can be listed, which gives the posterior exactly. The sampler "
        "must match it, whether it sweeps by document or by word, in how often each two tokens share a topic, how "
        "often the likeliest whole assignments and each topic number occur, how often each token is in a seeded topic, "
        "the concept counts and the log joint. The listed probabilities must equal PyMC's own.",
        measures,
        figure,
        "A stroke for each quantity. The dots are the limits.",
    )


def sampler_errors(state: fastgibbs.State, exact: Enumeration, sweeps: int) -> Floats:
    """Each quantity's mean along the chain less its exact mean, in Monte Carlo standard errors."""
    topics, estimates = [], []
    for drawn in states(state, sweeps, warmup=100):
        topics.append(np.concatenate(drawn.assignments))
        if drawn.sweeps % _ESTIMATE_EVERY == 0:
            estimates.append([*fastgibbs.concept_counts(drawn).sum(axis=1), fastgibbs.log_joint(drawn)])
    sampled, listed = np.array(topics, np.int64), np.hstack([exact.z, exact.x])

    partitions, partition_of_row = np.unique(_partition_codes(listed), return_inverse=True)
    likeliest = partitions[np.argsort(-np.bincount(partition_of_row, exact.probability))[:10]]
    # The sampler leaves out of its log joint what no assignment changes.
    constant = sum(urn.log_probability() for name, urn in exact.urns.items() if name.startswith(("switch", "back")))
    listed_estimates = np.column_stack([exact.urns["phi"].counts.sum(axis=1), exact.log_joint - constant])
    every_topic, first = np.eye(state.topics), np.bincount(listed[:, 0], exact.probability, state.topics)
    first[exact.named :] = first[exact.named :].sum() / max(state.topics - exact.named, 1)
    comparisons: list[tuple[Any, ...]] = [
        (_same_topic(sampled), _same_topic(listed), exact.probability),
        (*(_partition_codes(rows)[:, None] == likeliest for rows in (sampled, listed)), exact.probability),
        (np.array(estimates), listed_estimates, exact.probability),
        (every_topic[sampled[:, 0]], every_topic, first),
        *((sampled == topic, listed == topic, exact.probability) for topic in range(exact.named)),
    ]
    return np.concatenate([_errors(*comparison) for comparison in comparisons])


def density_gap(design: Design, words: Words, exact: Enumeration, random: np.random.Generator, points: int) -> float:
    """The largest difference from PyMC's log-density, at random assignments and parameters."""
    model = remove_value_transforms(declare(design, words))
    log_density, gaps = model.compile_logp(mode="FAST_COMPILE"), []
    for row in random.integers(len(exact.z), size=points):
        parameters = {
            name: random.dirichlet(np.ones(urn.counts.shape[-1]), urn.counts.shape[1:-1])
            for name, urn in exact.urns.items()
        }
        point = {name: value[0] if name.startswith("switch") else value for name, value in parameters.items()}
        point |= {"z": exact.z[row], "x": exact.x[row]}
        theirs = log_density({variable.name: point[variable.name] for variable in model.value_vars})
        gaps.append(theirs - exact.log_density(row, parameters))
    return float(np.abs(gaps).max())


def _same_topic(topics: Integers) -> Floats:
    first, second = np.triu_indices(topics.shape[1], 1)
    return topics[:, first] == topics[:, second]


def _partition_codes(topics: Integers) -> Integers:
    """A number for each row that tells which of its tokens share a topic, whatever the topics are called."""
    first_in_topic = (topics[:, :, None] == topics[:, None, :]).argmax(axis=2)
    return first_in_topic @ np.cumprod([1, *range(1, topics.shape[1])])


def _errors(sampled: Floats, listed: Floats, probability: Floats) -> Floats:
    # Tokens that are bound to one another give equal columns.
    _, distinct = np.unique([hash(column.tobytes()) for column in np.vstack([listed, sampled]).T], return_index=True)
    sampled, listed = sampled[:, np.sort(distinct)], listed[:, np.sort(distinct)]
    mean = probability @ listed
    # No chain does much better than independent draws, but one that misses a rare event would claim to.
    standard_error = np.sqrt(probability @ (listed - mean) ** 2 / len(sampled)) + 1e-9
    varies = sampled.min(axis=0) != sampled.max(axis=0)
    standard_error[varies] = np.maximum(standard_error[varies], by_arviz("mcse", sampled[None, :, varies]))
    return (sampled.mean(axis=0) - mean) / standard_error

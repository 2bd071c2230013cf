"""The exact posterior of a tiny corpus, by listing every assignment. It shares no code with the sampler."""

from collections.abc import Iterator
from itertools import product
from math import perm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp, softmax

from crossview.models import Design, Words
from crossview.models.design import Integers

Floats = NDArray[np.float64]
_BACKGROUND = -1


class Urn(NamedTuple):
    """A Dirichlet prior, and the counts drawn from it: (states, ..., outcomes)."""

    counts: Integers
    prior: float | NDArray[np.floating]

    def log_probability(self) -> Floats:
        """Of the draws in their order, with the Dirichlet variable integrated out."""
        return _log_beta(self.counts + self.prior) - _log_beta(np.zeros_like(self.counts[:1]) + self.prior)

    def log_posterior_density(self, value: Floats) -> Floats:
        exponents = self.counts + self.prior
        return ((exponents - 1) * np.log(value)).reshape(len(exponents), -1).sum(axis=1) - _log_beta(exponents)


class Enumeration(NamedTuple):
    """A row for each assignment of topics and concepts, up to a renumbering of the topics that are alike.

    Attributes:
        urns: Under the names of the model's Dirichlet and Beta variables.
        log_joint: ln p(z, x, c, words).
        probability: The posterior probability of the row and all its renumberings.
        named: The first so many topics keep their numbers. They include all that are seeded.
    """

    z: Integers
    x: Integers
    urns: dict[str, Urn]
    log_joint: Floats
    probability: Floats
    named: int

    def log_density(self, row: int, parameters: dict[str, Floats]) -> float:
        """ln p(z, x, words, parameters) at a row's z and x. It is the joint times the parameters' posterior."""
        rows = (self.z == self.z[row]).all(axis=1) & (self.x == self.x[row]).all(axis=1)
        densities = [
            Urn(urn.counts[rows], urn.prior).log_posterior_density(parameters[name]) for name, urn in self.urns.items()
        ]
        return float(logsumexp(self.log_joint[rows] + sum(densities)))


def enumerate_posterior(design: Design, words: Words) -> Enumeration:
    document, community, language = design.document_of_token, design.community_of_token, design.language_of_token
    concepts_of_token = [
        [index for index, concept in enumerate(design.concepts) if concept[side] == word] or [_BACKGROUND]
        for word, side in zip(words.topic, language.topic, strict=True)
    ]
    named = max((topic + 1 for _, topic, _ in design.seed_counts), default=0)
    assignments = [
        (z, x, c)
        for z in _partitions(len(words.topic), design.topics, named)
        for x in product(*(set(np.array(z)[document.topic == own]) for own in document.perspective))
        for c in product(*concepts_of_token)
    ]
    z, x, c = (np.array(column, np.int64) for column in zip(*assignments, strict=True))

    def count(sizes: tuple[int, ...], tokens: NDArray[np.bool_], *indices: Integers) -> Integers:
        counts = np.zeros((len(z), *sizes), np.int64)
        np.add.at(counts, (np.arange(len(z))[:, None], *(index[..., tokens] for index in indices)), 1)
        return counts

    matched = c[0] != _BACKGROUND
    in_document = count((len(design.topic_lengths), design.topics), matched | ~matched, document.topic, z)
    urns = {
        "theta": Urn(in_document, design.alpha),
        "phi": Urn(count((design.topics, len(design.concepts)), matched, z, c), design.beta + design.seed_table),
    }
    for own in np.unique(community.perspective):
        sizes = design.topics, design.perspective_vocabulary[design.language_of_community[own]]
        counts = count(sizes, community.perspective == own, x, words.perspective)
        urns[f"psi_{own}"] = Urn(counts, design.perspective_beta)
    for side in np.unique(language.topic):
        if relegated := design.relegated(side):
            spoken, places = language.topic == side, np.searchsorted(relegated, words.topic)
            urns[f"switch_{side}"] = Urn(count((2,), spoken, matched.astype(np.int64)), 1)
            urns[f"background_{side}"] = Urn(count((len(relegated),), spoken & ~matched, places), design.beta)

    followed = in_document[np.arange(len(z))[:, None], document.perspective, x]
    log_joint = np.log(followed / np.array(design.topic_lengths)[document.perspective]).sum(axis=1)
    log_joint += sum(urn.log_probability() for urn in urns.values())
    renumberings = [float(perm(design.topics - named, max(used - named, 0))) for used in z.max(axis=1) + 1]
    return Enumeration(z, x, urns, log_joint, softmax(log_joint + np.log(renumberings)), named)


def _partitions(tokens: int, topics: int, named: int) -> Iterator[tuple[int, ...]]:
    """Every z whose topics, after the `named` ones, are numbered in the order in which they first appear."""
    if tokens == 0:
        yield ()
        return
    for start in _partitions(tokens - 1, topics, named):
        for topic in range(min(max((*start, named - 1)) + 2, topics)):
            yield (*start, topic)


def _log_beta(exponents: NDArray[np.floating]) -> Floats:
    """For each state, the sum of the log multivariate Beta functions over the last axis."""
    logs = gammaln(exponents).sum(axis=-1) - gammaln(exponents.sum(axis=-1))
    return logs.reshape(len(exponents), -1).sum(axis=1)

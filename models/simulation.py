"""Synthetic corpora from the model's prior."""

from typing import NamedTuple

import numpy as np
import pymc as pm

from crossview.models.design import Design, Words
from crossview.models.generative import declare, tokens_of_variables


class Simulation(NamedTuple):
    """A corpus's words, which may include nulls, and the true topic of each."""

    words: Words
    topics: Words


def simulate(design: Design, draws: int = 1, seed: int = 0) -> list[Simulation]:
    """Draw parameters, topics and words from the prior, afresh for each corpus."""
    model, variables = declare(design), tokens_of_variables(design)
    names = ["z", "x", *variables]
    # The graph is a few array operations, which take longer to compile than to interpret.
    draw = pm.compile([], [model[name] for name in names], random_seed=seed, mode="FAST_COMPILE")
    simulations = []
    for _ in range(draws):
        z, x, *drawn = draw()
        words = Words(np.empty_like(z), np.empty_like(x))
        for (kind, tokens), values in zip(variables.values(), drawn, strict=True):
            words[kind][tokens] = values
        simulations.append(Simulation(words, Words(z, x)))
    return simulations

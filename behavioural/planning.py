"""The power of the sphere task's default analysis, by simulation."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from crossview.behavioural.model import MixedLogit
from crossview.behavioural.settings import Stimuli
from crossview.behavioural.simulation import Population, count_participants, simulate
from crossview.behavioural.task import INTERACTION, MODELS
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import progress_bar

MAX_RUNS = 100_000
_RUNS_IN_A_JOB = 25


def power(
    sizes: Sequence[int] = (10, 20, 40, 80),
    population: Population | None = None,
    stimuli: Stimuli | None = None,
    *,
    runs: int = 200,
    alpha: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
) -> pd.DataFrame:
    """How often the default analysis finds the language-by-size interaction, by participants in each language.

    The columns are `participants_per_language, power, lower, upper, runs, failed`. The interval is a 95% Wilson
    interval for the simulation's own error. A run that cannot be fitted is `failed`, and counts as finding nothing.
    """
    population, stimuli = population or Population(), stimuli or Stimuli()
    if not 1 <= runs <= MAX_RUNS or not 0 < alpha < 1:
        raise InputError(f"Power needs 1 to {MAX_RUNS:,} runs, and an alpha between 0 and 1.")
    p_values: dict[int, list[float]] = {size: [] for size in sorted(sizes)}
    for size in p_values:
        count_participants(size, population, stimuli)
    jobs = [(size, range(runs)[at : at + _RUNS_IN_A_JOB]) for size in p_values for at in range(0, runs, _RUNS_IN_A_JOB)]
    with progress_bar("Simulating", runs * len(p_values)) as advance:
        done = Workers(threads).map(partial(_interaction_p_values, population, stimuli, seed), jobs)
        for (size, _), batch in zip(jobs, done, strict=True):
            p_values[size] += batch
            advance(len(batch))
    rows = []
    for size, values in p_values.items():
        test = binomtest(sum(value < alpha for value in values), runs)
        rows.append((size, test.statistic, *test.proportion_ci(method="wilson"), runs, np.isnan(values).sum()))
    return pd.DataFrame(rows, columns=["participants_per_language", "power", "lower", "upper", "runs", "failed"])


def _interaction_p_values(population: Population, stimuli: Stimuli, seed: int, job: tuple[int, range]) -> list[float]:
    size, runs = job
    values = []
    for run in runs:
        trials = simulate(size, population, stimuli, (seed, size, run))
        try:
            tests = MixedLogit(MODELS["default"].formula, trials[trials["conflict"] == 1]).fit().anova()
            values.append(tests.set_index("term")["p"][INTERACTION])
        except InputError:
            values.append(np.nan)
    return values

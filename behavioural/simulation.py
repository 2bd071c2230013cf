"""Synthetic participants for the sphere task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import brentq
from scipy.special import expit

from crossview.behavioural.settings import Stimuli
from crossview.behavioural.task import with_signs
from crossview.errors import InputError

# Gutiérrez et al. (2016), section 5.2.
PAPER_RATES = {"en": (0.66, 0.34), "es": (0.43, 0.55)}
PAPER_PARTICIPANTS = {"en": 51, "es": 57}
MAX_TRIALS = 5_000_000


@dataclass(frozen=True)
class Population:
    """How synthetic participants answer. Rates are averages over participants, as a paper reports them.

    Attributes:
        rates: For each language, the share of "improved" when the sphere moves right and shrinks, then when it moves
            left and grows.
        congruent_rate: The share of "improved" when it moves right and grows, and of "worsened" for the opposite.
        intercept_sd: How much participants differ in their leaning to "improved", in log odds.
        slope_sd: How much they differ in the effect of `size_sign`, in log odds.
    """

    rates: Mapping[str, Sequence[float]] = field(default_factory=PAPER_RATES.copy)
    congruent_rate: float = 0.9
    intercept_sd: float = 0.6
    slope_sd: float = 1.0

    def __post_init__(self) -> None:
        if len(self.rates) < 2 or any(len(pair) != 2 for pair in self.rates.values()):
            raise InputError("Give two rates for each of at least two languages, such as en=0.66,0.34 es=0.43,0.55.")
        for rate in (self.congruent_rate, *(rate for pair in self.rates.values() for rate in pair)):
            if not 0.001 <= rate <= 0.999:
                raise InputError(f"A rate is a share between 0.001 and 0.999, such as 0.66, not {rate:g}.")
        if not (0 <= self.intercept_sd <= 5 and 0 <= self.slope_sd <= 5):
            raise InputError("Participants' standard deviations are in log odds, between 0 and 5.")

    def log_odds(self, language: str) -> np.ndarray:
        """A typical participant's log odds of "improved", indexed by [moves right, grows]."""
        right_shrinks, left_grows = self.rates[language]
        rates = [[1 - self.congruent_rate, left_grows], [right_shrinks, self.congruent_rate]]
        spread = float(np.hypot(self.intercept_sd, self.slope_sd))
        return np.array([[_log_odds_with_mean(rate, spread) for rate in row] for row in rates])


@cache
def _log_odds_with_mean(rate: float, spread: float) -> float:
    """Differences between participants pull their average rate towards a half; this undoes it."""
    nodes, weights = hermegauss(200)
    return brentq(lambda centre: np.average(expit(centre + spread * nodes), weights=weights) - rate, -50, 50)


def simulate(
    participants: int | Mapping[str, int] | None = None,
    population: Population | None = None,
    stimuli: Stimuli | None = None,
    seed: int | Sequence[int] = 0,
) -> pd.DataFrame:
    """Synthetic responses, one row a trial, ready for `analyse`.

    `participants` is the number for each language. The defaults are the paper's numbers, rates and design.
    """
    population, stimuli = population or Population(), stimuli or Stimuli()
    counts = count_participants(participants, population, stimuli)
    if np.min(seed) < 0:
        raise InputError("The seed cannot be negative.")
    random = np.random.default_rng(seed)
    language = np.repeat(np.arange(len(counts)), list(counts.values()))
    conditions = np.array(stimuli.conditions * stimuli.repeats)
    order = random.permuted(np.tile(np.arange(len(conditions)), (len(language), 1)), axis=1)
    displacement, size = conditions[order.ravel()].T
    person = np.repeat(np.arange(len(language)), len(conditions))

    typical = np.array([population.log_odds(name) for name in counts])
    intercept, slope = random.normal(0, [population.intercept_sd, population.slope_sd], (len(language), 2)).T
    log_odds = typical[language[person], (displacement > 0).astype(int), (size > 0).astype(int)]
    improved = random.random(len(person)) < expit(log_odds + intercept[person] + slope[person] * np.sign(size))
    columns = {
        "participant": np.array([f"synthetic-{number + 1:03}" for number in range(len(language))], object)[person],
        "language": np.array(list(counts), object)[language[person]],
        "trial": np.tile(np.arange(len(conditions)) + 1, len(language)),
        "displacement": displacement,
        "size": size,
        "judgment": improved.astype(int),
    }
    return with_signs(pd.DataFrame(columns)).assign(synthetic=True)


def count_participants(
    participants: int | Mapping[str, int] | None, population: Population, stimuli: Stimuli
) -> dict[str, int]:
    if participants is None:
        participants = {name: PAPER_PARTICIPANTS.get(name, 50) for name in population.rates}
    counts = dict(participants) if isinstance(participants, Mapping) else dict.fromkeys(population.rates, participants)
    if counts.keys() != population.rates.keys():
        raise InputError(f"Give a number of participants for each of: {', '.join(population.rates)}.")
    if min(counts.values()) < 2:
        raise InputError("Each language needs at least 2 participants.")
    if sum(counts.values()) * stimuli.trials > MAX_TRIALS:
        raise InputError(f"That many participants would pass the limit of {MAX_TRIALS:,} trials.")
    return counts

"""What a check returns, and how its limits are set."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

FALSE_ALARM = 5e-5
"""The chance that a right sampler fails one statistical measure."""

LARGEST_R_HAT, FEWEST_EFFECTIVE_DRAWS = 1.05, 100


class Measure(NamedTuple):
    """One figure, which passes if it is at most its limit or, with `at_least`, at least its limit."""

    case: str
    measure: str
    value: float
    limit: float
    at_least: bool = False

    @property
    def passed(self) -> bool:
        return bool(self.value >= self.limit if self.at_least else self.value <= self.limit)


@dataclass(frozen=True)
class Check:
    title: str
    description: str
    measures: list[Measure]
    figure: Figure
    caption: str

    @property
    def passed(self) -> bool:
        return all(measure.passed for measure in self.measures)

    @property
    def table(self) -> pd.DataFrame:
        """`case, measure, value, must_be, limit, result`."""
        table = pd.DataFrame(self.measures)
        table.insert(3, "must_be", np.where(table.pop("at_least"), "at least", "at most"))
        return table.assign(result=["pass" if measure.passed else "FAIL" for measure in self.measures])


def largest_error(case: str, errors: NDArray[np.float64], degrees_of_freedom: float = 50) -> Measure:
    """The worst of several errors, given in standard errors. Its limit allows for their number.

    Standard errors are themselves estimates, so the limit is Student's.
    """
    limit = stats.t.isf(FALSE_ALARM / 2 / len(errors), degrees_of_freedom)
    return Measure(case, f"largest of {len(errors)} errors, in standard errors", np.abs(errors).max(), limit)


def by_arviz(statistic: str, draws: NDArray[np.number]) -> NDArray[np.float64]:
    """ArviZ's `rhat`, `ess` or `mcse` for each quantity of (chains, draws, quantities)."""
    return getattr(array_stats, statistic)(draws.astype(float), chain_axis=0, draw_axis=1)


def mixing_measures(case: str, whose: str, draws: NDArray[np.float64]) -> list[Measure]:
    return [
        Measure(case, f"{whose} largest R-hat", by_arviz("rhat", draws).max(), LARGEST_R_HAT),
        Measure(case, f"{whose} smallest ESS", by_arviz("ess", draws).min(), FEWEST_EFFECTIVE_DRAWS, at_least=True),
    ]

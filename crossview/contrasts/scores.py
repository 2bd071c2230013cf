"""What the two null hypotheses expect, and the deviates of the scores that are tallied under them."""

import numpy as np
from numpy.typing import NDArray

from crossview.contrasts.kernels import INTERACTION, OCTAVES, RATE
from crossview.contrasts.tails import normal_deviate

Floats = NDArray[np.float64]

# Dealing the scores to the two sides takes their bursts to be alike, and makes the tails too thin if they are not.
# From the first ratio of dispersions to the second, a deviate is more and more held to that of the normal curve.
UNLIKE_DISPERSIONS = 1.3, 2.0


def unlikeness(log_dispersion_ratio: Floats | float) -> Floats:
    """From 0, where the communities' bursts are alike, to 1."""
    return np.asarray(np.interp(np.abs(log_dispersion_ratio), np.log(UNLIKE_DISPERSIONS), [0, 1]))


class Hypotheses:
    """The rate test and the interaction test of some cells. The second is the first on rates over corpus-wide rates.

    The arrays' axes are (community, cell, test), or the last two.

    Attributes:
        chance: Each community's share of the information, and so its chance of getting a document.
        expected: The rate under the null.
        level: The multiple of the corpus-wide rate that the null takes off the cell's rate.
        scale: Turns a unit's residual into its score, in Poisson standard errors.
    """

    def __init__(
        self, rates: Floats, overall: Floats, variance: Floats, dispersion: Floats, typical_rate: Floats | None = None
    ) -> None:
        """`variance` is that of `rates` for a word of rate 1 and dispersion 1.

        `typical_rate` is a positive guess at both rates. Precise rates need none.
        """
        noise = variance * dispersion
        if typical_rate is None:
            typical_rate = np.maximum((noise[::-1] * np.abs(rates)).sum(axis=0) / noise.sum(axis=0), 1e-12)
        self._unlike = unlikeness(np.log(dispersion[0] / dispersion[1]))
        self._has_ratio = overall.min(axis=0) > 0
        base = np.stack([np.ones_like(overall), np.where(self._has_ratio, overall, 1)], axis=-1)
        self._relative, noise = rates[..., None] / base, noise[..., None] / base
        self.chance = noise[::-1] / noise.sum(axis=0)
        self._common = (self.chance * self._relative).sum(axis=0)
        self._unit = np.sqrt(typical_rate[:, None] / base.mean(axis=0) * noise.prod(axis=0) / noise.sum(axis=0))
        self.expected = base * self._common
        self.level = self._common * (np.arange(2) == INTERACTION)
        self.scale = self.chance / base / self._unit

    def deviates(self, tally: Floats, rest: Floats, units: Floats, wanted: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """For the `wanted` cells: both tests' normal deviates, and how many independent tokens the evidence is worth.

        Args:
            tally, rest: The scores by sign and octave, and the sum of squares of those that are not tallied.
            units: (community, cell) how many equal units would say as much about the rate.
        """
        # Fitting the common rate takes one unit's worth of variance out of the residuals.
        inflation = 1 / np.maximum(1 - (self.chance**2 / units[..., None]).sum(axis=0), 0.01)
        observed = self.chance.prod(axis=0) * np.subtract(*self._relative) / self._unit / np.sqrt(inflation)
        repeats, sums = tally[wanted].reshape(-1, 2 * OCTAVES, 2).transpose(2, 0, 1)
        chance, unlike = self.chance[0, wanted].ravel(), self._unlike[wanted].repeat(2)
        z = normal_deviate(observed[wanted].ravel(), chance, repeats, sums, rest[wanted].ravel(), unlike).reshape(-1, 2)
        z[~self._has_ratio[wanted], INTERACTION] = np.nan
        squares = inflation[:, RATE] * (tally[:, RATE, :, 1].sum(axis=1) + rest[:, RATE])
        return z, ((self._common / self._unit)[:, RATE] ** 2 / np.maximum(squares, 1e-12))[wanted]

    def support(self) -> Floats:
        """The part of each difference that is evidence of use: least squares can put a rate below zero."""
        difference, possible = np.subtract(*self._relative), np.subtract(*np.maximum(self._relative, 0))
        return np.divide(possible, difference, out=np.ones_like(difference), where=difference != 0)

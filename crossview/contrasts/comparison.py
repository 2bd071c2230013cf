"""Two communities, weighted so that like is compared with like, and the windows that they are compared in."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from crossview.contrasts.nuisance import MOST_UNITS, Features, Floats, RateRegression, fit_propensity
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.subjects import Subjects
from crossview.contrasts.units import Units
from crossview.training.mixtures import NounTopics


class Balance:
    """All that the score needs besides a word's counts.

    Args:
        size: Each unit's tokens of the kind that rates are taken of.
        windows: (windows, units) weights from 0 to 1. The first window is the whole corpus.
        propensity: Each unit's chance of being the first side's.
        features: What the rates are regressed on, with the penalty `ridge`.
        first_subject: The windows from this one on are subjects, and those between it and the first are topics.
    """

    def __init__(
        self,
        units: Units,
        size: Floats,
        windows: csr_array,
        propensity: Floats,
        features: Features,
        ridge: float,
        first_subject: int | None = None,
    ) -> None:
        self.units, self.size, self.windows, self.propensity = units, size, windows, propensity
        self.first_subject = first_subject or windows.shape[0]
        signed = ((units.side == 0) - propensity) * size
        counted = size * windows[[0]].toarray()[0]
        # The ridge draws propensities towards the middle, so e(1 − e) overstates how much the sides vary around them.
        spread = counted @ ((units.side == 0) - propensity) ** 2, counted @ (propensity * (1 - propensity))
        self.calibration = float((spread[0] + 1e-9) / (spread[1] + 1e-9))
        totals = np.maximum(windows @ np.column_stack([signed.clip(min=0), -signed.clip(max=0)]), 1e-9)
        rows = []
        for first in range(0, windows.shape[0], 64):
            block = windows[first : first + 64]
            window = first + np.repeat(np.arange(block.shape[0], dtype=np.int32), np.diff(block.indptr))
            block.data *= signed[block.indices] / totals[window, units.side[block.indices]]
            rows.append(features.weighted_sums(block))
        self.regression = RateRegression(features, units.side, counted, ridge, np.vstack(rows))


class Comparison:
    """Window 0 is the whole corpus, the topics follow, and then the subjects.

    Attributes:
        mixtures: (units, topics) those of each unit's stretch, from the topic words alone.
        comparable: Whether either side could have written each unit. The others are in no window.
        topic_sizes: (windows, topics) how much of each window's text is on each topic.
    """

    def __init__(
        self,
        units: Units,
        size: Floats,
        topics: NounTopics,
        subjects: Subjects,
        covariates: Floats | None,
        translated: bool,
        settings: ContrastSettings,
    ) -> None:
        stretches = units.stretches()
        length = np.bincount(units.stretch, size).astype(np.float32)
        side, mixtures = stretches.side, topics.mixtures(stretches.tokens)
        self.subjects, self.mixtures = subjects, mixtures if stretches is units else mixtures[units.stretch]
        profiles = subjects.profiles
        if stretches is not units:
            parts = 1 / np.bincount(units.stretch).astype(np.float32)[units.stretch]
            profiles = (
                csr_array((parts, (units.stretch.astype(np.int32), np.arange(len(size), dtype=np.int32)))) @ profiles
            )
        about = [(profiles, subjects.axes)]
        if covariates is not None:
            about.append(Features.block(csr_array(covariates[stretches.document], dtype=np.float32)))
        features, ridge = Features([Features.block(mixtures), *about]), settings.ridge
        propensity = fit_propensity(features.evened(settings.dimensions), side, length, ridge)
        # The chance if both sides had written as much as each other.
        even = expit(logit(propensity) - logit((length @ (side == 0) + 0.5) / (length.sum() + 1)))
        comparable = np.abs(even - 0.5) <= 0.5 - settings.least_propensity
        if translated:
            # Fine detail tells the languages apart, and to adjust for that would remove every difference.
            ridge = settings.translation_ridge * min(len(side), 2 * MOST_UNITS)
            propensity = fit_propensity(features, side, length * comparable, ridge)
        else:
            features = Features([Features.block(_under_own_priors(stretches, topics, mixtures)), *about])
            features = features.evened(settings.dimensions)
        self.comparable, propensity = comparable[units.stretch], propensity[units.stretch]
        features = Features(features.blocks, units.stretch)

        whole = csr_array(np.ones((1, len(size)), np.float32))
        windows = vstack([whole, _topic_windows(self.mixtures), subjects.memberships], "csr")
        windows.data *= self.comparable[windows.indices]
        windows.eliminate_zeros()
        self.balance = Balance(units, size, windows, propensity, features, ridge, 1 + self.mixtures.shape[1])
        self.topic_sizes = (windows @ (self.mixtures * size[:, None]).tocsr()).toarray()

    def scope(self, windows: NDArray[np.intp]) -> NDArray[np.str_]:
        return np.select([windows == 0, windows <= self.mixtures.shape[1]], ["corpus", "topic"], "subject")

    def subject_words(self, window: int, side: int) -> NDArray[np.int32]:
        subject = window - 1 - self.mixtures.shape[1]
        return self.subjects.naming_words(subject, side) if subject >= 0 else np.zeros(0, np.int32)


def _topic_windows(mixtures: csr_array) -> csr_array:
    """A unit begins to belong to a topic at half the share that is typical of text on it, and wholly at 1.5 times."""
    windows = mixtures.T.tocsr()
    typical = windows.power(2).sum(axis=1) / np.maximum(windows.sum(axis=1), 1e-9)
    windows.data = np.clip(windows.data / np.repeat(typical, np.diff(windows.indptr)) - 0.5, 0, 1, dtype=np.float32)
    return windows


def _under_own_priors(units: Units, topics: NounTopics, mixtures: csr_array) -> csr_array:
    """A few nouns leave a unit's topics in doubt, and then they are likelier to be those that its side favours."""
    parts = []
    for side in (0, 1):
        usual = (units.side == side) @ mixtures + 1
        parts.append(topics.mixtures(units.tokens_of(side), topics.prior.sum() * usual / usual.sum()))
    return vstack(parts, "csr")

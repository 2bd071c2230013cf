"""Check 3: simulation-based calibration.

If the words come from the model, their true topics are one draw from the posterior. So the truth's rank among the
sampler's draws is uniform, for any summary.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from crossview.models import NO_WORD, Design, simulate
from crossview.validation.agreement import agreement
from crossview.validation.panels import panels
from crossview.validation.results import FALSE_ALARM, Check, Measure, largest_error
from crossview.validation.subject import Subject, as_assignments, seeds, topic_draws

_DRAWS = 9
_LINKS = [(0, 0), (0, 1), (1, 1), (2, 1), (2, 2), (3, 3), (4, 4)]
# Real text is conditioned on holding no null, which a simulation of this size could never satisfy by chance. So the
# null is kept as a word, number 7, which is as exact. One language has unmatched words and no nulls.
_NULL = 7
_WITH_NULLS = [*_LINKS, (5, _NULL), (6, _NULL), (_NULL, 5), (_NULL, 6)]
_FOUR_LANGUAGES = [(first, second, second, first // 2) for first, second in _LINKS]
_SEEDS = [(0, 0, 4), (1, 0, 1), (4, 2, 3)]


class Scenario(NamedTuple):
    """The truth is itself a draw from the posterior, so a chain may start there. It must where modes lie far apart."""

    design: Design
    sweeps_between_draws: int
    starts_at_truth: bool = False
    by_word: bool = False


def _design(
    topics: int, concepts: Sequence[tuple[int, ...]], languages: list[int], lengths: list[tuple[int, int]], alpha: float
) -> Design:
    """Each community has 20 documents, whose two lengths go round `lengths`."""
    communities = np.repeat(range(len(languages)), 20).tolist()
    topic_lengths, perspective_lengths = np.resize(lengths, (len(communities), 2)).T.tolist()
    spoken = range(len(concepts[0]))
    sizes = tuple(8 * (language in languages) for language in spoken), tuple(6 - language for language in spoken)
    return Design(topics, concepts, languages, communities, topic_lengths, perspective_lengths, *sizes, alpha, 0.4, 0.5)


SCENARIOS = {
    "20 topics, relegated words": Scenario(_design(20, _LINKS, [0, 1, 0], [(6, 3), (3, 5), (9, 0), (2, 2)], 0.15), 12),
    "hundreds of tokens in a topic": Scenario(_design(2, _WITH_NULLS, [0, 1], [(24, 12), (12, 20)], 0.5), 30, True),
    "one language, short documents": Scenario(
        _design(5, [(word, NO_WORD) for word in range(8)], [0, 0], [(1, 3), (1, 9), (2, 6), (3, 2), (2, 17)], 0.6), 15
    ),
    "40 topics, swept by word": Scenario(_design(40, _LINKS, [0, 1], [(26, 6), (3, 4)], 0.6), 10, by_word=True),
    "four languages, two seeded topics": Scenario(
        replace(_design(4, _FOUR_LANGUAGES, [0, 1, 2, 3], [(4, 2), (2, 3)], 0.7), seed_counts=_SEEDS), 11, True
    ),
}


def check_calibration(subject: Subject, quick: bool, random: np.random.Generator) -> Check:
    corpora = 100 if quick else 500
    figure, measures = Figure(figsize=(9, 1.85 * len(SCENARIOS))), []
    band = stats.binom.interval(0.99, corpora, 1 / (_DRAWS + 1))
    grid = figure.add_gridspec(len(SCENARIOS))
    for row, (case, scenario) in enumerate(SCENARIOS.items()):
        ranks = _ranks(subject, scenario, corpora, random)
        measures.append(
            largest_error(case, ((ranks.mean() - _DRAWS / 2) / (ranks.sem() + 1e-9)).to_numpy(), corpora - 1)
        )
        counts = np.array([np.bincount(ranks[name], minlength=_DRAWS + 1) for name in ranks])
        limit = stats.chi2.isf(FALSE_ALARM / len(counts), _DRAWS)
        measures.append(Measure(case, "largest χ² against even ranks", stats.chisquare(counts, axis=1)[0].max(), limit))

        for heights, axes in zip(counts, panels(figure, grid[row], case, list(ranks)), strict=True):
            axes.axhspan(*band, color="0.88", zorder=0)
            axes.stairs(heights, fill=True, alpha=0.75)
            axes.set_xticks([])
    return Check(
        "Calibration",
        f"PyMC simulates {corpora} corpora for each case, and the sampler fits each. If it is "
        f"right, the truth is as likely to fall at one rank as at another among {_DRAWS} of its draws. The errors are "
        "those of the mean rank.",
        measures,
        figure,
        "How often the truth fell at each rank. About 99 bars in 100 should end inside the grey band.",
    )


def _ranks(subject: Subject, scenario: Scenario, corpora: int, random: np.random.Generator) -> pd.DataFrame:
    design, every, starts_at_truth, by_word = scenario
    simulation_seed, *chain_seeds = seeds(random, 1 + corpora)
    ranks = []
    for (words, truth), seed in zip(simulate(design, corpora, simulation_seed), chain_seeds, strict=True):
        start = as_assignments(truth) if starts_at_truth else None
        state = subject.start(design, words, seed, assignments=start, by_word=by_word)
        draws = topic_draws(state, _DRAWS, every, warmup=4 * every)
        summaries = agreement(design, words, np.vstack([np.concatenate(truth), draws]))
        values = summaries.to_numpy() + 1e-12 * random.random(summaries.shape)  # Ties are broken at random.
        ranks.append(dict(zip(summaries, (values[1:] < values[0]).sum(axis=0), strict=True)))
    # In a rare corpus nearly all nouns are relegated, and no two are translations.
    return pd.DataFrame(ranks).dropna().astype(int)

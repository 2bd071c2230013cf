"""Check 6: documents whose perspective words could hold their few topic words in place."""

import numpy as np
from matplotlib.figure import Figure

from crossview.models import Design, simulate
from crossview.validation.agreement import agreement
from crossview.validation.results import Check, Measure, mixing_measures
from crossview.validation.subject import Subject, seeds, topic_draws

CASES = {"1 noun, 10 perspective words": (1, 10), "2 nouns, 12": (2, 12), "3 nouns, 27": (3, 27)}
_DOCUMENTS, _CHAINS = 34, 4
_PLOTTED = "uses of a perspective word"


def check_mixing(subject: Subject, quick: bool, random: np.random.Generator) -> Check:
    draws, every = (250, 12) if quick else (1000, 20)
    figure, measures = Figure(figsize=(9, 2.8)), []
    for (case, lengths), axes in zip(CASES.items(), figure.subplots(1, len(CASES)), strict=True):
        design = _design(*lengths)
        # Always the same corpus: now and then one has separate modes, which is another matter than held nouns.
        [(words, truth)], chain_seeds = simulate(design, seed=0), seeds(random, _CHAINS)
        chains = np.array([topic_draws(subject.start(design, words, seed), draws, every, 300) for seed in chain_seeds])
        true = agreement(design, words, np.concatenate(truth)[None])
        summaries = np.array([agreement(design, words, topics) for topics in chains])
        plotted = summaries[..., true.columns.get_loc(_PLOTTED)]

        moved = np.ptp(chains[..., : len(words.topic)], axis=1) > 0
        measures.append(Measure(case, "share of nouns that change topic", moved.mean(), 0.5, at_least=True))
        measures += mixing_measures(case, "the sampler's", summaries[..., np.ptp(summaries, axis=(0, 1)) > 0])
        distance = abs(true[_PLOTTED][0] - plotted.mean()) / (plotted.std() + 1e-9)
        measures.append(Measure(case, "distance to the truth, in posterior SDs", distance, 3.5))

        shown = np.arange(0, draws, draws // 125)
        axes.plot(every * shown, plotted[:, shown].T, linewidth=0.7, alpha=0.8)
        axes.axhline(true[_PLOTTED][0], color="black", linestyle="--", linewidth=1.2)
        axes.set(title=case, xlabel="sweeps after warm-up")
    return Check(
        "Mixing on short documents",
        "A perspective word must share a topic with one of its document's nouns, so a sampler that moves one word at "
        "a time can never move a document's only noun. On simulated corpora of such documents, nouns must move, "
        f"{_CHAINS} chains from random starts must agree, and their posterior must cover the truth.",
        measures,
        figure,
        "The share of pairs of uses of a perspective word that are in one topic, in each chain. The truth is dashed.",
    )


def _design(nouns: int, perspective_words: int) -> Design:
    concepts = [(0, 0), (0, 1), (1, 1), (2, 2), (3, 3)]
    communities, lengths = [0, 1] * (_DOCUMENTS // 2), ([nouns] * _DOCUMENTS, [perspective_words] * _DOCUMENTS)
    return Design(3, concepts, (0, 1), communities, *lengths, (4, 4), (6, 6), 0.8, 1.0, 1.5)

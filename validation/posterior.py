"""Check 2: the sampler against PyMC's own samplers."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pymc as pm
from matplotlib.figure import Figure

from crossview.models import Design, Words, declare
from crossview.models.design import Integers
from crossview.validation.agreement import agreement
from crossview.validation.panels import panels
from crossview.validation.results import Check, by_arviz, largest_error, mixing_measures
from crossview.validation.subject import Subject, seeds, topic_draws
from crossview.validation.tiny import CONCEPTS_OF_VARIANT, tiny_corpus

# Small enough, and with priors flat enough, for PyMC's one-variable-at-a-time steps to mix.
_DOCUMENTS = [
    (0, [0, 0], [0, 0]),
    (0, [0, 1, 2], [0, 1]),
    (0, [1], [1, 1]),
    (1, [0, 1], [2, 2, 0]),
    (1, [2], [1, 1]),
    (1, [0], [2]),
]
_PRIORS = (1.6, 1.2, 0.9)
_CHAINS = 2


def check_posterior(subject: Subject, quick: bool, random: np.random.Generator) -> Check:
    variants, draws = list(CONCEPTS_OF_VARIANT)[: 1 if quick else None], 600 if quick else 1500
    figure, measures = Figure(figsize=(9, 0.6 + 1.7 * len(variants))), []
    grid = figure.add_gridspec(len(variants))
    for row, variant in enumerate(variants):
        design, words = _corpus(variant)
        pymc_seed, *own_seeds = seeds(random, 1 + _CHAINS)
        chains: dict[str, Iterable[Integers]] = {
            "PyMC": pymc_draws(variant, draws, pymc_seed),
            "the sampler": [topic_draws(subject.start(design, words, seed), 4 * draws, 1, 100) for seed in own_seeds],
        }
        tables = {whose: [agreement(design, words, topics) for topics in own] for whose, own in chains.items()}
        theirs, ours = (np.array(own) for own in tables.values())
        gap = ours.mean(axis=(0, 1)) - theirs.mean(axis=(0, 1))
        measures.append(largest_error(variant, gap / np.hypot(by_arviz("mcse", ours), by_arviz("mcse", theirs))))
        measures += mixing_measures(variant, "PyMC's", theirs) + mixing_measures(variant, "the sampler's", ours)

        for index, axes in enumerate(panels(figure, grid[row], variant, list(tables["PyMC"][0]))):
            for whose, values, style in zip(chains, (theirs, ours), ("-", "--"), strict=True):
                axes.ecdf(values[..., index].ravel(), compress=True, label=whose, linestyle=style, linewidth=1.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Check(
        "PyMC's posterior",
        "PyMC samples the declared model with nothing integrated out but the concepts and the perspective words' "
        "topics: NUTS for θ, φ and ψ, and its own Gibbs steps for z. Both samplers must mix, and agree on how often "
        "six kinds of pair of tokens share a topic, which does not depend on how topics are numbered.",
        measures,
        figure,
        "Cumulative posterior distributions of the share of pairs that are in one topic. The lines should coincide.",
    )


def _corpus(variant: str) -> tuple[Design, Words]:
    return tiny_corpus(_DOCUMENTS, CONCEPTS_OF_VARIANT[variant], 2, _PRIORS)


@cache
def pymc_draws(variant: str, draws: int, seed: int) -> Integers:
    """(chains, draws, tokens) topics, z and then x."""
    design, words = _corpus(variant)
    posterior = pm.sample(
        draws,
        tune=150,
        chains=_CHAINS,
        cores=1,
        model=declare(design, words, sum_out_x=True),
        random_seed=seed,
        progressbar=False,
        compute_convergence_checks=False,
    ).posterior
    z, random = posterior["z"].to_numpy(), np.random.default_rng(seed)
    x = np.empty((*z.shape[:2], len(words.perspective)), np.int64)
    # Given z and ψ, a perspective word follows each of its document's tokens in proportion to ψ there.
    for token, (document, word) in enumerate(zip(design.document_of_token.perspective, words.perspective, strict=True)):
        offered = z[..., design.document_of_token.topic == document]
        psi = posterior[f"psi_{design.community_of_document[document]}"].to_numpy()[..., word]
        followed = (np.log(np.take_along_axis(psi, offered, 2)) + random.gumbel(size=offered.shape)).argmax(axis=2)
        x[..., token] = np.take_along_axis(offered, followed[..., None], 2)[..., 0]
    return np.concatenate([z, x], axis=2)

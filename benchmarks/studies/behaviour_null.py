"""How often each analysis of the sphere task finds a language effect that is not there.

    python benchmarks/studies/behaviour_null.py [RUNS]

Synthetic participants of both languages answer at the same rates. Prints the share of runs with p < 0.05.
"""

import sys

import numpy as np
import pandas as pd

from crossview.behavioural import MixedLogit, Population, simulate
from crossview.behavioural.task import MODELS
from crossview.errors import InputError

SAME_RATES = {"en": (0.55, 0.45), "es": (0.55, 0.45)}


def sphere_trials(participants, slope_sd):
    population = Population(SAME_RATES, slope_sd=slope_sd)
    return lambda run: simulate(participants, population, seed=(run, round(100 * slope_sd)))


def one_cue_each(run):
    """Far from the model's normal slopes: each participant follows size or direction, and slips 1 time in 10."""
    trials, random = simulate(seed=run), np.random.default_rng([run, 1])
    person = pd.factorize(trials["participant"])[0]
    follows_size = (random.random(person.max() + 1) < 0.5)[person]
    cue = np.where(follows_size, trials["size"], trials["displacement"])
    return trials.assign(judgment=((cue > 0) ^ (random.random(len(trials)) < 0.1)).astype(int))


def rejects(model, trials):
    """Whether the language-by-size interaction is significant; NaN if the model cannot be fitted."""
    try:
        fit = MixedLogit(model.formula, trials[trials["conflict"] == 1] if model.conflicting_only else trials).fit()
    except InputError:
        return np.nan
    return float(fit.anova().set_index("term")["p"].filter(regex="^language:size").item() < 0.05)


def main(runs):
    scenarios = {f"51 + 57, slope sd {sd}": sphere_trials(None, sd) for sd in (0, 0.5, 1)}
    scenarios["51 + 57, one cue each"] = one_cue_each
    scenarios["10 + 10, slope sd 1"] = sphere_trials(10, 1)
    print("| Participants |", " | ".join(f"`{name}`" for name in MODELS), "| Fits refused |")
    print("|---|" + "--:|" * (len(MODELS) + 1))
    for name, draw in scenarios.items():
        found = np.array([[rejects(model, data) for model in MODELS.values()] for data in map(draw, range(runs))])
        shares = " | ".join(f"{share:.1%}" for share in np.nanmean(found, axis=0))
        print(f"| {name} | {shares} | {np.isnan(found).sum()} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)

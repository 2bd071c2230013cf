"""The figures in docs/models.md: the variants, samplers and priors on held-out news, and a partly hidden dictionary.

    python benchmarks/studies/models.py DATA WORK

DATA holds the corpora and dictionaries. WORK keeps the prepared runs and each model's scores, so a second call goes on
where the first stopped. Prints Markdown tables, and draws docs/images/models-*.svg.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import fastgibbs
from crossview.corpus import prepare, tag_like
from crossview.evaluation import infer_tagged
from crossview.evaluation.comparison import summarise
from crossview.evaluation.page import figures
from crossview.evaluation.split import split_corpus
from crossview.evaluation.trial import Trial, perplexity, token_counts, train_and_score
from crossview.pages import figure_svg
from crossview.storage import Run, load_arrays, save_arrays
from crossview.training import VARIANTS, Model, TrainSettings
from crossview.training.fitting import estimate, pose
from crossview.training.sampling import ODDS_PER_WEIGHT, UNLISTED_ODDS, Sampler
from fastgibbs import matching
from fastgibbs.heldout import log_likelihoods
from fastgibbs.inference import fixed_topics
from fastgibbs.profiles import word_profiles

SWEEPS, TOPICS, SAMPLES = 400, 50, 50
TOPIC_COUNTS = (25, 50, 100, 200)
PARALLEL = ("ntrex", "wmt")
DICTIONARIES = {"es": ["en-es-enwiktionary.txt.gz", "es-en-enwiktionary.txt.gz"], "ru": ["en-ru-enwiktionary.dsl.dz"]}
DEPARTURES = {
    "default": {},
    "another seed": {"seed": 1},
    "paper's sampler": {"sampler": "paper"},
    "α = 0.2": {"alpha": 0.2},
    "no links": {"links": False},
    "single-infer-include, paper's weights": {"variant": "single-infer-include", "match_weights": "paper"},
}
DATA, WORK = map(Path, sys.argv[1:3])


@cache
def news(language):
    run = Run(WORK / f"news-{language}")
    if not run.has("prepare"):
        sources = {code: DATA / f"news/{code}.jsonl.gz" for code in ("en", language)}
        dictionaries = [DATA / "dict-wiktionary" / name for name in DICTIONARIES[language]]
        prepare(sources, run, dictionaries=dictionaries, encoder="none", tagger="builtin", threads=1)
    return run, split_corpus(run.corpus(), 0.1, seed=0)


@cache
def parallel(language, name):
    sources = {code: DATA / f"parallel-{name}/{code}.jsonl.gz" for code in ("en", language)}
    return tag_like(news(language)[0], sources, threads=1)


def scores(language, links=True, **choices):
    settings = TrainSettings(**{"topics": TOPICS, "sweeps": SWEEPS} | choices)
    changed = [f"{name}={value}" for name, value in vars(settings).items() if value != getattr(TrainSettings, name)]
    path = WORK / f"{language},{links=},{','.join(changed)}.npz"
    if not path.exists():
        split = news(language)[1]
        corpus = split.training if links else replace(split.training, translations=split.training.translations[:0])
        problem = pose(corpus, settings)
        sampler = Sampler(problem, 0)
        result = train_and_score(Trial(problem, split.held_out, split.tracked, 1), sampler)
        model = Model(corpus, problem.settings, (estimate(corpus, problem, sampler.snapshot()),))
        for name in PARALLEL:
            result[name] = infer_tagged(model, parallel(language, name), SAMPLES).retrieval()["accuracy"].mean()
        save_arrays(path, result)
    return load_arrays(path)


def print_table(title, rows):
    print(f"\n### {title}\n\n| {' | '.join(rows[0])} |\n|---{'|--:' * (len(rows[0]) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


def print_models(title, language, models):
    rows = []
    for name, choices in models.items():
        result = scores(language, **choices)
        row = summarise(news(language)[1], {(VARIANTS[0], TOPICS): result}).table.iloc[0]
        rows.append(
            {
                "Model": name,
                "Topic perplexity": f"{row['topic_perplexity']:,.0f}",
                "Perspective perplexity": f"{row['perspective_perplexity']:,.0f}",
                "Coherence": f"{row['coherence']:.2f}",
                "Shared topics": row["shared_topics"],
                **{name.upper(): f"{result[name]:.0%}" for name in PARALLEL},
            }
        )
    print_table(f"{title}, English and {language}", rows)


def hidden_dictionary():
    """Train with a tenth of the noun pairs hidden. Then repeat the last M-step with weaker priors."""
    path = WORK / "hidden.csv"
    if not path.exists():
        problem = pose(news("es")[1].training, TrainSettings(topics=TOPICS, sweeps=SWEEPS, variant=VARIANTS[4]))
        shown = problem.dictionary.copy()
        shown.data[np.random.default_rng(0).random(shown.nnz) < 0.1] = 0
        shown.eliminate_zeros()
        sampler = Sampler(replace(problem, dictionary=shown), 0)
        while sampler.state.sweeps < max(problem.settings.match_at):
            sampler.step(1)
        state = sampler.state
        profiles = [word_profiles(state.corpus, state.assignments.topic_of_token, TOPICS, side) for side in (0, 1)]
        matchings = {"default": state.concepts[(state.concepts >= 0).all(axis=1)]}
        for weaker in (3, 10):
            listed = shown.copy()
            listed.data = (listed.data * ODDS_PER_WEIGHT - UNLISTED_ODDS) / weaker
            matchings[f"{weaker} times weaker"] = matching.rematch(*profiles, listed, UNLISTED_ODDS / weaker)

        def pairs(array):
            return set(map(tuple, np.asarray(array).tolist()))

        right, known = (pairs(np.transpose(each.nonzero())) for each in (problem.dictionary, shown))
        initial, rows = pairs(matching.best_matching(shown)), []
        for name, found in matchings.items():
            found = pairs(found)
            first, second = map(set, zip(*(found & right), strict=True))
            broken = sum(u not in first and v not in second for u, v in initial - found)
            rows.append(
                {
                    "Prior": name,
                    f"Came back, of {len(right - known):,} hidden": len(found & (right - known)),
                    "Other unlisted pairs made": len(found - right),
                    f"Broken, of {len(initial):,}": broken,
                    "Exchanged for another listed pair": len(initial - found) - broken,
                }
            )
        pd.DataFrame(rows).to_csv(path, index=False, encoding="utf-8")
    print_table("A tenth of the dictionary hidden", pd.read_csv(path, encoding="utf-8").to_dict("records"))


def estimator():
    """Whether a chain twenty times as long changes the estimate, on a sample of the held-out articles."""
    split = news("es")[1]
    sampler = Sampler(pose(split.training, TrainSettings(topics=175)), 0)
    for _ in range(100):
        sampler.step(1)
    state, rows = sampler.state, []
    counts = fastgibbs.concept_counts(state), fastgibbs.add_word_counts(state)
    topics = fixed_topics(state.corpus, state.concepts, *counts, state.priors, within_language=True)
    for samples in (50, 1000):
        logs = log_likelihoods(split.tracked, topics, samples).sum(axis=1)
        values = perplexity(logs, token_counts(split.tracked).sum(axis=1)).round(1)
        rows.append({"Samples": samples, "Topic perplexity": values[0], "Perspective perplexity": values[1]})
    print_table("The estimator", rows)


def draw(language):
    comparison = summarise(news(language)[1], {(name, TOPICS): scores(language, variant=name) for name in VARIANTS})
    svg = figure_svg(figures(comparison)["perplexity_by_sweep"], "Perplexity by sweep, for each variant")
    (Path(__file__).parents[2] / f"docs/images/models-{language}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    print_models("Variants", "es", {name: {"variant": name} for name in VARIANTS})
    print_models("One change at a time", "es", DEPARTURES)
    print_models("Variants", "ru", {name: {"variant": name} for name in VARIANTS})
    print_models("One change at a time", "ru", {name: DEPARTURES[name] for name in ("paper's sampler", "no links")})
    hidden_dictionary()
    estimator()
    print_models("Topics", "es", {count: {"topics": count} for count in TOPIC_COUNTS})
    draw("es")
    draw("ru")

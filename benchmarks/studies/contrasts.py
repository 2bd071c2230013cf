"""The figures of docs/contrasts.md: false findings and power on real text, with default settings.

    python benchmarks/studies/contrasts.py trials [NAME ...] [--seeds 0 1 2 3 4]
    python benchmarks/studies/contrasts.py power
    python benchmarks/studies/contrasts.py agreement

The trials are those of ../shared/trials, and two more that plant families of words.
"""

import argparse
import logging
import random
import sys
import tempfile
from itertools import combinations, product
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from joblib import Parallel, delayed

import crossview

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared" / "trials"))
import trials

# Model-labelled lists of verbs with like meanings.
FAMILIES = {
    "en": [
        "rise climb soar surge jump",
        "attack destroy kill shoot bomb",
        "praise welcome applaud celebrate hail",
        "shrink decline drop plummet dwindle",
    ],
    "es": [
        "subir crecer aumentar elevar incrementar",
        "atacar destruir matar bombardear golpear",
        "elogiar celebrar aplaudir alabar felicitar",
        "caer bajar descender disminuir desplomar",
    ],
}


def plant_families(rows, rng, subjects, language, families):
    for family, subject in zip(families, rng.sample(subjects, len(families)), strict=True):
        for verb in family.split():
            with patch.dict(trials.VERBS, {language: [verb]}):
                trials.plant(rows, rng, [subject], language, tokens=25)
    return families


def planted_family(rng):
    """Four families of five verbs, 25 tokens each, on one side of Wikinews."""
    case = trials.random_split(rng)
    return case | {"families": plant_families(case["rows"][0], rng, trials.NEWS_SUBJECTS, "en", FAMILIES["en"])}


def planted_family_translation(rng):
    """Two such families on each side of the translated articles."""
    case, order, families = trials.translation_no_dictionary(rng), rng.sample(range(4), 4), []
    for rows, language, own in zip(case["rows"], case["languages"], (order[:2], order[2:]), strict=True):
        chosen = [FAMILIES[language][number] for number in own]
        families += plant_families(rows, rng, trials.COMMENTARY_SUBJECTS[language], language, chosen)
    return case | {"families": families}


def translation_no_encoder(rng):
    return trials.translation(rng) | {"options": ["--encoder", "none"]}


def planted_with(tokens):
    def case(rng):
        first, second = trials.halves(trials.read("wikinews/en"), rng)
        return trials.sides(first, second, planted=trials.plant(first, rng, trials.NEWS_SUBJECTS, "en", tokens))

    return case


OWN = (translation_no_encoder, planted_family, planted_family_translation)
POWER = {f"planted-{tokens}": planted_with(tokens) for tokens in (40, 60, 80, 150)}
TRIALS = trials.TRIALS | {case.__name__.replace("_", "-"): case for case in OWN}


def analyse(name, seed):
    logging.getLogger("crossview").setLevel(logging.ERROR)
    case = (TRIALS | POWER)[name](random.Random(seed))
    sides = zip("ab", case["languages"], case["rows"], strict=True)
    sources = {f"{side}:{language}": pd.DataFrame(rows) for side, language, rows in sides}
    options = dict(zip(*[iter(case.get("options", ()))] * 2, strict=True))
    topics = int(options["--topics"]) if "--topics" in options else None
    with tempfile.TemporaryDirectory() as folder:
        crossview.prepare(
            sources, folder, dictionaries=case.get("dictionaries"), encoder=options.get("--encoder"), threads=1
        )
        found = crossview.find_contrasts(crossview.train(folder, topics=topics, threads=1), threads=1)

    families = [set(family.split()) for family in case.get("families", ())]
    planted, words = case["planted"].union(*families), set(found.findings["word"])
    members = {row.word: set(row.members.split(", ")) for row in found.family_findings.itertuples()}
    hits = sum(any(len(family & own) > 1 for own in members.values()) for family in families)
    row = {
        "trial": name,
        "seed": seed,
        "planted": len(families or planted),
        "found": hits if families else len(words & planted),
        "false words": sorted(words - planted),
        "false families": [family for family, own in members.items() if not own & planted],
    }
    print(*row.values(), file=sys.stderr, flush=True)
    return row


def run_trials(names, seeds):
    rows = pd.DataFrame(Parallel(n_jobs=-1)(delayed(analyse)(*each) for each in product(names, seeds)))
    print("| Trial | False words, by seed | False families, by seed | Planted found |\n|---|---|---|--:|")
    for name, own in rows.groupby("trial", sort=False):
        false = (" ".join(own[kind].map(len).astype(str)) for kind in ("false words", "false families"))
        power = f"{own['found'].sum()} of {own['planted'].sum()}" if own["planted"].any() else ""
        print(f"| {name} | {' | '.join(false)} | {power} |")


def agreement(seeds):
    """The words found between the outlets of the English news, by models trained with different seeds."""
    with tempfile.TemporaryDirectory() as folder:
        crossview.prepare(trials.DATA / "news/en.jsonl.gz", folder, by="source", language="en", encoder="none")
        models = (crossview.train(folder, seed=seed, overwrite=True) for seed in seeds)
        found = [crossview.find_contrasts(model).findings for model in models]
    for keys in (["word"], ["word", "community", "versus"]):
        sets = [set(table[keys].itertuples(index=False)) for table in found]
        print(keys, list(map(len, sets)), [round(len(a & b) / len(a | b), 2) for a, b in combinations(sets, 2)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=["trials", "power", "agreement"])
    parser.add_argument("names", nargs="*", help=", ".join(TRIALS))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    arguments = parser.parse_args()
    if arguments.study == "agreement":
        agreement(arguments.seeds)
    else:
        run_trials(arguments.names or (TRIALS if arguments.study == "trials" else POWER), arguments.seeds)

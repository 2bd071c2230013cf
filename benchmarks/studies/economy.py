"""The tables of docs/economy.md, from a run on the English and Spanish news.

python benchmarks/studies/economy.py RUN [SEED ...]    # each further seed trains the model again
"""

import sys
from dataclasses import replace

import pandas as pd

from crossview.contrasts import find_contrasts
from crossview.report import find_evidence
from crossview.storage import Run
from crossview.training import Model, fit

# Model-labelled lists of verbs.
GROUPS = {
    ("motion", "en"): "rise fall drop climb jump plunge slide slip soar slow accelerate drive push boost advance",
    ("motion", "es"): "subir caer bajar descender ascender saltar desplomar disparar frenar ralentizar desacelerar "
    "acelerar impulsar empujar avanzar retroceder",
    ("size", "en"): "grow expand shrink contract increase decrease reduce widen narrow swell diminish",
    ("size", "es"): "crecer expandir ampliar contraer aumentar incrementar disminuir reducir encoger menguar ensanchar",
}
COLUMNS = ["topic", "community", "word", "subject", "ratio", "low", "high", "count", "versus_count", "q"]


def economy_topic(model: Model) -> int:
    """The topic in which both languages use their word for the economy most."""
    rows = model.topics[model.topics["word"].isin(["economy", "economía"])]
    return int(rows.pivot_table("count", "topic", "community", fill_value=0).min(axis=1).idxmax())


def show(title: str, table: pd.DataFrame, columns: list[str]) -> None:
    ratios = {name: 2 ** table[f"log2_{name}"] for name in ("ratio", "low", "high")}
    print(f"\n{title}\n{table.assign(**ratios)[columns].to_string(index=False, float_format='{:.3g}'.format)}")


def describe(model: Model) -> None:
    topic = economy_topic(model)
    groups = pd.DataFrame(
        [(group, language, word, "VERB") for (group, language), words in GROUPS.items() for word in words.split()],
        columns=["group", "language", "word", "pos"],
    )
    found = find_contrasts(model, groups=groups)
    print(f"\n# Seed {model.settings.seed}\n{found!r}\n{found.summary['verdict']}")
    print(model.summary.iloc[[topic]].to_string(index=False))
    words = model.topics.query("topic == @topic and rank <= 10").groupby(["kind", "community"])["word"]
    print(*(f"{kind}, {community}: {', '.join(own)}" for (kind, community), own in words), sep="\n")

    strongest = pd.concat([found.findings, found.family_findings]).nsmallest(20, "q").reset_index(drop=True)
    show("The strongest words and families", strongest, [*COLUMNS, "sources_agreeing", "sources", "leaning", "instead"])
    lines = find_evidence(model, strongest, mixtures=found.mixtures, comparable=found.comparable_documents).lines
    for (number, community), own in lines.groupby(["contrast", "community"], sort=False):
        print(f"\n{strongest['word'][number]}: {community}")
        print(*(f"  {line.left}[{line.token}]{line.right}" for line in own.itertuples()), sep="\n")
    show("Groups", found.groups.query("topic == @topic or q == q"), COLUMNS)
    pairs = found.group_pairs.query("topic == @topic")
    show("One group against the other", pairs, ["community", "group", "against", "ratio", "low", "high", "p", "q"])


if __name__ == "__main__":
    stored = Run(sys.argv[1]).model()
    describe(stored)
    for seed in sys.argv[2:]:
        describe(fit(stored.corpus, replace(stored.settings, seed=int(seed))))

"""The whole path from raw text to a report, on the synthetic corpus."""

from typing import Any

from crossview.demo.generator import synthetic_corpus
from crossview.pipeline import run
from crossview.progress import log
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath

# Now and then a chain joins two of the subjects. Of several, the one that fits best is reported.
TOPICS, SWEEPS, CHAINS = 6, 300, 4


def write_inputs(output: StrPath, documents: int = 360, seed: int = 0, overwrite: bool = False) -> dict[str, Any]:
    """Start a run with the synthetic corpus in its `inputs` folder. Returns `prepare`'s arguments for that corpus."""
    target, corpus = Run(output), synthetic_corpus(documents, seed)
    with target.stage("demo", {"synthetic": True, "documents": documents, "seed": seed}, overwrite) as folder:
        tables = {**corpus.documents, "dictionary": corpus.dictionary, "planted": corpus.planted}
        for name, table in tables.items():
            write_csv(table, folder / "inputs" / f"synthetic-{name}.csv")
    return {
        "sources": {language: target.file(f"inputs/synthetic-{language}.csv") for language in corpus.documents},
        "output": target.path,
        "dictionaries": [target.file("inputs/synthetic-dictionary.csv")],
        "tagger": "builtin",
        "keep_duplicates": True,  # Its few patterns repeat sentences, and the planted ratios count them all.
    }


def demo(output: StrPath = "demo", *, seed: int = 0, overwrite: bool = False, threads: int | None = None) -> Run:
    """Generate a synthetic English and Spanish corpus with planted contrasts, and take it through every stage.

    The texts, the dictionary and the list of what was planted are in the run's `inputs` folder.
    """
    inputs = write_inputs(output, seed=seed, overwrite=overwrite)
    log.info("Wrote a synthetic corpus. In its English the economy moves, and in its Spanish it changes size.")
    return run(**inputs, topics=TOPICS, sweeps=SWEEPS, chains=CHAINS, seed=seed, threads=threads).run

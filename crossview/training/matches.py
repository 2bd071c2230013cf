"""The matches that an `infer` variant learned, beside those that it started from."""

from pathlib import Path

import pandas as pd

from crossview.storage import write_csv
from crossview.training.encoding import vocabulary_of
from crossview.training.model import Model
from crossview.training.sampling import Problem


def write_matches(folder: Path, model: Model, problem: Problem) -> None:
    """Write matches.csv, which `--dictionary` reads, and match_changes.csv, with the pairs made and broken."""
    tagged, concepts = model.corpus.tagged, model.reported.concepts
    sides = ["first", "second"]
    learned = pd.DataFrame(concepts[(concepts >= 0).all(axis=1)], columns=sides)
    initial = pd.DataFrame(vocabulary_of(model.corpus).concept_rows(problem.dictionary_pairs()), columns=sides)
    pairs = learned.merge(initial, how="outer", indicator=True)
    change = pairs["_merge"].map({"both": "kept", "left_only": "made", "right_only": "broken"}).astype(str)
    listed = pd.MultiIndex.from_frame(pairs[sides]).isin(pd.MultiIndex.from_frame(model.corpus.translations[sides]))
    words = {
        language: tagged.words["word"].array.take(pairs[side].to_numpy())
        for language, side in zip(tagged.languages, sides, strict=True)
    }
    table = pd.DataFrame(words | {"pos": tagged.words["pos"].array.take(pairs["first"].to_numpy())})
    write_csv(table[change != "broken"], folder / "matches.csv")
    write_csv(table.assign(change=change, in_dictionary=listed)[change != "kept"], folder / "match_changes.csv")

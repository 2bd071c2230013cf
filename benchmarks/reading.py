"""Reading documents, beside pandas on the same files. The documents are synthetic.

pandas loads a whole file and checks nothing; crossview streams it, composes accents and makes the ids unique.
"""

import csv
import json
import statistics
import tempfile
import time
import timeit
from collections import deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from crossview.reading import flatten_tokens, read_documents
from crossview.reading.tables import read_table

DOCUMENTS = 200_000


def write_files(folder: Path) -> None:
    vocabulary = np.array(
        [f"{stem}{number}" for number in range(5000) for stem in ("año", "word", "casa", "talk")], object
    )
    words = vocabulary[np.random.default_rng(0).zipf(1.2, (DOCUMENTS, 14)) % len(vocabulary)].tolist()
    with (
        (folder / "texts.jsonl").open("w", encoding="utf-8") as texts,
        (folder / "lists.jsonl").open("w", encoding="utf-8") as lists,
        (folder / "texts.csv").open("w", encoding="utf-8", newline="") as table,
    ):
        rows = csv.writer(table)
        rows.writerow(["id", "text", "account"])
        for number, own in enumerate(words):
            row = {"id": f"d{number}", "text": " ".join(own), "account": f"a{number % 500}"}
            ready = {"id": row["id"], "topic_words": own[:8], "perspective_words": own[8:]}
            print(json.dumps(row, ensure_ascii=False), file=texts)
            print(json.dumps(ready, ensure_ascii=False), file=lists)
            rows.writerow(row.values())


def read_texts(path: Path) -> None:
    deque(read_documents({"es": path}), maxlen=0)


def read_lists(path: Path) -> None:
    documents = read_documents({"es": path})
    while batch := list(islice(documents, 20_000)):
        flatten_tokens(batch)


def pandas_lists(path: Path) -> None:
    frame = pd.read_json(path, lines=True)
    for column in ("topic_words", "perspective_words"):
        pd.factorize(frame[column].explode())


def pandas_rows(path: Path) -> None:
    deque(pd.read_csv(path).itertuples(), maxlen=0)


def seconds(read: Callable[[Path], object], path: Path) -> float:
    """The median processor time of five readings."""
    return statistics.median(timeit.repeat(lambda: read(path), "gc.enable()", time.process_time, repeat=5, number=1))


def main() -> None:
    cases = [
        ("JSON Lines, text", "texts.jsonl", read_texts, lambda path: pd.read_json(path, lines=True)),
        ("JSON Lines, ready lists to word numbers", "lists.jsonl", read_lists, pandas_lists),
        ("CSV to a table", "texts.csv", read_table, pd.read_csv),
        ("CSV to documents, beside pandas' table", "texts.csv", read_texts, pd.read_csv),
        ("CSV to documents, beside pandas' rows", "texts.csv", read_texts, pandas_rows),
    ]
    print(
        f"| {DOCUMENTS:,} documents of 14 words | crossview (s) | pandas (s) | pandas / crossview |\n|---|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as name:
        write_files(Path(name))
        for label, file, ours, theirs in cases:
            own, other = seconds(ours, Path(name, file)), seconds(theirs, Path(name, file))
            print(f"| {label} | {own:.3f} | {other:.3f} | {other / own:.2f} |")


if __name__ == "__main__":
    main()

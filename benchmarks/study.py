"""`concordance` and `sketch` from the command line, and the part of a run that keywords and topic shares take.

Give a finished run folder to skip the run on the English and Spanish news.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

from commands import NEWS, command, seconds

import crossview
from crossview.contrasts.files import save_contrasts

QUESTIONS = [
    ("concordance", "refugee"),
    ("concordance", "rule of law"),
    ("sketch", "refugee"),
    ("sketch", "government"),
]


def main(folder, run=None):
    whole = None
    print("| Work | Seconds |\n|---|--:|")
    if run is None:
        run = folder / "news"
        whole = command("run", *NEWS, "-o", run)
        print(f"| `run` | {whole:.1f} |")
    for name, word in QUESTIONS:
        best = min(command(name, run, word, "-o", folder / "rows.csv") for _ in range(3))
        print(f"| `{name}` {word} | {best:.2f} |")
    model = crossview.Run(run).model()

    def stage(find):
        start = perf_counter()
        save_contrasts(folder, find(model))
        return perf_counter() - start

    seconds(crossview.find_contrasts, model)  # loads the kernels
    added = stage(crossview.find_differences) - stage(crossview.find_contrasts)
    part = f" ({added / whole:.0%} of the run)" if whole else ""
    print(f"| Keywords, choice of noun and topic shares | {added:.1f}{part} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *sys.argv[1:])

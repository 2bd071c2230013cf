"""Each command from start to end, start-up included, on a small input and a large one; and its function in Python.

The function is timed in a process that has made its imports and loaded its kernels. The first row compiles them.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from time import perf_counter

from corpora import DATA, DICTIONARIES

import crossview

COMMAND = Path(sys.executable).with_name("crossview")
CONVENTIONS = str(DATA / "conventions-2012/en.jsonl.gz")
NEWS = [f"{language}={DATA}/news/{language}.jsonl.gz" for language in ("en", "es")]


def seconds(work, *arguments, **options):
    start = perf_counter()
    work(*arguments, **options)
    return perf_counter() - start


def command(*arguments, **variables):
    return seconds(subprocess.run, [COMMAND, *arguments], env=os.environ | variables, check=True, capture_output=True)


def stages(name, sources, flags, options):
    """Seconds for each stage on the command line, and in Python."""
    twin = f"{name}-python"
    return {
        "prepare": (
            command("prepare", *sources, *flags, "-o", name),
            seconds(crossview.prepare, sources, twin, **options),
        ),
        "train": (command("train", name), seconds(crossview.train, twin)),
        "contrasts": (command("contrasts", name), seconds(crossview.contrasts.contrasts, twin)),
        "report": (command("report", name), seconds(crossview.report.report, twin)),
    }


def main():
    print("| Command | Seconds |\n|---|--:|")
    print(f"| `demo`, compiling everything | {command('demo', '-o', 'first', NUMBA_CACHE_DIR='kernels'):.1f} |")
    crossview.demo.demo("warm")
    print(f"| `--help`, median of 5 | {sorted(command('--help') for _ in range(5))[2]:.2f} |")
    for line in (
        "demo -o demo",
        "behaviour simulate -o pilot",
        "behaviour analyse pilot -o analysis",
    ):
        print(f"| `{line.split(' -o')[0]}` | {command(*line.split()):.1f} |", flush=True)
    small = stages("small", [CONVENTIONS], ["--by", "party", "--language", "en"], {"by": "party", "language": "en"})
    for line in ("check small", "compare small --topics 5,10,20", f"infer small {CONVENTIONS} --by party -o new.csv"):
        print(f"| `{line.split()[0]}`, conventions | {command(*line.split()):.1f} |", flush=True)
    large = stages("large", NEWS, [f"--dictionary={path}" for path in DICTIONARIES], {"dictionaries": DICTIONARIES})
    print("\n| Stage | Conventions: command | Python | News: command | Python |\n|---|--:|--:|--:|--:|")
    for stage in small:
        print(f"| {stage} | {' | '.join(f'{each:.1f}' for each in (*small[stage], *large[stage]))} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()

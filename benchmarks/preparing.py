"""CPU time and peak memory of `prepare` on raw text: the English news, and a million synthetic short posts.

    python benchmarks/preparing.py [POSTS [OPTIONS FOR prepare ...]]

A post is a chain of four-word stretches of real tweets. One in twenty is a retweet, and one in ten has a footer.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

DATA = Path(os.environ.get("CROSSVIEW_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
COMMAND = Path(sys.executable).with_name("crossview")


def write_posts(path, count):
    with gzip.open(DATA / "tweets/en.jsonl.gz", "rt", encoding="utf-8") as lines:
        tweets = [json.loads(line)["text"].split() for line in lines]
    stretches = [" ".join(words[at : at + 4]) for words in tweets for at in range(len(words) - 3)]
    rng, text = random.Random(0), ""
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text = f"So true: {text}" if rng.random() < 0.05 else " ".join(rng.choices(stretches, k=4))
            footer = ". Follow us for the latest news and offers." * (rng.random() < 0.1)
            print(
                json.dumps({"side": 2 * number // count, "user": rng.randrange(20_000), "text": text + footer}),
                file=file,
            )


def measure(name, *arguments):
    process = subprocess.Popen([COMMAND, "prepare", "--language", "en", "--threads", "1", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("crossview prepare failed")
    print(f"| {name} | {usage.ru_utime + usage.ru_stime:.1f} s | {usage.ru_maxrss * 1024 / 1e9:.2f} GB |", flush=True)


def main(posts="1000000", *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure("English news", DATA / "news/en.jsonl.gz", "--by", "source", "-o", folder / "news", *options)
        write_posts(folder / "posts.jsonl", int(posts))
        measure(f"{int(posts):,} posts", folder / "posts.jsonl", "--by", "side", "-o", folder / "posts", *options)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The builtin tagger beside spaCy and the pip-only lemmatisers, on the news, on one core.

python benchmarks/tagging.py        (CROSSVIEW_TEST_PIPELINES names the folder of spaCy's pipelines)

Each tool starts with empty caches and has loaded its data. The builtin tagger reads a whole corpus. The slow tools
read its first documents: spaCy keeps no cache that would speed it up later, and runs with only the components that
tags and lemmas need, without the parser. simplemma gives lemmas alone, with no tags or offsets.
"""

import gzip
import json
import os
import time
from functools import lru_cache, partial
from pathlib import Path

import pymorphy3
import simplemma
import spacy
from threadpoolctl import threadpool_limits

from crossview.tagging import choose_tagger, tag_batch

NEWS = Path(__file__).parents[2] / "shared" / "data" / "news"
SPACY_DOCUMENTS = 60


def words_a_second(tag, texts):
    tag(["Uno, two, три."])
    start = time.process_time()
    tag(texts)
    return sum(len(text.split()) for text in texts) / (time.process_time() - start)


def read_texts(folder, language):
    with gzip.open(folder / f"{language}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def each_token(analyse, texts):
    for text in texts:
        for token in simplemma.simple_tokenizer(text):
            analyse(token)


def peers(language, texts):
    """Each peer's name, function and texts."""
    for config in Path(os.environ.get("CROSSVIEW_TEST_PIPELINES", "pipelines")).rglob(f"{language}_*/config.cfg"):
        nlp = spacy.load(config.parent, exclude=["parser", "ner", "senter"])
        yield (
            f"spaCy {config.parent.name}",
            lambda texts, nlp=nlp: list(nlp.pipe(texts, batch_size=8)),
            texts[:SPACY_DOCUMENTS],
        )
    if language == "ru":
        parse = lru_cache(maxsize=None)(pymorphy3.MorphAnalyzer().parse)
        yield "pymorphy3, cached (no context)", partial(each_token, parse), texts
    else:
        yield "simplemma (no tags)", partial(each_token, partial(simplemma.lemmatize, lang=language)), texts


def main():
    print("| News | Peer | Peer, words/s | builtin, words/s | Ratio |\n|---|---|--:|--:|--:|")
    for language in ("en", "es", "ru"):
        texts = read_texts(NEWS, language)
        ours = words_a_second(partial(tag_batch, choose_tagger("builtin", [language]), language), texts)
        for name, tag, sample in peers(language, texts):
            theirs = words_a_second(tag, sample)
            print(f"| {language} | {name} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.1f} |", flush=True)
    print("\n| Europarl | Loading, s | builtin, words/s |\n|---|--:|--:|")
    for language in ("de", "fr", "pt"):
        texts = read_texts(NEWS.parent / "parallel-europarl", language)
        tag, start = partial(tag_batch, choose_tagger("builtin", [language]), language), time.process_time()
        tag(["Europa"])
        loading = time.process_time() - start
        print(f"| {language} | {loading:.1f} | {words_a_second(tag, texts):,.0f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

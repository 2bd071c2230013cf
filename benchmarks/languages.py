"""A whole English and Spanish run, with no dictionary, against multilingual BERTopic and spaCy followed by tomotopy.

    python benchmarks/languages.py PEERS_PYTHON PIPELINES [--documents N]

PEERS_PYTHON is the Python of an environment with bertopic, spacy and tomotopy; install PyTorch's CPU build there first.
PIPELINES is a folder that holds en_core_web_sm and es_core_news_md. Each program is a new process that reads the same
files, may use every core, and finds the encoder in the cache. Memory is the peak, over the process and its children, of
their summed proportional set sizes. The last table gives the encoder's cost on a tenth of the news and on all of it.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

NEWS = Path(__file__).resolve().parents[2] / "shared" / "data" / "news"
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIPELINES = {"en": "en_core_web_sm", "es": "es_core_news_md"}
TOPICS, SWEEPS = 50, 1000


def texts(folder, language):
    with (Path(folder) / f"{language}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def bertopic(folder):
    """With its defaults, under which the encoder reads the first 128 subwords of each document."""
    from bertopic import BERTopic

    BERTopic(language="multilingual", embedding_model=ENCODER).fit(
        [text for code in PIPELINES for text in texts(folder, code)]
    )


def spacy_and_tomotopy(folder, pipelines):
    """Only the components that tags and lemmas need, then plain LDA on the nouns, verbs and adjectives."""
    import spacy
    import tomotopy

    model = tomotopy.LDAModel(k=TOPICS, min_cf=5, seed=0)
    for language, name in PIPELINES.items():
        nlp = spacy.load(next((Path(pipelines) / name).rglob("config.cfg")).parent, exclude=["parser", "ner"])
        for document in nlp.pipe(texts(folder, language), n_process=cores(), batch_size=32):
            model.add_doc(
                [token.lemma_.lower() for token in document if token.pos_ in ("NOUN", "PROPN", "VERB", "ADJ")]
            )
    model.train(SWEEPS, workers=cores())


def cores():
    return len(os.sched_getaffinity(0))


def measure(*command):
    """Seconds on the clock, and peak gigabytes."""
    import psutil

    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(True))))
            time.sleep(0.25)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode())
    return time.perf_counter() - start, peak / 1e9


def write_sample(folder, documents):
    folder.mkdir()
    for language in PIPELINES:
        with gzip.open(NEWS / f"{language}.jsonl.gz") as file:
            lines = file.readlines()
        (folder / f"{language}.jsonl").write_bytes(b"".join(lines[:: max(1, len(lines) // (documents or len(lines)))]))
    return [f"{language}={folder / language}.jsonl" for language in PIPELINES]


def encoder_cost(run):
    import numpy as np

    from crossview.corpus import CorpusSettings, select_documents
    from crossview.corpus.translating import encode_vocabulary
    from crossview.parallel import Workers
    from crossview.storage import Run
    from crossview.translation import find_encoder

    corpus, encoder = Run(run).corpus(), find_encoder(ENCODER)
    print("\n| Tokens | Words with a vector | Encoder, CPU seconds |\n|--:|--:|--:|")
    for step, shown in ((100, False), (10, True), (1, True)):
        part = select_documents(corpus, np.flatnonzero(corpus.document_is_modelled)[::step])
        start = time.process_time()
        vectors = encode_vocabulary(part.tagged, part.document_is_modelled, CorpusSettings(), encoder, Workers(1))
        if shown:
            print(
                f"| {len(part.tagged.word_of_token):,} | {len(vectors.words):,} | {time.process_time() - start:.1f} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers_python")
    parser.add_argument("pipelines")
    parser.add_argument("--documents", type=int, help="about this many of each language; default: all")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        ours = [Path(sys.executable).with_name("crossview"), "run", "--encoder", ENCODER, "--tagger", "builtin"]
        ours += ["--topics", TOPICS, "--sweeps", SWEEPS]
        # Downloads the encoder and compiles the kernels, as a user's first run does.
        measure(*ours, *write_sample(folder / "small", 100), "-o", folder / "first")
        commands = {
            "crossview run": [*ours, *write_sample(folder / "news", given.documents), "-o", folder / "run"],
            "BERTopic": [given.peers_python, __file__, "bertopic", folder / "news"],
            "spaCy and tomotopy": [given.peers_python, __file__, "spacy", folder / "news", given.pipelines],
        }
        print(f"On {cores()} cores.\n\n| Program | Seconds | Times crossview's | Peak GB |\n|---|--:|--:|--:|")
        own = None
        for name, command in commands.items():
            seconds, gigabytes = measure(*command)
            own = own or seconds
            print(f"| {name} | {seconds:.1f} | {seconds / own:.1f} | {gigabytes:.2f} |", flush=True)
        encoder_cost(folder / "run")


if __name__ == "__main__":
    peer = {"bertopic": bertopic, "spacy": spacy_and_tomotopy}.get("".join(sys.argv[1:2]))
    peer(*sys.argv[2:]) if peer else main()

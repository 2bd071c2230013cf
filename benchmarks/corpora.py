"""The real corpora of the benchmarks, prepared once into .cache, as the sampler's arrays and as lists of words."""

import gzip
from pathlib import Path

import numpy as np

import fastgibbs
from crossview.corpus import prepare, select_documents
from crossview.corpus.tokens import token_positions
from crossview.storage import Run
from crossview.training import TrainSettings
from crossview.training.fitting import pose
from fastgibbs.matching import concepts_from

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
DICTIONARIES = [DATA / "dict-wiktionary" / f"{pair}-enwiktionary.txt.gz" for pair in ("en-es", "es-en")]


def prepared(name):
    """`news` or `tweets`, in English and Spanish, linked by Wiktionary."""
    run = Run(ROOT / ".cache" / name)
    if not run.has("prepare"):
        sources = {language: DATA / name / f"{language}.jsonl.gz" for language in ("en", "es")}
        prepare(sources, run, dictionaries=DICTIONARIES, encoder="none", tagger="builtin")
    return run.corpus()


def resampled(corpus, documents):
    drawn = np.random.default_rng(0).choice(np.flatnonzero(corpus.document_is_modelled), documents)
    return select_documents(corpus, np.sort(drawn))


def arrays_and_concepts(name, documents=None):
    """With `documents`, that many of the news or tweets, drawn with replacement."""
    if name in ("news", "tweets"):
        problem = pose(resampled(prepared(name), documents) if documents else prepared(name), TrainSettings())
        return problem.arrays, problem.concepts(problem.dictionary_pairs())
    # A bag of words has no word classes, so every third word of its vocabulary stands in for a perspective word.
    documents = [words for words in _bag_of_words(name) if (words % 3).any()]
    return _one_language([words[words % 3 > 0] for words in documents], [words[words % 3 == 0] for words in documents])


def in_more_languages(arrays, concepts, languages):
    """A synthetic corpus whose languages are copies of the two given, in turn. A link has a word of each."""
    source = np.arange(languages) % 2
    documents = [np.flatnonzero(arrays.language_of_document == language) for language in source]
    chosen, tokens = np.concatenate(documents), []
    for start, words in (arrays[:2], arrays[2:4]):
        lengths = np.diff(start)[chosen]
        tokens += [np.append(0, np.cumsum(lengths)), words[token_positions(start[chosen], lengths)]]
    sizes = [tuple(np.array(own)[source]) for own in (arrays.topic_vocabulary, arrays.perspective_vocabulary)]
    corpus = fastgibbs.Corpus(*tokens, np.repeat(range(languages), list(map(len, documents))), range(languages), *sizes)
    return corpus, concepts_from(concepts[(concepts >= 0).all(axis=1)][:, source], sizes[0], include_unmatched=True)


def word_lists(arrays):
    """The same tokens for plain LDA: both classes of word, each language with its own vocabulary."""
    topic_words = np.split(arrays.topic_words * 4, arrays.topic_start[1:-1])
    perspective_words = np.split(arrays.perspective_words * 4 + 2, arrays.perspective_start[1:-1])
    parts = zip(topic_words, perspective_words, arrays.language_of_document, strict=True)
    return [np.append(first, second) + language for first, second, language in parts if len(first)]


def as_plain_lda(documents):
    return _one_language(documents, [words[:0] for words in documents])


def _one_language(topic_words, perspective_words):
    arrays, sizes = [], []
    for documents in (topic_words, perspective_words):
        vocabulary, numbers = np.unique(np.concatenate(documents), return_inverse=True)
        arrays += [np.cumsum([0, *map(len, documents)]), numbers]
        sizes.append((len(vocabulary), 0))
    corpus = fastgibbs.Corpus(*arrays, np.zeros(len(topic_words), int), np.zeros(1, int), *sizes)
    return corpus, concepts_from(np.empty((0, 2), int), sizes[0], include_unmatched=True)


def _bag_of_words(name):
    if name == "kos":
        document, word, count = np.loadtxt(DATA / "bow/kos/docword.kos.txt.gz", int, skiprows=3, unpack=True)
        return np.split(np.repeat(word, count), np.flatnonzero(np.diff(np.repeat(document, count))) + 1)
    path = DATA / "bow" / {"ap": "ap/ap.dat.gz", "poliblog5k": "poliblog5k/poliblog5k.ldac.gz"}[name]
    with gzip.open(path, "rt", encoding="ascii") as lines:
        return [np.repeat(*np.array(line.replace(":", " ").split()[1:], int).reshape(-1, 2).T) for line in lines]

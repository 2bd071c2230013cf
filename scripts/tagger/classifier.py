"""Teach the classifier of other languages' words, on text that the builtin tagger labels.

python scripts/tagger/classifier.py news/en.jsonl.gz news/es.jsonl.gz news/ru.jsonl.gz

Each file's name begins with its language.
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crossview.reading import normalise_word
from crossview.tagging.auxiliaries import AUXILIARIES
from crossview.tagging.builtin import POINTS_PER_NAT, load_builtin
from crossview.tagging.classifier import (
    ADJ,
    CLASSES,
    CLASSIFIER_FILE,
    NOUN,
    PROPN,
    STATES,
    VERB,
    Classifier,
    WordEncoder,
    encoder_signature,
)
from crossview.tagging.lexicon import DATA
from crossview.tagging.other_languages import Evidence
from crossview.tagging.paradigms import fit_classes
from crossview.tagging.tokens import STOP
from crossview.translation import find_encoder

PENALTY = 0.01
# Languages order their words differently, so the context counts for less than it would in one.
CONTEXT_WEIGHT = 0.6


class Examples(NamedTuple):
    """One language's words, with their weighted counts in each class, and its counts of three states in a row."""

    features: np.ndarray
    classes: np.ndarray
    trigrams: np.ndarray


def read_examples(path, language, evidence):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"][:2000] for line in lines][::8]
    found = load_builtin(language)(texts)
    counts, states = defaultdict(lambda: np.zeros(len(CLASSES))), []
    for word, text, offset, length in zip(*(column.tolist() for column in found[1:]), strict=True):
        lemma, pos = found.words[word]
        pos = "AUX" if pos == "VERB" and lemma in AUXILIARIES[language] else pos
        states.append(STATES.index("PUNCT.stop" if lemma == STOP else pos if pos in CLASSES else "PUNCT"))
        spelling = texts[text][offset : offset + length] if offset >= 0 else ""
        if spelling.isalpha() and pos in CLASSES and (spelling.istitle() if pos == "PROPN" else spelling.islower()):
            counts[spelling if pos == "PROPN" else normalise_word(spelling)][states[-1]] += 1
    by_frequency = sorted(counts, key=lambda word: -counts[word].sum())
    lower = [word for word in by_frequency if word.islower()]
    names = [word for word in by_frequency if counts[word][PROPN] and word.lower() not in counts]
    rows = {word: counts[word] for word in lower[:3000] + lower[3000::3][:2500] + names[::2][:800]}
    # German gives every noun a capital, so a capital alone must not make a name.
    rows |= {word.capitalize(): counts[word] for word in lower[:6000:4] if counts[word].argmax() == NOUN}
    classes = np.array(list(rows.values()))
    classes /= np.sqrt(classes.sum(axis=1, keepdims=True))
    trigrams = np.zeros((len(STATES),) * 3)
    np.add.at(trigrams, (states[:-2], states[1:-1], states[2:]), 1)
    return Examples(evidence.features(list(rows)).astype(np.float32), classes / classes.sum(), trigrams)


def context_scores(trigrams):
    """How much likelier two states make the next, with each language counting alike."""
    counts = sum(each / each.sum() for each in trigrams) * 100_000
    single = counts.sum(axis=(0, 1)) / counts.sum()
    pairs = counts.sum(axis=0) + 20 * single
    counts += 20 * pairs / pairs.sum(axis=1, keepdims=True)
    log_odds = CONTEXT_WEIGHT * np.log(counts / counts.sum(axis=2, keepdims=True) / single)
    points = np.clip(np.round(POINTS_PER_NAT * log_odds), -127, 127).astype(np.int8)
    # Nothing before a full stop may bear on what follows it.
    stop = STATES.index("PUNCT.stop")
    points[:, stop, :] = points[STATES.index("NOUN"), stop, :]
    return points


def teach(examples, encoder):
    features, classes, trigrams = zip(*examples, strict=True)
    counts = np.vstack(classes)
    # A doubtful word of a new language would otherwise nearly always be a noun, the commonest class.
    sizes = counts[:, [NOUN, VERB, ADJ]].sum(axis=0)
    counts[:, [NOUN, VERB, ADJ]] /= np.sqrt(sizes / sizes.mean())
    weights = fit_classes(np.vstack(features), counts, PENALTY)
    return Classifier(weights.astype(np.float32), context_scores(trigrams), encoder_signature(encoder))


if __name__ == "__main__":
    encoder = find_encoder()
    encode = WordEncoder(encoder)
    paths = {Path(path).name[:2]: path for path in sys.argv[1:]}
    examples = [read_examples(path, language, Evidence(language, encode)) for language, path in paths.items()]
    np.savez_compressed(DATA / CLASSIFIER_FILE, **teach(examples, encoder)._asdict())

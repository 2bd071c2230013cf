"""Word classes read off a multilingual encoder, by a classifier that was taught on English, Spanish and Russian."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.tagging.lexicon import DATA
from crossview.tagging.tokens import run_starts
from crossview.translation import Encoder, network
from crossview.translation.encoder import TOKENIZER, WEIGHTS

CLASSES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "AUX", "DET", "ADP", "PRON", "NUM", "CCONJ", "SCONJ", "PART")
STATES = (*CLASSES, "PUNCT", "PUNCT.stop")
NOUN, PROPN, VERB, ADJ, ADV, AUX = range(6)
CLASSIFIER_FILE = "classifier.npz"
_LAYERS = 3  # Later layers tell a word's class no better.
_MOST_SUBWORDS = 12
_WORDS_AT_ONCE = 20_000


class Classifier(NamedTuple):
    """What scripts/tagger/classifier.py learns.

    Attributes:
        weights: (features, CLASSES), of a multinomial logistic regression.
        transitions: The score of every three STATES in a row.
        encoder: The `encoder_signature` of the encoder that the weights are for.
    """

    weights: NDArray[np.float32]
    transitions: NDArray[np.int8]
    encoder: NDArray[np.float32]


@cache
def shipped_classifier() -> Classifier:
    with (DATA / CLASSIFIER_FILE).open("rb") as file, np.load(file) as arrays:
        return Classifier(**arrays)


def encoder_signature(encoder: Encoder) -> NDArray[np.float32]:
    """A few of a model's weights, which tell it from any other wherever it is kept."""
    from safetensors import safe_open

    with safe_open(encoder.folder / WEIGHTS, "numpy") as weights:
        names = sorted(name for name in weights.keys() if name.endswith("query.bias"))  # noqa: SIM118
        return np.array([weights.get_tensor(name)[0] for name in names], np.float32)


def is_classifiers_encoder(encoder: Encoder) -> bool:
    return np.array_equal(encoder_signature(encoder), shipped_classifier().encoder)


class WordEncoder:
    """Encodes words apart from their texts, so that each is encoded once and always alike."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = replace(encoder, config={**encoder.config, "num_hidden_layers": 2 * _LAYERS})
        self._tokenizer = encoder.tokenizer().compile()
        pieces = json.loads((encoder.folder / TOKENIZER).read_bytes())["model"]["vocab"]
        # The words that the encoder keeps whole, by their rank in frequency over all its languages.
        self.whole_words = {piece[1:]: rank for rank, (piece, _) in enumerate(pieces) if piece.startswith("▁")}

    def __call__(self, words: Sequence[str], before: str = "", after: str = "") -> NDArray[np.float32]:
        """A vector for each word, as it reads between two stretches of text."""
        opening, closing = self._tokenizer.encode("", padding=None).ids
        frame = [opening, *self._split(before)], [*self._split(after), closing]
        parts = range(0, len(words), _WORDS_AT_ONCE)
        return np.concatenate([self._encode(words[start : start + _WORDS_AT_ONCE], *frame) for start in parts])

    def _split(self, text: str) -> list[int]:
        options = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None, "truncation": None}
        return self._tokenizer.encode(text, **options).ids[:_MOST_SUBWORDS]

    def _encode(self, words: Sequence[str], before: list[int], after: list[int]) -> NDArray[np.float32]:
        split = [[*before, *self._split(word), *after] for word in words]
        order = np.argsort([len(ids) for ids in split], kind="stable")
        lengths = np.array([len(split[word]) for word in order])
        used, subwords = np.unique([subword for word in order for subword in split[word]], return_inverse=True)
        # A word's vector is the mean over its own subwords.
        own = np.repeat(lengths - len(before) - len(after), lengths)
        place = np.arange(len(subwords)) - np.repeat(run_starts(lengths), lengths) - len(before)
        weights = (((place >= 0) & (place < own)) / own.clip(1)).astype(np.float32)
        pooling = csr_array((weights, (np.repeat(order, lengths), np.arange(len(subwords)))))
        files = network.convert(self._encoder, used)
        return network.encode(network.Job(files, subwords.astype(np.int32), lengths, pooling))

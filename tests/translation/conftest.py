import json

import numpy as np
import pytest
from safetensors.numpy import save_file

WIDTH, LAYERS = 32, 2
MEANINGS = [
    ("price", "precio"),
    ("bank", "banco"),
    ("court", "tribunal"),
    ("judge", "juez"),
    ("team", "equipo"),
    ("goal", "gol"),
    ("rise", "subir"),
    ("fall", "caer"),
    ("win", "ganar"),
    ("lose", "perder"),
]


@pytest.fixture(scope="session")
def meanings():
    return MEANINGS


@pytest.fixture(scope="session")
def toy_encoder(tmp_path_factory):
    """The folder of a tiny synthetic BERT, in which the two words of each of MEANINGS have nearly one embedding."""
    folder, rng = tmp_path_factory.mktemp("toy-encoder"), np.random.default_rng(0)
    special = ["[UNK]", "[CLS]", "[SEP]"]
    vocabulary = [*special, "the", "##s", *(word for pair in MEANINGS for word in pair)]
    embeddings = rng.normal(size=(len(vocabulary), WIDTH))
    embeddings[6::2] = embeddings[5::2] + 0.1 * embeddings[6::2]
    weights = {
        "embeddings.word_embeddings.weight": embeddings,
        "embeddings.position_embeddings.weight": 0.1 * rng.normal(size=(64, WIDTH)),
        "embeddings.token_type_embeddings.weight": 0.1 * rng.normal(size=(2, WIDTH)),
    }
    linear = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name in (*linear, "intermediate.dense", "output.dense"):
            weights[f"{layer}.{name}.weight"] = 0.1 * rng.normal(size=(WIDTH, WIDTH))
            weights[f"{layer}.{name}.bias"] = 0.1 * rng.normal(size=WIDTH)
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = 1 + 0.1 * rng.normal(size=WIDTH)
        weights[f"{name}.LayerNorm.bias"] = 0.1 * rng.normal(size=WIDTH)
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", "hidden_act": "gelu", **sizes}))
    tokenizer = {
        "version": "1.0",
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(vocabulary)},
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture(scope="session")
def toy_texts():
    """Synthetic English and Spanish documents of the words in MEANINGS, in no order."""
    rng = np.random.default_rng(0)
    nouns, verbs = np.array(MEANINGS[:6]), np.array(MEANINGS[6:])

    def document(side, form):
        return " ".join(form.format(rng.choice(nouns[:, side]), rng.choice(verbs[:, side])) for _ in range(8))

    return {
        "en": [document(0, "The {} is going to {}.") for _ in range(30)],
        "es": [document(1, "El {} va a {}.") for _ in range(30)],
    }

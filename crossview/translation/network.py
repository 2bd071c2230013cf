"""Running an encoder on CTranslate2, in 8-bit integers.

Nine tenths of a multilingual model are embeddings of subwords that one corpus never uses. Without them it is converted
in a moment and is small enough to travel with each job, so a worker needs neither the model's files nor a network.
"""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.errors import InputError
from crossview.translation.encoder import WEIGHTS, Encoder

_SUBWORDS_IN_BATCH = 512
_ROWS_READ_AT_ONCE = 16_384


class Job(NamedTuple):
    """Passages to encode.

    Attributes:
        network: From `convert`.
        subwords, lengths: The passages one after another, shortest first, as rows of the network's embeddings.
        pooling: (words, subwords). Each row says how much each subword's vector adds to one word's.
    """

    network: dict[str, bytes]
    subwords: NDArray[np.int32]
    lengths: NDArray[np.int64]
    pooling: csr_array


def convert(encoder: Encoder, subwords: NDArray[np.integer]) -> dict[str, bytes]:
    """The files of a CTranslate2 model that knows these subwords, given in rising order, and numbers them from 0."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(encoder.folder / WEIGHTS, "numpy") as weights:
            spec = _specify(encoder, weights, subwords)
        spec.validate()
    except (SafetensorError, KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"The encoder's weights in {encoder.folder} are damaged or of an unknown kind: {error}"
        ) from None
    spec.optimize("int8")
    with TemporaryDirectory() as folder:
        spec.save(folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def _specify(encoder: Encoder, weights: Any, subwords: NDArray[np.integer]) -> Any:
    from ctranslate2 import specs

    config = encoder.config
    stored_name = {name.removeprefix("bert.").removeprefix("roberta."): name for name in weights.keys()}  # noqa: SIM118

    def read(*names: str) -> NDArray[np.float32]:
        return np.concatenate([weights.get_tensor(stored_name[name]) for name in names], dtype=np.float32)

    def fill_linear(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = (read(*(f"{name}.{part}" for name in names)) for part in ("weight", "bias"))

    def fill_norm(spec: Any, name: str) -> None:
        parts = ("gamma", "beta") if f"{name}.LayerNorm.gamma" in stored_name else ("weight", "bias")
        spec.gamma, spec.beta = (read(f"{name}.LayerNorm.{part}") for part in parts)

    stack = specs.TransformerEncoderSpec(
        encoder.layers,
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    stack.scale_embeddings = False
    stack.embeddings[0].weight = _rows(weights.get_slice(stored_name["embeddings.word_embeddings.weight"]), subwords)
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    # Every passage is a "first sentence", so that type's embedding is part of each position's.
    stack.position_encodings.encodings = (
        read("embeddings.position_embeddings.weight")[first_position:]
        + read("embeddings.token_type_embeddings.weight")[0]
    )
    fill_norm(stack.layernorm_embedding, "embeddings")
    for number, layer in enumerate(stack.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        fill_linear(attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        fill_linear(attention.linear[1], f"{name}.attention.output.dense")
        fill_norm(attention.layer_norm, f"{name}.attention.output")
        fill_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        fill_linear(layer.ffn.linear_1, f"{name}.output.dense")
        fill_norm(layer.ffn.layer_norm, f"{name}.output")
    spec = specs.TransformerEncoderModelSpec(stack)
    spec.register_vocabulary([str(subword) for subword in subwords])
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec


def _rows(table: Any, rows: NDArray[np.integer]) -> NDArray[np.float32]:
    parts = np.split(rows, np.flatnonzero(np.diff(rows // _ROWS_READ_AT_ONCE)) + 1)
    return np.concatenate([table[int(own[0]) : int(own[-1]) + 1][own - own[0]] for own in parts], dtype=np.float32)


def encode(job: Job) -> NDArray[np.float32]:
    """A vector for each row of `job.pooling`."""
    import ctranslate2
    from llvmlite.binding import get_host_cpu_features

    # CTranslate2 uses AVX-512 for its own kernels only when told to, and is then a third faster.
    features = get_host_cpu_features()
    if all(features.get(f"avx512{part}") for part in ("f", "cd", "vl", "bw", "dq")):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
    if ctranslate2.get_cuda_device_count():
        # The GPU may be full, and a plain install has no CUDA libraries, which shows only when it first computes.
        with suppress(RuntimeError, ValueError):
            return _encode_on("cuda", job)
    return _encode_on("cpu", job)


def _encode_on(device: str, job: Job) -> NDArray[np.float32]:
    import ctranslate2

    # CTranslate2 empties the dictionary that it is given.
    network = ctranslate2.Encoder("encoder", device, compute_type="int8", intra_threads=1, files=dict(job.network))
    states, start = [], 0
    for length, count in zip(*np.unique(job.lengths, return_counts=True), strict=True):
        passages = job.subwords[start : start + length * count].reshape(count, length)
        start += passages.size
        for batch in np.array_split(passages, -(-passages.size // _SUBWORDS_IN_BATCH)):
            output = network.forward_batch(batch.tolist()).last_hidden_state
            if device != "cpu":
                output = output.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
            states.append(np.array(output).reshape(batch.size, -1))
    return job.pooling @ np.concatenate(states)

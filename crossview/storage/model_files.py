"""The `model` folder of a run."""

from __future__ import annotations

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crossview.storage.arrays import expect_indices, load_arrays, save_arrays
from crossview.storage.files import StrPath, expect, refusing_damage, write_json

if TYPE_CHECKING:
    from crossview.corpus.prepared import Corpus
    from crossview.training.model import Chain, Model

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def save_model(folder: StrPath, model: Model) -> None:
    """Write a model, without its corpus, into the folder that `Run.stage` yields.

    Other files that the stage writes under `model/` are kept and checked with it; `Run.file` finds them.
    """
    target = Path(folder) / "model"
    write_json({"chains": len(model.chains), "settings": asdict(model.settings)}, target / "model.json")
    for number, chain in enumerate(model.chains):
        arrays: dict[str, NDArray[Any]] = {}
        for field in fields(chain):
            arrays |= _flatten(field.name, getattr(chain, field.name))
        save_arrays(target / f"chain-{number}.npz", arrays)


def _flatten(name: str, value: Any) -> dict[str, NDArray[Any]]:
    if value is None:
        return {}
    if isinstance(value, tuple):
        return {
            key: array for index, item in enumerate(value) for key, array in _flatten(f"{name}.{index}", item).items()
        }
    if hasattr(value, "indptr"):
        return {f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS}
    return {name: value}


def _assemble(name: str, arrays: dict[str, NDArray[Any]]) -> Any:
    from scipy.sparse import csr_array

    if name in arrays:
        return arrays[name]
    if f"{name}.0.data" in arrays:
        count = sum(key.startswith(f"{name}.") for key in arrays) // len(_SPARSE_PARTS)
        return tuple(_assemble(f"{name}.{index}", arrays) for index in range(count))
    data, indices, indptr, shape = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
    expect_indices(name, indices, data.shape, 0, shape[1])
    expect_indices(name, indptr, (shape[0] + 1,), 0, len(data) + 1)
    expect((indptr[:-1] <= indptr[1:]).all(), f"{name} is out of order")
    expect(np.isfinite(data).all() and (data >= 0).all(), f"{name} holds impossible counts")
    return csr_array((data, indices, indptr), shape=tuple(shape))


def load_model(folder: Path, corpus: Corpus) -> Model:
    # The training package imports this one.
    from crossview.training.model import Chain, Model
    from crossview.training.settings import TrainSettings

    with refusing_damage(folder / "model.json"):
        stored = json.loads((folder / "model.json").read_bytes())
        values: dict[str, Any] = {
            name: tuple(v) if isinstance(v, list) else v for name, v in stored["settings"].items()
        }
        settings = TrainSettings(**values)
        numbers = range(stored["chains"])
        expect(numbers, "it has no chain")
    chains: list[Chain] = []
    for number in numbers:
        path = folder / f"chain-{number}.npz"
        arrays = load_arrays(path)
        with refusing_damage(path):
            # Only a seeded chain has `seed_counts`, and older ones lack `seeded_topics` too.
            names = [field.name for field in fields(Chain) if settings.seeds or not field.name.startswith("seed")]
            chains.append(Chain(**{name: _assemble(name, arrays) for name in names}))
            _check(chains[-1], corpus, settings.topics or chains[0].mixtures.shape[1], len(settings.seed_labels))
    return Model(corpus, settings, tuple(chains))


def _check(chain: Chain, corpus: Corpus, topics: int, seeded: int) -> None:
    tagged = corpus.tagged
    words, samples = len(tagged.words), len(chain.trace_sweeps)
    expect_indices("concepts", chain.concepts, (len(chain.concepts), max(len(tagged.languages), 2)), -1, words)
    if chain.seed_counts is not None:
        expect_indices("seeded_topics", chain.seeded_topics, (seeded,), 0, topics)
        expect(chain.seed_counts.shape == (len(chain.concepts), topics), "seed_counts has the wrong shape")
    expect_indices("topic_of_token", chain.topic_of_token, tagged.word_of_token.shape, -1, topics)
    shapes = {
        "concept_counts": (len(chain.concepts), topics),
        "mixtures": (len(tagged.documents), topics),
        "log_likelihood": (samples,),
        "topic_share_trace": (samples, topics),
    }
    for name, shape in shapes.items():
        expect(getattr(chain, name).shape == shape, f"{name} has the wrong shape")
    found = [counts.shape for counts in chain.word_counts]
    expect(found == [(words, topics)] * len(tagged.communities), "word_counts has the wrong shape")

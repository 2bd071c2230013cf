"""A run folder: the corpus, the model and what each stage made of them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from crossview.errors import InputError
from crossview.storage.corpus_files import load_corpus
from crossview.storage.files import StrPath, expect, refusing_damage, sha256
from crossview.storage.folder import ManagedFolder
from crossview.storage.model_files import load_model
from crossview.storage.spreadsheets import read_csv

if TYPE_CHECKING:
    from crossview.corpus.prepared import Corpus
    from crossview.training.model import Model

# The stage whose outputs each stage is made from; `train` for any that is not listed.
_MADE_FROM = {"demo": None, "prepare": "demo", "train": "prepare", "compare": "prepare", "report": "contrasts"}


def _lineage(stage: str | None) -> list[str]:
    return [] if stage is None else [stage, *_lineage(_MADE_FROM.get(stage, "train"))]


class Run(os.PathLike[str]):
    """A run folder. Nothing is read until it is asked for.

    Example:
        >>> run = Run("news")
        >>> run.table("contrasts").query("q <= 0.05")
        >>> run.manifest["stages"]["train"]
    """

    def __init__(self, path: StrPath) -> None:
        self._folder = ManagedFolder(path, "run", "run.json")
        self.path = self._folder.path
        self._loaded: dict[str, dict[str, str]] = {}

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def manifest(self) -> dict[str, Any]:
        """run.json: `format_version`, and under `stages` the record of each stage whose outputs are current."""
        manifest = self._folder.manifest()
        if manifest is None:
            cause = "it has no run.json" if self.path.exists() else "there is no such folder"
            raise InputError(f"{self.path} is not a crossview run: {cause}. Start with `crossview prepare`.")
        return manifest

    def has(self, stage: str) -> bool:
        """Whether the stage's outputs are there and current."""
        manifest = self._folder.manifest()
        return manifest is not None and stage in manifest["stages"]

    def record(self, stage: str) -> dict[str, Any]:
        """The stage's entry in run.json. If it has not been run, `InputError` says so."""
        stages = self.manifest["stages"]
        if stage not in stages:
            raise InputError(f"{self.path} has not been through `crossview {stage}` yet. Run that first.")
        return stages[stage]

    def file(self, name: str) -> Path:
        """The path of a current output, such as `model/sampler.npz`."""
        if not any(name in stage["files"] for stage in self.manifest["stages"].values()):
            raise InputError(f"{self.path} has no current {name}. Run the command that makes it.")
        return self.path / name

    def table(self, name: str) -> pd.DataFrame:
        """A CSV output, such as `topics` or `contrasts`, with its text as it was before escaping."""
        return read_csv(self.file(f"{name.removesuffix('.csv')}.csv"))

    def corpus(self) -> Corpus:
        """Load and check the prepared corpus."""
        return load_corpus(self._verified("prepare", "corpus"))

    def model(self) -> Model:
        """Load and check the trained model, with its corpus."""
        folder = self._verified("train", "model")
        return load_model(folder, self.corpus())

    def _verified(self, stage: str, folder: str) -> Path:
        self._loaded[stage] = files = self.record(stage)["files"]
        for name, digest in files.items():
            if name.startswith(f"{folder}/"):
                with refusing_damage(self.path / name):
                    expect(sha256(self.path / name) == digest, "its checksum is not the one in run.json")
        return self.path / folder

    def checkpoints(self, stage: str) -> Path:
        """A folder for unfinished work, to be used inside `stage`. `save_arrays` makes it when it is first needed.

        It survives a failure or a kill, and goes when this stage or an earlier one succeeds.
        """
        return self._folder.private / "checkpoints" / stage

    def refuse_to_lose_model(self, overwrite: bool) -> None:
        """`stage` checks this itself; call it first if long work comes before the stage."""
        if self.has("train") and not overwrite:
            raise InputError(
                f"{self.path} holds a trained model, which this would replace. "
                "Add --overwrite, or choose another folder."
            )

    @contextmanager
    def stage(self, name: str, record: Mapping[str, Any] | None = None, overwrite: bool = False) -> Iterator[Path]:
        """Lock the run and yield a folder for the stage's files.

        If the block succeeds, the files move into the run, the stage's earlier outputs and all that was made from
        them go, and `record`, which the block may still add to, goes into run.json. If it fails, nothing changes.
        Without `overwrite`, a stage that would lose a trained model does not start.
        """
        if "prepare" in _lineage(name)[1:]:
            self.record("prepare")
        with self._folder.staging() as folder:
            stages = (self._folder.manifest() or {"stages": {}})["stages"]
            candidates = {name, "train", "compare", "check", *stages}
            replaced = [stage for stage in sorted(candidates) if name in _lineage(stage)]
            replaced.sort(key=lambda stage: -len(_lineage(stage)))
            if "train" in replaced:
                self.refuse_to_lose_model(overwrite)
            yield folder
            for stage, files in self._loaded.items():
                if stage not in replaced and stages.get(stage, {}).get("files") != files:
                    self._loaded.clear()
                    raise InputError(f"{self.path} changed after it was read: `{stage}` was run again. Try once more.")
            self._folder.commit(name, record or {}, replaced)
            self._loaded.clear()

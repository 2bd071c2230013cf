"""The `compare` stage: train a grid of models on one split, and store how they score."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.evaluation.comparison import Comparison, summarise
from crossview.evaluation.split import split_corpus
from crossview.evaluation.trial import Scores, Trial, run_trial
from crossview.parallel import Workers
from crossview.progress import log, progress_bar
from crossview.storage import Run, load_arrays, save_arrays, write_csv
from crossview.storage.files import StrPath, sha256
from crossview.training.fitting import pose
from crossview.training.sampling import Problem
from crossview.training.settings import VARIANTS, TrainSettings, choose_settings

HELD_OUT = 0.1
MAX_MODELS = 200

_SCORES = "comparison/scores"
_AUTO_SWEEPS = 400
# A search looks at the usual number of topics times √2 to each of these powers, and further if the best is at an end.
_FIRST_STEPS, _LAST_STEPS = (-2, 2), (-8, 4)


def compare(
    run: StrPath,
    *,
    topics: int | Iterable[int] | None = None,
    variants: str | Iterable[str] | None = None,
    held_out: float = HELD_OUT,
    preset: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **choices: Any,
) -> Comparison:
    """Train each variant with each number of topics, score them on held-out documents, and recommend one.

    Writes comparison.csv, comparison.html and three figures. The run's own model stays as it is. A model that was
    scored before, in a finished comparison or an interrupted one, is not trained again.

    Args:
        topics: The numbers to try. By default, a search around the usual number for the corpus's size.
        variants: Names, or "all". By default, the default variant alone.
        held_out: The share of the documents, or of the clusters, to score on; at most 30,000 documents.
        threads, scheduler: Where the models are trained, side by side. Neither changes the result.
        **choices: Other fields of `TrainSettings`, such as `sweeps`, `sampler` or `seed`, for every model.

    Example:
        >>> comparison = compare("news", topics=[25, 50, 100], variants="all")
        >>> train("news", topics=comparison.topics, variant=comparison.variant)
    """
    run, workers = Run(run), Workers(threads, scheduler)
    counts = None if topics is None else list(topics) if isinstance(topics, Iterable) else [topics]
    names = variants.split(",") if isinstance(variants, str) else list(variants or VARIANTS[:1])
    names = [name.strip().lower() for name in names]
    preset, match_at = preset or run.record("prepare").get("preset"), choices.pop("match_at", None)
    each_variant = [
        choose_settings(preset, variant=name, **choices) for name in (VARIANTS if "all" in names else names)
    ]
    each_variant = [replace(each, match_at=match_at if each.infers else None) for each in each_variant]
    comparison = _compare(run, each_variant, counts, held_out, workers, all_that_apply="all" in names)
    log.info("%r\nSee %s", comparison, run.path / "comparison.html")
    return comparison


def best_topic_count(run: Run, settings: TrainSettings, workers: Workers) -> int:
    """The number of topics that `compare` recommends for these settings, from trials of at most 400 sweeps."""
    sweeps = settings.sweeps if settings.match_at else min(settings.sweeps, _AUTO_SWEEPS)
    comparison = _compare(run, [replace(settings, sweeps=sweeps)], None, HELD_OUT, workers)
    log.info(f"Held-out documents favour {comparison.topics} topics. See {run.path / 'comparison.html'}")
    return comparison.topics


def _compare(
    run: Run,
    each_variant: list[TrainSettings],
    counts: list[int] | None,
    share: float,
    workers: Workers,
    all_that_apply: bool = False,
) -> Comparison:
    from crossview.evaluation.page import write_page

    if counts is not None and not 1 <= len(counts) * len(each_variant) <= MAX_MODELS:
        raise InputError(f"--topics and --variants must make from 1 to {MAX_MODELS} models.")
    record: dict[str, Any] = {}
    with run.stage("compare", record) as folder:
        grid = _Grid(run, each_variant[0].seed, share, workers, folder)
        if all_that_apply and not grid.usual.dictionary.nnz:
            log.info("The variants differ only in how they link two languages, so one stands for all here.")
            each_variant = each_variant[:1]
        comparison = grid.search(each_variant) if counts is None else grid.score(each_variant, counts)

        write_csv(comparison.table, folder / "comparison.csv")
        write_csv(comparison.by_sweep, folder / "comparison/by_sweep.csv")
        write_page(folder, comparison, each_variant[0], clustered=grid.split.training.cluster_of_document is not None)
        shared = {name: value for name, value in asdict(each_variant[0]).items() if name not in ("topics", "variant")}
        record["settings"] = shared | {"held_out": share}
        record["held_out_documents"] = comparison.documents
        record["recommended"] = {"variant": comparison.variant, "topics": comparison.topics}
    return comparison


class _Grid:
    """Scores models on one split. Each score is kept, under a name made from all that decides it."""

    def __init__(self, run: Run, seed: int, share: float, workers: Workers, folder: Path) -> None:
        self.split = split_corpus(run.corpus(), share, seed)
        self.usual = pose(self.split.training, TrainSettings())
        self._share, self._workers = share, workers
        self._unfinished, self._kept = run.checkpoints("compare"), folder / _SCORES
        self._scores: dict[tuple[str, int], Scores] = {}
        self._kept.mkdir(parents=True)
        digests = run.record("compare")["files"] if run.has("compare") else {}
        finished = (run.path / _SCORES).glob("*.npz")
        intact = [path for path in finished if digests.get(f"{_SCORES}/{path.name}") == sha256(path)]
        for path in (*intact, *self._unfinished.glob("*.npz")):
            shutil.copyfile(path, self._kept / path.name)

    def search(self, each_variant: list[TrainSettings]) -> Comparison:
        low, high = _FIRST_STEPS
        while True:
            counts = [max(round(self.usual.topics * 2 ** (step / 2)), 2) for step in range(low, high + 1)]
            comparison = self.score(each_variant, counts)
            if comparison.topics == counts[0] > 2 and low > _LAST_STEPS[0]:
                low -= 2
            elif comparison.topics == counts[-1] and high < _LAST_STEPS[1]:
                high += 2
            else:
                return comparison

    def score(self, each_variant: list[TrainSettings], counts: list[int]) -> Comparison:
        """Add these models to those scored so far."""
        problems = [self._problem(replace(each, topics=count)) for each in each_variant for count in counts]
        by_name = {self._file_name(problem): problem for problem in sorted(problems, key=lambda each: -each.topics)}
        missing = [name for name in by_name if not (self._kept / name).exists()]
        if missing:
            log.info(f"Models to train and score: {len(missing)}. Scored already: {len(by_name) - len(missing)}.")
            self._train({name: by_name[name] for name in missing})
        for name, problem in by_name.items():
            self._scores[problem.settings.variant, problem.topics] = load_arrays(self._kept / name)
        return summarise(self.split, self._scores)

    def _train(self, problems: dict[str, Problem]) -> None:
        workers, threads = self._workers, self._workers.threads or 1
        if workers.scheduler is None:
            side_by_side = min(workers.cores, len(problems))
            workers, threads = Workers(side_by_side), workers.cores // side_by_side
        trials = (Trial(problem, self.split.held_out, self.split.tracked, threads) for problem in problems.values())
        with progress_bar("Comparing", len(problems)) as advance:
            for name, scores in zip(problems, workers.map(run_trial, trials), strict=True):
                for folder in (self._unfinished, self._kept):
                    save_arrays(folder / name, scores)
                advance(1)

    def _problem(self, settings: TrainSettings) -> Problem:
        sizes = len(self.usual.arrays.topic_words), int(self.split.training.document_is_modelled.sum())
        return replace(self.usual, settings=replace(settings, chains=1).completed(*sizes))

    def _file_name(self, problem: Problem) -> str:
        key = json.dumps([asdict(problem.settings), self._share, version("crossview")], default=int)
        return f"{hashlib.sha256(key.encode('ascii')).hexdigest()[:16]}.npz"

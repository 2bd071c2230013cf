"""The `train` stage: fit a run's model, with checkpoints, and store it."""

import json
import shutil
from dataclasses import asdict, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import log
from crossview.storage import Run, load_arrays, save_arrays, save_model, write_csv
from crossview.storage.files import StrPath, refusing_damage, write_json
from crossview.training.fitting import estimate, pose, run_chains
from crossview.training.matches import write_matches
from crossview.training.model import Model
from crossview.training.sampling import Problem, Snapshot, check_snapshot, without_sums
from crossview.training.seeds import check_seeds, report_seeded_topics
from crossview.training.settings import TrainSettings, choose_settings


class Checkpoints:
    """The snapshots of an unfinished training, and the settings that they belong to."""

    def __init__(self, run: Run) -> None:
        self._run, self._folder = run.path, run.checkpoints("train")
        self._settings_file = self._folder / "settings.json"

    def settings(self) -> TrainSettings | None:
        if not self._settings_file.is_file():
            return None
        with refusing_damage(self._settings_file):
            return TrainSettings(**json.loads(self._settings_file.read_bytes()))

    def _holds_work(self) -> bool:
        return self._settings_file.is_file() and any(self._folder.glob("chain-*.npz"))

    def refuse_to_lose_work(self, overwrite: bool) -> None:
        if self._holds_work() and not overwrite:
            raise InputError(f"{self._run} holds an interrupted training. Add --resume to go on, or --overwrite.")

    def begin(self, settings: TrainSettings, extended: Run | None, overwrite: bool) -> None:
        """Keep snapshots that fit these settings. Otherwise start afresh, or extend a finished run."""
        if self.settings() == settings and self._holds_work():
            log.info("Going on from the last checkpoint.")
            return
        is_extension = extended is not None and self.settings() is not None
        if not is_extension:
            self.refuse_to_lose_work(overwrite)
        self._settings_file.unlink(missing_ok=True)
        if not is_extension:
            shutil.rmtree(self._folder, ignore_errors=True)
        if extended is not None:
            for chain in range(settings.chains):
                # An interrupted extension to another total serves too, if this one's last fifth still lies ahead.
                own = self._folder / f"chain-{chain}.npz"
                snapshot = load_arrays(own) if own.is_file() else None
                if snapshot is None or _least_total(int(snapshot["sweeps"])) > settings.sweeps:
                    snapshot = load_arrays(extended.file(f"model/sampler-{chain}.npz"))
                self.save(chain, without_sums(snapshot))
        write_json(asdict(settings), self._settings_file)

    def load(self, problem: Problem, chain: int) -> Snapshot | None:
        path = self._folder / f"chain-{chain}.npz"
        if not path.is_file():
            return None
        snapshot = load_arrays(path)
        with refusing_damage(path):
            check_snapshot(problem, snapshot)
        return snapshot

    def save(self, chain: int, snapshot: Snapshot) -> None:
        save_arrays(self._folder / f"chain-{chain}.npz", snapshot)


def train(
    run: StrPath,
    *,
    topics: int | str | None = None,
    preset: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    **choices: Any,
) -> Model:
    """Train a prepared run, store the model, and write topics.csv.

    Args:
        topics: A number; "auto" to choose by held-out perplexity, with `compare`; None to go by the corpus's size.
        preset: "paper" for the paper's choices. By default, the preset that the run was prepared with.
        resume: Go on with an interrupted training or, with more `sweeps`, extend a finished one.
        overwrite: Replace a trained model.
        threads, scheduler: Where to work. Neither changes the result.
        **choices: Any other field of `TrainSettings`, such as `sweeps`, `variant`, `seed`, `chains` or `seeds`.

    Example:
        >>> model = train("news", topics=50, seed=1)
        >>> model.summary
    """
    run = run if isinstance(run, Run) else Run(run)
    workers, checkpoints = Workers(threads, scheduler), Checkpoints(run)
    prepared_with = run.record("prepare").get("preset")
    automatic = topics == "auto"
    choices = {name: value for name, value in choices.items() if value is not None}
    choices |= {} if topics is None or automatic else {"topics": topics}

    unfinished, finished = checkpoints.settings(), run.has("train")
    stored = run.model() if resume and finished else None
    if stored and unfinished:
        if _extends(unfinished, stored.settings):
            choices.setdefault("sweeps", unfinished.sweeps)
        else:  # A new training was to replace the model.
            stored = None
    earlier = stored.settings if stored else unfinished if resume else None
    settings = _continued(earlier, preset, choices) if earlier else choose_settings(preset or prepared_with, **choices)
    if stored and settings == earlier:
        log.info(f"{run.path} is already trained for {settings.sweeps:,} sweeps. Give more --sweeps to extend it.")
        return stored
    if earlier and not stored and settings != earlier:
        raise InputError(f"Finish the interrupted {earlier.sweeps:,} sweeps first: use --resume without --sweeps.")
    if automatic and not earlier:
        from crossview.evaluation import best_topic_count

        run.refuse_to_lose_model(overwrite)
        checkpoints.refuse_to_lose_work(overwrite)
        settings = replace(settings, topics=best_topic_count(run, settings, workers))

    record: dict[str, Any] = {}
    with run.stage("train", record, overwrite=overwrite or resume) as folder:
        corpus = stored.corpus if stored else run.corpus()
        problem = pose(corpus, settings)
        check_seeds(corpus, settings)
        record |= {"settings": asdict(problem.settings), "seed": settings.seed}
        log.info(f"Sampling {problem.topics} topics for {settings.sweeps:,} sweeps.")
        checkpoints.begin(problem.settings, run if stored else None, overwrite)
        chains = []
        snapshots = run_chains(problem, workers, partial(checkpoints.load, problem), checkpoints.save)
        for chain, snapshot in enumerate(snapshots):
            record["shards"] = int(snapshot.get("shards", 0))
            chains.append(estimate(corpus, problem, snapshot))
            save_arrays(folder / f"model/sampler-{chain}.npz", without_sums(snapshot))
        model = Model.of(corpus, problem.settings, chains)
        _write(folder, model, problem)
    report_seeded_topics(model)
    return model


def _continued(earlier: TrainSettings, preset: str | None, choices: dict[str, Any]) -> TrainSettings:
    """The earlier settings, with more sweeps if they are asked for. Nothing else can change."""
    asked = choose_settings(**(asdict(earlier) | {"preset": preset or earlier.preset} | choices))
    for name, value in asdict(earlier).items():
        if name != "sweeps" and getattr(asked, name) != value:
            changed = "the seeds" if name == "seeds" else f"{name}, which was {value}"
            raise InputError(f"--resume cannot change {changed}. Use --overwrite to train anew.")
    least = _least_total(earlier.sweeps)
    if asked.sweeps != earlier.sweeps and asked.sweeps < least:
        raise InputError(f"To extend {earlier.sweeps:,} sweeps, give a new total of at least --sweeps {least}.")
    return asked


def _extends(longer: TrainSettings, finished: TrainSettings) -> bool:
    same = asdict(longer) | {"sweeps": finished.sweeps} == asdict(finished)
    return same and longer.sweeps >= _least_total(finished.sweeps)


def _least_total(done: int) -> int:
    """Estimates come from the last fifth of a run, and all of that must lie ahead."""
    return ceil(done * 5 / 4)


def _write(folder: Path, model: Model, problem: Problem) -> None:
    save_model(folder, model)
    write_csv(model.topics, folder / "topics.csv")
    write_csv(model.summary, folder / "topic_summary.csv")
    if model.settings.infers:
        write_matches(folder, model, problem)

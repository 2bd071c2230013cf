"""A grid of models on one split, of which only those not scored before are trained."""

import hashlib
import json
import shutil
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

from crossview.evaluation.comparison import Comparison, summarise
from crossview.evaluation.split import split_corpus
from crossview.evaluation.trial import Scores, Trial, run_trial
from crossview.parallel import Workers
from crossview.progress import log, progress_bar
from crossview.storage import Run, load_arrays, save_arrays
from crossview.storage.files import sha256
from crossview.training.fitting import pose
from crossview.training.sampling import Problem
from crossview.training.seeds import seed_rows
from crossview.training.settings import TrainSettings

_SCORES = "comparison/scores"
# A search looks at the usual number of topics times √2 to each of these powers, and further if the best is at an end.
_FIRST_STEPS, _LAST_STEPS = (-2, 2), (-8, 4)


class Grid:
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
        least = max(2 * len(each_variant[0].seed_labels), 2)
        while True:
            counts = [max(round(self.usual.topics * 2 ** (step / 2)), least) for step in range(low, high + 1)]
            comparison = self.score(each_variant, counts)
            if comparison.topics == counts[0] > least and low > _LAST_STEPS[0]:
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
        seeds = seed_rows(self.split.training, settings)
        return replace(self.usual, settings=replace(settings, chains=1).completed(*sizes), seeds=seeds)

    def _file_name(self, problem: Problem) -> str:
        key = json.dumps([asdict(problem.settings), self._share, version("crossview")], default=int)
        return f"{hashlib.sha256(key.encode('ascii')).hexdigest()[:16]}.npz"

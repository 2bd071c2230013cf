"""The main job: all four stages in a row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from crossview.contrasts import Contrasts, contrasts
from crossview.contrasts.groups import read_groups
from crossview.contrasts.pairs import choose_pairs
from crossview.contrasts.result import check_test
from crossview.contrasts.study.covariates import read_covariates, read_time
from crossview.contrasts.study.tables import check_adjustable
from crossview.corpus import Corpus, prepare
from crossview.corpus.inputs import refuse_other_inputs
from crossview.reading import parse_sources
from crossview.report import report
from crossview.storage import Run
from crossview.storage.files import StrPath
from crossview.training import Model, TrainSettings, train
from crossview.training.settings import choose_settings
from crossview.training.stage import Checkpoints


@dataclass(frozen=True, repr=False)
class Results:
    """What `run` made: the run folder, the model, its contrasts and the path of the report."""

    run: Run
    model: Model
    contrasts: Contrasts
    report: Path

    def __repr__(self) -> str:
        return f"{self.model!r}\n{self.contrasts!r}\nReport: {self.report}"

    def _repr_html_(self) -> str:
        return self.model._repr_html_() + self.contrasts._repr_html_()


def run(
    sources: Any,
    output: StrPath,
    *,
    topics: int | str | None = None,
    preset: str | None = None,
    test: str | None = None,
    pairs: Iterable[Sequence[str]] | None = None,
    groups: Any = None,
    adjust: str | Iterable[str] = (),
    over: str | None = None,
    labels: Any = None,
    resume: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Results:
    """Prepare documents, train a model, find its contrasts and write the report.

    Takes the options of `prepare`, `train` and `contrasts`, and the report's `labels`. With `resume`, an interrupted
    run goes on where it stopped.

    Example:
        >>> results = run("speeches.csv", "speeches", by="party", language="en", topics=20)
        >>> results.contrasts.findings
    """
    training = {field.name: options.pop(field.name) for field in fields(TrainSettings) if field.name in options}
    # A mistake in a later stage's settings should not wait for the tagging.
    settings = choose_settings(preset, topics=None if topics == "auto" else topics, **training)
    named = parse_sources(sources, options.get("by"), options.get("language"))
    _check_languages({source.language for source in named} - {None}, settings, test)
    pairs, adjust = pairs and list(pairs), [adjust] if isinstance(adjust, str) else list(adjust)
    check_adjustable(test or preset, adjust)

    folder = Run(output)
    shared: dict[str, Any] = {"preset": preset, "overwrite": overwrite, "threads": threads, "scheduler": scheduler}
    if resume and folder.has("prepare"):
        refuse_other_inputs(folder, sources, preset=preset, **options)
    else:
        Checkpoints(folder).refuse_to_lose_work(overwrite)
        _check_comparisons(prepare(sources, output, **shared, **options), pairs, groups, adjust, over)
    _check_languages({each["language"] for each in folder.record("prepare")["communities"]}, settings, test)
    model = train(folder, topics=topics, resume=resume, **shared, **training)
    found = contrasts(
        folder, test=test, pairs=pairs, groups=groups, adjust=adjust, over=over, threads=threads, model=model
    )
    return Results(folder, model, found, report(folder, labels=labels, model=model))


def _check_languages(languages: set[Any], settings: TrainSettings, test: str | None) -> None:
    settings.check_languages(len(languages))
    if test is not None:
        check_test(test, len(languages))


def _check_comparisons(
    corpus: Corpus, pairs: Iterable[Sequence[str]] | None, groups: Any, adjust: list[str], over: str | None
) -> None:
    """Refuse before the training what `contrasts` would refuse after it."""
    read_covariates(corpus, adjust, choose_pairs(corpus, pairs))
    if over is not None:
        read_time(corpus, over)
    if groups is not None:
        read_groups(groups, corpus)

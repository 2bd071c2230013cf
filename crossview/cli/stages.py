"""`crossview run`, `prepare` and `train`."""

from typing import Any

from crossview.cli import options as groups
from crossview.cli.options import NewRunFolder, RunFolder, Sources, given, with_options
from crossview.cli.report import Labels


@with_options(groups.reading, groups.preparing, groups.training, groups.sampling, groups.testing, groups.working)
def run(sources: Sources, output: NewRunFolder, labels: Labels = None, **options: Any) -> None:
    """Go from your documents to a report. This is prepare, train, contrasts and report in a row."""
    from crossview.pipeline import run

    run(sources, output, labels=labels, **given(options))


@with_options(groups.reading, groups.preparing, groups.working)
def prepare(sources: Sources, output: NewRunFolder, **options: Any) -> None:
    """Read, tag and clean documents. Link their languages, and choose the vocabulary."""
    from crossview.corpus import prepare

    prepare(sources, output, **given(options))


@with_options(groups.training, groups.sampling, groups.working)
def train(run: RunFolder, **options: Any) -> None:
    """Learn the topics of a prepared run."""
    from crossview.training import train

    train(run, **given(options))

"""Run the checks, and write their page."""

import logging
import platform
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from crossview.errors import InputError
from crossview.pages import figure_svg, plot_style, render_page
from crossview.progress import log
from crossview.storage import output_folder, write_csv
from crossview.storage.files import StrPath
from crossview.validation.calibration import check_calibration
from crossview.validation.exactness import check_enumeration
from crossview.validation.mixing import check_mixing
from crossview.validation.posterior import check_posterior
from crossview.validation.recovery import check_recovery
from crossview.validation.results import Check
from crossview.validation.subject import Subject
from crossview.validation.threads import check_threads

PAGE = "validation.html"
CHECKS = dict(
    enumerate([check_enumeration, check_posterior, check_calibration, check_recovery, check_threads, check_mixing], 1)
)
_AS_SHIPPED = Subject()


@dataclass(frozen=True, repr=False)
class Validation:
    """The results of the checks, by their numbers."""

    checks: dict[int, Check]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks.values())

    @property
    def table(self) -> pd.DataFrame:
        """A row a measure: `check, case, measure, value, must_be, limit, result`."""
        tables = {f"{number}. {check.title}": check.table for number, check in self.checks.items()}
        return pd.concat(tables, names=["check"]).reset_index("check").reset_index(drop=True)

    @property
    def verdict(self) -> str:
        failed = sum(not check.passed for check in self.checks.values())
        return f"{failed} of {len(self.checks)} checks failed." if failed else "Every check passed."

    def __repr__(self) -> str:
        return f"Validation: {self.verdict}"


def validate(
    output: StrPath | None = None,
    *,
    quick: bool = False,
    seed: int = 0,
    subject: Subject = _AS_SHIPPED,
    checks: Collection[int] = tuple(CHECKS),
) -> Validation:
    """Check the sampler against the model, on synthetic data.

    Args:
        output: A folder for validation.html and validation.csv.
        quick: Fewer draws and smaller corpora, which miss smaller faults.
        subject: A sampler that is wrong on purpose, such as `Subject(sampler="paper")` or `Subject(beta_factor=2)`.
        checks: The numbers of those to run, from 1 to 6. A check's result does not depend on the others.
    """
    if not checks or not set(checks) <= set(CHECKS):
        raise InputError(f"--check takes numbers from 1 to {len(CHECKS)}.")
    if seed < 0:
        raise InputError(f"--seed must be at least 0, not {seed}.")
    with nullcontext() if output is None else output_folder(output, "validate") as folder, plot_style(), _quiet_pymc():
        log.info("Checking the sampler. The first run also compiles it and the PyMC model, which takes a few minutes.")
        results = {}
        for number in sorted(set(checks)):
            check = results[number] = CHECKS[number](subject, quick, np.random.default_rng([seed, number]))
            log.info(f"Check {number} of {len(CHECKS)} {'passed' if check.passed else 'FAILED'}: {check.title}")
        validation = Validation(results)
        if folder is not None:
            _write(validation, folder, subject, f"{'Quick' if quick else 'Full'} run with seed {seed}")
    return validation


def _write(validation: Validation, folder: Path, subject: Subject, run: str) -> None:
    versions = {name: version(name) for name in ("crossview", "PyMC", "ArviZ", "numba")}
    page = render_page(
        "crossview.validation",
        PAGE,
        validation=validation,
        figures={number: figure_svg(check.figure, check.caption) for number, check in validation.checks.items()},
        wrong_on_purpose=None if subject == _AS_SHIPPED else subject,
        run=run,
        versions=versions | {"Python": platform.python_version()},
    )
    (folder / PAGE).write_text(page, encoding="utf-8")
    write_csv(validation.table, folder / "validation.csv")


@contextmanager
def _quiet_pymc() -> Iterator[None]:
    """Hide PyMC's running commentary, and its advice on speeding up large matrix products."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("pymc", "pytensor.tensor.blas"))}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
        try:
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in loggers.items():
                logger.setLevel(level)

"""The whole analysis: of the sphere task, or of any binary experiment that a formula describes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path

import pandas as pd

from crossview.behavioural import participants, task
from crossview.behavioural.columns import SUCCESSES, code_outcome, describe_incomplete, list_counts, list_some, tidy
from crossview.behavioural.formula import parse_formula, term_columns
from crossview.behavioural.model import MAX_POINTS, MixedLogit
from crossview.behavioural.responses import read_responses, select_rows
from crossview.behavioural.results import MixedLogitResults
from crossview.behavioural.wald import MAX_LISTED_VALUES
from crossview.behavioural.writing import results_paragraph, write_analysis
from crossview.errors import InputError
from crossview.reading.columns import column_key, match_column, to_label
from crossview.reading.tables import to_numbers
from crossview.storage.files import StrPath


@dataclass
class Analysis:
    """Fitted models and their tables. The first of `fits` is the one to report."""

    fits: dict[str, MixedLogitResults]
    trials: pd.DataFrame  # the rows that were analysed
    simple_effects: pd.DataFrame
    success: str  # the outcome's level that counts as 1
    wald_type: int
    synthetic: bool
    notes: list[str] = field(default_factory=list)  # on the data; each fit has its own too
    participants: pd.DataFrame | None = None  # with `included`; for the sphere task
    rates: pd.DataFrame | None = None  # on conflicting trials; for the sphere task

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """`model, term, estimate, se, odds_ratio, lower, upper, z, p`."""
        return _stack({name: fit.odds_ratios() for name, fit in self.fits.items()})

    @cached_property
    def wald(self) -> pd.DataFrame:
        """`model, term, chisq, df, p`."""
        return _stack({name: fit.anova(self.wald_type) for name, fit in self.fits.items()})

    @cached_property
    def variances(self) -> pd.DataFrame:
        """`model, group, kind, term, estimate`: the random effects' standard deviations and correlations."""
        return _stack({name: fit.variance_components() for name, fit in self.fits.items()})

    @property
    def paragraph(self) -> str:
        """The results in words, as a paper would give them."""
        return results_paragraph(self)

    def save(self, output: StrPath) -> Path:
        """Write the tables, the figure and the page into a folder. Returns the page's path."""
        return write_analysis(self, output)


def analyse(
    responses: StrPath | pd.DataFrame,
    output: StrPath | None = None,
    *,
    formula: str | None = None,
    quadrature: int | None = None,
    wald_type: int = 2,
    success: str | None = None,
    where: Mapping[str, object] | None = None,
) -> Analysis:
    """Analyse a table or folder of responses, one row a trial, and save the results in `output` if it is given.

    Without a formula the responses are the sphere task's, with the columns `participant, language, displacement,
    size, judgment` and, for the exclusion, `native_language`.

    Args:
        formula: An lme4 formula, for any other binary experiment.
        quadrature: Gauss-Hermite points for models with a single random effect; 1 is Laplace's approximation.
        wald_type: 2 or 3.
        success: The outcome's level that counts as 1.
        where: Keep only the rows with these values, such as `{"conflict": 1}`.
    """
    if wald_type not in (2, 3):
        raise InputError(f"--type must be 2 or 3, not {wald_type}.")
    if quadrature is not None and not 1 <= quadrature <= MAX_POINTS:
        raise InputError(f"--quadrature takes 1 to {MAX_POINTS} points, not {quadrature}.")
    table, notes = read_responses(responses, task.COLUMNS if formula is None else parse_formula(formula).columns)
    if where:
        before, table = len(table), select_rows(table, where)
        conditions = " and ".join(f"{name}={value}" for name, value in where.items())
        notes.append(f"Only the {len(table):,} of {before:,} rows with {conditions} were used.")
    if formula is None:
        analysis = _analyse_task(table, quadrature, wald_type, success)
    else:
        analysis = _analyse_formula(table, formula, quadrature, wald_type, success)
    analysis.notes[:0] = notes
    if output is not None:
        analysis.save(output)
    return analysis


def _analyse_task(table: pd.DataFrame, quadrature: int | None, wald_type: int, success: str | None) -> Analysis:
    table, notes = participants.identify(table)
    numbers = {name: to_numbers(table[name]) for name in ("displacement", "size")}
    table, people, exclusion = participants.exclude_non_native(
        table.assign(judgment=tidy(table["judgment"]), **numbers)
    )
    trials = task.with_signs(table.dropna(subset=list(task.COLUMNS)))
    notes += [exclusion, *describe_incomplete(table[list(task.COLUMNS)])]
    _check_task(trials)
    trials["judgment"], success, failure = code_outcome(trials["judgment"], success, any_levels=False)
    notes.append(f'The judgment "{success}" counts as 1, for "improved"; "{failure}" counts as 0.')
    if "study" in trials and trials["study"].nunique() > 1:
        versions = list_counts(trials.groupby("study")["participant"].nunique().to_dict())
        notes.append(f"Participants from different versions of the experiment were pooled. By study: {versions}.")
    counts = trials["participant"].value_counts(sort=False)
    usual = counts.mode().max()
    if len(unusual := counts[counts != usual]):
        notes.append(f"Kept, though they do not have the usual {usual} trials: {list_counts(unusual.to_dict())}.")

    fits: dict[str, MixedLogitResults] = {}
    for name, model in task.MODELS.items():
        rows = trials[trials["conflict"] == 1] if model.conflicting_only else trials
        points = quadrature if model.formula.endswith("(1 | participant)") else None
        try:
            fits[name] = MixedLogit(model.formula, rows, quadrature=points).fit()
        except InputError as error:
            if not fits:
                raise
            notes.append(f"The model {name} could not be fitted. {error}")
    # A step of 2 takes a sign from -1 to 1.
    signs = {name: fit for name, fit in fits.items() if name != "paper"}
    effects = [
        fit.simple_effects(of, "language", step=2).assign(model=name, contrast=contrast)
        for name, fit in signs.items()
        for of, contrast in [("size_sign", "grows vs shrinks"), ("displacement_sign", "right vs left")]
        if of in fit.model.fixed_table
    ]
    if "paper" in fits:
        effects += [
            fits["paper"].simple_effects(of, "language", step=10).assign(model="paper")
            for of in ("size", "displacement")
        ]
    rates = participants.conflict_rates(trials)
    return Analysis(fits, trials, _join(effects), success, wald_type, _is_synthetic(table), notes, people, rates)


def _check_task(trials: pd.DataFrame) -> None:
    if trials.empty:
        raise InputError(f"No row has all of {', '.join(task.COLUMNS)}.")
    if trials["participant"].nunique() == 1:
        raise InputError("There is only one participant. Put everyone's files in one folder, and analyse the folder.")
    for name in ("displacement", "size"):
        if not trials[name].min() < 0 < trials[name].max():
            raise InputError(
                f"'{name}' must be a change, negative and positive, not {list_some(trials[name].unique())}."
            )
    people = trials[trials["conflict"] == 1].groupby("language")["participant"].nunique()
    if people.empty:
        raise InputError("There are no conflicting trials, on which displacement and size have opposite signs.")
    if len(people) < 2 or people.min() < 2:
        raise InputError(
            f"Two languages with 2 or more participants each are needed; there are {list_counts(people.to_dict())}. "
            "For another design, give --formula."
        )


def _analyse_formula(
    table: pd.DataFrame, formula: str, quadrature: int | None, wald_type: int, success: str | None
) -> Analysis:
    people, notes = None, []
    # In another experiment, or as a predictor, a native language is no reason to exclude anyone.
    names = {name: match_column(table.columns, name) for name in (*task.COLUMNS, "native_language")}
    if all(names.values()) and "nativelanguage" not in map(column_key, parse_formula(formula).columns):
        identified = participants.identify(table.rename(columns={old: new for new, old in names.items()}))[0]
        native, people, exclusion = participants.exclude_non_native(identified)
        table, notes = table.loc[native.index], [exclusion]
    fit = MixedLogit(formula, table, quadrature=quadrature, success=success).fit()
    rows = fit.model.rows
    effects = [fit.simple_effects(of, within).assign(model="formula") for of, within in _moderated(fit.model)]
    synthetic = _is_synthetic(table)
    return Analysis({"formula": fit}, rows.table, _join(effects), rows.success, wald_type, synthetic, notes, people)


def _moderated(model: MixedLogit) -> list[tuple[str, str]]:
    """For each two-way interaction, each column within the other, unless the other alone is continuous."""
    table = model.fixed_table
    listed = {name for name in table if table[name].dtype == "category" or table[name].nunique() <= MAX_LISTED_VALUES}
    pairs = [names for term in model.spec.terms if term.degree == len(names := dict.fromkeys(term_columns(term))) == 2]
    both_ways = dict.fromkeys(ordered for pair in pairs for ordered in permutations(pair, 2))
    return [(of, within) for of, within in both_ways if within in listed or of not in listed]


def _is_synthetic(table: pd.DataFrame) -> bool:
    column = match_column(table.columns, "synthetic")
    return column is not None and any(to_label(value).casefold() in SUCCESSES for value in table[column].unique())


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return _join([table.assign(model=name) for name, table in tables.items()])


def _join(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, with `model` first."""
    joined = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["model"])
    return joined[["model", *joined.columns.drop("model")]]

"""The whole analysis: of the sphere task, or of any binary experiment that a formula describes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path

import pandas as pd

from crossview.behavioural import participants, task
from crossview.behavioural.columns import code_outcome, describe_incomplete, list_counts, list_some, tidy_outcome
from crossview.behavioural.formula import MixedFormula, parse_formula, term_columns
from crossview.behavioural.model import MAX_POINTS, MixedLogit
from crossview.behavioural.repeats import drop_repeats, person_column
from crossview.behavioural.responses import SOURCE, read_responses, select_rows
from crossview.behavioural.results import MixedLogitResults
from crossview.behavioural.wald import MAX_LISTED_VALUES
from crossview.behavioural.writing import results_paragraph, write_analysis
from crossview.errors import InputError
from crossview.reading.columns import column_key, match_column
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
    synthetic_participants: int  # of those analysed
    analysed_participants: int
    notes: list[str] = field(default_factory=list)  # on the data; each fit has its own too
    participants: pd.DataFrame | None = None  # with `included`; for the sphere task
    rates: pd.DataFrame | None = None  # on conflicting trials; for the sphere task
    wording: pd.DataFrame | None = None  # `language, question, one, zero`: the answers that count as 1 and 0, if known

    @property
    def synthetic(self) -> bool:
        """Whether any of the responses were simulated."""
        return self.synthetic_participants > 0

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
    terms = parse_formula(task.MODELS["paper"].formula if formula is None else formula)
    table, nameless, notes = read_responses(responses, task.COLUMNS if formula is None else terms.columns)
    if where:
        before, table = len(table), select_rows(table, where)
        conditions = " and ".join(f"{name}={value}" for name, value in where.items())
        notes.append(f"Only the {len(table):,} of {before:,} rows with {conditions} were used.")
    table, repeats = drop_repeats(table, terms, nameless)
    notes += repeats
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
    table, people, exclusions = participants.exclude(table.assign(judgment=tidy_outcome(table["judgment"]), **numbers))
    trials = task.with_signs(table.dropna(subset=list(task.COLUMNS)))
    notes += [*exclusions, *describe_incomplete(table[list(task.COLUMNS)])]
    _check_task(trials)
    trials["judgment"], success, failure = code_outcome(trials["judgment"], success, any_levels=False)
    wording = _wording(trials, success)
    if (success, failure) != ("1", "0"):
        notes.append(f'The judgment "{success}" counts as 1, and "{failure}" as 0.')
    notes += _describe_pooling(trials, "participant")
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
    counted = _count_synthetic(trials, trials["participant"])
    return Analysis(fits, trials, _join(effects), success, wald_type, *counted, notes, people, rates, wording)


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
    terms, people = parse_formula(formula), None
    notes: list[str] = []
    # Only the sphere task has rules on who counts.
    if is_task := all(match_column(table.columns, name) for name in task.COLUMNS):
        table, people, notes = _task_participants(table, terms)
    fit = MixedLogit(formula, table, quadrature=quadrature, success=success).fit()
    rows = fit.model.rows
    table = table.loc[rows.table.index]
    person = person_column(table, terms)
    if "study" not in map(column_key, terms.columns):
        notes += _describe_pooling(table, person)
    wording = _wording(table, rows.success) if is_task and column_key(terms.outcome) == "judgment" else None
    effects = _join([fit.simple_effects(*pair).assign(model="formula") for pair in _moderated(fit.model)])
    counted = _count_synthetic(table, table[person])
    return Analysis(
        {"formula": fit}, rows.table, effects, rows.success, wald_type, *counted, notes, people, None, wording
    )


def _task_participants(table: pd.DataFrame, terms: MixedFormula) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The sphere task's rows that count under a formula, with the table of participants and notes on them."""
    names = {match_column(table.columns, name): name for name in task.COLUMNS}
    ids = next(old for old, new in names.items() if new == "participant")
    identified, notes = participants.identify(table.rename(columns=names))
    # A predictor that tells most people's sittings apart, as before and after, shows that they came back by design.
    repeated = [
        name
        for name in terms.predictors
        if table[name].groupby(identified["participant"]).nunique().max() == 1
        and (table[name].groupby(table[ids]).nunique() > 1).mean() > 0.5
    ]
    unused = list(task.PLATFORM_IDS) if repeated else []
    if match_column(terms.columns, "native_language"):  # as a predictor, it is no reason to exclude anyone
        unused.append("native_language")
    kept, people, exclusions = participants.exclude(
        identified.loc[:, [column_key(name) not in map(column_key, unused) for name in identified.columns]]
    )
    table = table.loc[kept.index].copy()
    if repeated:
        notes = [
            f"Sittings under one id were taken as one person's, since '{repeated[0]}' differs between them. "
            f"If they are different people's, group by {repeated[0]}:{ids}."
        ]
    else:
        table[ids] = kept["participant"]
    return table, people, notes + exclusions


def _moderated(model: MixedLogit) -> list[tuple[str, str]]:
    """For each two-way interaction, each column within the other, unless the other alone is continuous."""
    table = model.fixed_table
    listed = {name for name in table if table[name].dtype == "category" or table[name].nunique() <= MAX_LISTED_VALUES}
    pairs = [names for term in model.spec.terms if term.degree == len(names := dict.fromkeys(term_columns(term))) == 2]
    both_ways = dict.fromkeys(ordered for pair in pairs for ordered in permutations(pair, 2))
    return [(of, within) for of, within in both_ways if within in listed or of not in listed]


def _describe_pooling(table: pd.DataFrame, person: str) -> list[str]:
    """Notes on versions of the experiment, and on files, that were taken together."""
    notes = []
    versions = table[person].groupby(participants.optional(table, "study")).nunique()
    if len(versions) > 1:
        notes.append(
            f"Participants from different versions of the experiment were pooled. By study: "
            f"{list_counts(versions.to_dict())}. To analyse one, add --where study={versions.idxmax()}."
        )
    unnamed = table[participants.optional(table, task.SITTING).isna()]
    files = unnamed.groupby(person, observed=True)[SOURCE].nunique()
    if len(spread := files.index[files > 1]):
        notes.append(f"Different answers in several files were taken as those of one {person}: {list_some(spread)}.")
    return notes


def _wording(trials: pd.DataFrame, success: str) -> pd.DataFrame:
    """What each group was asked, where its files say."""
    wording = pd.concat([participants.optional(trials, name) for name in ("language", *task.WORDING)], axis=1)
    wording.columns = ["language", "question", *(["zero", "one"] if success == "0" else ["one", "zero"])]
    # The page puts an apostrophe before text that a spreadsheet would take for a formula.
    wording = wording.dropna().drop_duplicates().replace(r"^'(?=[=+\-@])", "", regex=True)
    return wording.drop_duplicates().sort_values("language")


def _count_synthetic(table: pd.DataFrame, ids: pd.Series) -> tuple[int, int]:
    return ids[participants.is_synthetic(table)].nunique(), ids.nunique()


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return _join([table.assign(model=name) for name, table in tables.items()])


def _join(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, with `model` first."""
    joined = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["model"])
    return joined[["model", *joined.columns.drop("model")]]

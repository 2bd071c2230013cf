"""Who takes part in the sphere task: ids and sittings, the exclusions, and rates by group."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from crossview.behavioural.columns import SUCCESSES, list_counts, list_some, tidy, to_labels
from crossview.behavioural.languages import group_code, names_language
from crossview.behavioural.responses import NOT_ASKED, SOURCE
from crossview.behavioural.task import CONFLICTS, PLATFORM_IDS, SITTING
from crossview.errors import InputError
from crossview.reading.columns import match_column, to_label

NOT_NATIVE, TOOK_PART_BEFORE = "not a native speaker", "another sitting of the same person"


def identify(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Give each language one spelling, and each sitting an id of its own."""
    language, given = _labels(trials["language"]), _labels(trials["participant"])
    language = language.map(group_code, na_action="ignore")
    shared = language.groupby(given).nunique().loc[lambda count: count > 1].index
    participant, notes = given.copy(), []
    both = given.isin(shared) & language.notna()
    participant[both] = [f"{code}:{name}" for code, name in zip(language[both], given[both], strict=True)]
    later = _number_sittings(trials, participant).loc[lambda number: number > 1]
    reused = participant[later.index]
    participant[later.index] = [f"{name} ({number})" for name, number in zip(reused, later, strict=True)]
    # What became of those with a platform's id is for `exclude` to say.
    typed = _platform_ids(trials).isna()
    if len(shared := shared.intersection(given[typed].unique())):
        notes.append(
            f"Ids that occur in several languages were taken as different people: {list_some(shared, 4)}. "
            "If the same people took part in each, analyse them with a formula."
        )
    if len(reused := reused[typed].unique()):
        notes.append(
            f"Ids with more than one sitting were taken as different people, numbered as in '{reused[0]} (2)': "
            f"{list_some(reused)}. If one person took part twice, take out the later sitting."
        )
    return trials.assign(language=language, participant=participant), notes


def _number_sittings(trials: pd.DataFrame, participant: pd.Series) -> pd.Series:
    """1 for an id's first sitting, 2 for its second, and so on."""
    sitting = optional(trials, SITTING)
    unnamed = sitting.isna() & participant.notna()
    files, ids = trials.loc[unnamed, SOURCE], participant[unnamed]
    trial = pd.to_numeric(optional(trials, "trial")[unnamed], errors="coerce")
    # Without trial numbers, only a second file can show a second sitting.
    recurs = pd.concat([ids, trial], axis=1).duplicated() & (
        trial.notna() | (files != files.groupby(ids).transform("first"))
    )
    recurs = recurs.groupby(ids).any()
    # Numbers that recur for most people are blocks or items, except where crossview itself wrote them.
    ours = optional(trials, "answered_at").notna() | is_synthetic(trials)
    split = ids.isin(recurs.index[recurs]) & (ours[unnamed] | (recurs.mean() < 0.5))
    for _, numbers in trial[split].groupby([ids, files]):
        rounds = numbers.groupby(numbers).cumcount().fillna(0).astype(int)
        restarts = (numbers.diff() <= 0).cumsum()
        runs = restarts if restarts.max() == rounds.max() else rounds
        sitting[numbers.index] = files[numbers.index] + runs.astype(str)
    keys = pd.DataFrame({"id": participant, "sitting": sitting.fillna(""), "at": optional(trials, "answered_at")})
    sittings = keys.sort_values("at", kind="stable").drop_duplicates(["id", "sitting"])
    sittings["number"] = sittings.groupby("id", dropna=False).cumcount() + 1
    return (
        keys.merge(sittings, "left", on=["id", "sitting"])["number"].set_axis(trials.index).mask(participant.isna(), 1)
    )


def exclude(trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The trials that count, a table of all participants, and sentences that count the excluded."""
    synthetic = is_synthetic(trials)
    native = optional(trials, "native_language")
    asked = match_column(trials.columns, "native_language") is not None
    described = trials.assign(
        native_language=native.mask(synthetic & native.isna() | (not asked), NOT_ASKED),
        synthetic=synthetic,
        person=_platform_ids(trials),
        began=optional(trials, "answered_at"),
    )
    firsts = {name: (name, "first") for name in ("native_language", "synthetic", "person", "began")}
    people = described.groupby(["participant", "language"], as_index=False).agg(trials=("judgment", "count"), **firsts)

    # A platform's id belongs to one person, whose first complete sitting counts.
    ranked = people.dropna(subset="person").sort_values(["trials", "began"], ascending=[False, True])
    again = people.index.isin(ranked.index[ranked.duplicated("person")])
    answers, groups = people["native_language"].map(to_label), people["language"].unique()
    is_native = cache(lambda answer, group: answer == NOT_ASKED or names_language(answer, group, groups))
    foreign = ~np.array(list(map(is_native, answers, people["language"])), bool) & ~again
    people["included"] = ~foreign & ~again
    people["reason"] = np.select([again, foreign], [TOOK_PART_BEFORE, NOT_NATIVE], "")
    for language, rows in people[~again].groupby("language"):
        if not rows["included"].any():
            given = list_some(answers[rows.index].replace("", "nothing").unique())
            raise InputError(f"Nobody in the group '{language}' gave it as their native language. They gave: {given}.")

    notes = [_describe_exclusion(people[~again], answers[foreign])]
    if again.any():
        notes.append(
            f"{again.sum():,} further sittings of people who took part more than once were left out, and each one's "
            f"first complete sitting was kept: {list_some(people.loc[again, 'person'].unique())}."
        )
    kept = trials[~trials["participant"].isin(people.loc[~people["included"], "participant"])]
    return (
        kept,
        people[["participant", "language", "native_language", "trials", "included", "reason", "synthetic"]],
        notes,
    )


def _describe_exclusion(people: pd.DataFrame, foreign_answers: pd.Series) -> str:
    unasked = (people["native_language"] == NOT_ASKED).sum()
    if unasked == len(people):
        return "Nobody was excluded as not a native speaker, as there is no native_language column."
    sentence = f"{len(foreign_answers):,} of {len(people):,} participants were excluded as not native speakers"
    if len(foreign_answers):
        by_group = people.loc[foreign_answers.index, "language"].value_counts().sort_index()
        given = foreign_answers.replace("", "no answer").value_counts()
        sentence += f", by group: {list_counts(by_group.to_dict())}; they gave {list_counts(given.to_dict())}"
    return f"{sentence}." + f" The {unasked:,} who were not asked their native language were kept." * bool(unasked)


def conflict_rates(trials: pd.DataFrame) -> pd.DataFrame:
    """The share of positive answers on each kind of conflicting trial, with a 95% interval.

    One person's answers are not independent. So it is Wilson's interval, with Student's t, for the number of
    independent answers that would vary as much as the participants do. That is never more than there are, however
    alike a few people happen to be; and if all answers are the same, it is one for each person.
    """
    from statsmodels.stats.proportion import proportion_confint

    rows = []
    for (language, sign), cell in trials[trials["conflict"] == 1].groupby(["language", "size_sign"]):
        rate, people = cell["judgment"].mean(), cell["participant"].nunique()
        effective = people
        if people > 1 and 0 < rate < 1:
            deviations = (cell["judgment"] - rate).groupby(cell["participant"]).sum()
            design_effect = (deviations**2).sum() * people / (people - 1) / (len(cell) * rate * (1 - rate))
            effective = len(cell) / max(design_effect, 1)
        effective *= (ndtri(0.975) / stdtrit(max(people - 1, 1), 0.975)) ** 2
        interval = np.clip(proportion_confint(rate * effective, effective, method="wilson"), 0, 1)
        rows.append((language, CONFLICTS[sign], rate, *interval, people, len(cell)))
    return pd.DataFrame(rows, columns=["language", "condition", "rate", "lower", "upper", "participants", "trials"])


def is_synthetic(table: pd.DataFrame) -> pd.Series:
    """Whether each row was simulated."""
    values = optional(table, "synthetic")
    return values.isin([value for value in values.dropna().unique() if to_label(value).casefold() in SUCCESSES])


def optional(table: pd.DataFrame, name: str) -> pd.Series:
    """A column that only some files have, however its name is spelled. Where it is lacking, it is empty."""
    column = match_column(table.columns, name)
    return pd.Series(None, table.index, object, name) if column is None else tidy(table[column]).astype(object)


def _platform_ids(trials: pd.DataFrame) -> pd.Series:
    prolific, mturk = (optional(trials, name) for name in PLATFORM_IDS)
    return prolific.where(prolific.notna(), mturk)


def _labels(column: pd.Series) -> pd.Series:
    labels = to_labels(column)
    if labels.isna().all():
        raise InputError(f"The column '{column.name}' is empty.")
    return labels

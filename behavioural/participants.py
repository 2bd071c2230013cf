"""Who takes part in the sphere task: language groups, the native-language exclusion, and rates by group."""

import re

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from crossview.behavioural.columns import list_counts, list_some, tidy
from crossview.behavioural.task import CONFLICTS
from crossview.errors import InputError
from crossview.reading.columns import match_column, to_label
from crossview.reading.languages import language_code


def identify(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Give each language one spelling, and each person one id."""
    language, participant = _labels(trials["language"]), _labels(trials["participant"])
    # A region, as in en-GB, marks a group of its own.
    language = language.map({name: name if "-" in name else _code(name) for name in language.dropna().unique()})
    shared = language.groupby(participant).nunique().loc[lambda count: count > 1].index
    notes = []
    if len(shared):
        participant = participant.mask(participant.isin(shared), language + ":" + participant)
        notes.append(
            f"Ids that occur in several languages were taken as different people: {list_some(shared, 4)}. "
            "If the same people took part in each, analyse them with a formula."
        )
    return trials.assign(language=language, participant=participant), notes


def exclude_non_native(trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The trials of native speakers, a table of all participants, and a sentence that counts the excluded."""
    column = match_column(trials.columns, "native_language")
    native = tidy(trials[column]).astype(object) if column else None
    groups = trials.assign(native_language=native).groupby(["participant", "language"], as_index=False)
    people = groups.agg(native_language=("native_language", "first"), trials=("judgment", "count"))
    if column is None:
        return trials, people.assign(included=True), "Nobody was excluded, as there is no native_language column."

    answers = people["native_language"].map(to_label)
    people["included"] = [
        _code(required) in {_code(name.strip()) for name in re.split(r"[,;/&]| and | y ", answer) if name.strip()}
        for answer, required in zip(answers, people["language"], strict=True)
    ]
    for language, included in people.groupby("language")["included"]:
        if not included.any():
            given = list_some(answers[included.index].replace("", "nothing").unique())
            raise InputError(f"Nobody in the group '{language}' gave it as their native language. They gave: {given}.")
    left_out = people[~people["included"]]
    sentence = f"{len(left_out):,} of {len(people):,} participants were excluded as not native speakers"
    if len(left_out):
        sentence += f", by group: {list_counts(left_out['language'].value_counts().sort_index().to_dict())}"
        sentence += (
            f"; they gave {list_counts(answers[left_out.index].replace('', 'no answer').value_counts().to_dict())}"
        )
    return trials[~trials["participant"].isin(left_out["participant"])], people, f"{sentence}."


def conflict_rates(trials: pd.DataFrame) -> pd.DataFrame:
    """The share of "improved" on each kind of conflicting trial, with a 95% interval.

    One person's answers are not independent, so the interval comes from the variation between participants
    (a cluster-robust standard error and Student's t, on the logit scale).
    """
    rows = []
    for (language, sign), cell in trials[trials["conflict"] == 1].groupby(["language", "size_sign"]):
        rate, people = cell["judgment"].mean(), cell["participant"].nunique()
        interval = [np.nan, np.nan]
        if people > 1 and 0 < rate < 1:
            deviations = (cell["judgment"] - rate).groupby(cell["participant"]).sum()
            se = np.sqrt((deviations**2).sum() * people / (people - 1)) / len(cell)
            interval = expit(logit(rate) + stdtrit(people - 1, [0.025, 0.975]) * se / (rate * (1 - rate)))
        rows.append((language, CONFLICTS[sign], rate, *interval, people, len(cell)))
    return pd.DataFrame(rows, columns=["language", "condition", "rate", "lower", "upper", "participants", "trials"])


def _labels(column: pd.Series) -> pd.Series:
    labels = tidy(column).astype(object).map(to_label, na_action="ignore")
    if labels.isna().all():
        raise InputError(f"The column '{column.name}' is empty.")
    return labels


def _code(name: str) -> str:
    return language_code(name) or name.casefold()

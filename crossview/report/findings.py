"""The contrasts that the page holds, with their evidence."""

from typing import Any

import numpy as np
import pandas as pd

from crossview.contrasts.result import FINDING_LEVEL, Contrasts
from crossview.report.detail import Detail
from crossview.report.evidence import Evidence
from crossview.report.glossary import Glossary
from crossview.report.wording import shorten

NEAR_MISSES = 5


def page_columns(table: pd.DataFrame) -> list[str]:
    """Rows of the corpus's word table mean nothing outside the run."""
    return [column for column in table.columns if not column.endswith("_rows")]


def choose_contrasts(contrasts: Contrasts, detail: Detail) -> pd.DataFrame:
    """Findings, word groups, and near misses for topics with no finding, each with its `section`.

    Over a limit, every topic keeps its first ones.
    """
    findings = _first_in_each_topic(contrasts.findings, detail.findings)
    groups = _first_in_each_topic(contrasts.groups.sort_values("p", kind="stable"), detail.others)
    families, table = _first_in_each_topic(contrasts.family_findings, detail.others), contrasts.table
    near = table[(table["p"] <= FINDING_LEVEL) & ~table["topic"].isin(contrasts.findings["topic"])]
    near = _first_in_each_topic(near.groupby("topic").head(NEAR_MISSES), detail.others)
    parts = [families.assign(section="family"), findings.assign(section=findings["kind"])]
    parts += [groups.assign(section="group"), near.assign(section="near")]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _first_in_each_topic(table: pd.DataFrame, limit: int) -> pd.DataFrame:
    turn = table.groupby("topic").cumcount().to_numpy()
    return table.iloc[np.sort(np.argsort(turn, kind="stable")[:limit])]


def page_rows(table: pd.DataFrame, communities: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Rows as JSON: communities by number, no infinities, and four significant figures but for p and q."""
    number = {community["name"]: index for index, community in enumerate(communities)}
    columns = {}
    for name, column in table.items():
        values = column.tolist()
        if name in ("community", "versus"):
            values = [number[value] for value in values]
        elif column.dtype.kind == "f":
            style = "" if name in ("p", "q") else ".4g"
            values = [None if value != value else float(format(min(max(value, -1e9), 1e9), style)) for value in values]
        columns[str(name)] = values
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def describe_contrasts(
    shown: pd.DataFrame, evidence: Evidence, communities: list[dict[str, str]], glossary: Glossary
) -> list[dict[str, Any]]:
    """Each contrast with its two `sides`: that of the community that uses the word more, then the other's."""
    rows = page_rows(shown[page_columns(shown)].fillna({"translations": "", "pos": "", "subject": ""}), communities)
    sides: dict[tuple[int, str], dict[str, list[Any]]] = {}
    for position, row in enumerate(rows):
        names = [communities[row[side]]["name"] for side in ("community", "versus")]
        row["sides"] = [sides.setdefault((position, name), {"nouns": [], "lines": []}) for name in names]
    nouns = evidence.nouns
    glosses = glossary(nouns.assign(word=nouns["noun"], topic=shown["topic"].to_numpy()[nouns["contrast"]]))
    for (position, name, noun, _, documents), gloss in zip(nouns.to_numpy().tolist(), glosses, strict=True):
        sides[position, name]["nouns"].append([noun, gloss, documents])
    for position, name, document, _, *line in evidence.lines.to_numpy().tolist():
        sides[position, name]["lines"].append([shorten(document, 120), *line])
    return rows


def evidence_tables(shown: pd.DataFrame, evidence: Evidence) -> dict[str, pd.DataFrame]:
    """The evidence under the columns that name its row in contrasts.csv. `side` is the community that wrote it."""
    keys = shown[["topic", "community", "versus", "word", "pos", "q"]]
    names = {"community": "side", "pos": "noun_pos"}
    return {
        name: keys.merge(table.rename(columns=names), left_index=True, right_on="contrast").drop(columns="contrast")
        for name, table in (("concordance", evidence.lines), ("nouns", evidence.nouns))
    }

"""The contrasts that the page holds, with their evidence."""

from typing import Any

import numpy as np
import pandas as pd

from crossview.contrasts.result import CONTRAST_COLUMNS, Contrasts
from crossview.report.detail import Detail
from crossview.report.evidence import Evidence
from crossview.report.wording import Glossary, shorten

# Rows of the corpus's word table mean nothing outside the run.
PAGE_COLUMNS = [column for column in CONTRAST_COLUMNS if not column.endswith("_rows")]


def choose_contrasts(contrasts: Contrasts, detail: Detail) -> pd.DataFrame:
    """Findings and then word groups, each with its `section`. Over the limit, every topic keeps its first ones."""
    findings = _first_in_each_topic(contrasts.findings, detail.findings)
    groups = _first_in_each_topic(contrasts.groups.sort_values("p", kind="stable"), detail.groups)
    parts = [findings.assign(section=findings["kind"]), groups.assign(section="group")]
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
    rows = page_rows(shown[[*PAGE_COLUMNS, "section"]].fillna({"translations": "", "pos": ""}), communities)
    sides: dict[tuple[int, str], dict[str, list[Any]]] = {}
    for position, row in enumerate(rows):
        names = [communities[row[side]]["name"] for side in ("community", "versus")]
        row["sides"] = [sides.setdefault((position, name), {"nouns": [], "lines": []}) for name in names]
    language = {community["name"]: community["language"] for community in communities}
    for position, name, noun, pos, documents in evidence.nouns.to_numpy().tolist():
        sides[position, name]["nouns"].append([noun, glossary(language[name], noun, pos), documents])
    for position, name, document, _, *line in evidence.lines.to_numpy().tolist():
        sides[position, name]["lines"].append([shorten(document, 120), *line])
    return rows

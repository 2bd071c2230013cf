"""The contrasts that the page holds, with their evidence."""

from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from crossview.contrasts.findings import stack
from crossview.contrasts.result import FINDING_LEVEL, Contrasts
from crossview.report.detail import Detail
from crossview.report.documents import CITATION_COLUMNS, Citations
from crossview.report.evidence import Evidence
from crossview.report.glossary import Glossary
from crossview.report.wording import ENDLESS

NEAR_MISSES = 5
FEW_DOCUMENTS = 10
FINDING_SECTIONS = ("family", "topic", "overall")
_TEXTS = ("translations", "translation_shares", "pos", "subject", "instead", "doubt", "members", "leaning")


def all_findings(contrasts: Contrasts) -> pd.DataFrame:
    """Families and words, with the ratios and cautions that the page shows."""
    words = contrasts.findings
    parts = [contrasts.family_findings.assign(section="family"), words.assign(section=words["kind"])]
    return with_ratios(_joined(parts, contrasts))


def choose_contrasts(contrasts: Contrasts, detail: Detail) -> pd.DataFrame:
    """Findings, word groups, doubted words, and near misses for topics with no finding, each with its `section`.

    Over a limit, every topic keeps its first ones.
    """
    findings, groups, table = contrasts.findings, contrasts.groups, contrasts.table
    others = stack([contrasts.families, table]).query("q > @FINDING_LEVEL")
    # But for the doubt, these would have been findings.
    doubted = others["doubt"].notna() & others["doubt"].ne("") & (others["p"] <= _largest_p_found(contrasts))
    has_finding = others["topic"].isin([*findings["topic"], *contrasts.family_findings["topic"]])
    near = others[~doubted & (others["p"] <= FINDING_LEVEL) & ~has_finding]
    parts = {
        "family": contrasts.family_findings,
        "group": groups[groups["p"].notna()],
        "breakdown": groups[groups["p"].isna()],
        "doubted": others[doubted],
        "near": near.sort_values("p", kind="stable").groupby("topic").head(NEAR_MISSES),
    }
    family, *rest = (_first_in_each_topic(part, detail.others).assign(section=name) for name, part in parts.items())
    words = _first_in_each_topic(findings, detail.findings)
    return _joined([family, words.assign(section=words["kind"]), *rest], contrasts)


def _joined(parts: list[pd.DataFrame], contrasts: Contrasts) -> pd.DataFrame:
    table = stack(parts)
    table = table.reindex(columns=list(dict.fromkeys([*contrasts.table.columns, *table.columns, *_TEXTS])))
    table = table.astype(dict.fromkeys(_TEXTS, object)).fillna(dict.fromkeys(_TEXTS, ""))
    return table.assign(caution=_cautions(table, contrasts.summary))


def _largest_p_found(contrasts: Contrasts) -> float:
    return max([FINDING_LEVEL / max(len(contrasts.table), 1), *contrasts.findings["p"]])


def _first_in_each_topic(table: pd.DataFrame, limit: int) -> pd.DataFrame:
    turn = table.groupby("topic").cumcount().to_numpy()
    return table.iloc[np.sort(np.argsort(turn, kind="stable")[:limit])]


def with_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """The table with `ratio, low, high` as the page shows them, and without the rows of the corpus's word table."""
    ratios = np.exp2(table[["log2_ratio", "log2_low", "log2_high"]].astype(float))
    ratios.columns = pd.Index(["ratio", "low", "high"])
    table, place = table.loc[:, ~table.columns.str.endswith("_rows")], table.columns.tolist().index("log2_ratio")
    return pd.concat([table.iloc[:, :place], ratios, table.iloc[:, place:]], axis=1)


def _cautions(table: pd.DataFrame, summary: dict[str, Any]) -> list[str]:
    """For each contrast, its `doubt` and whatever else a reader should know before relying on it."""
    translated = table["translations"] != ""
    reasons = {
        f"few {'clusters' if summary['clustered'] else 'documents'}": table["documents"] < FEW_DOCUMENTS,
        "shown by one source": table["sources_agreeing"] <= 1,
        "most sources do not show it": table["sources_agreeing"].between(2, table["sources"] / 2, "left"),
        "most chains do not show it": table["p"].notna() & (2 * table["chains_agreeing"] < summary["chains"]),
        "a translation may be missing": translated & (table["versus_count"] < 2),
        "the languages themselves may differ": translated & (table["kind"] == "overall"),
    }
    return [
        "; ".join(filter(None, [doubt, *compress(reasons, holds)]))
        for doubt, *holds in zip(table["doubt"], *reasons.values(), strict=True)
    ]


def page_rows(table: pd.DataFrame, communities: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows as JSON, with communities by number. Figures are not rounded, so that the page rounds them only once."""
    number = {community["name"]: index for index, community in enumerate(communities)}
    columns = {}
    for name, column in table.items():
        if name in ("community", "versus"):
            columns[name] = [number.get(value) for value in column]
        else:
            values = column.clip(-ENDLESS, ENDLESS) if column.dtype.kind == "f" else column
            columns[name] = values.astype(object).where(values.notna(), None).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def describe_contrasts(
    shown: pd.DataFrame, evidence: Evidence, communities: list[dict[str, Any]], glossary: Glossary, citations: Citations
) -> list[dict[str, Any]]:
    """Each contrast with its two `sides`: that of the community that uses the word more, then the other's."""
    glosses = {
        f"{name}_gloss": _gloss_lists(shown, name, side, glossary)
        for name, side in (("word", "community"), ("subject", "community"), ("instead", "versus"))
    }
    rows = page_rows(with_ratios(shown).assign(**glosses), communities)
    nouns = evidence.nouns
    meanings = glossary(nouns.assign(word=nouns["noun"], topic=shown["topic"].to_numpy(int)[nouns["contrast"]]))
    add_evidence(rows, evidence, meanings, communities, citations)
    return rows


def add_evidence(
    rows: list[dict[str, Any]],
    evidence: Evidence,
    glosses: list[str],
    communities: list[dict[str, Any]],
    citations: Citations,
) -> None:
    """Give rows their `sides`. `glosses` are those of the evidence's nouns."""
    for row in rows:
        row["sides"] = [{"nouns": [], "lines": []}, {"nouns": [], "lines": []}]

    def side(position: int, name: str) -> dict[str, list[Any]]:
        return rows[position]["sides"][name != communities[rows[position]["community"]]["name"]]

    for (position, name, noun, _, documents), gloss in zip(evidence.nouns.to_numpy().tolist(), glosses, strict=True):
        side(position, name)["nouns"].append([noun, gloss, documents])
    lines = evidence.lines[["contrast", "community", "left", "token", "right", *CITATION_COLUMNS]]
    for position, name, left, token, right, *citation in lines.to_numpy().tolist():
        side(position, name)["lines"].append([citations.number(citation), left, token, right])


def _gloss_lists(shown: pd.DataFrame, column: str, side: str, glossary: Glossary) -> pd.Series:
    """Glosses for a column that lists words of the community in `side`."""
    words = pd.DataFrame({"topic": shown["topic"].astype(int), "community": shown[side], "word": shown[column]})
    words = words.assign(word=[listed.split(", ") for listed in words["word"]]).explode("word")
    glosses = pd.Series(glossary(words), words.index, object)
    return glosses.groupby(level=0).agg(lambda own: ", ".join(filter(None, dict.fromkeys(own))))


def evidence_tables(shown: pd.DataFrame, evidence: Evidence) -> dict[str, pd.DataFrame]:
    """The evidence under the columns that name its row in contrasts.csv. `side` is the community that wrote it."""
    keys = shown[["topic", "community", "versus", "word", "pos", "q"]]
    names = {"community": "side", "pos": "noun_pos"}
    return {
        name: keys.join(table.rename(columns=names).set_index("contrast"), how="inner").join(shown["label"])
        for name, table in (("concordance", evidence.lines), ("nouns", evidence.nouns))
    }

"""The HTML page of an analysis."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from crossview.associations.evaluation import FEATURES, MEAN
from crossview.associations.figures import attribute_curves, mean_curve, region_map
from crossview.associations.settings import SIGNIFICANT
from crossview.associations.verdict import FEATURE_NAMES, outcome, predictable
from crossview.pages import render_page

if TYPE_CHECKING:
    from crossview.associations.analysis import Associations

WORDS_SHOWN = 12


def render(result: "Associations") -> str:
    """One file that works offline."""
    words = _word_rows(result.terms)
    several = len(result.summary["attributes"]) > 1
    return render_page(
        "crossview.associations",
        "associations.html",
        summary=result.summary,
        significant=SIGNIFICANT,
        verdict=result.verdict,
        predictable=predictable(result.evaluation),
        mean_curve=mean_curve(result.path, result.evaluation),
        attribute_curves=attribute_curves(result.path, result.evaluation) if several else None,
        fold_sizes=pd.DataFrame(result.summary["fold_sizes"]).to_dict("list"),
        scores=_scores(result.evaluation),
        comparisons=_comparisons(result),
        strongest_r=max(result.terms["r"].abs(), default=1) or 1,
        found_words=[word for word in words if word["p"] <= SIGNIFICANT],
        other_words=[word for word in words if word["p"] > SIGNIFICANT],
        conjunctions=_conjunction_cards(result.conjunctions, result.conjunction_terms),
        region_map=region_map(result.places, result.regions) if len(result.regions) else None,
    )


def _word_rows(terms: pd.DataFrame) -> list[dict[str, Any]]:
    rows: dict[int, dict[str, Any]] = {}
    for cell in terms.assign(p=terms.groupby("rank")["p_corrected"].transform("min")).to_dict("records"):
        rows.setdefault(cell["rank"], {**cell, "cells": []})["cells"].append(cell)
    return sorted(rows.values(), key=lambda row: row["p"])


def _scores(evaluation: pd.DataFrame) -> pd.DataFrame:
    scores = evaluation.pivot_table("r", "attribute", "features", sort=False)[list(FEATURES)]
    if len(scores) > 1:
        scores.loc[MEAN] = scores.mean()
    return scores.rename(columns=FEATURE_NAMES).reset_index()


def _comparisons(result: "Associations") -> list[dict[str, Any]]:
    vocabulary = result.evaluation.query("features == 'full'")["size"].iloc[0]
    means = result.comparisons[result.comparisons["attribute"] == MEAN]
    return [
        {
            "chosen": point == "chosen",
            "size": rows["size"].iloc[0],
            "vocabulary": vocabulary,
            "r": rows["r_lasso"].iloc[0],
            "rivals": [
                {**row, "versus": FEATURE_NAMES[row["versus"]], "outcome": outcome(row["difference"], row["p"])}
                for row in rows.to_dict("records")
            ],
        }
        for point, rows in means.groupby("at")
    ]


def _conjunction_cards(conjunctions: pd.DataFrame, terms: pd.DataFrame) -> list[dict[str, Any]]:
    cards = conjunctions.to_dict("records")
    for card in cards:
        own = terms[terms["conjunction"] == card["conjunction"]]
        card["best_fits"] = own["best_fit"].sum()
        for side, sign in (("more", 1), ("less", -1)):
            # As many significant terms as there is room for, and enough others to make five.
            listed = own[own["sign"] == sign].sort_values("best_fit", ascending=False, kind="stable")
            shown = max(5, (listed["p_corrected"] <= SIGNIFICANT).sum())
            card[side] = listed.head(min(shown, WORDS_SHOWN)).to_dict("records")
    return cards

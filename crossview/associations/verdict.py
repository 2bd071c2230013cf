"""The evaluation's outcome in plain words."""

import pandas as pd
from scipy import special

from crossview.associations.evaluation import MEAN
from crossview.associations.settings import SIGNIFICANT

FEATURE_NAMES = {
    "lasso": "selected terms",
    "full": "full vocabulary",
    "svd": "truncated SVD",
    "frequent": "most frequent terms",
    "variance": "highest-variance terms",
}


def predictable(evaluation: pd.DataFrame) -> list[str]:
    """The attributes that the selected terms predict better than chance, allowing for their number."""
    lasso = evaluation[evaluation["features"] == "lasso"]
    # Each fold's test authors train the other folds, which up to doubles the variance of r when there is no signal.
    needed = -special.ndtri(SIGNIFICANT / len(lasso)) * 2**0.5
    return lasso["attribute"][lasso["r"] > needed * lasso["se"]].tolist()


def outcome(difference: float, p: float) -> str:
    return "no clear difference" if p > SIGNIFICANT else "better" if difference > 0 else "worse"


def verdict(evaluation: pd.DataFrame, comparisons: pd.DataFrame) -> str:
    """How well the selected terms predict held-out authors' attributes, and how their rivals do."""
    if not predictable(evaluation):
        return (
            "The selected terms predict no attribute of held-out authors clearly better than chance. "
            "Rely only on associations that are marked as significant."
        )
    rows = comparisons[(comparisons["at"] == "chosen") & (comparisons["attribute"] == MEAN)].set_index("versus")
    full = rows.loc["full"]
    loss = {"better": "a significant gain", "worse": "a significant loss"}.get(outcome(full["difference"], full["p"]))
    return (
        "On held-out authors, the terms selected in each training fold predict the attributes "
        f"with a mean r of {full['r_lasso']:.3f}, against {full['r_versus']:.3f} for the full vocabulary: "
        f"{loss or 'no significant loss'}."
    )

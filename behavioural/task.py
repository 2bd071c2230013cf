"""The sphere task's conditions and the models that analyse it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

COLUMNS = ("participant", "language", "displacement", "size", "judgment")
# The two kinds of conflicting trial, by the sign of the change in size.
CONFLICTS = {-1: "moves right, shrinks", 1: "moves left, grows"}
SITTING = "sitting_id"  # drawn at random when someone begins
PLATFORM_IDS = ("PROLIFIC_PID", "workerId")
# The columns that keep what a participant was asked, and their keys in the settings' wording.
WORDING = {"question": "question", "positive_answer": "positive", "negative_answer": "negative"}
INTERACTION = "language:size_sign"


@dataclass(frozen=True)
class TaskModel:
    formula: str
    conflicting_only: bool
    description: str


# On conflicting trials the signs of displacement and size are opposites, so a model of them can have only one.
MODELS = {
    "default": TaskModel(
        "judgment ~ language * size_sign + (1 + size_sign | participant)",
        True,
        "Conflicting trials. Participants may differ in how much size sways them.",
    ),
    "default_all_trials": TaskModel(
        "judgment ~ language * displacement_sign * size_sign + (1 + displacement_sign * size_sign | participant)",
        False,
        "All trials, which tells size from displacement. Participants may differ in every effect.",
    ),
    "paper": TaskModel(
        "judgment ~ language * displacement * size + (1 | participant)",
        False,
        "The model of Gutiérrez et al. (2016), on all trials, with changes in per cent. It has no random slopes, "
        "so its p-values are too small where participants differ in the cue that they follow.",
    ),
    "paper_conflicting": TaskModel(
        "judgment ~ language * size_sign + (1 | participant)",
        True,
        "The same model on conflicting trials, without the terms that are collinear there.",
    ),
}


def with_signs(trials: pd.DataFrame) -> pd.DataFrame:
    """Add the directions of change as -1 and 1, and `conflict`, which is 1 where they are opposed."""
    displacement, size = np.sign(trials["displacement"]), np.sign(trials["size"])
    return trials.assign(displacement_sign=displacement, size_sign=size, conflict=(displacement * size < 0).astype(int))

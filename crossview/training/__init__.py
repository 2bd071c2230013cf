"""Training: from a prepared corpus to a model."""

from crossview.training.fitting import fit
from crossview.training.model import Model
from crossview.training.settings import VARIANTS, TrainSettings
from crossview.training.stage import train

__all__ = ["VARIANTS", "Model", "TrainSettings", "fit", "train"]

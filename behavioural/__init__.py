"""A browser experiment that tests a contrast on people, and the mixed logit model that analyses it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossview.behavioural.analysis import Analysis, analyse
    from crossview.behavioural.experiment import write_experiment
    from crossview.behavioural.model import MixedLogit
    from crossview.behavioural.results import MixedLogitResults
    from crossview.behavioural.settings import Stimuli
    from crossview.behavioural.simulation import Population, power, simulate

__all__ = [
    "Analysis",
    "MixedLogit",
    "MixedLogitResults",
    "Population",
    "Stimuli",
    "analyse",
    "power",
    "simulate",
    "write_experiment",
]

# Writing the experiment should not wait for statsmodels.
_MODULES = {
    "Stimuli": "settings",
    "write_experiment": "experiment",
    **dict.fromkeys(["MixedLogit", "MixedLogitResults"], "model"),
    **dict.fromkeys(["Population", "power", "simulate"], "simulation"),
    **dict.fromkeys(["Analysis", "analyse"], "analysis"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

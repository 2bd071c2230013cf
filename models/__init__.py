"""The generative model, declared in PyMC. It shares no code with the sampler, which is checked against it."""

from crossview.models.design import NO_WORD, Design, Words
from crossview.models.generative import declare
from crossview.models.simulation import Simulation, simulate

__all__ = ["NO_WORD", "Design", "Simulation", "Words", "declare", "simulate"]

"""Where communities talk about a shared topic differently. docs/contrasts.md explains the tests."""

from crossview.contrasts.analysis import find_contrasts
from crossview.contrasts.random_splits import Check, check
from crossview.contrasts.result import Contrasts
from crossview.contrasts.stage import contrasts, load_contrasts

__all__ = ["Check", "Contrasts", "check", "contrasts", "find_contrasts", "load_contrasts"]

"""Bilingual dictionaries: reading them, weighing their pairs, and linking a corpus's words."""

from crossview.dictionaries.combine import parts_of_speech, read_dictionaries
from crossview.dictionaries.links import link_words
from crossview.dictionaries.weights import rank_pairs

__all__ = ["link_words", "parts_of_speech", "rank_pairs", "read_dictionaries"]

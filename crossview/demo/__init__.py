"""A synthetic corpus with planted contrasts, and the demo that finds them."""

from crossview.demo.generator import SyntheticCorpus, synthetic_corpus
from crossview.demo.stage import demo, write_inputs

__all__ = ["SyntheticCorpus", "demo", "synthetic_corpus", "write_inputs"]

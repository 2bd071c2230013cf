"""Choosing a model by held-out documents, and applying one to new documents. docs/models.md explains both."""

from crossview.evaluation.comparison import Comparison
from crossview.evaluation.inference import infer, infer_tagged
from crossview.evaluation.inferred import Inference
from crossview.evaluation.stage import best_topic_count, compare

__all__ = ["Comparison", "Inference", "best_topic_count", "compare", "infer", "infer_tagged"]

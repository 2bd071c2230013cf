"""Whether to trust a trained model: has it settled, do other chains agree, and does it predict the text?"""

from crossview.diagnostics.alignment import STABLE, align_topics, topic_stability
from crossview.diagnostics.export import to_arviz
from crossview.diagnostics.predictive import predictive_checks
from crossview.diagnostics.settling import Convergence, convergence

__all__ = ["STABLE", "Convergence", "align_topics", "convergence", "predictive_checks", "to_arviz", "topic_stability"]

"""A collapsed Gibbs sampler for topics that communities share and the perspectives that they take on them.

Integer arrays in, arrays out:

    state = init(corpus, concepts, topics=50, priors=Priors(alpha=1.0), seed=0)
    for _ in range(1000):
        state = step(state, threads=2)
    state.assignments.topic_of_token
"""

from fastgibbs.chain import State, init, step
from fastgibbs.corpus import MAX_TOPICS, NO_WORD, Assignments, Concepts, Corpus, Priors, SeedCounts
from fastgibbs.estimates import add_word_counts, concept_counts, first_rows, log_joint, topic_sizes, topic_word_counts

__all__ = [
    "MAX_TOPICS",
    "NO_WORD",
    "Assignments",
    "Concepts",
    "Corpus",
    "Priors",
    "SeedCounts",
    "State",
    "add_word_counts",
    "concept_counts",
    "first_rows",
    "init",
    "log_joint",
    "step",
    "topic_sizes",
    "topic_word_counts",
]

"""The fast sweeps against the plain one in docs/method.md, on a corpus too large to enumerate."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from numba.typed import List

from crossview.models import NO_WORD, Design, Words
from crossview.validation import Subject
from crossview.validation.agreement import agreement
from crossview.validation.results import by_arviz
from crossview.validation.subject import topic_draws

pytestmark = pytest.mark.slow

METHOD = Path(__file__).parents[2] / "docs" / "method.md"
SWEEPS, WARMUP = 4000, 200
# Enough documents to fill a batch in each of three languages, and enough topics for two blocks of lanes.
DESIGN = Design(
    topics=18,
    concepts=[(0, 0, 0), (0, 1, 1), (1, 1, NO_WORD), (NO_WORD, 0, 2), (2, NO_WORD, NO_WORD), (NO_WORD, 2, 1)]
    + [(word,) * 3 for word in range(3, 24)],
    language_of_community=[0, 1, 2],
    community_of_document=[0, 1, 2] * 16,
    topic_lengths=[3, 4, 6, 8] * 12,
    perspective_lengths=[2, 3, 0, 5] * 12,
    topic_vocabulary=(24, 24, 24),
    perspective_vocabulary=(9, 8, 7),
    alpha=0.3,
    beta=0.4,
    perspective_beta=0.5,
    seed_counts=[(0, 0, 5), (4, 0, 2), (7, 1, 4)],
)
RANDOM = np.random.default_rng(0)
WORDS = Words(RANDOM.geometric(0.12, 252) % 24, RANDOM.integers(7, size=120))


def counted(shape, *places):
    counts = np.zeros(shape)
    np.add.at(counts, places, 1)
    return counts


@cache
def plain_summaries():
    code = {}
    exec(re.search(r"```python\n(.*?)```", METHOD.read_text(encoding="utf-8"), re.DOTALL)[1], code)
    code["choose"], sweep = njit(code["choose"]), njit(code["plain_sweep"])
    njit(lambda: np.random.seed(0))()  # noqa: NPY002  # numba's own generator

    document, community = DESIGN.document_of_token, DESIGN.community_of_token.perspective
    concepts_of = List(np.flatnonzero(own == word) for own in np.transpose(DESIGN.concepts) for word in range(24))
    word = 24 * DESIGN.language_of_token.topic + WORDS.topic
    z, x = (own % DESIGN.topics for own in document)
    concept = np.array([concepts_of[each][0] for each in word])
    nouns = np.column_stack([document.topic, word, z, concept])
    said = np.column_stack([document.perspective, community, WORDS.perspective, x])
    n, m = (counted((48, DESIGN.topics), *places) for places in zip(document, (z, x), strict=True))
    in_concept = counted(DESIGN.seed_table.T.shape, concept, z) + DESIGN.seed_table.T
    in_perspective = tuple(
        counted((size, DESIGN.topics), *said[community == own, 2:].T)
        for own, size in enumerate(DESIGN.perspective_vocabulary)
    )
    priors, draws = (DESIGN.alpha, DESIGN.beta, DESIGN.perspective_beta), []
    for _ in range(WARMUP + SWEEPS):
        sweep(nouns, said, concepts_of, n, m, in_concept, in_perspective, *priors)
        draws.append(np.append(nouns[:, 2], said[:, 3]))
    return agreement(DESIGN, WORDS, np.array(draws[WARMUP:])).to_numpy()


def largest_gap(subject, by_word):
    """Between the two samplers' summaries, in Monte Carlo standard errors."""
    draws = topic_draws(subject.start(DESIGN, WORDS, 0, by_word=by_word), SWEEPS, warmup=WARMUP)
    plain, fast = plain_summaries(), agreement(DESIGN, WORDS, draws).to_numpy()
    error = np.hypot(by_arviz("mcse", plain[None]), by_arviz("mcse", fast[None]))
    return np.abs((fast.mean(axis=0) - plain.mean(axis=0)) / error).max()


def test_the_fast_sweep_samples_what_the_plain_one_does(by_word):
    assert largest_gap(Subject(), by_word) < 4


@pytest.mark.parametrize("subject", [Subject("paper"), Subject(beta_factor=1.3)], ids=str)
def test_a_wrong_sweep_does_not(subject):
    assert largest_gap(subject, by_word=False) > 6

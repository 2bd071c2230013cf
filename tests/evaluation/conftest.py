import shutil

import numpy as np
import pandas as pd
import pytest

from crossview.corpus import prepare
from crossview.storage import Run

TOPICS, NOUNS, VERBS = 8, 240, 80


@pytest.fixture(scope="session")
def synthetic():
    """Makes `prepare`'s arguments for a corpus of 8 topics in which `na7` translates as `nb7`.

    The first `scrambled` nouns get a wrong translation in the dictionary.
    """

    def make(documents=600, scrambled=0, seed=0):
        topics, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
        nouns, verbs = (topics.dirichlet(np.full(size, 0.06), TOPICS) for size in (NOUNS, VERBS))
        sources = {}
        for language, letter in (("en", "a"), ("es", "b")):
            counts = random.multinomial(40, random.dirichlet(np.full(TOPICS, 0.2), documents))
            columns = {
                name: [
                    [f"{stem}{word}" for word in random.choice(words.shape[1], size, p=row @ words / 40)]
                    for row in counts
                ]
                for name, stem, words, size in (
                    ("topic_words", f"n{letter}", nouns, 40),
                    ("perspective_words", f"v{letter}", verbs, 15),
                )
            }
            sources[language] = pd.DataFrame(columns).assign(author=np.arange(documents) // 5)
        partner = np.append(np.roll(np.arange(scrambled), 1), np.arange(scrambled, NOUNS))
        dictionary = pd.DataFrame(
            {"en": [f"na{word}" for word in range(NOUNS)], "es": [f"nb{word}" for word in partner]}
        )
        return {"sources": sources, "dictionaries": [dictionary], "min_count": 1, "max_share": 1.0, "threads": 1}

    return make


@pytest.fixture(scope="session")
def prepared_once(synthetic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic") / "run"
    prepare(output=folder, **synthetic(documents=300))
    return folder


@pytest.fixture
def run(prepared_once, tmp_path):
    """A prepared run of the synthetic corpus, for one test to change."""
    return Run(shutil.copytree(prepared_once, tmp_path / "run"))

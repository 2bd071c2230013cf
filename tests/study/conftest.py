"""Synthetic speeches in which the truth is known."""

import numpy as np
import pandas as pd
import pytest

import crossview

SUBJECTS = {
    "budget": ["deficit", "budget", "tax", "bank", "market", "price"],
    "school": ["school", "teacher", "student", "lesson", "college", "book"],
    "farm": ["farmer", "harvest", "cow", "barn", "tractor", "field"],
}


def write_speeches(count=360, seed=0):
    """The left talks more of schools, says "welcomed the refugees", and takes up "solar" as time goes on.

    The budget fades with the years on both sides, and the left speaks later.
    """
    rng, rows = np.random.default_rng(seed), []
    for number in range(count):
        left = number % 2 == 0
        late = rng.beta(*((2.5, 1.5) if left else (1.5, 2.5)))
        school, budget = 0.3 if left else 0.12, 0.7 * (1 - late)
        sentences = []
        for nouns in rng.choice(list(SUBJECTS.values()), 2, p=[budget, school, 1 - budget - school]).repeat(5, axis=0):
            verb, adjective = rng.choice(["visited", "described", "watched"]), rng.choice(["big", "small", "old"])
            if rng.random() < 0.03 + left * 0.4 * late**2:
                adjective = "solar"
            sentences.append(f"The {rng.choice(nouns)} {verb} the {adjective} {rng.choice(nouns)}.")
        verb = "welcomed" if rng.random() < (0.7 if left else 0.2) else "rejected"
        noun = "refugees" if rng.random() < (0.8 if left else 0.4) else "immigrants"
        sentences.append(f"They {verb} the {noun}.")
        sentences += ["They remembered the typewriter."] * rng.poisson(6 * (1 - late) ** 3)
        year = 1980 + int(40 * late)
        party, date = "left" if left else "right", f"{rng.integers(1, 29)}/{rng.integers(1, 13)}/{year}"
        rows.append((f"s{number}", " ".join(rng.permutation(sentences)), party, year, date, rng.choice(["n", "s"])))
    return pd.DataFrame(rows, columns=["id", "text", "party", "year", "date", "topic"])


@pytest.fixture(scope="session")
def speeches(tmp_path_factory):
    """A trained run. Tests may run `contrasts` on it again."""
    folder = tmp_path_factory.mktemp("speeches") / "run"
    kept = {"keep_boilerplate": True, "keep_duplicates": True, "phrases": "none", "cluster": "none"}
    crossview.prepare(write_speeches(), folder, by="party", language="en", tagger="builtin", threads=1, **kept)
    crossview.train(folder, topics=4, sweeps=200, alpha=0.3, threads=1)
    return crossview.Run(folder)


@pytest.fixture(scope="session")
def model(speeches):
    return speeches.model()


@pytest.fixture(scope="session")
def topic_of(model):
    return lambda word: model.topics[model.topics["word"] == word].groupby("topic")["count"].sum().idxmax()

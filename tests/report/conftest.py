"""Small synthetic runs, made by the real stages, with markup wherever a user's text can reach the page."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from crossview.contrasts import contrasts
from crossview.corpus import prepare
from crossview.report import report
from crossview.training import train

MARKUP = "</script><img/src=x/onerror=alert(1)><!--"
SUBJECTS = ("bank", "goal", "río")


def documents(seed, prefix, favourite=None, count=180):
    """Documents on three subjects. On banks, the verb `favourite` is much commoner than elsewhere."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        subject = SUBJECTS[number % 3]
        verbs = [f"{prefix}verb{letter}" for letter in random.choice(list("abcdefghijkl"), 14)]
        if subject == "bank" and favourite:
            verbs[:5] = [f"{prefix}verb{favourite}"] * 5
        nouns = [f"{prefix}{subject}{letter}" for letter in random.choice(list("abcdefgh"), 14)]
        nouns += [MARKUP] * 2 * (subject == "bank")
        rows.append({"id": f"={MARKUP}{number}", "topic_words": nouns, "perspective_words": verbs})
    return pd.DataFrame(rows)


def make_run(folder, sources, *, dictionaries=(), chains=1, topics=3, sweeps=60, **options):
    prepare(sources, folder, dictionaries=dictionaries, max_share=1, threads=1)
    train(folder, topics=topics, sweeps=sweeps, chains=chains, alpha=0.1, threads=1)
    contrasts(folder, threads=1, **options)
    report(folder)
    return folder


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def bilingual(tmp_path_factory):
    """English favours `verba` on banks, and Spanish `esverbb`. One document is a duplicate."""
    folder = tmp_path_factory.mktemp("bilingual")
    words = [stem + letter for stem in (*SUBJECTS, "verb") for letter in "abcdefghijk"]
    pairs = "".join(f"{word}\tes{word}\n" for word in words)
    (folder / "pairs.tsv").write_text(f"en\tes\n{pairs}", encoding="utf-8")
    dictionaries = [folder / "pairs.tsv", pd.DataFrame({"en": ["banka"], "es": ["esbanka"]})]
    english = documents(1, "", "a")
    sources = {"en": pd.concat([english, english.head(1).assign(id="again")]), "es": documents(2, "es", "b")}
    groups = {"early": ["verba", "verbc", "esverba", "esverbc"], "late": ["verbb", "verbd", "esverbb", "esverbd"]}
    return make_run(folder / "run", sources, dictionaries=dictionaries, groups=groups)


@pytest.fixture(scope="session")
def three_communities(tmp_path_factory):
    """One language, two chains and the paper's test."""
    sources = {"<b>north:en": documents(1, "", "a"), "south:en": documents(2, ""), "west:en": documents(3, "", "b")}
    return make_run(tmp_path_factory.mktemp("three") / "run", sources, chains=2, test="paper")


@pytest.fixture(scope="session")
def alike(tmp_path_factory):
    """Two communities that do not differ."""
    return make_run(tmp_path_factory.mktemp("alike") / "run", {"a:en": documents(1, ""), "b:en": documents(2, "")})


@pytest.fixture(scope="session")
def thousand_topics(tmp_path_factory):
    sources = {f"{name}:en": documents(seed, "", count=300) for seed, name in enumerate("abcdef")}
    return make_run(tmp_path_factory.mktemp("thousand") / "run", sources, topics=1000, sweeps=3, pairs=[("a", "b")])


@pytest.fixture(scope="session")
def page_data():
    """Reads the JSON out of a page."""
    return lambda html: json.loads(re.search('type="application/json">(.*?)</script>', html)[1])

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.dictionaries import read_dictionaries
from crossview.translation import WordVectors, apply_corrections, learn_shares


def vectors_with(meanings, noise=0.02):
    """Word i has the direction that `meanings[i]` numbers, or the sum of a tuple's."""
    values = np.array([np.eye(64)[list(np.atleast_1d(meaning))].sum(axis=0) for meaning in meanings])
    values += noise * np.random.default_rng(0).normal(size=values.shape)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    return WordVectors(np.arange(len(meanings), dtype=np.int32), values.astype(np.float32))


def as_dict(shares):
    return {(word, translation): share for word, translation, share in shares.itertuples(index=False)}


def test_a_word_is_shared_among_its_synonyms_by_their_frequencies():
    meanings, counts = [*range(12), *range(12), 0], [100] * 12 + [75] + [100] * 11 + [25]
    found = as_dict(learn_shares(["en"] * 12 + ["es"] * 13, counts, vectors_with(meanings, noise=0), None))
    assert (found[0, 12], found[0, 24]) == pytest.approx((0.75, 0.25), abs=0.03)
    assert (found[12, 0], found[24, 0], found[5, 17]) == pytest.approx((1, 1, 1))


def test_a_word_that_one_side_uses_more_is_not_pushed_onto_its_neighbour():
    """The words are twelve nationalities, close in meaning, and each side writes mostly of its own."""
    meanings, others = [(nation, 40, 41, 42, 43) for nation in range(12)], [100] * 10
    shares = learn_shares(
        ["en"] * 12 + ["es"] * 12, [1000, 20, *others, 20, 1000, *others], vectors_with(meanings * 2, noise=0), None
    )
    found = as_dict(shares)
    assert (0, 13) not in found
    assert found[12, 0] == pytest.approx(1)
    assert 0 < found[0, 12] < 0.5


def test_a_dictionary_settles_what_the_vectors_leave_open_and_reaches_words_without_one():
    languages, vectors = ["en"] * 12 + ["es"] * 13 + ["en", "es"], vectors_with([*range(12), *range(12), 0], noise=0)
    links = pd.DataFrame({"first": [0, 25], "second": [24, 26], "weight": 2.0})
    plain, helped = (as_dict(learn_shares(languages, [100] * 27, vectors, each)) for each in (None, links))
    assert plain[0, 12] == pytest.approx(plain[0, 24])
    assert helped[0, 24] > 2 * helped[0, 12]
    assert (25, 26) not in plain
    assert helped[25, 26] > 0.9


def test_one_stray_token_does_not_stand_for_a_common_word():
    links = pd.DataFrame({"first": [0, 0], "second": [1, 2], "weight": 2.0})
    found = as_dict(learn_shares(["en", "es", "es"], [900, 900, 1], None, links))
    assert found[0, 1] > 0.99
    assert (0, 2) not in found


@given(st.lists(st.tuples(st.sampled_from(["en", "es", "ru"]), st.integers(0, 5), st.integers(0, 10**6)), min_size=1))
def test_shares_cross_languages_and_sum_to_at_most_one_in_each(words):
    languages, meanings, counts = map(np.array, zip(*words, strict=True))
    shares = learn_shares(languages, counts, vectors_with(meanings), None)
    assert (languages[shares["word"]] != languages[shares["translation"]]).all()
    assert counts[shares["word"]].all()
    assert (shares.groupby(["word", languages[shares["translation"]]])["share"].sum() <= 1 + 1e-9).all()


def test_each_pair_of_three_languages_gets_shares():
    shares = learn_shares(np.repeat(["en", "es", "ru"], 12), [10] * 36, vectors_with([*range(12)] * 3), None)
    assert set(as_dict(shares)) == {(a, b) for a in range(36) for b in range(36) if a != b and a % 12 == b % 12}


WORDS = pd.DataFrame(
    [
        ("en", "rise", "VERB", "perspective", 100),
        ("en", "rise", "NOUN", "topic", 50),
        ("en", "world", "NOUN", "topic", 50),
        ("es", "subir", "VERB", "perspective", 40),
        ("es", "crecer", "VERB", "perspective", 110),
        ("es", "mundial", "ADJ", "perspective", 50),
    ],
    columns=["language", "word", "pos", "kind", "tokens"],
)
BEFORE = {(0, 4): 0.9, (4, 0): 0.8, (1, 3): 0.5, (3, 1): 0.6}


@pytest.mark.parametrize(
    ("rows", "after"),
    [
        (["rise,crecer,,veto"], {(1, 3): 0.5, (3, 1): 0.6}),
        (["rise,*,verb,veto"], {(1, 3): 0.5, (3, 1): 0.6}),
        (["*,subir,verb,veto"], {(0, 4): 0.9, (4, 0): 0.8}),
        (["rise,subir,verb,add"], {(0, 3): 0.4, (3, 0): 1, (0, 4): 0.6, (4, 0): 0.8, (1, 3): 0.5}),
        (["rise,*,,veto", "rise,subir,verb,add"], {(0, 3): 0.4, (3, 0): 1}),
        (["world,mundial,,add"], {**BEFORE, (2, 5): 1, (5, 2): 1}),
        (["moon,luna,,add"], BEFORE),
    ],
)
def test_corrections(rows, after):
    table = pd.DataFrame([row.split(",") for row in rows], columns=["en", "es", "pos", "action"])
    pairs = read_dictionaries((), ["en", "es"], corrections=table)
    shares = pd.DataFrame([(*ends, share) for ends, share in BEFORE.items()], columns=["word", "translation", "share"])
    corrected = apply_corrections(shares, WORDS, WORDS["tokens"].to_numpy(), ["en", "es"], pairs)
    assert as_dict(corrected) == pytest.approx(after)

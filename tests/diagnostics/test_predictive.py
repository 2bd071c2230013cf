import pytest

from crossview.diagnostics import predictive_checks


def failing(model, **options):
    table = predictive_checks(model, replicates=199, **options)
    return set(map(tuple, table.loc[table["p"] < 0.01, ["check", "kind"]].to_numpy()))


@pytest.mark.parametrize("tokens", [2000, 40_000])
def test_text_that_follows_the_model_passes(true_model, tokens):
    assert failing(true_model(), tokens=tokens) == set()


@pytest.mark.parametrize(
    ("fault", "check"), [("repeat", "burstiness"), ("own_topics", "topic shares"), ("own_words", "word frequencies")]
)
def test_each_check_finds_its_own_fault(true_model, fault, check):
    found = failing(true_model(**{fault: True}))
    assert (check, "topic") in found
    assert all(kind == "topic" for _, kind in found)


def test_the_table_is_seeded_and_covers_every_community_and_kind(true_model):
    table = predictive_checks(true_model())
    assert table.equals(predictive_checks(true_model()))
    assert table["check"].value_counts().to_dict() == {"burstiness": 4, "word frequencies": 4, "topic shares": 2}
    assert (table["low"] < table["expected"]).all()
    assert (table["expected"] < table["high"]).all()

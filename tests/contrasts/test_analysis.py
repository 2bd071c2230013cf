from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import fisher_exact

from crossview.contrasts import find_contrasts
from crossview.errors import InputError

BILINGUAL = {"languages": ["en", "es"], "documents": (600, 600), "burst": 0.2}


def plant(rates):
    rates[:, 2, 0] = 0.03
    rates[0, 2, 0] = 0.2


def test_a_word_is_compared_with_its_translations_in_their_shares_modelled_or_not(make_model):
    model = make_model(change=plant, links=[(0, 100)], **BILINGUAL)
    model.corpus.word_is_modelled[150 + 100] = False
    result = find_contrasts(model)
    best = result.findings.iloc[0]
    assert best[["topic", "community", "versus", "word", "kind"]].tolist() == [2, "a", "b", "en0", "topic"]
    assert best[["translations", "word_rows", "versus_rows"]].tolist() == ["es0, es100", "0", "150 250"]
    tokens = np.bincount(model.corpus.tagged.word_of_token)[[150, 250]] * [1, 0.5]
    assert best["translation_shares"] == ", ".join(f"{share:.2f}" for share in tokens / tokens.sum())
    assert (result.table["word"].str[:2] == result.table["community"].map({"a": "en", "b": "es"})).all()


def test_a_corpus_wide_difference_between_languages_is_no_finding(make_model):
    def everywhere(rates):
        rates[0, :, :10] *= 2.5

    assert len(find_contrasts(make_model(change=everywhere, documents=(600, 600))).findings) >= 10
    assert find_contrasts(make_model(change=everywhere, **BILINGUAL)).findings.empty


def test_words_without_a_translation_are_listed_apart(make_model):
    result = find_contrasts(make_model(**BILINGUAL))
    assert set(result.no_counterpart["word"]) == {"en149", "es149"}
    assert not {"en149", "es149"} & set(result.table["word"])


def test_a_general_word_is_not_tested_across_languages(make_model):
    model = make_model(change=plant, **BILINGUAL)
    model.corpus.tagged.words.loc[0, "word"] = "get"
    assert not {"get", "es0"} & set(find_contrasts(model).table["word"])


def test_a_topic_of_one_community_is_listed_apart_and_makes_no_contrast(make_model):
    result = find_contrasts(make_model(absent=(0, 3)))
    assert result.one_sided_topics[["topic", "community", "reason"]].to_numpy().tolist() == [[3, "b", "rare in a"]]
    assert result.overlap["comparable"][0] > 0.95 > result.overlap["comparable"][1]
    assert len(result.findings) <= 1


@pytest.mark.parametrize("test", ["documents", "paper"])
def test_a_topic_that_no_document_has_leaves_the_others_their_numbers(make_model, test):
    model = make_model(change=plant, absent=(0, 3), mix=lambda mixtures, _: mixtures * (np.arange(8) != 1))
    result = find_contrasts(model, test=test)
    assert result.findings.iloc[0][["word", "topic"]].tolist() == ["en0", 2]
    assert result.one_sided_topics["topic"].tolist() == [3]


def test_every_pair_and_each_against_the_rest_is_compared_unless_some_are_named(make_model):
    model = make_model(documents=(900, 900, 900), languages=["en", "es", "en"], burst=0.2, change=plant)
    found = find_contrasts(model).findings.query("word == 'en0'").sort_values("versus")
    found["translations"] = found["translations"].map(lambda words: ", ".join(sorted(words.split(", "))))
    assert found[["community", "versus", "translations"]].to_numpy().tolist() == [
        ["a", "b", "es0"],
        ["a", "c", ""],
        ["a", "the rest", "en0, es0"],
    ]
    for pairs in ([("c", "b")], ["c, b"]):
        assert set(find_contrasts(model, pairs=pairs).table["community"]) == {"b", "c"}
    assert find_contrasts(model, pairs=["the rest,b"]).summary["pairs"] == [["b", "the rest"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"test": "tokens"}, "no test"), ({"pairs": ["a,z"]}, "a,z"), ({"pairs": [("a", "a")]}, "a,a")],
)
def test_bad_options_are_named(make_model, options, message):
    with pytest.raises(InputError, match=message):
        find_contrasts(make_model(documents=(5, 5)), **options)


def test_one_community_is_refused(make_model):
    with pytest.raises(InputError, match="two communities"):
        find_contrasts(make_model(documents=(5,)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("test", ["documents", "paper"])
@pytest.mark.parametrize(
    "design",
    [
        {"documents": (5, 500)},
        {"documents": (0, 100)},
        {"documents": (1, 1)},
        {"documents": (100, 100), "topics": 1},
        {"documents": (100, 100), "cluster_size": 100},
        {"documents": (30, 30), "length": 0.01, "languages": ["en", "es"]},
    ],
)
def test_too_little_evidence_gives_no_finding_and_no_error(make_model, design, test):
    result = find_contrasts(make_model(**design), test=test)
    assert test == "paper" or result.findings.empty
    assert result.table[["log2_ratio", "p", "q"]].notna().all(axis=None)


def test_stop_words_are_not_tested(make_model):
    assert "en0" not in set(find_contrasts(make_model(change=plant), stop_words=["en0"]).table["word"])


def test_every_chain_that_shows_a_contrast_is_counted(make_model):
    model = make_model(change=plant, documents=(600, 600))
    chain, order = model.reported, np.roll(np.arange(8), 1)
    renumbered = replace(chain, topic_of_token=order[chain.topic_of_token].astype(np.int16))
    table = find_contrasts(replace(model, chains=(chain, renumbered))).table
    assert table.iloc[0][["word", "chains_agreeing"]].tolist() == ["en0", 2]
    assert table["chains_agreeing"].median() == 0


def test_paper_test_is_the_hypergeometric_tail_on_one_to_one_pairs(make_model):
    model = make_model(change=plant, links=[(0, 100)], **BILINGUAL)
    result = find_contrasts(model, test="paper")
    assert result.findings.iloc[0][["word", "translations", "topic"]].tolist() == ["en0", "es0", 2]
    row = result.table.query("community == 'a' and 0.001 < p < 0.05").iloc[0]
    cells = [counts.toarray()[:300, row["topic"]] for counts in model.reported.word_counts]
    used = [cells[0][int(row["word_rows"])], cells[1][int(row["versus_rows"])]]
    two_by_two = [used, [cells[0].sum() - used[0], cells[1].sum() - used[1]]]
    assert row["p"] == pytest.approx(2 * fisher_exact(two_by_two, alternative="greater").pvalue)


def test_paper_test_mistakes_bursts_for_contrasts(make_model):
    model = make_model(burst=8)
    assert len(find_contrasts(model, test="paper").findings) > 50
    assert len(find_contrasts(model).findings) <= 1

import numpy as np
import pandas as pd
import pytest

from crossview.contrasts import find_contrasts
from crossview.errors import InputError

MOTION, SIZE = range(100, 120), range(120, 140)


@pytest.fixture(scope="module")
def model(make_model):
    def plant(rates):
        rates[0, 4, MOTION] *= 2.5
        rates[1, 4, SIZE] *= 2.5

    return make_model(change=plant, languages=["en", "es"], documents=(700, 700))


def test_a_group_is_found_where_its_words_are_too_rare(model):
    groups = {"motion": [f"en{i}" for i in MOTION], "size": [f"es{i}" for i in SIZE]}
    result = find_contrasts(model, groups=groups)
    assert len(result.findings) < 3
    found = result.groups.query("q <= 0.05").nsmallest(2, "p").sort_values("word")
    assert found[["word", "community", "topic"]].to_numpy().tolist() == [["motion", "a", 4], ["size", "b", 4]]
    assert sorted(found.iloc[0]["translations"].split(", ")) == [f"es{i}" for i in MOTION]
    pair = next(result.group_pairs.query("q <= 0.05").itertuples())
    assert (pair.topic, pair.community, pair.group, pair.against) in [
        (4, "a", "motion", "size"),
        (4, "b", "size", "motion"),
    ]
    # A topic's text is on other topics too, so the ratio there is milder than the planted one.
    assert 0 < pair.log2_low < pair.log2_ratio < 2.64
    pd.testing.assert_frame_equal(result.table, find_contrasts(model).table)


def test_a_file_may_list_both_languages_and_unknown_words_are_named(model, tmp_path, caplog):
    path = tmp_path / "groups.csv"
    path.write_text("Group;Word;Language;POS\ng;EN1;en;verb\ng;es2;;\ng;es3;en;\ng;zzz;;\n", encoding="utf-8-sig")
    rows = find_contrasts(model, groups=path).groups.query("community == 'a'")
    assert set(zip(rows["word_rows"], rows["translations"], strict=True)) == {("1", "es2")}
    assert "es3, zzz" in caplog.text


def test_a_stray_foreign_token_does_not_become_a_groups_whole_side(make_model):
    model = make_model(languages=["en", "es"])
    tagged = model.corpus.tagged
    tagged.words.loc[299, "word"] = "en1"
    tagged.word_of_token[np.flatnonzero(tagged.word_of_token == 299)[1:]] = 298
    rows = find_contrasts(model, groups={"g": ["en1", "en2"]}).groups
    assert set(rows.query("community == 'a'")["translations"].iat[0].split(", ")) == {"es1", "es2"}
    assert not (rows["q"] <= 0.05).any()


def test_a_group_without_a_counterpart_is_not_tested(model, caplog):
    assert find_contrasts(model, groups={"alone": ["en149"]}).groups.empty
    assert "no counterpart" in caplog.text


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"g": ["zzz"]}, "No word of the group 'g'"),
        (pd.DataFrame({"group": [None], "word": ["en1"]}), "has no group"),
        (pd.DataFrame({"word": ["en1"]}), "group"),
        (pd.DataFrame({"group": ["g"], "word": [None]}), "no words"),
        ({str(i): ["en1"] for i in range(201)}, "limit is 200"),
    ],
)
def test_bad_groups_are_refused(model, groups, message):
    with pytest.raises(InputError, match=message):
        find_contrasts(model, groups=groups)

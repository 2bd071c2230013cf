import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossview.contrasts.groups import read_groups
from crossview.corpus import prepare, tag_like
from crossview.corpus.inputs import refuse_other_inputs
from crossview.corpus.phrases import join_phrases, without_phrases
from crossview.demo import synthetic_corpus
from crossview.errors import InputError
from crossview.storage import Run
from crossview.tagging.spelling import without_accents

AS_GIVEN = {"encoder": "none", "keep_duplicates": True, "keep_boilerplate": True, "min_count": 1, "threads": 1}
FILLER = "Farmers sold wheat, and sailors painted boats. Teachers read books, and doctors cured children. "


def prepared(folder, texts, language="en", **options):
    sides = texts if isinstance(texts, dict) else {"a": texts}
    return prepare({f"{side}:{language}": sides[side] for side in sides}, folder, **AS_GIVEN | options)


def tokens(tagged, document=0):
    """(word, the text that it covers) for each token."""
    text, span = tagged.texts[document].as_py(), slice(*tagged.document_start[document : document + 2])
    columns = (each[span].tolist() for each in (tagged.word_of_token, tagged.offset_of_token, tagged.length_of_token))
    return [(tagged.words["word"][row], text[at : at + size]) for row, at, size in zip(*columns, strict=True)]


def phrases(folder):
    return pd.read_csv(folder / "phrases.csv").set_index("phrase")


def test_listed_phrases_are_joined_however_they_are_written(tmp_path):
    (tmp_path / "list.csv").write_text('phrase\r\n"Tax cut"\r\nwar on terror\r\nlabour market\r\nno such thing\r\n')
    text = "Olé! Tax cuts fund the War on\nTerror. The labor-market grew. We tax, cut and spend tax\n\ncuts."
    corpus = prepared(tmp_path / "run", [text], phrases=tmp_path / "list.csv")
    assert [token for token in tokens(corpus.tagged) if " " in token[0]] == [
        ("tax cut", "Tax cuts"),
        ("war on terror", "War on\nTerror"),
        ("labour market", "labor-market"),
    ]
    assert Run(tmp_path / "run").record("prepare")["phrases"] == {
        "listed": 3,
        "underscores": 0,
        "found": 0,
        "tokens": 3,
    }


def test_underscores_join_words_but_not_links_or_handles(tmp_path):
    text = "The Climate_Change hit New_York, says @john_doe at http://example.com/a_page. We _love_ storms."
    found = tokens(prepared(tmp_path, [text]).tagged)
    assert [token for token in found if "_" in token[0]] == [
        ("climate_change", "Climate_Change"),
        ("new_york", "New_York"),
    ]
    assert not {"climate", "york"} & {word for word, _ in found}


def test_groups_and_stop_words_take_either_spelling(tmp_path):
    texts = ["We must rein_in the debt. They will take office. The health_care helps the working class."]
    corpus = prepared(tmp_path, texts, phrases=["take office", "working class"], stop_words=["health care"])
    words = corpus.tagged.words
    assert words.set_index("word")["left_out"]["health_care"] == "stop word"
    assert words.set_index("word")["kind"]["working class"] == "topic"
    rows = read_groups({"control": ["rein in", "take_office"]}, corpus)["row"]
    assert sorted(words["word"][rows]) == ["rein_in", "take office"]


@pytest.fixture(scope="module")
def speeches():
    fixed = "We fear climate change. They help the middle class. The Supreme Court ruled. "
    free = "We met illegal immigrants. The drugs were illegal, and the guns were illegal. "
    return [fixed + free + FILLER * 12] * 12


def test_fixed_terms_are_found_and_free_adjectives_stay(tmp_path, speeches):
    corpus = prepared(tmp_path, speeches)
    assert set(phrases(tmp_path).index) == {"climate change", "middle class", "supreme court"}
    words = corpus.tagged.words.assign(tokens=corpus.tagged.count_tokens()).set_index("word")
    assert words.loc["middle class", ["kind", "tokens"]].tolist() == ["topic", 12]
    assert words.loc["illegal", ["kind", "tokens"]].tolist() == ["perspective", 36]


def test_a_main_noun_does_not_swallow_its_adjective(tmp_path):
    prepared(tmp_path, ["We met illegal immigrants. Immigrants work. " + FILLER] * 20)
    assert phrases(tmp_path).empty


@pytest.mark.parametrize("options", [{"phrases": "none"}, {"preset": "paper", "max_share": 1.0}])
def test_finding_can_be_turned_off(tmp_path, speeches, options):
    prepared(tmp_path, speeches, **options)
    assert phrases(tmp_path).empty


def test_sides_that_differ_in_capitals_and_accents_are_joined_alike(tmp_path):
    text = "La Unión Europea habló también con Estados Unidos. Pedimos una rueda de prensa en el país."
    tagged = prepared(tmp_path, {"a": [text] * 6, "b": [without_accents(text).lower()] * 6}, "es").tagged
    first, last = ([word for word, _ in tokens(tagged, document)] for document in (0, 11))
    assert first == last
    assert "rueda de prensa" in first


def test_new_text_is_joined_as_the_runs_was(tmp_path, speeches):
    run = prepared(tmp_path, speeches, phrases=["tax cut"]).tagged
    new = tag_like(tmp_path, {"b:en": ["We fear climate_change, tax cuts and a sea_wall for the Middle Class."]})
    assert [word for word, _ in tokens(new)] == ["fear", "climate change", "tax cut", "sea_wall", "middle class"]
    assert new.words["word"].tolist()[: len(run.words)] == run.words["word"].tolist()
    assert new.word_of_token[1] < len(run.words) <= new.word_of_token[2]


def test_stored_tags_serve_for_other_phrases(tmp_path, speeches):
    prepared(tmp_path / "again", speeches, phrases=["illegal immigrant"])
    again, fresh = (prepared(tmp_path / name, speeches, phrases="none").tagged for name in ("again", "fresh"))
    assert tokens(again) == tokens(fresh)
    pd.testing.assert_frame_equal(again.words, fresh.words)


def test_resume_refuses_other_phrases(tmp_path, speeches):
    prepared(tmp_path, speeches, phrases=["tax cut"])
    refuse_other_inputs(Run(tmp_path), {"a:en": speeches}, phrases=["Tax Cut"])
    with pytest.raises(InputError, match="phrases"):
        refuse_other_inputs(Run(tmp_path), {"a:en": speeches}, phrases="none")


@pytest.mark.parametrize(("listed", "message"), [("missing.txt", "does not exist"), (["tax", "--"], "no phrase")])
def test_a_bad_list_is_refused(tmp_path, listed, message):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, [FILLER], phrases=listed)


def test_the_demo_has_no_phrase(tmp_path):
    for language, documents in synthetic_corpus(360).documents.items():
        prepare({language: documents}, tmp_path / language, encoder="none", threads=1)
        assert phrases(tmp_path / language).empty


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(["sea", "wall", "é", "sea_wall", "of/ADP", "a_b"]), min_size=1), min_size=1))
def test_tokens_never_overlap_and_joining_can_be_undone(tagged_from, tmp_path_factory, documents):
    tagged = tagged_from({"en": ["sea", *map(" ".join, documents)]})
    everywhere, folder = np.ones(len(tagged.texts), np.bool_), tmp_path_factory.mktemp("run")
    joined = join_phrases(tagged, everywhere, everywhere, ["sea wall", "wall of é", "wall sea wall"])
    (folder / "corpus").mkdir()
    joined.report(folder)
    restored = without_phrases(joined.tagged, folder)
    for document in range(len(tagged.texts)):
        covered = [text for _, text in tokens(joined.tagged, document)]
        assert " ".join(covered).replace("of ", "").split() == [text for _, text in tokens(tagged, document)]
        assert tokens(restored, document) == tokens(tagged, document)

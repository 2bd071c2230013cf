from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.corpus import CorpusSettings, build_corpus, coverage, unmatched_words, word_table
from crossview.corpus.clusters import find_clusters
from crossview.corpus.settings import choose_settings
from crossview.errors import InputError


def modelled(corpus):
    return set(corpus.tagged.words["word"][corpus.word_is_modelled])


def filler(count, stem="w"):
    """Documents that differ from each other and whose words are neither rare nor common."""
    return [" ".join(f"{stem}{(n * step + step) % 101}" for step in range(1, 9)) + f" id{n}" for n in range(count)]


def test_a_noun_and_a_name_of_one_spelling_are_one_word_with_the_commoner_tag(tagged_from):
    words = tagged_from({"en": ["Bank/PROPN bank bank bank", "Bush/PROPN Bush/PROPN bush slow/VERB slow/ADJ"]}).words
    assert sorted(zip(words["word"], words["pos"], words["name_share"].round(2), strict=True)) == [
        ("bank", "NOUN", 0.25),
        ("bush", "PROPN", 0.67),
        ("slow", "ADJ", 0),
        ("slow", "VERB", 0),
    ]


@pytest.mark.parametrize("documents", [5, 1000])
def test_general_words_go_and_the_subject_of_the_whole_corpus_stays(tagged_from, documents):
    tagged = tagged_from({"en": [f"economy grow/VERB say/VERB year {text}" for text in filler(documents)]})
    assert modelled(build_corpus(tagged)) & {"economy", "grow", "say", "year"} == {"economy", "grow"}
    assert "economy" not in modelled(build_corpus(tagged, settings=CorpusSettings(max_share=0.5)))


def test_a_general_word_goes_together_with_its_translation(tagged_from, pairs_from):
    tagged = tagged_from({"en": ["year bank"] * 3, "es": ["año banco", "banco", "banco"]})
    assert modelled(build_corpus(tagged, pairs_from("year=año bank=banco"))) == {"bank", "banco"}


def test_a_small_community_keeps_its_words_beside_one_a_hundred_times_its_size(tagged_from):
    tagged = tagged_from({"large:en": filler(500), "small:en": [f"saddle rein s{n}" for n in range(5)]})
    corpus = build_corpus(tagged, settings=CorpusSettings(topic_words=20))
    assert {"saddle", "rein"} < modelled(corpus)
    assert len(modelled(corpus)) == 20


def test_rare_words_go_unless_their_translation_is_frequent(tagged_from, pairs_from):
    tagged = tagged_from({"en": [*filler(300), "saddle stirrup"], "es": ["silla silla"]})
    corpus = build_corpus(tagged, pairs_from("saddle=silla"))
    assert "saddle" in modelled(corpus)
    assert word_table(corpus).set_index("word").loc["stirrup", "left_out"] == "rare"


def test_names_that_the_other_language_hardly_uses_go_unless_asked_for(tagged_from, pairs_from):
    english = [f"Spicer/PROPN Obama/PROPN lawmaker bank a{n}" for n in range(20)]
    spanish = [f"Obama/PROPN banco banco banco b{n}" for n in range(20)]
    pairs = pairs_from("bank=banco")
    tagged = tagged_from({"en": english, "es": spanish})
    assert modelled(build_corpus(tagged, pairs)) & {"spicer", "obama", "lawmaker"} == {"obama", "lawmaker"}
    assert "spicer" in modelled(build_corpus(tagged, pairs, CorpusSettings(keep_local_names=True)))
    assert "spicer" in modelled(build_corpus(tagged_from({"en": english, "es": spanish[:2]}), pairs))


def test_uncommon_unlinked_words_go_but_are_still_reported(tagged_from, pairs_from):
    tagged = tagged_from({"en": ["lawmaker lawmaker lawmaker aide aide bank vow/VERB"], "es": ["banco"]})
    corpus = build_corpus(tagged, pairs_from("bank=banco"), CorpusSettings(unlinked_words=1))
    assert modelled(corpus) == {"lawmaker", "bank", "vow", "banco"}
    assert unmatched_words(corpus)["word"].tolist() == ["lawmaker", "aide", "vow"]
    assert coverage(corpus).loc[0, ["token_share", "text_share"]].tolist() == [1 / 4, 1 / 6]


def test_every_dropped_document_has_its_reason(tagged_from):
    texts = ["a b c d e", "a b c d e", "", "run/VERB", "Stop", "a b", "a b", "e d c b a"]
    tagged = tagged_from({"one:en": texts, "two:en": texts[:1]})
    corpus = build_corpus(tagged, settings=CorpusSettings(stop_words=("STOP",)))
    assert corpus.dropped.drop(columns="language").to_numpy().tolist() == [
        ["2", "one", "duplicate", "1"],
        ["3", "one", "no text", ""],
        ["4", "one", "no topic word", ""],
        ["5", "one", "no topic word in the vocabulary", ""],
    ]
    assert build_corpus(tagged, settings=choose_settings(None, keep_duplicates=True)).document_is_modelled[1]


def test_the_papers_preset(tagged_from):
    texts = [f"everywhere {text}" for text in filler(200)] + ["w1 w2 w3", "w1 w2 w3 w4", "w1 w2 w3 w4"]
    corpus = build_corpus(tagged_from({"en": texts}), settings=choose_settings("paper"))
    assert "everywhere" not in modelled(corpus)
    assert corpus.dropped[["id", "reason"]].to_numpy().tolist() == [
        ["201", "fewer than 4 topic words"],
        ["203", "duplicate"],
    ]


@given(st.lists(st.lists(st.sampled_from(["a", "b", "c", "go/VERB", "the/DET"]), max_size=7), max_size=8))
def test_documents_and_tokens_are_all_accounted_for(tagged_from, texts):
    texts = [["a"], *texts]
    corpus = build_corpus(tagged_from({"en": [" ".join(words) for words in texts]}))
    kept = np.flatnonzero(corpus.document_is_modelled)
    assert sorted([*(kept + 1), *corpus.dropped["id"].astype(int)]) == list(range(1, len(texts) + 1))
    expected = Counter(word.partition("/")[0] for n in kept for word in texts[n] if word != "the/DET")
    assert +Counter(word_table(corpus).set_index("word")["tokens"].to_dict()) == expected


def test_a_community_that_loses_every_document_is_an_error_unless_two_others_remain(tagged_from, caplog):
    texts = {"one:en": ["bank"], "two:en": ["run/VERB"]}
    with pytest.raises(InputError, match=r"No document of two is left .* no topic word"):
        build_corpus(tagged_from(texts))
    build_corpus(tagged_from({**texts, "three:en": ["bank"]}))
    assert "No document of two" in caplog.text


def test_coverage_counts_words_and_tokens(tagged_from, pairs_from):
    tagged = tagged_from({"en": ["bank bank bank loan"], "es": ["banco deuda deuda"]})
    corpus = build_corpus(tagged, pairs_from("bank=banco loan=préstamo"))
    assert coverage(corpus).to_numpy().tolist() == [
        ["en", "topic", 2, 4, 1, 3, 0.5, 0.75, 0.75],
        ["es", "topic", 2, 3, 1, 1, 0.5, 1 / 3, 1 / 3],
    ]
    assert unmatched_words(corpus)["word"].tolist() == ["deuda", "loan"]


def test_clusters_join_equal_values_and_leave_gaps_apart():
    documents = pd.DataFrame({"Speech No": pd.Series([7, "7", 7.0, None, "", "x"], dtype=object)})
    assert find_clusters(documents, "speech_no").codes.tolist() == [0, 0, 0, 2, 3, 1]
    with pytest.raises(InputError, match="no column 'author'"):
        find_clusters(documents, "author")


@pytest.mark.parametrize(
    ("choices", "message"),
    [({"topic_words": 0}, "at least 1"), ({"topic_words": 10**6}, "200,000"), ({"max_share": 50}, "as in 0.5")],
)
def test_impossible_settings_are_refused(choices, message):
    with pytest.raises(InputError, match=message):
        CorpusSettings(**choices)

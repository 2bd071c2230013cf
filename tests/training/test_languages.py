"""One run over three languages, on synthetic text about three subjects."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import crossview
from crossview.corpus import correct_shares, prepare, relabel_communities, select_documents, share_rows
from crossview.errors import InputError
from crossview.evaluation import compare, infer
from crossview.storage import Run
from crossview.training import TrainSettings, fit, train
from crossview.training.concepts import complete_pairs

NOUNS = {
    "en": "price bank tax market judge lawyer prison law team player coach stadium",
    "es": "precio banco impuesto mercado juez abogado cárcel ley equipo jugador entrenador estadio",
    "ru": "цена банк налог рынок судья адвокат тюрьма закон команда игрок тренер стадион",
}
VERBS = {"en": "rise fall win lose", "es": "subir caer ganar perder", "ru": "расти падать выиграть потерять"}
SENTENCE = {"en": "The {} is going to {}.", "es": "El {} va a {}.", "ru": "Этот {} не будет {}."}
TABLE = pd.DataFrame({code: f"{NOUNS[code]} {VERBS[code]}".split() for code in NOUNS})
OPTIONS = {"tagger": "builtin", "threads": 1, "keep_boilerplate": True, "keep_duplicates": True}


def document(code, subject, rng):
    nouns, verbs = NOUNS[code].split()[4 * subject : 4 * subject + 4], VERBS[code].split()
    return " ".join(SENTENCE[code].format(rng.choice(nouns), rng.choice(verbs)) for _ in range(10))


def texts(count, seed=0):
    rng = np.random.default_rng(seed)
    return {code: [document(code, number % 3, rng) for number in range(count)] for code in NOUNS}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    return crossview.run(texts(45), folder, dictionaries=TABLE, topics=3, sweeps=100, chains=2, **OPTIONS).run


def assert_every_topic_is_one_subject_in_all_languages(model):
    nouns = model.topics.query("kind == 'topic' and rank <= 4")
    subject = {word: place // 4 for own in NOUNS.values() for place, word in enumerate(own.split())}
    assert (nouns["word"].map(subject).groupby(nouns["topic"]).nunique() == 1).all()
    assert model.summary.filter(like="share_").min(axis=None) > 0.25


def test_topics_are_shared_and_every_pair_is_compared(run):
    model = run.model()
    assert_every_topic_is_one_subject_in_all_languages(model)
    concepts = model.corpus.tagged.words["word"].to_numpy()[model.reported.concepts]
    assert set(map(tuple, concepts)) >= set(TABLE.head(12).itertuples(index=False, name=None))
    assert all(pair in run.record("contrasts")["summary"]["pairs"] for pair in (["en", "ru"], ["es", "ru"]))
    assert set(run.table("coverage")["language"]) == set(NOUNS)


@pytest.mark.slow
def test_no_dictionary_is_needed(real_encoder, tmp_path):
    prepare(texts(45), tmp_path, encoder=real_encoder.name, **OPTIONS)
    assert_every_topic_is_one_subject_in_all_languages(train(tmp_path, topics=3, sweeps=100, chains=2))


def test_translations_are_found_from_each_language_to_each_other(run):
    found = infer(run, texts(3, seed=1), samples=20).retrieval()
    assert len(set(zip(found["from"], found["to"], strict=True))) == 6
    assert (found["accuracy"] == 1).all()


def test_held_out_scores_are_for_the_variants_that_apply(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    table = compare(copy, topics=[1, 3], variants="all", sweeps=60, threads=1).table
    assert set(table["variant"]) == {"multiple-static-include", "multiple-static-relegate"}
    assert (table["shared_topics"] == table["topics"]).all()
    perplexity = table.groupby("topics")["topic_perplexity"].mean()
    assert perplexity[3] < 0.7 * perplexity[1]


def test_a_correction_changes_only_its_two_languages(run):
    corpus = run.corpus()
    corrected = correct_shares(corpus, pd.DataFrame({"ru": ["расти"], "es": ["caer"]}))
    before, after = (share_rows(each).query("word == 'расти'") for each in (corpus, corrected))
    assert set(after["translation"]) >= {"caer", "rise"}
    assert "caer" not in set(before["translation"])
    assert after.query("translation == 'rise'")["share"].item() == before.query("translation == 'rise'")["share"].item()


def test_two_of_the_languages_make_a_corpus_in_either_order(run):
    corpus = run.corpus()
    part = select_documents(corpus, corpus.tagged.community_of_document > 0)
    part = relabel_communities(part, ["ru", "es"], 2 - part.tagged.community_of_document)
    assert_every_topic_is_one_subject_in_all_languages(fit(part, TrainSettings(topics=3, sweeps=100, chains=2)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "single-static-include"}, "matches the words of two languages"),
        ({"variant": "single-infer-relegate"}, "matches the words of two languages"),
        ({"test": "paper"}, "--test paper is for one or two"),
        ({"preset": "paper"}, "--preset paper is for one or two"),
        ({"dictionaries": ()}, "only through a dictionary"),
        ({"dictionaries": [TABLE[["en", "es"]], TABLE[["ru", "en"]]]}, "Spanish and Russian have none"),
        ({"dictionaries": TABLE[["en", "es"]].set_axis(["word", "translation"], axis=1)}, "name the columns"),
    ],
)
def test_what_is_bilingual_is_refused_before_the_tagging(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        crossview.run(texts(3), tmp_path / "run", **{"dictionaries": TABLE, **OPTIONS, **options})
    assert not Run(tmp_path / "run").has("prepare")


def test_a_prepared_run_refuses_them_too(run):
    with pytest.raises(InputError, match="matches the words of two languages"):
        train(run, variant="single-static-include", overwrite=True)
    with pytest.raises(InputError, match="--test paper"):
        crossview.find_contrasts(run.model(), test="paper")


def weights_of(pairs, vocabulary):
    """From {((language, word), (later language, word)): weight}."""
    start = np.append(0, np.cumsum(vocabulary))
    table = np.zeros((start[-2], start[-1] - start[1]))
    for ((one, first), (other, second)), weight in pairs.items():
        table[start[one] + first, start[other] - start[1] + second] = weight
    return csr_array(table)


def test_a_pair_takes_the_third_word_that_both_of_its_words_favour():
    pairs = {((0, 0), (1, 0)): 2, ((0, 0), (2, 0)): 2, ((0, 0), (2, 1)): 1.5, ((1, 0), (2, 1)): 2, ((0, 1), (1, 1)): 2}
    assert complete_pairs(weights_of(pairs, (2, 2, 2)), (2, 2, 2)).tolist() == [[0, 0, 1], [0, 0, 0], [1, 1, -1]]


@given(st.lists(st.integers(0, 4), min_size=2, max_size=5), st.integers(0, 1000))
def test_every_pair_is_in_a_concept_and_no_concept_comes_twice(vocabulary, seed):
    rng, words = np.random.default_rng(seed), [(own, word) for own, n in enumerate(vocabulary) for word in range(n)]
    pairs = {(u, v): 1 + 1 / rng.integers(1, 4) for u in words for v in words if u[0] < v[0] and rng.random() < 0.3}
    links = complete_pairs(weights_of(pairs, vocabulary), tuple(vocabulary))
    assert len(np.unique(links, axis=0)) == len(links) <= len(pairs)
    assert all(((links[:, u[0]] == u[1]) & (links[:, v[0]] == v[1])).any() for u, v in pairs)
    if len(vocabulary) == 2:
        assert links.tolist() == [[u[1], v[1]] for u, v in pairs]

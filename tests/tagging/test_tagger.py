import json
import pickle

import pandas as pd
import pytest

from crossview.errors import InputError
from crossview.tagging import choose_tagger, pipelines, word_kinds


def test_the_classes_are_a_setting(tagged):
    tagger = choose_tagger("builtin", ["en"], topic_pos="noun", perspective_pos=["ADV"])
    assert tagger.kinds == {"NOUN": "topic", "ADV": "perspective"}
    assert [lemma for _, lemma, _ in tagged("en", "Prices in Spain rose sharply.", tagger)] == ["price", "sharply"]


@pytest.mark.parametrize(
    ("topic", "perspective", "cause"), [("NOUNS", None, "NOUNS is not"), ("VERB", None, "both"), (None, "", "at least")]
)
def test_bad_classes(topic, perspective, cause):
    with pytest.raises(InputError, match=cause):
        word_kinds(topic, perspective)


@pytest.mark.parametrize(
    ("name", "language", "given", "cause"),
    [
        ("stanza", "en", {}, "must be one of"),
        ("spacy", "sw", {}, "No spaCy pipeline is installed for sw"),
        ("spacy", "en", {"es": "x"}, "names es"),
        ("builtin", "en", {"en": "x"}, "is for spaCy"),
        ("builtin", "ja", {}, "does not know"),
        ("builtin", "de", {}, "dictionary"),
    ],
)
def test_impossible_choices(name, language, given, cause):
    with pytest.raises(InputError, match=cause):
        choose_tagger(name, [language], given)


def test_a_tagger_is_small_and_describes_itself(tagged, either):
    sent = pickle.dumps(either)
    assert len(sent) < 2000
    assert tagged("en", "She saw the cuts.", pickle.loads(sent)) == [("saw", "see", "VERB"), ("cuts", "cut", "NOUN")]
    assert json.loads(json.dumps(either.description))["languages"]["es"]["tagger"] == either.name


def test_auto_takes_spacy_only_for_every_language(spacy_pipelines, monkeypatch, caplog):
    monkeypatch.setattr(pipelines, "entry_points", lambda group: [])
    assert choose_tagger("auto", ["en", "es"], spacy_pipelines).name == "spacy"
    assert choose_tagger("auto", ["en", "ru"], {"en": spacy_pipelines["en"]}).name == "builtin"
    assert "no spaCy pipeline for ru" in caplog.text


def test_auto_finds_an_installed_pipeline(spacy_pipelines, monkeypatch):
    monkeypatch.syspath_prepend(spacy_pipelines["en"].parents[1])
    assert choose_tagger("auto", ["en"]).pipelines == {"en": spacy_pipelines["en"].parent.name}


def test_spacy_on_the_real_pipelines(tagged, spacy_pipelines):
    tagger = choose_tagger("spacy", ["en", "es"], spacy_pipelines)
    english = tagged("en", "There are jobs, and the United States has not had growth.", tagger)
    assert [word[1:] for word in english] == [
        *[("job", "NOUN"), ("united", "PROPN"), ("states", "PROPN"), ("have", "VERB"), ("growth", "NOUN")]
    ]
    spanish = tagged("es", "Podemos hacerlo con las nuevas leyes.", tagger)
    assert spanish[-3:] == [("hacerlo", "hacer", "VERB"), ("nuevas", "nuevo", "ADJ"), ("leyes", "ley", "NOUN")]


def test_unfit_pipelines(spacy_pipelines, tmp_path):
    import spacy

    spacy.blank("en").to_disk(tmp_path / "blank")
    unfit = {spacy_pipelines["es"]: "is for es", tmp_path / "blank": "does not tag", tmp_path / "none": "cannot load"}
    for pipeline, cause in unfit.items():
        with pytest.raises(InputError, match=cause):
            choose_tagger("spacy", ["en"], {"en": pipeline})


def with_dictionary(language, entries):
    pairs = pd.DataFrame([entry.split(",") for entry in entries.split()], columns=["first", "second", "pos"])
    pairs = pairs.assign(score=1.0, weight=2.0, first_rank=1, second_rank=1)
    return choose_tagger("builtin", ["en", language], dictionary=lambda: pairs)


@pytest.mark.parametrize("pos", [("NOUN", "VERB", "ADJ"), ("", "", "")], ids=["with tags", "without tags"])
def test_another_language_from_the_dictionary(tagged, pos):
    tagger = with_dictionary(
        "fr", "horse,cheval,{0} eat,manger,{1} happy,heureux,{2} be,être,{1} the,le,{0}".format(*pos)
    )
    found = tagged("fr", "Les chevaux de l'Espagne sont heureux et mangeaient.", tagger)
    assert [word[1:] for word in found] == [
        ("cheval", "NOUN"),
        ("espagne", "PROPN"),
        ("heureux", "ADJ"),
        ("manger", "VERB"),
    ]


def test_german_capitals_mark_nouns(tagged):
    tagger = with_dictionary("de", "food,essen,NOUN eat,essen,VERB house,haus,NOUN")
    found = tagged("de", "Wir essen das Essen in den Häusern.", tagger)
    assert [word[1:] for word in found] == [("essen", "VERB"), ("essen", "NOUN"), ("haus", "NOUN")]


def test_combining_marks_stay_in_their_word(tagged):
    tagger = with_dictionary("hi", "language,भाषा,NOUN book,किताब,NOUN")
    assert tagged("hi", "यह भाषा और किताब।", tagger) == [("भाषा", "भाषा", "NOUN"), ("किताब", "किताब", "NOUN")]


def test_a_word_of_one_letter(tagged):
    assert tagged("sv", "Det är en ö.", with_dictionary("sv", "island,ö,NOUN")) == [("ö", "ö", "NOUN")]

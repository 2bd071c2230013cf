import json
import pickle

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
        ("builtin", "ja", {}, "does not know Japanese. Drop --tagger builtin.* download ja_core_news_sm"),
        ("auto", "hi", {}, "CoNLL-U"),
        ("builtin", "de", {}, "encoder is turned off.* download de_core_news_sm"),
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


def test_each_language_has_its_own_tagger(tagged, spacy_pipelines, monkeypatch):
    monkeypatch.setattr(pipelines, "entry_points", lambda group: [])
    assert choose_tagger("auto", ["en", "es"], spacy_pipelines).name == "spacy"
    mixed = choose_tagger("auto", ["en", "ru"], {"en": spacy_pipelines["en"]})
    assert [each["tagger"] for each in mixed.description["languages"].values()] == ["spacy", "builtin"]
    assert tagged("en", "Taxes rose.", mixed)[0][1] == "tax"
    assert tagged("ru", "Налоги выросли.", mixed)[0][1] == "налог"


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


def test_a_pipeline_with_only_its_own_tags_is_refused(tmp_path):
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("attribute_ruler").add([[{}]], {"TAG": "NN"})
    nlp.to_disk(tmp_path)
    with pytest.raises(InputError, match="does not tag"):
        choose_tagger("spacy", ["en"], {"en": tmp_path})


@pytest.mark.parametrize(
    ("language", "text", "acronyms"),
    [
        ("ru", "Боевики ИГ атаковали базу ВВС, сообщают СМИ и МИД, но НАТО молчит.", "иг ввс сми мид нато"),
        ("en", "He said that AIDS, ISIS and the CIA worry the US.", "aids isis cia us"),
        ("es", "Dijo que ETA, el IVA y la ONU preocupan al PP.", "eta iva onu pp"),
    ],
)
def test_acronyms_stay_acronyms(tagged, language, text, acronyms):
    found = {spelling.lower(): lemma for spelling, lemma, _ in tagged(language, text) if spelling.isupper()}
    assert found == {acronym: acronym for acronym in acronyms.split()}


def test_a_word_that_looks_like_an_acronym_is_still_a_word(tagged):
    assert [lemma for _, lemma, _ in tagged("ru", "Это конец ига и новые ЗАКОНЫ.")] == [
        "конец",
        "иго",
        "новый",
        "закон",
    ]

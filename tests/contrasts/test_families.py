"""Families, and words used in another's place. Each run of twelve synthetic verbs has like meanings."""

from dataclasses import replace

import numpy as np
import pytest

from crossview.contrasts import find_contrasts
from crossview.translation import WordVectors


def with_vectors(model, languages=1):
    random = np.random.default_rng(0)
    values = random.standard_normal((13, 64))[np.arange(150) // 12] + 0.3 * random.standard_normal((150, 64))
    values[61] = values[60] + 0.01
    values = np.tile(values / np.linalg.norm(values, axis=1, keepdims=True), (languages, 1)).astype(np.float32)
    return replace(model, corpus=replace(model.corpus, vectors=WordVectors(np.arange(len(values)), values)))


@pytest.mark.parametrize("languages", [["en", "en"], ["en", "es"]])
def test_a_family_is_found_where_its_words_are_too_rare(make_model, languages):
    def plant(rates):
        rates[:, :, 120:132] = 0.002
        rates[0, 4, 120:132] *= 4

    model = make_model(change=plant, languages=languages, documents=(600, 600))
    result = find_contrasts(with_vectors(model, len(set(languages))))
    (family,) = result.family_findings.itertuples()
    assert (family.community, family.topic, family.kind) == ("a", 4, "topic")
    assert set(family.members.split(", ")) == {f"en{number}" for number in range(120, 132)}
    assert len(family.leaning.split(", ")) > 3
    assert len(result.findings) < 3


def test_one_word_does_not_make_a_family(make_model):
    def plant(rates):
        rates[:, :, 125] = 0.01
        rates[0, 4, 125] = 0.2

    result = find_contrasts(with_vectors(make_model(change=plant, documents=(600, 600))))
    assert list(result.findings["word"]) == ["en125"]
    assert result.family_findings.empty
    assert result.families["doubt"].iat[0] == "rests on one word"


def swap(rates):
    rates[:, :, 60:62] = 0.02
    rates[0, 4, 60] = rates[1, 4, 61] = 0.2


def test_a_finding_names_the_word_that_the_other_side_uses_in_its_place(make_model):
    found = find_contrasts(with_vectors(make_model(change=swap, documents=(600, 600)))).findings
    assert dict(zip(found["word"], found["instead"], strict=True)).items() >= {("en60", "en61"), ("en61", "en60")}


def test_across_languages_a_swap_of_near_synonyms_is_put_down_to_translation(make_model):
    model = make_model(change=swap, languages=["en", "es"], documents=(600, 600), burst=0.2)
    assert set(find_contrasts(model).findings["word"]) == {"en60", "es61"}
    result = find_contrasts(with_vectors(model, 2))
    assert result.findings.empty
    assert result.table.set_index("word").loc["en60", "doubt"] == "may be translated by es61"

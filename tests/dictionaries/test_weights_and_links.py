from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.dictionaries import link_words, parts_of_speech, read_dictionaries
from crossview.errors import InputError

LANGUAGES = ("en", "es")


def table(*rows, columns="en es pos"):
    return pd.DataFrame([row.split("|") for row in rows], columns=columns.split())


def test_the_papers_weights(save):
    forward = save("a.txt", "# English :: Spanish\ncut {n} :: tajo, corte\ncut {v} :: cortar\ncourt {n} :: corte\n")
    backward = save("b.txt", "# Spanish :: English\ncorte {m} :: cut\n")
    pairs = read_dictionaries([forward, backward, forward], LANGUAGES)
    assert pairs.to_numpy().tolist() == [
        ["cut", "tajo", "NOUN", 2.0, 1.75, 2, 1],
        ["cut", "corte", "NOUN", 3.5, 2.0, 1, 1],
        ["cut", "cortar", "VERB", 2.0, 2.0, 1, 1],
        ["court", "corte", "NOUN", 2.0, 1.75, 1, 2],
    ]
    assert parts_of_speech(pairs, LANGUAGES)["en"] == {"cut": ("NOUN", "VERB"), "court": ("NOUN",)}


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.lists(st.sampled_from("wxyz"), min_size=1, unique=True)), min_size=1)
)
def test_scores_are_sums_over_senses(senses):
    pairs = read_dictionaries(
        pd.DataFrame([(word, ", ".join(own)) for word, own in senses], columns=LANGUAGES), LANGUAGES
    )
    scores = Counter()
    for word, own in senses:
        scores.update({(word, translation): 1 + 1 / rank for rank, translation in enumerate(own, 1)})
    assert pairs.set_index(["first", "second"])["score"].to_dict() == pytest.approx(scores)
    for side in ("first", "second"):
        for _, own in pairs.sort_values(f"{side}_rank").groupby(side):
            assert own[f"{side}_rank"].tolist() == list(range(1, len(own) + 1))
            assert own["score"].is_monotonic_decreasing


def links(pairs, english, spanish, **options):
    """Words are written as word/POS. A word of a ready list is word/topic or word/perspective."""
    rows = []
    for language, written in zip(LANGUAGES, (english, spanish), strict=True):
        for word, tag in (each.split("/") for each in written.split()):
            kind = tag if tag.islower() else "topic" if tag in ("NOUN", "PROPN") else "perspective"
            rows.append((language, word, "X" if tag.islower() else tag, kind))
    words = pd.DataFrame(rows, columns=["language", "word", "pos", "kind"])
    found = link_words(pairs, words, LANGUAGES, **options)
    return [
        f"{words['word'][first]}={words['word'][second]}" for first, second in found[["first", "second"]].to_numpy()
    ]


def test_links_keep_to_one_part_of_speech():
    pairs = read_dictionaries(table("cut|corte|n", "cut|cortar|v", "cut|cortado|adj", "become|volverse|v"), LANGUAGES)
    spanish = "corte/PROPN cortar/VERB cortado/ADJ volver/VERB"
    assert links(pairs, "cut/NOUN", spanish) == ["cut=corte"]
    assert links(pairs, "cut/VERB become/VERB", spanish) == ["cut=cortar", "become=volver"]
    assert links(pairs, "cut/perspective", spanish) == ["cut=cortar", "cut=cortado"]
    assert links(pairs, "boat/NOUN", spanish) == []


def test_lists_without_parts_of_speech_fit_any_and_may_be_inflected():
    pairs = read_dictionaries(table("years|años", "state|estado", "clean|limpio", columns="en es"), LANGUAGES)
    english, spanish = "year/NOUN state/NOUN state/VERB clean/VERB", "año/NOUN estado/NOUN estar/VERB limpio/ADJ"
    assert links(pairs, english, spanish) == ["year=año", "state=estado"]


def test_the_commoner_translation_wins_a_tie():
    pairs = read_dictionaries(table("worker|obrera|n", "worker|trabajador|n"), LANGUAGES)
    assert links(pairs, "worker/NOUN", "obrera/NOUN trabajador/NOUN", counts=[9, 1, 8])[0] == "worker=trabajador"


def test_corrections(save):
    dictionary = table("cut|corte|n", "cut|cortar|v", "bush|mata|n", "bush|arbusto|n", "play|juego|", "years|años|")
    corrections = save(
        "own.csv",
        "es;en;pos;action\n*;Bush;;veto\nbush;bush;;add\n*;cut;verb;veto\nrecorte;cut;noun;\n"
        "juego;play;noun;veto\naño;year;;veto\nlima;*;;veto\n",
    )
    pairs = read_dictionaries(dictionary, LANGUAGES, corrections=corrections)
    pd.testing.assert_frame_equal(pairs, read_dictionaries([corrections, dictionary], LANGUAGES).sort_index())
    english = "cut/NOUN cut/VERB bush/PROPN play/NOUN year/NOUN lima/PROPN"
    spanish = "corte/NOUN recorte/NOUN cortar/VERB mata/NOUN bush/PROPN juego/NOUN año/NOUN lima/PROPN"
    names = pd.DataFrame({"first": ["lima"], "second": ["lima"], "pos": "PROPN", "score": 1.0})
    assert links(pairs, english, spanish, extra=names) == ["cut=recorte", "cut=corte", "bush=bush"]
    assert len(links(read_dictionaries(dictionary, LANGUAGES), english, spanish, extra=names)) == 6


def test_corrections_without_a_header(save):
    pairs = read_dictionaries(
        table("year|año|n"), LANGUAGES, corrections=save("own.txt", "- año year\n+ niño kid noun\n")
    )
    assert pairs[["first", "second", "pos"]].to_numpy().tolist() == [["kid", "niño", "NOUN"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("year,año,,delete it", "row 2: the action"),
        ("new year,año,,add", "single words"),
        ("year,año,nuon,add", "'nuon' is not a part of speech"),
        ("*,*,,veto", "at least one side"),
    ],
)
def test_bad_corrections(save, row, message):
    with pytest.raises(InputError, match=message):
        read_dictionaries(table("year|año|n"), LANGUAGES, corrections=save("own.csv", f"en,es,pos,action\n{row}\n"))


def test_two_languages_and_a_dictionary_are_needed():
    with pytest.raises(InputError, match="need a dictionary"):
        read_dictionaries([], LANGUAGES)
    with pytest.raises(InputError, match="links two languages"):
        read_dictionaries(table("year|año|n"), ["en"])

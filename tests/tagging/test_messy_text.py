"""What real text holds besides words, through both taggers."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.tagging import choose_tagger, tag_batch
from crossview.tagging import tagger as tagger_module
from crossview.tagging.noise import clean_text


@pytest.mark.parametrize(
    ("language", "text", "lemmas"),
    [
        ("en", "RT @news_desk: prices rose😀👍🏽 https://t.co/Ab1?x=word www.site.org/page", "price rise"),
        ("en", "Write to jo.smith@mail.com about the #economy &amp; taxes ❤️", "write economy tax"),
        ("en", "They don?t like Sch?uble or the bank?s plan, which costs ?34bn.", "like bank plan cost"),
        ("en", "I met J. K. Rowling, a writer.", "meet rowling writer"),
        ("en", "The gov\u00adern\u00adment\u00a0won\tthe\r\nvote.", "government win vote"),
        ("es", "MadridActualizado:27/03/2015 10:34hEl paro bajó en marzo.", "paro bajar marzo"),
        ("es", "Llegó a la ciudadEl niño y la niña o el año.", "llegar ciudad niño niña año"),
        ("en", '<p class="story">The <a href="/x" target="_blank">prices</a> rose.<br /></P>', "price rise"),
        ("en", "<style>p {color: red}</style>They don&#39;t like&nbsp;the bank&amp;#x27;s plan.", "like bank plan"),
        (
            "en",
            "The govern-\nment paid the ﬁnancial oﬃce.\\nThe prices rose.",
            "government pay financial office price rise",
        ),
        ("en", "The rate is <a cost and the price> a tax.", "rate cost price tax"),
        ("es", "¿Quieres comprarlo? 50 % 🙂", "querer comprar"),
    ],
)
def test_noise_is_not_words(tagged, either, language, text, lemmas):
    assert " ".join(lemma for _, lemma, _ in tagged(language, text, either)) == lemmas


def test_decomposed_accents_keep_their_places(tagged, either):
    text = "😀 El año pasado, @ana habló de la economía española en un café"
    composed, decomposed = (tagged("es", unicodedata.normalize(form, text), either) for form in ("NFC", "NFD"))
    assert [spelling for spelling, _, _ in composed] == ["año", "pasado", "habló", "economía", "española", "café"]
    assert decomposed == [(unicodedata.normalize("NFD", spelling), *word) for spelling, *word in composed]


def test_words_keep_their_places_among_markup(tagged, either):
    found = tagged("es", "<p>La econom&iacute;a del <b>go-\nbierno</b> subió</p>", either)
    assert [each[:2] for each in found] == [
        ("econom&iacute;a", "economía"),
        ("go-\nbierno", "gobierno"),
        ("subió", "subir"),
    ]


@given(st.lists(st.lists(st.sampled_from(["<p>", "</b>", "&amp;", "&#1;", "\\n", " ", "."])).map("".join), max_size=4))
def test_markup_in_one_text_does_not_move_the_words_of_the_next(texts):
    texts = [f"{text} banks fell{text}" if number % 2 else text for number, text in enumerate(texts)]
    batch = tag_batch(choose_tagger("builtin", ["en"]), "en", texts)
    assert batch.offset_of_token.tolist() == [text.index(word) for text in texts[1::2] for word in ("banks", "fell")]


def test_texts_that_lose_all_their_words(either):
    batch = tag_batch(either, "en", ["", "  \n", "!!! 😀", "The dog barked.", "x" * 5000, "of the"])
    assert batch.tokens_in_text.tolist() == [0, 0, 0, 2, 0, 0]
    assert tag_batch(either, "en", []).words == []


def test_a_long_text_is_cut_between_sentences(tagged, either, monkeypatch):
    sentence = "The farmers sold their wheat. "
    monkeypatch.setitem(tagger_module._CHARACTERS_AT_ONCE, either.name, 200)
    assert tagged("en", sentence * 40, either) == tagged("en", sentence, either) * 40


def test_a_book(tagged):
    assert tagged("en", "Farmers sold wheat. " * 150_000) == tagged("en", "Farmers sold wheat.") * 150_000


@given(st.text(st.sampled_from("aE n\u0303\u0301@?:/.#😀\n") | st.characters(), max_size=30))
def test_cleaning_maps_each_character_back(text):
    clean, starts, ends = clean_text(text)
    assert len(clean) == len(starts) == len(ends)
    assert ((starts >= 0) & (starts <= ends) & (ends <= len(text))).all()
    assert (starts[1:] >= starts[:-1]).all()

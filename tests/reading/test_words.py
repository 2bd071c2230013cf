import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.reading import normalise_word
from crossview.reading.languages import language_code


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("An\u0303o", "año"),
        ("Si\u0301", "sí"),
        ("Ёлка", "елка"),
        ("Е\u0308ж", "еж"),
        ("вои\u0306на\u0301", "война"),
        ("мохн\xe1тый", "мохнатый"),
        ("пoдaрoк", "подарок"),
        ("CEO-директор", "ceo-директор"),
        ("l’eau", "l'eau"),
        ("go\xadbierno", "gobierno"),
        ("Oﬃce", "office"),
        ("𝐁𝐚𝐧𝐤", "bank"),
        ("İstanbul", "istanbul"),
        ("हिन्दी", "हिन्दी"),
    ],
)
def test_spellings_meet(written, normal):
    assert normalise_word(written) == normal


@given(st.text("аеёйиЁЙanoñÑé\u0301\u0303\u0306-’", max_size=8))
def test_decomposed_text_gives_the_same_word(word):
    assert normalise_word(unicodedata.normalize("NFD", word)) == normalise_word(word)


def test_language_names_and_codes():
    assert {language_code(name) for name in ("es", "ES", "es-MX", "es_PE", "spa", "Spanish", "Español")} == {"es"}
    assert [language_code(name) for name in ("", "zz", "democrat")] == [None] * 3

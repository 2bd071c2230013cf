import gzip
import json
from itertools import islice

import pytest

from crossview.errors import InputError
from crossview.tagging import check_language

TEXTS = {
    "en": "It is clear that the price of bread was too high for you and for me in this town.",
    "es": "El precio del pan es más alto que en los años de la crisis, pero no para las familias con una casa.",
    "ru": "Он сказал, что это не так и цены на хлеб в городе растут, как и все его расходы, но к зиме упадут.",
    "gl": "O prezo do pan é máis alto que en anos de crise, pero non para a xente que vive con unha axuda da xunta.",
    "bg": "Той каза, че това не е така и цените на хляба в града растат, но за зимата от тях ще има и по малко.",
    "el": "Η τιμή του ψωμιού είναι πιο υψηλή από ό,τι στα χρόνια της κρίσης.",
}


@pytest.mark.parametrize(
    ("true", "stated", "cause"),
    [
        ("en", "es", "news looks like English, not Spanish"),
        ("es", "en", "looks like Spanish, not English"),
        ("ru", "en", "looks like Russian"),
        ("en", "ru", "looks like English"),
        ("en", "gl", "looks like English, not Galician"),
        ("el", "en", "Latin letters"),
    ],
)
def test_the_wrong_language_is_named(true, stated, cause):
    with pytest.raises(InputError, match=cause):
        check_language([TEXTS[true]] * 20, stated, "news")


@pytest.mark.parametrize(
    ("texts", "stated"),
    [
        *(([text] * 20, language) for language, text in TEXTS.items()),
        ([], "en"),
        ([TEXTS["es"]], "en"),
        ([TEXTS["es"], TEXTS["en"]] * 20, "en"),
        (["bread price town crisis"] * 100, "es"),
        (["@user http://url.com/a/b #the #of #and да"] * 200, "ru"),
    ],
)
def test_right_and_doubtful_cases_pass(texts, stated):
    assert check_language(texts, stated, "news") is None


@pytest.mark.parametrize(
    ("corpus", "true", "swapped"),
    [("tweets/en", "en", "es"), ("tweets/es", "es", "en"), ("geotext/authors", "en", "es")],
)
def test_real_tweets(shared, corpus, true, swapped):
    with gzip.open(shared / "data" / f"{corpus}.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, 300)]
    for start in range(0, 300, 10):
        check_language(texts[start : start + 10], true, corpus)
    with pytest.raises(InputError, match="swapped"):
        check_language(texts, swapped, corpus)

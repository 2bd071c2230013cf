import pytest

from crossview.tagging.spelling import english_key

SAME = (
    "criticise=criticize analyse=analyze organisation=organization colour=color favourite=favorite centre=center "
    "defence=defense fulfil=fulfill traveller=traveler programme=program catalogue=catalog paediatric=pediatric "
    "sceptical=skeptical grey=gray judgement=judgment co-operate=cooperate practise=practice naïve=naive"
)


@pytest.mark.parametrize("pair", SAME.split())
def test_two_spellings_have_one_key(pair):
    assert len({english_key(word) for word in pair.split("=")}) == 1


def test_different_words_keep_apart():
    words = "four for tour tor prise prize filling filing advice advise re-sign resign poll pole"
    assert len({english_key(word) for word in words.split()}) == len(words.split())


@pytest.mark.parametrize(
    ("language", "text", "style"),
    [
        ("en", "The Dutch told the United Nations and the White House that Bush lied.", {}),
        ("es", "El Tribunal Supremo de Estados Unidos aprobó la política económica.", {"ignore_accents": True}),
    ],
)
def test_both_taggers_read_text_alike_without_capitals_and_accents(tagged, either, language, text, style):
    tagger = either.with_styles({language: {"variants": True, "names": True, "ignore_capitals": True, **style}})
    careless = text.lower().translate(str.maketrans("óí", "oi"))
    one, other = ([word[1:] for word in tagged(language, each, tagger)] for each in (text, careless))
    assert one == other
    views = {lemma for lemma, pos in one if pos in ("VERB", "ADJ")}
    assert views == ({"tell", "lie"} if language == "en" else {"aprobar", "económico"})

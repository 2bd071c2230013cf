import importlib.util
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.reading import normalise_word
from crossview.tagging import builtin, choose_tagger, tag_batch, tokens
from crossview.tagging.viterbi import MOST_READINGS, best_readings


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "They cut taxes, and the cut gave us a boost.", "cut/VERB tax/NOUN cut/NOUN give/VERB boost/NOUN"),
        ("en", "A long drive will drive up costs.", "long/ADJ drive/NOUN drive/VERB cost/NOUN"),
        ("en", "We want to boost sales.", "want/VERB boost/VERB sale/NOUN"),
        ("en", "She saw a saw.", "see/VERB saw/NOUN"),
        ("en", "He leaves when the leaves fall.", "leave/VERB leaf/NOUN fall/VERB"),
        ("en", "It would have been better, but we don't have ten minutes.", "good/ADJ have/VERB minute/NOUN"),
        ("en", "Mr. Gates will visit the U.S. with Bush.", "mr/PROPN gates/PROPN visit/VERB us/PROPN bush/PROPN"),
        ("en", "Prices rose. Obama spoke.", "price/NOUN rise/VERB obama/PROPN speak/VERB"),
        ("en", "Banks Raise Their Mortgage Rates", "bank/NOUN raise/VERB mortgage/NOUN rate/NOUN"),
        ("en", "WE NEED MORE JOBS", "need/VERB more/ADJ job/NOUN"),
        ("en", "lol im gonna miss u and ur blorfings", "miss/VERB blorfing/NOUN"),
        ("es", "Ella cuenta que la cuenta está vacía.", "contar/VERB cuenta/NOUN vacío/ADJ"),
        ("es", "Juan vino con el vino.", "juan/PROPN venir/VERB vino/NOUN"),
        ("es", "La política exige reformas políticas.", "política/NOUN exigir/VERB reforma/NOUN político/ADJ"),
        ("es", "Han hecho leyes y debemos decírselo.", "hacer/VERB ley/NOUN decir/VERB"),
        ("es", "Las nuevas ministras fueron elegidas por él.", "nuevo/ADJ ministra/NOUN elegir/VERB"),
        ("es", "Sigue pidiéndolo a veces.", "seguir/VERB pedir/VERB vez/NOUN"),
        ("es", "Hay crisis en los países francesas", "crisis/NOUN país/NOUN francés/ADJ"),
        ("es", "Habló con Iglesias en Buenos Aires.", "hablar/VERB iglesias/PROPN buenos/PROPN aires/PROPN"),
        ("ru", "Цены стали расти.", "цена/NOUN стать/VERB расти/VERB"),
        ("ru", "Нож сделан из стали.", "нож/NOUN сделать/VERB сталь/NOUN"),
        ("ru", "Рабочие нашли рабочие места.", "рабочий/NOUN найти/VERB рабочий/ADJ место/NOUN"),
        ("ru", "Он был в Москве и мог видеть Путина.", "москва/PROPN видеть/VERB путин/PROPN"),
        ("ru", "Я и в новый край с ёлкой.", "новый/ADJ край/NOUN елка/NOUN"),
    ],
)
def test_context_decides_tag_and_lemma(tagged, language, text, expected):
    assert " ".join(f"{lemma}/{pos}" for _, lemma, pos in tagged(language, text)) == expected


def test_stress_marks_go_and_short_i_stays(tagged):
    text = "Нова́я сторона́, и\u0306од и е\u0308ж"
    assert tagged("ru", text)[1:] == [
        ("сторона́", "сторона", "NOUN"),
        ("и\u0306од", "йод", "NOUN"),
        ("е\u0308ж", "еж", "NOUN"),
    ]


PIECES = ["cut", "the", "Bank", "año", "an\u0303o", "la", "стали", "из", "n't", "US", "@x", "http://a.b", "7", "😀"]
TEXTS = st.lists(st.sampled_from([*PIECES, *"    \n.,?-\"'\x00\ud800İ"]) | st.text(max_size=3), max_size=25).map(
    "".join
)


def rows(batch):
    words = [batch.words[word] for word in batch.word_of_token]
    return list(zip(words, batch.offset_of_token.tolist(), batch.length_of_token.tolist(), strict=True))


@pytest.mark.parametrize("language", ["en", "es", "ru"])
@given(texts=st.lists(TEXTS, max_size=5))
def test_texts_are_tagged_independently_and_tokens_lie_inside_them(language, texts):
    tagger = choose_tagger("builtin", [language])
    together = tag_batch(tagger, language, texts)
    alone = [rows(tag_batch(tagger, language, [text])) for text in texts]
    assert rows(together) == [row for each in alone for row in each]
    assert together.tokens_in_text.tolist() == list(map(len, alone))
    for text, found in zip(texts, alone, strict=True):
        end = 0
        for (lemma, _), offset, length in found:
            assert end <= offset < offset + length <= len(text)
            assert lemma and lemma == normalise_word(lemma)
            end = offset + length


def test_full_caches_and_threads_change_nothing(monkeypatch):
    tagger = choose_tagger("builtin", ["en"])
    batches = [[f"The {a}{b}ers cut {b}{a}ing costs." for b in "bcdfg"] for a in ("flo", "gra", "sni", "ple")] * 5
    expected = [rows(tag_batch(tagger, "en", texts)) for texts in batches]
    monkeypatch.setattr(builtin, "_MOST_FORMS_REMEMBERED", 25)
    monkeypatch.setattr(tokens, "_MOST_CHUNKS_REMEMBERED", 5)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda texts: rows(tag_batch(tagger, "en", texts)), batches)) == expected


@given(st.integers(0, 1000))
def test_viterbi_finds_the_best_path(seed):
    random = np.random.default_rng(seed)
    count = np.array([1, 1, *random.integers(1, 4, 5), 1, 1], np.int32)
    first = (np.cumsum(count) - count).astype(np.int32)
    state, score = random.integers(0, 4, (2, count.sum()), np.int32)
    transitions = random.integers(-9, 9, (4, 4, 4), np.int8)

    def total(path):
        states = state[first + path]
        return score[first + path].sum() + transitions[states[:-2], states[1:-1], states[2:]].sum()

    chosen, square = np.zeros_like(first), (MOST_READINGS, MOST_READINGS)
    scratch = np.empty((len(first), *square), np.uint8), np.zeros((2, *square), np.int64)
    best_readings(first, count, state, score, transitions, *scratch, chosen)
    assert total(chosen) == max(total(np.array(path)) for path in product(*map(range, count)))


@pytest.mark.parametrize(
    "language", ["en", "es", "ru", *(pytest.param(code, marks=pytest.mark.slow) for code in ("de", "fr", "pt"))]
)
def test_accuracy_on_the_held_out_treebanks(shared, language, request):
    own = language in ("en", "es", "ru")
    tagger = choose_tagger("builtin", [language], encoder=None if own else request.getfixturevalue("real_encoder").name)
    path = Path(__file__).parents[2] / "benchmarks" / "studies" / "tagging_accuracy.py"
    study = importlib.util.module_from_spec(spec := importlib.util.spec_from_file_location("study", path))
    spec.loader.exec_module(study)
    _, gold, found = study.compare(partial(tag_batch, tagger, language), study.TEST[language])
    topic, perspective, nouns, *_ = study.scores(gold, found)
    assert topic >= (0.90 if own else 0.88)
    assert perspective >= (0.88 if own else 0.85)
    if language == "pt":
        request.applymarker(pytest.mark.xfail(reason="common nouns, without names, reach 0.87", strict=True))
    assert nouns >= (0.90 if own else 0.88)

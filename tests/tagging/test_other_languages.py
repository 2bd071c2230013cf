import numpy as np
import pandas as pd
import pytest

from crossview import translation
from crossview.corpus import batches, prepare, tag_like
from crossview.errors import InputError
from crossview.storage import Run
from crossview.tagging import choose_tagger, tag_batch
from crossview.tagging.classifier import WordEncoder
from crossview.tagging.paradigms import Paradigms

PORTUGUESE = [
    "O governo aprovou ontem no Rio as novas leis pela paz e pelo emprego.",
    "Os deputados da UE votaram a proposta.",
    "",
    "😀 12 ?",
    "x" * 300,
]


@pytest.fixture(scope="module")
def tagger(real_encoder):
    return choose_tagger("builtin", ["pt", "de", "fr", "it"], encoder=real_encoder.name)


def test_portuguese(tagged, tagger):
    assert [word[1:] for word in tagged("pt", PORTUGUESE[0], tagger)] == [
        *[("governo", "NOUN"), ("aprovar", "VERB"), ("rio", "PROPN"), ("novo", "ADJ"), ("lei", "NOUN")],
        *[("paz", "NOUN"), ("emprego", "NOUN")],
    ]
    assert [lemma for _, lemma, _ in tagged("pt", PORTUGUESE[1], tagger)] == ["deputado", "ue", "votar", "proposta"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "de",
            "Am Abend kaufen wir das Essen in den alten Häusern.",
            "abend,NOUN kaufen,VERB essen,NOUN alt,ADJ haus,NOUN",
        ),
        (
            "fr",
            "Les chevaux de l'Espagne sont heureux, car ils mangeaient.",
            "cheval,NOUN espagne,PROPN heureux,ADJ manger,VERB",
        ),
        (
            "it",
            "Il governo ha approvato le nuove leggi dell'UE.",
            "governo,NOUN approvare,VERB nuovo,ADJ legge,NOUN ue,PROPN",
        ),
    ],
)
def test_more_languages(tagged, tagger, language, text, expected):
    assert [",".join(word[1:]) for word in tagged(language, text, tagger)] == expected.split()


def test_a_text_is_tagged_alike_in_any_company(tagger):
    def tokens(texts):
        batch = tag_batch(tagger, "pt", texts)
        return [batch.words[word] for word in batch.word_of_token]

    assert tokens(PORTUGUESE) == [word for text in PORTUGUESE for word in tokens([text])]


def test_a_vector_does_not_depend_on_the_other_words(real_encoder):
    encode = WordEncoder(real_encoder)
    words = " ".join(PORTUGUESE).split()
    np.testing.assert_array_equal(encode(words)[:4], [encode([word])[0] for word in words[:4]])


def test_the_default_encoder_may_come_from_a_folder(real_encoder):
    assert choose_tagger("auto", ["de"], encoder=real_encoder.folder).encoder == str(real_encoder.folder.resolve())


def test_without_the_encoder_the_refusal_gives_the_command(monkeypatch):
    def unavailable(name):
        raise translation.EncoderUnavailable("No connection.")

    monkeypatch.setattr(translation, "find_encoder", unavailable)
    with pytest.raises(InputError, match=r"No connection.* python -m spacy download fr_core_news_sm"):
        choose_tagger("builtin", ["fr"], encoder=translation.DEFAULT_ENCODER)


def test_inflection_corrects_a_wrong_guess():
    stems = [first + second for first in "bcdfg" for second in "lmnpr"]
    forms = {stem + ending: stem + "ar" for stem in stems for ending in ("ar", "ava")}
    forms |= {stem + ending: stem + "o" for stem in stems for ending in ("o", "os")}
    guesses = np.array([[0.2, 0.8] if lemma.endswith("ar") else [0.8, 0.2] for lemma in forms.values()])
    right = guesses.argmax(axis=1)
    guesses[::7] = guesses[::7, ::-1]
    paradigms = Paradigms(forms, list(forms), list(forms.values()), guesses)
    np.testing.assert_array_equal(paradigms.log_probabilities(list(forms), list(forms.values())).argmax(axis=1), right)
    assert paradigms.possible_lemmas("zzava", 1) == ["zzar"]


@pytest.mark.slow
def test_new_text_is_tagged_as_a_run_with_two_taggers_was(real_encoder, spacy_pipelines, shared, tmp_path, monkeypatch):
    monkeypatch.delenv("CROSSVIEW_ENCODER")
    sources = {
        language: pd.read_json(shared / "data" / "parallel-europarl" / f"{language}.jsonl.gz", lines=True, nrows=12)
        for language in ("en", "pt")
    }
    options = {"pipelines": {"en": spacy_pipelines["en"]}, "threads": 1}
    run = prepare(sources, tmp_path, no_links=True, keep_boilerplate=True, keep_duplicates=True, **options).tagged
    assert Run(tmp_path).record("prepare")["tagger"]["name"] == "mixed"

    # In new processes, and in other batches.
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", {"builtin": 5000, "spacy": 200_000})
    again = tag_like(tmp_path, sources, **options | {"threads": 2})
    np.testing.assert_array_equal(again.word_of_token, run.word_of_token)

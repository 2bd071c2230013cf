"""What `prepare` does so that two sides that say the same things are counted alike. All text here is synthetic."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossview.corpus import prepare, select_documents, tag_like
from crossview.corpus.inputs import refuse_other_inputs
from crossview.corpus.intake import Intake
from crossview.corpus.sentences import find_sentences
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.reading import Document
from crossview.storage import Run
from crossview.tagging import choose_tagger, word_kinds

NOUNS = "farmer teacher doctor river bridge village horse garden letter kitchen window engine lawyer island"
VERBS = "sell find repair admire describe destroy visit explain forget protect examine choose"
ADJECTIVES = "old clever quiet narrow heavy famous strange gentle bright tiny"
FOOTER = " Subscribe today and receive our free daily newsletter. Please share this exclusive story."


def sentence(rng):
    first, second, third = rng.choices(NOUNS.split(), k=3)
    one, other = rng.choices(ADJECTIVES.split(), k=2)
    return f"The {one} {first} will {rng.choice(VERBS.split())} the {other} {second} near the {third}."


def texts(count, sentences=4, seed=0):
    rng = random.Random(seed)
    return [" ".join(sentence(rng) for _ in range(sentences)) for _ in range(count)]


@pytest.fixture
def prepared(tmp_path):
    def make(a, b, language="en", **options):
        return prepare({f"a:{language}": a, f"b:{language}": b}, tmp_path / "run", tagger="builtin", **options)

    return make


def counts(corpus, community, kind="perspective"):
    tagged = corpus.tagged
    chosen = corpus.document_is_modelled & (tagged.community_of_document == community)
    words = tagged.words.iloc[tagged.word_of_token[np.repeat(chosen, np.diff(tagged.document_start))]]
    return Counter(words["word"][words["kind"] == kind])


def test_reprints_count_once_in_each_community(prepared, tmp_path):
    story = texts(1, seed=9)[0] + " They denounced the clinic."
    reprints = [f"{city} Herald - {story}" for city in ("Reno", "Toledo", "Boston", "Denver", "Miami", "Waco", "Tampa")]
    corpus = prepared(texts(30) + reprints, [*texts(30, seed=1), story])
    assert counts(corpus, 0)["denounce"] == counts(corpus, 1)["denounce"] == 1
    assert corpus.dropped[["reason", "duplicate_of"]].to_numpy().tolist() == [["near-copy", "31"]] * 6
    assert Run(tmp_path / "run").record("prepare")["cleaning"]["near_copies"] == 6
    assert counts(prepared(texts(30) + reprints, texts(30), keep_duplicates=True), 0)["denounce"] == 7


def test_copies_of_a_copy_are_traced_to_the_original(prepared):
    story = "the angry senator denounced the corrupt governor at the noisy rally in the square"
    corpus = prepared([story, *(f"{city} Herald: {story} (Reuters)" for city in ("Reno", "Waco", "Tampa"))], texts(9))
    assert counts(corpus, 0)["denounce"] == 1


@pytest.mark.parametrize("between", ["\n", " "])
def test_copied_posts_count_alike_single_or_joined(prepared, between):
    viral = "The angry senator denounced the corrupt governor at the rally."
    posts = [*texts(20, 1), viral, f"RT @ann: {viral}", f"What a ridiculous, shameful spectacle. {viral}"]
    corpus = prepared(posts, [between.join(posts)])
    assert counts(corpus, 0) == counts(corpus, 1)
    assert (counts(corpus, 0)["denounce"], counts(corpus, 0)["shameful"]) == (1, 1)


def test_short_exact_copies_count_once_but_short_lines_of_dialogue_stay(prepared):
    short = ["I love pizza", "I LOVE pizza!", "I love pizza", "We love pizza"]
    posts = [post for pair in zip(texts(4, 1), short, strict=True) for post in pair]
    corpus = prepared(posts, ["\n".join(posts) + "\nI agree.\nI agree."])
    assert [counts(corpus, side)["love"] for side in (0, 1)] == [2, 2]
    assert counts(corpus, 1)["agree"] == 2


def test_a_footer_goes_whole_and_real_usage_stays(prepared, tmp_path):
    a = [text.replace(". ", ". They will remain it. He said. ", 1) + FOOTER for text in texts(30)]
    a[0] = a[0].replace(". Subscribe", " Subscribe")
    corpus = prepared(a, texts(30, seed=1), max_share=1)
    found = counts(corpus, 0)
    assert not found.keys() & {"subscribe", "receive", "free", "daily", "share", "exclusive"}
    assert found["remain"] == found["say"] == 30
    assert corpus.tagged.texts.to_pylist()[:30] == a
    listed = Run(tmp_path / "run").table("boilerplate")
    assert " " + " ".join(listed["sentence"]) == FOOTER
    assert listed["documents"].tolist() == [30, 30]
    new = tag_like(tmp_path / "run", {"en": ["The horse ran." + FOOTER]})
    assert new.words["word"][new.word_of_token].tolist() == ["horse", "run"]


def test_a_label_goes_but_a_short_closing_sentence_stays(prepared):
    corpus = prepared([f"{text} Read more" for text in texts(9)], [f"{text} They agreed." for text in texts(9, seed=1)])
    assert (counts(corpus, 0)["read"], counts(corpus, 1)["agree"]) == (0, 9)


def test_stored_tags_give_the_boilerplate_back(prepared, caplog):
    sides = [text + FOOTER for text in texts(10)], texts(10, seed=1)
    whole = prepared(*sides, keep_boilerplate=True).tagged
    prepared(*sides)
    with caplog.at_level("INFO", "crossview"):
        again = prepared(*sides, keep_boilerplate=True).tagged
    assert "stored tags are used" in caplog.text
    for name in ("document_start", "word_of_token", "offset_of_token", "length_of_token"):
        np.testing.assert_array_equal(getattr(again, name), getattr(whole, name))


@pytest.mark.parametrize("style", [str.lower, str.upper])
def test_spelling_and_capitals_make_no_difference(prepared, tmp_path, style):
    text = "Bush criticized the Dutch and the White House. The United Nations organized many colorful centers."
    british = text.replace("iz", "is").replace("color", "colour").replace("centers", "centres")
    corpus = prepared([style(british)], [text], max_share=1)
    assert counts(corpus, 0) == counts(corpus, 1) == Counter(["criticise", "organise", "colorful"])
    assert counts(corpus, 0, "topic") == counts(corpus, 1, "topic")
    assert len(tag_like(tmp_path / "run", {"en": [text]}).words) == len(corpus.tagged.words)


def test_lost_accents_make_no_difference(prepared):
    text = "El país espera: el ministro aprobó la política económica, y más tarde publicó un análisis en el Perú."
    corpus = prepared([text], [text.translate(str.maketrans("áéíóú", "aeiou"))], "es", max_share=1)
    assert counts(corpus, 0) == counts(corpus, 1) == Counter(["esperar", "aprobar", "económico", "publicar"])
    assert counts(corpus, 0, "topic") == counts(corpus, 1, "topic")
    assert {"país", "análisis", "perú"} <= counts(corpus, 1, "topic").keys()


def test_mojibake_is_repaired_and_tokens_keep_their_places(prepared):
    text = "They don’t like the café, and we can’t leave the garden."
    corpus = prepared([text], [text.encode().decode("cp1252")])
    tagged = corpus.tagged
    assert counts(corpus, 0, "topic") == counts(corpus, 1, "topic")
    assert tagged.texts[1].as_py()[tagged.offset_of_token[-1] :] == "garden."


@pytest.mark.parametrize(
    ("language", "text", "perspective", "topic"),
    [
        ("en", "Few Dutch farmers and several other poor workers praised the Supreme Court.", "poor praise", "dutch"),
        ("es", "El antiguo alcalde madrileño visitó numerosos bancos alemanes.", "antiguo visitar", "alemán"),
        ("ru", "Российский министр посетил новый московский завод.", "посетить новый", "российский"),
    ],
)
def test_adjectives_of_place_are_topic_words(prepared, language, text, perspective, topic):
    corpus = prepared([text], [text], language)
    assert set(counts(corpus, 0)) == set(perspective.split())
    assert topic in counts(corpus, 0, "topic")
    assert topic in counts(prepared([text], [text], language, keep_adjectives=True), 0)


def test_a_document_in_another_language_is_listed(prepared):
    spanish = "El gobierno aprobó ayer los presupuestos del año que viene, con los votos de todos los partidos."
    catalan = (
        "El govern va aprovar ahir els pressupostos de l'any vinent, amb els vots de tots els partits d'aquesta cambra."
    )
    slang = "jajaja q fuerte tiooo, el Barça ficha a Ferran Torres y Keiko Fujimori sigue con Pedro Castillo xD lol"
    corpus = prepared([spanish, catalan, slang], [spanish], "es")
    assert corpus.dropped[["id", "reason", "language"]].to_numpy().tolist() == [["2", "another language", "Catalan"]]
    assert prepared([spanish, catalan], [spanish], "es", keep_other_languages=True).dropped.empty


def with_authors(authors, habits=True):
    """Each author, or only the first if not `habits`, has a pet verb. The other columns mean nothing."""
    rng, rows = random.Random(0), []
    pets = ["reckon", *(rng.choices(VERBS.split(), k=authors) if habits else [None] * authors)]
    for number, text in enumerate(texts(480)):
        author = number % authors
        text = text.replace(". ", f". We {pets[author]} it. ", 2) if pets[author] else text
        columns = {"who": f"u{author}", "side": author % 2, "party": author % 2, "batch": rng.randrange(30)}
        rows.append({"text": text, **columns})
    return pd.DataFrame(rows)


@pytest.mark.parametrize("habits", [True, False])
@pytest.mark.parametrize(("authors", "cluster", "source"), [(24, "who", None), (6, None, "who")])
def test_authors_become_clusters_or_sources(tmp_path, authors, habits, cluster, source):
    prepare(with_authors(authors, habits), tmp_path, by="side", language="en", tagger="builtin")
    corpus = Run(tmp_path).corpus()
    assert (corpus.cluster_column, corpus.source_column) == (cluster, source)
    half = select_documents(corpus, corpus.tagged.community_of_document == 1)
    assert set(half.cluster_of_document if cluster else half.source_of_document) == set(range(authors // 2))


@pytest.mark.parametrize("options", [{"cluster": "none"}, {"preset": "paper", "max_share": 1}])
def test_no_cluster_is_sought_if_the_user_says_so(tmp_path, options):
    corpus = prepare(with_authors(24), tmp_path, by="side", language="en", tagger="builtin", **options)
    assert corpus.cluster_of_document is None
    assert corpus.source_of_document is None


@pytest.mark.parametrize("option", [{"keep_boilerplate": True}, {"keep_spellings": True}, {"cluster": "none"}])
def test_resuming_notices_a_changed_option(prepared, tmp_path, option):
    prepared(texts(3), texts(3))
    with pytest.raises(InputError, match="--resume cannot change"):
        refuse_other_inputs(Run(tmp_path / "run"), {"a:en": texts(3), "b:en": texts(3)}, **option)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(["dog", "café", " ", ". ", "\n", " - ", "😀", "@a ", "”"])), min_size=1))
def test_sentences_hold_every_token_once_and_in_its_place(pieces):
    documents = [Document(str(number), "en", "en", "".join(each), {}) for number, each in enumerate(pieces)]
    tagged = Intake(documents, word_kinds()).tag(choose_tagger("builtin", ["en"]), Workers(1))
    found = find_sentences(tagged)
    sizes = np.diff(found.token_start)
    owner = np.repeat(np.arange(len(pieces)), np.diff(tagged.document_start))
    np.testing.assert_array_equal(np.repeat(found.document, sizes), owner)
    assert (np.repeat(found.offset, sizes) <= tagged.offset_of_token).all()

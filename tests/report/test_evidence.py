import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from crossview.contrasts.study.uses import cut_line
from crossview.corpus import Community, Corpus, TaggedCorpus
from crossview.errors import InputError
from crossview.report import evidence
from crossview.training.model import Chain, Model
from crossview.training.settings import TrainSettings

WORDS = ["debt", "horse", "news", "rein", "curb", "check"]
# Community, share of topic 0, text.
DOCUMENTS = [
    (0, 0.9, "😀 news, and much later in the day: they rein in debt and rein in debt"),
    (0, 0.8, "rein in debt"),
    (0, 0.1, "rein the horse"),
    (0, 0.1, "rein a horse"),
    (0, 0.0, "news news news news"),
    (1, 0.7, "curb\n\nthe debt"),
    (1, 0.6, "check debt"),
    (1, 0.0, "curb the horse"),
]


@pytest.fixture
def model():
    tokens = [
        (document, WORDS.index(found[0]), found.start(), len(found[0]))
        for document, (_, _, text) in enumerate(DOCUMENTS)
        for found in re.finditer("|".join(WORDS), text)
    ]
    document, word, offset, length = np.array(tokens).T
    community, share, texts = zip(*DOCUMENTS, strict=True)
    kinds = ["topic"] * 3 + ["perspective"] * 3
    tagged = TaggedCorpus(
        communities=(Community("a", "en"), Community("b", "en")),
        documents=pd.DataFrame({"id": [f"d{number}" for number in range(len(texts))]}),
        community_of_document=np.array(community, np.int32),
        texts=pa.chunked_array([texts[:3], texts[3:]]),
        words=pd.DataFrame({"language": "en", "word": WORDS, "pos": ["NOUN"] * 3 + ["VERB"] * 3, "kind": kinds}),
        document_start=np.searchsorted(document, np.arange(len(texts) + 1)),
        word_of_token=word.astype(np.int32),
        offset_of_token=offset.astype(np.int32),
        length_of_token=length.astype(np.uint8),
    )
    corpus = Corpus(
        tagged, np.ones(6, bool), np.ones(len(texts), bool), pd.DataFrame(columns=["first", "second"]), None, None
    )
    mixtures = csr_array(np.column_stack([share, 1 - np.array(share)]))
    # In the last sample, only documents 2 and 5 have tokens in topic 0.
    topics = np.where(np.isin(document, [2, 5]), 0, 1).astype(np.int16)
    return Model(corpus, TrainSettings(), (Chain(None, None, (), mixtures, topics, None, None, None),))


def find_evidence(model, contrasts, **options):
    return evidence.find_evidence(model, contrasts, **{"mixtures": model.reported.mixtures} | options)


def contrast(**changes):
    row = {"topic": 0, "community": "a", "versus": "b", "test": "documents", "word_rows": "3", "versus_rows": "4 5"}
    return pd.DataFrame([row | {"scope": "topic", "count": 2.8, "versus_count": 5.0} | changes])


def test_lines_come_from_the_counted_tokens_one_for_each_document(model):
    lines = find_evidence(model, contrast()).lines.set_index("id").sort_index()
    assert lines["community"].to_dict() == {"d0": "a", "d1": "a", "d5": "b", "d6": "b"}
    assert lines["token"].tolist() == ["rein", "rein", "curb", "check"]
    assert lines.loc["d5", "right"] == " the debt"
    assert DOCUMENTS[0][2][lines.loc["d0", "offset"] :].startswith("rein in debt")


def test_lines_follow_the_tests_mixtures_and_not_the_trained_ones(model):
    lines = find_evidence(model, contrast(count=2, versus_count=1), mixtures=model.reported.mixtures[:, [1, 0]]).lines
    assert sorted(lines["id"]) == ["d2", "d3", "d7"]
    with pytest.raises(InputError, match="not made from this model"):
        find_evidence(model, contrast(), mixtures=model.reported.mixtures[1:])


def test_lines_come_only_from_the_text_that_was_comparable(model):
    found = find_evidence(model, contrast(), comparable=lambda *pair: np.arange(len(DOCUMENTS)) % 5 != 0)
    assert sorted(found.lines["id"]) == ["d1", "d2", "d3", "d6"]


def test_nouns_are_near_the_word_and_counted_by_document(model):
    nouns = find_evidence(model, pd.concat([contrast(), contrast(topic=1, count=2, versus_count=0)])).nouns
    assert nouns[["contrast", "community", "noun", "documents"]].to_numpy().tolist() == [
        [0, "a", "debt", 2],
        [0, "b", "debt", 2],
        [1, "a", "horse", 2],
    ]


def test_the_papers_test_shows_the_tokens_that_the_sampler_assigned(model):
    assert find_evidence(model, contrast(test="paper")).lines["id"].tolist() == ["d2", "d5"]


def test_a_contrast_over_the_whole_corpus_draws_on_every_document(model):
    lines = find_evidence(model, contrast(scope="corpus")).lines
    assert sorted(lines["id"]) == ["d0", "d1", "d2", "d3", "d5", "d6", "d7"]


def test_dropped_documents_are_never_shown(model):
    corpus = replace(model.corpus, document_is_modelled=np.arange(len(DOCUMENTS)) != 5)
    assert "d5" not in find_evidence(replace(model, corpus=corpus), contrast()).lines["id"].tolist()


def test_every_cluster_gets_a_line_before_any_gets_two(model):
    corpus = replace(model.corpus, cluster_of_document=np.array([0, 0, 0, 1, 2, 3, 3, 3], np.int32))
    lines = find_evidence(replace(model, corpus=corpus), pd.concat([contrast(count=5)] * 10), lines=2).lines
    assert (lines["id"] == "d3").sum() == 10


def test_no_contrasts_give_empty_tables(model):
    found = find_evidence(model, contrast().iloc[:0])
    assert found.lines.empty
    assert list(found.nouns) == ["contrast", "community", "noun", "pos", "documents"]


@pytest.mark.parametrize("change", [{"community": "c"}, {"word_rows": "6"}, {"topic": 2}])
def test_another_models_contrasts_are_refused(model, change):
    with pytest.raises(InputError, match="not made from this model"):
        find_evidence(model, contrast(**change))


@given(st.text("ab \n😀<", max_size=40), st.text("xy", min_size=1, max_size=5), st.text("ab \n😀<", max_size=40))
def test_a_line_is_a_piece_of_its_text(before, word, after):
    left, token, right = cut_line(before + word + after, len(before), len(before + word), context=15)
    assert token == word
    assert (left + token + right).strip("… ") in " ".join((before + word + after).split())
    assert (left.startswith("…"), right.endswith("…")) == (len(before) > 15, len(after) > 15)

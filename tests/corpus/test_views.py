import numpy as np
import pytest

from crossview.corpus import build_corpus, relabel_communities, select_documents
from crossview.errors import InputError


@pytest.fixture(scope="module")
def corpus(tagged_from, pairs_from):
    tagged = tagged_from({"en": ["bank loan", "run/VERB", "loan", ""], "es": ["banco", "banco banco"]})
    return build_corpus(tagged, pairs_from("bank=banco"))


def test_a_selection_keeps_each_documents_words_text_and_reason(corpus):
    part = select_documents(corpus, [5, 3, 0])
    assert part.tagged.texts.to_pylist() == ["banco banco ", "", "bank loan "]
    assert part.tagged.document_start.tolist() == [0, 2, 2, 4]
    assert part.tagged.words["word"][part.tagged.word_of_token].tolist() == ["banco", "banco", "bank", "loan"]
    assert part.dropped[["id", "reason"]].to_numpy().tolist() == [["4", "no text"]]


def test_halves_of_one_community_are_a_corpus_in_one_language(corpus):
    english = select_documents(corpus, corpus.tagged.community_of_document == 0)
    halves = relabel_communities(english, ["a", "b"], [0, 1, 1, 0])
    assert halves.tagged.languages == ("en",)
    assert halves.translations.empty
    assert "banco" not in set(halves.tagged.words["word"][halves.word_is_modelled])
    assert halves.dropped["community"].tolist() == ["b", "a"]


def test_translations_follow_the_order_of_the_languages(corpus):
    swapped = relabel_communities(corpus, ["es", "en"], 1 - corpus.tagged.community_of_document)
    assert swapped.tagged.words["word"][swapped.translations["first"]].tolist() == ["banco"]
    with pytest.raises(InputError, match="all in one language"):
        relabel_communities(corpus, ["all"], np.zeros(6))

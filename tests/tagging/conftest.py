import pytest

from crossview.tagging import choose_tagger, tag_batch


@pytest.fixture(scope="session")
def tagged():
    """A function from a text to its (spelling in the text, lemma, tag) triples."""

    def tag(language, text, tagger=None):
        batch = tag_batch(tagger or choose_tagger("builtin", [language]), language, [text])
        tokens = zip(batch.word_of_token, batch.offset_of_token.tolist(), batch.length_of_token.tolist(), strict=True)
        return [(text[offset : offset + length], *batch.words[word]) for word, offset, length in tokens]

    return tag


@pytest.fixture(scope="session", params=["builtin", "spacy"])
def either(request):
    """Each tagger in turn, for English and Spanish."""
    pipelines = request.getfixturevalue("spacy_pipelines") if request.param == "spacy" else None
    return choose_tagger(request.param, ["en", "es"], pipelines)

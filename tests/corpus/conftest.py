import pandas as pd
import pytest

from crossview.corpus.intake import Intake
from crossview.dictionaries import read_dictionaries
from crossview.parallel import Workers
from crossview.reading import Document, TaggedToken
from crossview.tagging import word_kinds


def _document(number, label, text):
    name, _, language = label.rpartition(":")
    tokens, shown = [], ""
    for item in text.split():
        word, _, pos = item.partition("/")
        tokens.append(TaggedToken(word.lower(), pos or "NOUN", len(shown), len(word)))
        shown += f"{word} "
    return Document(str(number), name or language, language, shown, {}, tokens)


@pytest.fixture(scope="session")
def tagged_from():
    """Make a tagged corpus from {"name:language": ["word/TAG word ..."]}. A word without a tag is a noun."""

    def make(texts):
        documents = [_document(n, label, text) for label in texts for n, text in enumerate(texts[label], 1)]
        return Intake(documents, word_kinds()).tag(None, Workers())

    return make


@pytest.fixture(scope="session")
def pairs_from():
    """Make a dictionary of nouns from "first=second" pairs."""

    def make(text, languages=("en", "es"), **options):
        table = pd.DataFrame([pair.split("=") for pair in text.split()], columns=list(languages))
        return read_dictionaries(table.assign(pos="NOUN"), languages, **options)

    return make

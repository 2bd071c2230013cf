from itertools import combinations, product

import numpy as np
import pytest

from crossview.validation.agreement import agreement
from crossview.validation.exactness import CASES


def test_the_shares_are_those_of_the_pairs_counted_one_by_one():
    design, words = CASES["multiple-static-include"]
    random = np.random.default_rng(0)
    z, x = (random.integers(2, size=(20, len(own))) for own in words)
    table = agreement(design, words, np.hstack([z, x]))
    document, language = design.document_of_token, design.language_of_token.topic
    nouns, word = range(len(words.topic)), list(zip(language, words.topic, strict=True))

    def share(pairs, second=z):
        return np.mean([z[:, i] == second[:, j] for i, j in pairs], axis=0)

    same_document = [(i, j) for i, j in combinations(nouns, 2) if document.topic[i] == document.topic[j]]
    same_word = [(i, j) for i, j in combinations(nouns, 2) if word[i] == word[j]]
    linked = [
        (i, j) for i, j in product(nouns, nouns) for u, v in design.concepts if (word[i], word[j]) == ((0, u), (1, v))
    ]
    followers = zip(*np.nonzero(document.topic[:, None] == document.perspective), strict=True)
    assert table["any two nouns"].to_numpy() == pytest.approx(share(combinations(nouns, 2)))
    assert table["nouns of a document"].to_numpy() == pytest.approx(share(same_document))
    assert table["uses of a noun"].to_numpy() == pytest.approx(share(same_word))
    assert table["translations"].to_numpy() == pytest.approx(share(linked))
    assert table["noun and perspective word"].to_numpy() == pytest.approx(share(followers, x))
    assert table.equals(agreement(design, words, 1 - np.hstack([z, x])))

"""Families: perspective words of all languages, grouped by meaning. Together they have the power that each lacks."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.corpus.prepared import Corpus
from crossview.corpus.vocabulary import general_words

WORDS_IN_FAMILY = 15
"""On average, in each language."""
FEWEST_WORDS = 3


def find_families(corpus: Corpus) -> pd.DataFrame:
    """`row, family, centrality` of each perspective word that has a vector, by k-means. Empty without an encoder."""
    words, vectors = corpus.tagged.words, corpus.vectors
    usable = (words["kind"] == "perspective").to_numpy() & ~general_words(words)
    chosen = np.flatnonzero(usable[vectors.words]) if vectors else np.zeros(0, int)
    count = len(chosen) // (WORDS_IN_FAMILY * len(corpus.tagged.languages))
    if vectors is None or count < 2:
        return pd.DataFrame({"row": [], "family": [], "centrality": []}).astype({"row": int, "family": int})
    from sklearn.cluster import KMeans

    rows, values = vectors.words[chosen], vectors.values[chosen]
    weights = np.log1p(corpus.tagged.count_tokens(corpus.document_is_modelled)[rows])
    fitted = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(values, sample_weight=weights)
    centrality = weights * np.einsum("ij,ij->i", values, fitted.cluster_centers_[fitted.labels_])
    table = pd.DataFrame({"row": rows, "family": fitted.labels_, "centrality": centrality})
    return table.sort_values(["family", "centrality"], ascending=[True, False], ignore_index=True)


def family_terms(families: pd.DataFrame, lexicon: Lexicon, spellings: NDArray[np.object_]) -> Terms:
    """A family's words in one language are a term, named after the most central of them."""
    rows = families["row"].to_numpy()
    table = families.assign(word=spellings[rows], second=~lexicon.in_language[0, rows])[lexicon.testable[rows]]
    table = table[table.groupby(["family", "second"])["row"].transform("size") >= FEWEST_WORDS]
    terms = table.groupby(["family", "second"])
    names = [", ".join(own["word"].unique()[:FEWEST_WORDS]) for _, own in terms]
    return lexicon.terms(indicator(terms.ngroup(), table["row"], (len(names), len(spellings))), names)

"""How much of each language reaches the other through the dictionaries."""

import numpy as np
import pandas as pd

from crossview.corpus.prepared import Corpus


def word_table(corpus: Corpus) -> pd.DataFrame:
    """A row for each of `tagged.words`, with its `tokens` in the modelled documents and three flags.

    `modelled`: it is in the vocabulary. `translated`: a translation of it occurs in the other language's text.
    `linked`: such a translation is in the vocabulary too, so that the two can share a topic.
    """
    tagged = corpus.tagged
    tokens = np.zeros(len(tagged.words), np.int64)
    np.add.at(tokens, tagged.word_of_token[np.repeat(corpus.document_is_modelled, np.diff(tagged.document_start))], 1)
    pairs = corpus.translations[["first", "second"]].to_numpy(np.int64)
    translated, linked = np.zeros((2, len(tokens)), np.bool_)
    translated[pairs] = True
    linked[pairs[corpus.word_is_modelled[pairs].all(axis=1)]] = True
    return tagged.words.assign(tokens=tokens, modelled=corpus.word_is_modelled, translated=translated, linked=linked)


def coverage(corpus: Corpus) -> pd.DataFrame:
    """For each `language` and `kind`: the vocabulary's `words` and `tokens`, and how many of them are linked.

    The other columns are `linked_words`, `linked_tokens`, `word_share` and `token_share`. Empty with one language.
    """
    words = _modelled_words(corpus)
    table = (
        words.assign(linked_tokens=words["tokens"] * words["linked"])
        .groupby(["language", "kind"], as_index=False)
        .agg(
            words=("word", "size"),
            tokens=("tokens", "sum"),
            linked_words=("linked", "sum"),
            linked_tokens=("linked_tokens", "sum"),
        )
        .sort_values(["kind", "language"], ascending=[False, True], ignore_index=True)
    )
    return table.assign(
        word_share=table["linked_words"] / table["words"], token_share=table["linked_tokens"] / table["tokens"]
    )


def unmatched_words(corpus: Corpus) -> pd.DataFrame:
    """`language, kind, word, pos, tokens` of vocabulary words with no translation in the other language's text.

    The commonest come first. Empty with one language.
    """
    words = _modelled_words(corpus)
    unmatched = words.loc[~words["translated"], ["language", "kind", "word", "pos", "tokens"]]
    return unmatched.sort_values("tokens", ascending=False, kind="stable", ignore_index=True)


def _modelled_words(corpus: Corpus) -> pd.DataFrame:
    return word_table(corpus)[corpus.word_is_modelled & (len(corpus.tagged.languages) == 2)]

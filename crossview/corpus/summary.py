"""How much of each language reaches the others through translations."""

import numpy as np
import pandas as pd

from crossview.corpus.prepared import Corpus
from crossview.corpus.vocabulary import LOCAL_NAME, UNLINKED, linked_within


def word_table(corpus: Corpus) -> pd.DataFrame:
    """A row for each of `tagged.words`, with its `tokens` in the modelled documents and three flags.

    `modelled`: it is in the vocabulary. `translated`: a translation of it occurs in another language's text.
    `linked`: such a translation is in the vocabulary too, so that the two can share a topic.
    """
    tagged = corpus.tagged
    tokens = tagged.count_tokens(corpus.document_is_modelled)
    translated = linked_within(np.ones(len(tokens), np.bool_), corpus.translations)
    translated[corpus.shares["word"]] = True
    linked = linked_within(corpus.word_is_modelled, corpus.translations)
    return tagged.words.assign(tokens=tokens, modelled=corpus.word_is_modelled, translated=translated, linked=linked)


def coverage(corpus: Corpus) -> pd.DataFrame:
    """For each `language` and `kind`: the vocabulary's `words` and `tokens`, and how many of them are linked.

    `linked_words`, `linked_tokens`, `word_share` and `token_share` describe the vocabulary, which favours linked
    words. `text_share` judges the translations: it is the share of all tokens, modelled or not, that are `translated`.
    Empty with one language.
    """
    words = _words_to_translate(corpus)
    tokens = words["tokens"]
    counts = pd.DataFrame(
        {
            "words": words["modelled"],
            "tokens": tokens * words["modelled"],
            "linked_words": words["linked"],
            "linked_tokens": tokens * words["linked"],
            "all": tokens,
            "translated": tokens * words["translated"],
        }
    )
    table = counts.groupby([words["language"], words["kind"]]).sum().reset_index()
    table["word_share"] = table["linked_words"] / table["words"].clip(lower=1)
    table["token_share"] = table["linked_tokens"] / table["tokens"].clip(lower=1)
    table["text_share"] = table.pop("translated") / table.pop("all").clip(lower=1)
    return table.sort_values(["kind", "language"], ascending=[False, True], ignore_index=True)


def unmatched_words(corpus: Corpus) -> pd.DataFrame:
    """`language, kind, word, pos, tokens` of words with no translation in another language's text, commonest first.

    These are the words of the vocabulary, and those that a translation would bring into it. Empty with one language.
    """
    words = _words_to_translate(corpus)
    wanted = words["modelled"] | words.get("left_out", words["modelled"]).isin([LOCAL_NAME, UNLINKED])
    unmatched = words.loc[wanted & ~words["translated"], ["language", "kind", "word", "pos", "tokens"]]
    return unmatched.sort_values("tokens", ascending=False, kind="stable", ignore_index=True)


def share_rows(corpus: Corpus) -> pd.DataFrame:
    """`language, word, pos, tokens, translation, translation_pos, share, translation_language`, commonest first."""
    words = word_table(corpus)
    table = words[["language", "word", "pos", "tokens"]].take(corpus.shares["word"])
    other = words.take(corpus.shares["translation"])
    table = table.assign(
        translation=other["word"].array,
        translation_pos=other["pos"].array,
        share=corpus.shares["share"].array,
        translation_language=other["language"].array,
    )
    return table.sort_values(["language", "tokens"], ascending=[True, False], kind="stable", ignore_index=True)


def _words_to_translate(corpus: Corpus) -> pd.DataFrame:
    words = word_table(corpus)
    return words if len(corpus.tagged.languages) > 1 else words.iloc[:0]

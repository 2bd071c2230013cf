"""A dictionary's pairs among the words of one corpus."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossview.dictionaries.corrections import is_vetoed, word_class
from crossview.dictionaries.entries import ANY_POS
from crossview.dictionaries.weights import ADDED_SCORE, rank_pairs
from crossview.reading.languages import has_word_list
from crossview.reading.tokens import UNKNOWN_POS
from crossview.reading.words import normalise_word

# Dictionaries list these verbs with their pronoun (volverse), and taggers without it.
_REFLEXIVE = {"es": re.compile("(?<=[aeií]r)se$"), "pt": re.compile("(?<=r)-se$")}


def link_words(
    pairs: pd.DataFrame,
    words: pd.DataFrame,
    languages: Sequence[str],
    counts: ArrayLike | None = None,
    extra: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The pairs that join two of a corpus's words of one kind and part of speech, ranked among those words.

    Args:
        pairs: From `read_dictionaries`, for the same `languages`.
        words: `language, word, pos, kind`. A word tagged X, as those of ready lists are, fits any part of speech.
        counts: Each word's tokens. Of translations with equal scores, the commoner then ranks first.
        extra: More `first, second, pos, score`, to which the user's vetoes apply too.

    Returns:
        `first, second` (row numbers in `words`), `pos` (the dictionary's, PROPN if any sense is), `score`,
        `by_user, weight, first_rank, second_rank`. After removing rows, `rank_links` brings the last three up to date.
    """
    table = words[["language", "word", "pos", "kind"]].astype("string[pyarrow]").reset_index(drop=True)
    table = table.assign(pos=word_class(table["pos"]), row=table.index)
    vetoes = pairs.attrs.get("vetoes", ())
    pairs = pd.concat([pairs, extra], ignore_index=True)
    links = pd.DataFrame({column: pairs[column].astype("string[pyarrow]") for column in ("first", "second", "pos")})
    links = links.assign(pos=word_class(links["pos"]), listed_pos=links["pos"], score=pairs["score"])
    for side, language in zip(("first", "second"), languages, strict=True):
        own = table[table["language"] == language].drop(columns="language")
        links[side] = _corpus_spelling(links[side], links["pos"], own["word"], language)
        own = own.rename(columns={"word": side, "pos": f"{side}_pos", "row": f"{side}_row"})
        links = links.merge(own, on=[side] if side == "first" else [side, "kind"])
        tag = links[f"{side}_pos"]
        # A pair without a part of speech takes that of its first word, which the second must then have.
        links["class"] = links["class"] if side == "second" else links["pos"]
        links = links[(links["class"] == ANY_POS) | (tag == UNKNOWN_POS) | (tag == links["class"])]
        links["class"] = links["class"].mask((links["class"] == ANY_POS) & (tag != UNKNOWN_POS), tag)
    links = links[~is_vetoed(links.assign(pos=links["class"]), vetoes) | (links["score"] >= ADDED_SCORE)]
    links = links.assign(first=links["first_row"], second=links["second_row"], is_name=links["listed_pos"] == "PROPN")
    links = links.groupby(["first", "second"], sort=False, as_index=False).agg(
        pos=("listed_pos", "first"), is_name=("is_name", "any"), score=("score", "sum")
    )
    is_name = links.pop("is_name")
    links = links.assign(pos=links["pos"].mask(is_name, "PROPN"), by_user=links["score"] >= ADDED_SCORE)
    links = rank_links(links, np.ones(len(words)) if counts is None else counts)
    links = links.sort_values(["first", "first_rank"], ignore_index=True)
    return links.astype(dict.fromkeys(["first", "second", "first_rank", "second_rank"], np.int32))


def rank_links(links: pd.DataFrame, counts: ArrayLike) -> pd.DataFrame:
    """`rank_pairs` among a corpus's words, where the commoner pair wins a tie."""
    tokens = np.asarray(counts, float)
    return rank_pairs(links.iloc[np.argsort(-tokens[links["first"]] * tokens[links["second"]], kind="stable")])


def lemmas_of(forms: list[str], language: str) -> list[str]:
    """Each form's lemma in simplemma's list, or else the form itself."""
    if not has_word_list(language):
        return forms
    from simplemma.strategies import DictionaryLookupStrategy

    lookup = DictionaryLookupStrategy()
    lemma = {form: normalise_word(lookup.get_lemma(form, language) or form) for form in set(forms)}
    return [lemma[form] for form in forms]


def _corpus_spelling(listed: pd.Series, pos: pd.Series, corpus_words: pd.Series, language: str) -> pd.Series:
    """Where the corpus lacks a word as it is listed, try its lemma.

    Lists without parts of speech, such as MUSE, hold inflected forms. A word that the corpus has stays as it is,
    or the noun "estado" would become the verb "estar".
    """
    absent = ~listed.isin(set(corpus_words.tolist()))
    spelling = listed.copy()
    inflected = absent & (pos == ANY_POS)
    if inflected.any():
        spelling[inflected] = lemmas_of(listed[inflected].tolist(), language)
    if language in _REFLEXIVE:
        verbs = absent & (pos == "VERB")
        spelling[verbs] = [_REFLEXIVE[language].sub("", verb) for verb in listed[verbs].tolist()]
    return spelling

"""Named groups of words, such as verbs of motion and verbs of size, each tested as one word."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from crossview.contrasts.multiplicity import benjamini_hochberg, upper_tail
from crossview.contrasts.result import GROUP_PAIR_COLUMNS
from crossview.contrasts.score import Z_95
from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.corpus.prepared import Corpus
from crossview.errors import InputError
from crossview.progress import log
from crossview.translation.shares import relative_frequencies

Groups: TypeAlias = str | PathLike[str] | pd.DataFrame | Mapping[str, Iterable[str]]

MAX_GROUPS = 200
_OPTIONAL = ("language", "pos")


def read_groups(groups: Groups, corpus: Corpus) -> pd.DataFrame:
    """`group, row` for each row of `tagged.words` that a group names."""
    from crossview.reading.columns import match_column
    from crossview.reading.tables import read_table
    from crossview.reading.words import normalise_word

    if isinstance(groups, Mapping):
        lists = {name: words.split() if isinstance(words, str) else words for name, words in groups.items()}
        groups = pd.DataFrame([(name, word) for name in lists for word in lists[name]], columns=["group", "word"])
    table = read_table(groups, ("group", "word"), expected=_OPTIONAL).dropna(subset="word")
    if table.empty:
        raise InputError("The table of groups has no words.")
    if table["group"].isna().any():
        raise InputError(
            f"The word {table['word'][table['group'].isna()].iloc[0]!r} has no group: name one on every row."
        )
    listed = pd.DataFrame({"group": table["group"].astype(str), "word": table["word"].astype(str).map(normalise_word)})
    if listed["group"].nunique() > MAX_GROUPS:
        raise InputError(f"There are {listed['group'].nunique():,} groups of words; the limit is {MAX_GROUPS}.")
    words = corpus.tagged.words.assign(row=np.arange(len(corpus.tagged.words)))
    for frame in (listed, words):
        frame["word"] = frame["word"].str.replace("_", " ")
    found = listed.reset_index(names="line").merge(
        words[words["kind"] == "perspective"].astype({"word": str}), on="word"
    )
    for name in _OPTIONAL:
        if (column := match_column(table.columns, name)) is not None:
            wanted = table[column].astype("string").str.casefold()[found["line"]].reset_index(drop=True)
            keep = wanted.isna() | (wanted == found[name].astype(str).str.casefold())
            found = found[keep.to_numpy(bool)].reset_index(drop=True)
    if empty := sorted(set(listed["group"]) - set(found["group"])):
        raise InputError(
            f"No word of the group {empty[0]!r} is a perspective word of this corpus. Give one lemma a row, "
            f"with a language among {', '.join(corpus.tagged.languages)} and a pos such as VERB, or with neither."
        )
    if missing := listed["word"][~listed.index.isin(found["line"])].unique().tolist():
        log.warning("Left out of their groups, as they are no perspective words of this corpus: %s", ", ".join(missing))
    # A few quoted tokens of "fall" do not make it a word of Spanish.
    rates = relative_frequencies(words["language"], corpus.tagged.count_tokens(corpus.document_is_modelled))
    rate = pd.Series(rates[found["row"]]).groupby([found["line"], found["language"]]).transform("sum")
    return found.loc[rate >= rate.groupby(found["line"]).transform("max") / 10, ["group", "row"]]


def group_terms(listed: pd.DataFrame, lexicon: Lexicon) -> Terms:
    """A group is tested in both directions. If it has words in only one language, it takes their translations."""
    number, names = pd.factorize(listed["group"])
    terms = lexicon.terms(indicator(number, listed["row"], (len(names), len(lexicon.testable))), list(names))
    comparable = np.all([side.sum(axis=1) > 0 for side in terms.members], axis=0)
    for name in names[~comparable]:
        log.warning("The group %r has no counterpart in one of two languages, and is not tested between them.", name)
    return replace(terms, direction=0 * terms.direction).take(np.flatnonzero(comparable))


def compare_groups(groups: pd.DataFrame) -> pd.DataFrame:
    """For each two groups in a topic, the difference of their log ratios, taken as independent."""
    rows = groups[groups["scope"] == "topic"].drop_duplicates(["pair", "term", "topic"])
    rows = rows.assign(error=(rows["log2_high"] - rows["log2_low"]) / (2 * Z_95))
    both = rows.merge(rows, on=["pair", "topic"], suffixes=("", "_against"))
    # Every two groups come twice. Keep the order that leads with the group whose own ratio is the larger.
    both = both[both["log2_ratio"] > both["log2_ratio_against"]]
    sign = np.where(both["community"] == both["community_against"], 1, -1)
    both = both.assign(log2_ratio=both["log2_ratio"] - sign * both["log2_ratio_against"])
    error = np.hypot(both["error"], both["error_against"])
    p = 2 * upper_tail(np.abs(both["log2_ratio"] / error))
    table = both.assign(
        group=both["word"],
        against=both["word_against"],
        log2_low=both["log2_ratio"] - Z_95 * error,
        log2_high=both["log2_ratio"] + Z_95 * error,
        p=p,
        q=benjamini_hochberg(p),
    )
    return table.sort_values("p", kind="stable", ignore_index=True)[GROUP_PAIR_COLUMNS]

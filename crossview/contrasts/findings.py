"""One pair's tests as rows of a table, and from all pairs' rows to findings."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts import doubts
from crossview.contrasts.comparison import Comparison
from crossview.contrasts.multiplicity import benjamini_hochberg
from crossview.contrasts.pairs import THE_REST
from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.scan import Scan
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.terms import Lexicon, Terms
from crossview.corpus.prepared import Corpus

_WORDS_LISTED = 5


class PairTests:
    """Tests terms between the two communities that `names` gives."""

    def __init__(
        self,
        corpus: Corpus,
        names: Sequence[str],
        lexicon: Lexicon,
        comparison: Comparison,
        settings: ContrastSettings,
        pool: Executor,
    ) -> None:
        self.corpus, self.names, self.lexicon = corpus, np.array(names, object), lexicon
        self.comparison, self.settings, self.pool = comparison, settings, pool
        self.spellings = lexicon.spellings

    def margin(self, table: str) -> float:
        """The ratio that a difference must be shown to exceed, where errors of translation could pass for one.

        A dictionary alone gives rough shares, and a family or group has tokens enough to make a small error count.
        """
        if not self.lexicon.translated:
            return 1
        if table != "words":
            return self.settings.least_ratio**0.5
        return self.settings.least_ratio if self.corpus.vectors is None else 1

    def p_values(self, terms: Terms, table: str) -> pd.DataFrame:
        return Scan(self.comparison.balance, terms, self.pool).p_values(self.settings, self.margin(table))

    def rows(self, terms: Terms, table: str) -> pd.DataFrame:
        """A row for each term and side, in the window that says most. `table` is `words`, `families` or `groups`.

        Groups also get a row with no p for each other topic.
        """
        scan = Scan(self.comparison.balance, terms, self.pool)
        rows = scan.p_values(self.settings, self.margin(table))
        if table == "groups":
            topics = pd.DataFrame({"window": 1 + np.arange(self.comparison.mixtures.shape[1])})
            cells = (
                rows[["term"]].drop_duplicates().merge(topics, "cross").merge(pd.DataFrame({"side": [0, 1]}), "cross")
            )
            rows = pd.concat([rows, cells], ignore_index=True)
        if self.names[1] == THE_REST:
            rows = rows[rows["side"] == 0]
        rows = rows.join(scan.figures(rows))
        least = self.settings.least_tokens
        rows = rows[rows["p"].notna() | ((rows["z"] > 0) & (rows["count"] + rows["versus_count"] >= least))]
        totals = self.comparison.balance.units.totals
        rows = rows.assign(
            community=self.names[rows["side"]],
            versus=self.names[1 - rows["side"]],
            test="documents",
            translated=terms.translated,
            weight=np.sqrt(terms.tokens(totals).sum(axis=0))[rows["term"]],
            **self._places(scan, rows),
            **describe_terms(self.lexicon, terms, rows, totals),
        )
        return rows.join(self._doubts(scan, rows[2 * rows["p"] <= FINDING_LEVEL], table))

    def _places(self, scan: Scan, rows: pd.DataFrame) -> dict[str, NDArray]:
        """A row in a subject or the whole corpus goes under the topic that most of its tokens there are on."""
        comparison, units = self.comparison, self.comparison.balance.units
        term, side, window = (rows[name].to_numpy() for name in ("term", "side", "window"))
        by_topic = np.array([scan.in_topics(own, comparison.mixtures) for own in (0, 1)])
        rates = by_topic.sum(axis=0) / np.maximum(comparison.topic_sizes[0], 1)
        scope = comparison.scope(window)
        topic = np.where(scope == "topic", window - 1, (rates[term] * comparison.topic_sizes[window]).argmax(axis=1))
        windows, key = np.unique(window, return_inverse=True)
        nouns = [[comparison.subject_words(each, own) for own in (0, 1)] for each in windows]
        names = [[", ".join(self.spellings[own[:3]]) for own in both] for both in nouns]
        return {
            "scope": scope,
            "topic": topic,
            "topic_share": by_topic[side, term, topic] / np.maximum(scan.terms.tokens(units.totals)[side, term], 1),
            "subject": np.array(names, object).reshape(-1, 2)[key, side],
            "subject_rows": np.array([_numbers(np.union1d(*both)) for both in nouns], object)[key],
        }

    def _doubts(self, scan: Scan, rows: pd.DataFrame, table: str) -> pd.DataFrame:
        """What is known against rows that could be findings. A row's q cannot be lower than its `least_q`."""
        found = pd.DataFrame(
            {"least_q": 0.0, "sources": np.nan, "sources_agreeing": np.nan, "doubt": "", "instead": "", "leaning": ""},
            rows.index,
        )
        if rows.empty:
            return found

        def doubt(p: pd.Series, reason: str | pd.Series) -> None:
            found["least_q"] = np.maximum(found["least_q"], p)
            found["doubt"] = found["doubt"].mask(p > FINDING_LEVEL, reason)

        if self.corpus.source_of_document is not None:
            sources = doubts.by_source(scan, rows)
            found[["sources", "sources_agreeing"]] = sources[["sources", "sources_agreeing"]]
            doubt(sources["p"], f"rests on one {self.corpus.source_column}")
        if table == "families":
            members = doubts.by_member(scan, rows, self.lexicon)
            found["leaning"] = members["leaning"].map(self._spell, na_action="ignore")
            doubt(members["p"], "rests on one word")
        if self.corpus.vectors is not None:
            others = doubts.by_substitute(scan, rows, self.lexicon, self.corpus.vectors)
            found["instead"] = others["instead"].map(self._spell, na_action="ignore")
            if scan.terms.translated and table != "groups":
                reasons = others["synonym"].map(lambda row: f"may be translated by {self.spellings[row]}")
                doubt((others["synonym"] >= 0).astype(float), reasons)
        return found

    def _spell(self, rows: list[int]) -> str:
        return ", ".join(list(dict.fromkeys(self.spellings[rows]))[:_WORDS_LISTED])


def describe_terms(
    lexicon: Lexicon, terms: Terms, rows: pd.DataFrame, totals: NDArray[np.float64]
) -> dict[str, NDArray]:
    """The columns that say what was counted for each row's `term`, which its `side` uses more."""
    spellings, tags = lexicon.spellings, lexicon.tags
    keys, key = np.unique(2 * rows["term"].to_numpy(int) + rows["side"].to_numpy(int), return_inverse=True)
    described = []
    for term, side in (divmod(each, 2) for each in keys.tolist()):
        (own, _), (other, tokens) = terms.words(side, term, totals), terms.words(1 - side, term, totals)
        shares: dict[str, float] = {}
        for word, share in zip(spellings[other], tokens / max(tokens.sum(), 1e-9), strict=True):
            shares[word] = shares.get(word, 0) + share
        listed = sorted(
            (word for word in shares if terms.translated and shares[word] >= 0.02), key=lambda w: -shares[w]
        )
        name, pos = (spellings[own[0]], tags[own[0]]) if terms.names is None else (terms.names[term], "")
        translations = ", ".join(listed), ", ".join(f"{shares[word]:.2f}" for word in listed)
        members = ", ".join(dict.fromkeys(spellings[own]))
        described.append((name, pos, *translations, members, _numbers(own), _numbers(other)))
    columns = ("word", "pos", "translations", "translation_shares", "members", "word_rows", "versus_rows")
    return dict(zip(columns, np.array(described, object).reshape(-1, len(columns))[key].T, strict=True))


def _numbers(rows: NDArray[np.integer]) -> str:
    return " ".join(map(str, rows.tolist()))


def stack(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    parts = list(parts)
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def correct(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `q` and `kind` to all pairs' rows, and make `p` two-sided. A term stays twice only with two findings."""
    tested = rows[rows["p"].notna()]
    p = np.minimum(2 * tested["p"], 1)
    q = np.max([benjamini_hochberg(tested["p"], tested["weight"]), p, tested["least_q"].fillna(0)], axis=0)
    found, particular = q <= FINDING_LEVEL, tested["translated"].to_numpy(bool, copy=True)
    particular[found] |= benjamini_hochberg(2 * tested["p_relative"][found]) <= FINDING_LEVEL
    tested = tested.assign(p=p, q=q, found=found, kind=np.where(particular, "topic", "overall"))
    tested = tested.sort_values(["found", "p", "z"], ascending=[False, True, False], kind="stable")
    tested = tested[tested["found"] | ~tested.duplicated(["pair", "term"])]
    # Findings that are particular to a topic come first.
    tested = tested.iloc[np.lexsort((tested["found"] & (tested["kind"] == "overall"), ~tested["found"]))]
    both = stack([tested, rows[rows["p"].isna()].assign(kind="topic", q=np.nan)])
    texts = dict.fromkeys(("doubt", "instead", "leaning"), "")
    return (
        both.drop_duplicates(["pair", "term", "window", "side"], ignore_index=True)
        .astype(dict.fromkeys(texts, object))
        .fillna(texts)
    )

"""What the page holds besides contrasts: topic shares, keywords, choices of noun, and nouns' sketches."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from crossview.contrasts import sketch
from crossview.contrasts.pairs import choose_pairs
from crossview.contrasts.result import FINDING_LEVEL, Contrasts
from crossview.contrasts.study.covariates import read_covariates, read_time
from crossview.contrasts.study.documents import token_matrix
from crossview.contrasts.study.prevalence import TopicShares
from crossview.corpus import Corpus
from crossview.errors import InputError
from crossview.report.detail import Detail
from crossview.report.documents import Citations
from crossview.report.evidence import find_evidence
from crossview.report.findings import add_evidence, page_rows, with_ratios
from crossview.report.glossary import Glossary
from crossview.report.labels import Labels
from crossview.training.mixtures import NounTopics
from crossview.training.model import Model

KEYWORD_LINES = 4
WORDS_IN_RELATION = 12
# A sketch searches the whole text for every pair, so a larger run gets fewer that the user did not ask for.
MOST_SKETCHES = 12
SKETCH_TOKENS = 10_000_000
SKETCH_PAIRS = 40
_WORD = ["community", "versus", "word", "pos"]

Communities = list[dict[str, Any]]


def with_merged_shares(contrasts: Contrasts, model: Model, labels: Labels) -> Contrasts:
    """Shares are estimated again for merged topics, since intervals cannot be added up."""
    if not labels.merges or contrasts.prevalence.empty:
        return contrasts
    corpus, summary, mixtures = model.corpus, contrasts.summary, contrasts.mixtures
    if mixtures is None:
        mixtures = NounTopics(model, model.reported, 1).mixtures(token_matrix(corpus))
    kept, pairs = np.unique(labels.merged_into), choose_pairs(corpus, summary["pairs"])
    merged = csr_array(mixtures) @ labels.adding[:, kept]
    shares = TopicShares(corpus, merged, pairs, read_covariates(corpus, summary["adjust"], pairs))
    time = read_time(corpus, summary["over"]) if summary["over"] else None
    tables = {"prevalence": shares.table(time)} | ({"prevalence_over": shares.curves(time)} if time else {})
    renumbered: dict[str, Any] = {name: own.assign(topic=kept[own["topic"]]) for name, own in tables.items()}
    return replace(contrasts, **renumbered)


def covariate_steps(corpus: Corpus, summary: dict[str, Any]) -> dict[str, str]:
    """What the slope of each column of numbers or dates is given for."""
    kinds = dict(summary.get("adjust", {}))
    if over := summary.get("over"):
        kinds[over] = read_time(corpus, over).kind
    return {name: f"{'year' if kind == 'dates' else 'unit'} of “{name}”" for name, kind in kinds.items()}


def share_rows(contrasts: Contrasts, communities: Communities, detail: Detail) -> list[dict[str, Any]]:
    """Over the limit, the largest topics' shares and the smallest p-values are kept."""
    table = contrasts.prevalence.dropna(subset="estimate").drop(columns=["se", "model_topic"])
    untested = table["p"].isna()
    kept = table[untested].index[: detail.pairs].union(table[~untested].sort_values("p").index[: detail.pairs])
    return page_rows(table.loc[kept], communities)


def add_changes(rows: list[dict[str, Any]], contrasts: Contrasts, table: str, communities: Communities) -> None:
    """With `--over`, give findings their `periods` and their `change`. `table` is `keywords` or `contrasts`."""
    if not contrasts.summary.get("over"):
        return
    by_word = {
        tuple(row[name] for name in _WORD): row for row in rows if row.get("section") in (None, "topic", "overall")
    }
    for row in rows:
        row |= {"periods": [], "change": ""}
    for period in page_rows(with_ratios(contrasts.words_over.query("table == @table")), communities):
        if found := by_word.get(tuple(period[name] for name in _WORD)):
            found["periods"].append({name: period[name] for name in ("label", "ratio", "low", "high")})
    for trend in page_rows(contrasts.word_trends.query("table == @table"), communities):
        if found := by_word.get(tuple(trend[name] for name in _WORD)):
            found["change"] = trend["change"] or ""


def keyword_rows(
    model: Model, contrasts: Contrasts, communities: Communities, detail: Detail, citations: Citations
) -> list[dict[str, Any]]:
    """Each pair's first keywords. The very first have `sides`, with concordance lines."""
    found = contrasts.keyword_findings
    turn = found.groupby(["community", "versus"]).cumcount().to_numpy()
    table = found.iloc[np.sort(np.argsort(turn, kind="stable")[: detail.keywords])].reset_index(drop=True)
    rows, first = page_rows(with_ratios(table), communities), table.head(detail.others)
    asked = first.assign(topic=0, test="documents", scope="corpus", versus_rows=_counterparts(model.corpus, first))
    evidence = find_evidence(model, asked, lines=min(KEYWORD_LINES, detail.lines), nouns=0)
    add_evidence(rows[: len(first)], evidence, [], communities, citations)
    add_changes(rows, contrasts, "keywords", communities)
    return rows


def _counterparts(corpus: Corpus, keywords: pd.DataFrame) -> list[str]:
    """The rows of the words that each keyword was compared with: its own, or those that it translates."""
    words, shares = corpus.tagged.words["word"].to_numpy(object), corpus.shares
    sources = (
        shares[shares["translation"].isin(keywords["word_rows"].astype(int))].groupby("translation")["word"].agg(list)
    )
    return [
        " ".join(str(other) for other in sources.get(int(row), []) if words[other] in listed.split(", "))
        if listed
        else row
        for row, listed in zip(keywords["word_rows"], keywords["translations"].fillna(""), strict=True)
    ]


def choice_rows(contrasts: Contrasts, communities: Communities, detail: Detail) -> list[dict[str, Any]]:
    """All members of the first sets of nouns in which a pair's choice differs."""
    table = contrasts.noun_choice
    sides = np.sort(table[["community", "versus"]].to_numpy(str), axis=1)
    number = table.groupby([table["nouns"], sides[:, 0], sides[:, 1]], sort=False).ngroup()
    differing = number[table["q"] <= FINDING_LEVEL].unique()[: detail.others // 2]
    return page_rows(with_ratios(table[number.isin(differing)]), communities)


def sketch_nouns(model: Model, contrasts: Contrasts, labels: Labels, asked: Sequence[str]) -> list[pd.DataFrame]:
    """The sketches of the nouns that were `asked` for, and of a few that lead the results and the largest topics."""
    pairs = contrasts.summary["pairs"]
    sketches = [sketch(model, noun, pairs=pairs) for noun in asked]
    room = min(SKETCH_TOKENS // len(model.corpus.tagged.word_of_token), MOST_SKETCHES, SKETCH_PAIRS // len(pairs))
    nouns = model.topics[(model.topics["pos"] == "NOUN") & model.topics["topic"].isin(list(labels.shown))]
    candidates = _in_turns(
        nouns.sort_values("count", ascending=False, kind="stable").drop_duplicates("topic")["word"],
        contrasts.noun_choice.query("q <= @FINDING_LEVEL")["word"],
        contrasts.keyword_findings.query("pos == 'NOUN'")["word"],
    )
    for noun in islice((noun for noun in candidates if noun not in _named(sketches)), room):
        with suppress(InputError):
            sketches.append(sketch(model, noun, pairs=pairs))
    return [table for table in sketches if len(table)]


def _in_turns(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def _named(sketches: list[pd.DataFrame]) -> list[str]:
    """The nouns that some sketches are of, in every language."""
    names = (name for table in sketches for name in pd.unique(table[["noun", "versus_noun"]].to_numpy().ravel()))
    return list(dict.fromkeys(noun for name in names for noun in name.split(", ") if noun))


def describe_sketch(table: pd.DataFrame, communities: Communities, glossary: Glossary) -> dict[str, Any]:
    """For each pair and relation, the findings and then the commonest words that lean to each side."""
    ordered = table.assign(chance=~(table["q"] <= FINDING_LEVEL)).sort_values(
        ["chance", "count"], ascending=[True, False]
    )
    shown = ordered.groupby(["community", "versus", "relation"]).head(WORDS_IN_RELATION).drop(columns="chance")
    shown = shown.reset_index(drop=True).assign(gloss=glossary(shown))
    return {"nouns": _named([table]), "rows": page_rows(with_ratios(shown), communities)}

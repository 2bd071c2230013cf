"""All the tables of a study, from a trained model."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from crossview.contrasts.analysis import find_contrasts
from crossview.contrasts.comparison import Balance
from crossview.contrasts.findings import PairTests
from crossview.contrasts.pairs import Pair, choose_pairs, names_of
from crossview.contrasts.result import (
    FINDING_LEVEL,
    KEYWORD_COLUMNS,
    NOUN_CHOICE_COLUMNS,
    WORDS_OVER_COLUMNS,
    Contrasts,
)
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.study.covariates import Column, Covariates, read_covariates, read_time
from crossview.contrasts.study.documents import token_matrix
from crossview.contrasts.study.keywords import choice_rows, keyword_rows, near_synonyms
from crossview.contrasts.study.periods import period_rows, word_trends
from crossview.contrasts.study.prevalence import TopicShares
from crossview.contrasts.study.rates import KEYWORD_MARGIN, Sides, corrected, each_pair
from crossview.contrasts.units import Units, make_units
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.training.mixtures import NounTopics
from crossview.training.model import Model


def find_differences(
    model: Model,
    *,
    adjust: str | Iterable[str] = (),
    over: str | None = None,
    test: str = "documents",
    pairs: Iterable[Sequence[str]] | None = None,
    stop_words: Collection[str] = (),
    settings: ContrastSettings = ContrastSettings(),  # noqa: B008
    threads: int | None = None,
    **options: Any,
) -> Contrasts:
    """What `find_contrasts` gives, whose options this takes, with keywords, choice of noun and topic shares.

    Args:
        adjust: Columns of numbers, dates or categories to hold equal in every table.
        over: A column of numbers or dates, over which shares and findings are followed.

    Example:
        >>> result = find_differences(model, adjust=["year"], over="year")
        >>> result.prevalence.query("kind == 'difference' and q <= 0.05")
    """
    corpus, pairs = model.corpus, pairs and list(pairs)
    chosen = choose_pairs(corpus, pairs, with_rest=test == "documents")
    pair_named = {tuple(names_of(corpus, pair)): pair for pair in chosen}
    covariates, time = read_covariates(corpus, adjust, chosen), read_time(corpus, over) if over else None
    check_adjustable(test, covariates.kinds)
    features, synonyms = covariates.features, near_synonyms(corpus, stop_words, settings.least_tokens)
    keywords, choices = [], []

    def add_words(sides: Sides, units: Units, like: Balance | None) -> None:
        keywords.append(keyword_rows(sides, units, stop_words, like))
        choices.append(choice_rows(sides, units, synonyms))

    def extend(tests: PairTests) -> dict[str, pd.DataFrame]:
        pair, like = pair_named[tuple(tests.names)], tests.comparison.balance
        add_words(Sides(corpus, pair, tests.lexicon, features, settings, tests.pool), like.units, like)
        return {}

    options |= {"test": test, "pairs": pairs, "stop_words": stop_words, "settings": settings, "threads": threads}
    result = find_contrasts(model, covariates=features, extend=extend, **options)
    with threadpool_limits(1), ThreadPoolExecutor(1) as pool:
        if result.mixtures is None:  # The paper's test has no units or mixtures of its own to lend.
            for sides in each_pair(corpus, chosen, features, settings, pool):
                add_words(sides, make_units(corpus, sides.pair), None)
            mixtures = NounTopics(model, model.reported, Workers(threads).cores).mixtures(token_matrix(corpus))
        else:
            mixtures = csr_array(result.mixtures)
        shares = TopicShares(corpus, mixtures, chosen, covariates)
        result = replace(
            result,
            keywords=corrected(keywords, corpus).reindex(columns=KEYWORD_COLUMNS),
            noun_choice=corrected(choices, corpus).reindex(columns=NOUN_CHOICE_COLUMNS),
            prevalence=shares.table(time),
        )
        if time is not None:
            words = _words_over(model, result, chosen, mixtures, covariates, time, settings, pool)
            result = replace(
                result,
                prevalence_over=shares.curves(time),
                words_over=words.sort_index(kind="stable", ignore_index=True)[WORDS_OVER_COLUMNS],
                word_trends=word_trends(words),
            )
    return replace(result, summary=_summary(result, covariates, time, len(corpus.tagged.languages) > 1))


def check_adjustable(test: str | None, adjust: Collection[str]) -> None:
    if test == "paper" and adjust:
        raise InputError("The paper's test cannot adjust for anything. Add --test documents, or leave out --adjust.")


def _words_over(
    model: Model,
    result: Contrasts,
    pairs: list[Pair],
    mixtures: csr_array,
    covariates: Covariates,
    time: Column,
    settings: ContrastSettings,
    pool: Executor,
) -> pd.DataFrame:
    keywords = result.keyword_findings.assign(table="keywords", topic=np.nan)
    contrasts = result.findings.query("test == 'documents'").assign(table="contrasts")
    keywords.index, contrasts.index = pd.RangeIndex(len(keywords)), pd.RangeIndex(len(contrasts)) + len(keywords)
    parts = []
    for sides in each_pair(model.corpus, pairs, covariates.features, settings, pool):
        units = make_units(model.corpus, sides.pair)
        parts += [period_rows(sides, units, time, keywords), period_rows(sides, units, time, contrasts, mixtures)]
    return pd.concat([part for part in parts if len(part)] or parts[:1]).astype({"topic": "Int64"})


def _summary(result: Contrasts, covariates: Covariates, time: Column | None, translated: bool) -> dict[str, Any]:
    units = "clusters" if result.summary["clustered"] else "documents"
    sentences = [
        f"For keywords, the score test compared each word's share of all tagged words, with {units} as the independent "
        "units. Within a language, a word whose share differed was then tested on its dispersion over passages "
        f"(Egbert and Biber 2019). The {len(result.keywords):,} words were corrected for the false-discovery rate.",
        translated and f"Across languages, a keyword's ratio had to be shown to exceed {KEYWORD_MARGIN}.",
        len(result.noun_choice)
        and "Nouns were put in sets by average linkage of the encoder's vectors, and compared as shares of their set.",
        "Each document's topic shares, inferred from its topic words, were regressed on its community by least "
        "squares, with bias-reduced robust standard errors (Bell and McCaffrey 2002).",
        covariates.kinds and f"All comparisons were adjusted for {', '.join(covariates.kinds)}.",
        time
        and f"Change over {time.name} was tested as a linear trend, and shares are drawn as natural cubic splines.",
    ]
    return result.summary | {
        "adjust": covariates.kinds,
        "over": time and time.name,
        "keyword_findings": len(result.keyword_findings),
        "noun_choice_findings": int((result.noun_choice["q"] <= FINDING_LEVEL).sum()),
        "topics_differing": result.share_findings["topic"].nunique(),
        "study_methods": " ".join(sentence for sentence in sentences if sentence),
    }

"""The whole analysis of a trained model."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from crossview.contrasts.agreement import agrees
from crossview.contrasts.by_tokens import paired_terms
from crossview.contrasts.communities import Sample, read_samples
from crossview.contrasts.comparison import Comparison
from crossview.contrasts.findings import benjamini_hochberg, classify, in_reading_order, withdraw_contradictions
from crossview.contrasts.groups import Groups, compare_groups, group_terms, read_groups
from crossview.contrasts.methods import describe_methods
from crossview.contrasts.mixtures import topic_word_mixtures
from crossview.contrasts.pairs import Pair, choose_pairs
from crossview.contrasts.regression import Regression
from crossview.contrasts.result import CONTRAST_COLUMNS, FINDING_LEVEL, NO_COUNTERPART_COLUMNS, Contrasts, check_test
from crossview.contrasts.subjects import Subjects
from crossview.contrasts.terms import MIN_TOKENS, Terms, has_counterpart, translation_matrix, word_terms
from crossview.parallel import Workers
from crossview.progress import log, progress_bar
from crossview.training.model import Chain, Model


def find_contrasts(
    model: Model,
    *,
    test: str = "documents",
    pairs: Iterable[Sequence[str]] | None = None,
    groups: Groups | None = None,
    stop_words: Collection[str] = (),
    threads: int | None = None,
) -> Contrasts:
    """Test every perspective word in every shared topic, between every two communities.

    Args:
        test: `documents`, or `paper` for the published test, which gives many false findings.
        pairs: Compare only these pairs of communities, each as two names or as `"A,B"`.
        groups: Words to test together: a file or DataFrame with `group, word` and optionally `language, pos`,
            or a mapping from each group's name to its words.
        stop_words: Lemmas that are not tested.

    Example:
        >>> result = find_contrasts(model, groups={"motion": ["rise", "fall", "subir", "caer"]})
        >>> result.findings.query("kind == 'topic'")
    """
    check_test(test)
    cores = Workers(threads).cores
    corpus, words = model.corpus, model.corpus.tagged.words
    chosen = choose_pairs(corpus, pairs)
    listed = None if groups is None else read_groups(groups, corpus)
    samples = read_samples(corpus, {community for pair in chosen for community in pair})
    testable = ((words["kind"] == "perspective") & ~words["word"].isin(list(stop_words))).to_numpy()
    make_terms = paired_terms if test == "paper" else word_terms

    def terms_of(pair: Pair) -> list[Terms]:
        """The pair's words and its groups."""
        sides = (samples[pair[0]], samples[pair[1]])
        single = make_terms(corpus, *sides, testable)
        return [single, single.take(np.arange(0)) if listed is None else group_terms(corpus, listed, *sides)]

    terms = {pair: terms_of(pair) for pair in chosen}

    (table, group_table), one_sided, mixtures = _test_chains(model, samples, terms, test, cores)
    if test == "documents":
        table = withdraw_contradictions(table, translation_matrix(corpus))
    if table.empty:
        log.warning("No word has enough evidence for a test. Train with fewer topics, or on more documents.")
    found = table["kind"][table["listed"] & (table["q"] <= FINDING_LEVEL)]
    summary = {
        "test": test,
        "pairs": [[samples[community].name for community in pair] for pair in chosen],
        "clustered": test == "documents" and any(sample.clustered for sample in samples.values()),
        "chains": len(model.chains),
        "tests": len(table),
        "topic_findings": int((found == "topic").sum()),
        "overall_findings": int((found == "overall").sum()),
    }
    translated = {g for pair in chosen for g in pair if samples[pair[0]].language != samples[pair[1]].language}
    return Contrasts(
        table=in_reading_order(table)[CONTRAST_COLUMNS],
        groups=in_reading_order(group_table)[CONTRAST_COLUMNS],
        group_pairs=compare_groups(group_table),
        no_counterpart=_no_counterpart(model, [samples[community] for community in sorted(translated)], testable),
        one_sided_topics=one_sided,
        summary=summary | {"methods": describe_methods(summary, bool(translated))},
        mixtures=mixtures if test == "documents" else None,
    )


def _test_chains(
    model: Model, samples: Mapping[int, Sample], terms: Mapping[Pair, list[Terms]], test: str, cores: int
) -> tuple[list[pd.DataFrame], pd.DataFrame, csr_array]:
    """The reported chain's tables of words and of groups, its topics that were not compared, and its mixtures."""
    names = model.corpus.tagged.words[["word", "pos"]].to_numpy(object)
    perspective = (model.corpus.tagged.words["kind"] == "perspective").to_numpy()
    subjects_of = cache(partial(Subjects, model))
    bar = progress_bar("Testing contrasts", len(model.chains) * len(terms))
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool, bar as advance:

        def comparisons(chain: Chain, mixtures: csr_array) -> Iterator[tuple[Comparison, list[Terms]]]:
            # The regressions cost the cube of their topics, so those that no document has are left out.
            topics = np.flatnonzero(mixtures.sum(axis=0)) if mixtures.nnz else np.arange(1)
            mixtures = mixtures[:, topics] if len(topics) < model.topic_count else mixtures
            fitted = pool.map(lambda sample: Regression(sample, mixtures[sample.documents]), samples.values())
            sides = dict(zip(samples, fitted, strict=True))
            for (first, second), families in terms.items():
                languages = frozenset((samples[first].language, samples[second].language))
                subjects = subjects_of(languages) if test == "documents" else None
                pair = sides[first], sides[second]
                yield Comparison(chain, topics, pair, perspective, families[0], test, subjects), families
                advance(1)

        reported = topic_word_mixtures(model, model.reported, cores)
        tables, one_sided = _test_reported(comparisons(model.reported, reported), names, test, pool)
        for chain, topic_in_chain in zip(model.chains[1:], _matching_topics(model), strict=True):
            for pair, (comparison, families) in enumerate(comparisons(chain, topic_word_mixtures(model, chain, cores))):
                for table, family in zip(tables, families, strict=True):
                    rows = table[table["pair"] == pair]
                    agreeing = agrees(rows, comparison.cells(family, pool), topic_in_chain)
                    table.loc[rows.index, "chains_agreeing"] += agreeing.astype(int)
    return tables, one_sided, reported


def _test_reported(
    comparisons: Iterable[tuple[Comparison, list[Terms]]], names: NDArray, test: str, pool: Executor
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """The corrected tables of words and of groups, and the topics that were not compared."""
    rows, one_sided = [], []
    for pair, (comparison, families) in enumerate(comparisons):
        rows.append([comparison.rows(family, names, pool).assign(pair=pair) for family in families])
        one_sided.append(comparison.one_sided_topics())
    tables = []
    for table in map(_stack, zip(*rows, strict=True)):
        if test == "paper":
            p = table["p_topic"].to_numpy()
            table = table.assign(kind="topic", listed=True, p=p, q=benjamini_hochberg(p))
        else:
            table = classify(table)
        tables.append(table.assign(chains_agreeing=(table["p"] <= FINDING_LEVEL).astype(int)))
    return tables, _stack(one_sided)


def _stack(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _matching_topics(model: Model) -> list[NDArray[np.int64]]:
    """For each other chain, its topic that matches each reported one."""
    if len(model.chains) == 1:
        return []
    from crossview.diagnostics import align_topics

    return list(align_topics(model))[1:]


def _no_counterpart(model: Model, samples: list[Sample], testable: NDArray[np.bool_]) -> pd.DataFrame:
    """The communities' words that have no translation in the other language's text, under their main topics."""
    words = model.corpus.tagged.words
    untranslated = testable & ~has_counterpart(model.corpus)
    parts = [pd.DataFrame(columns=NO_COUNTERPART_COLUMNS)]
    for sample in samples:
        rows = np.flatnonzero(untranslated & (sample.word_totals >= MIN_TOKENS))
        tokens = model.reported.word_counts[sample.community][rows].toarray().astype(np.float64)
        unmodelled = ~tokens.any(axis=1)
        tokens[unmodelled] = (sample.counts[rows[unmodelled]] @ model.reported.mixtures[sample.documents]).toarray()
        columns = {
            "topic": tokens.argmax(axis=1),
            "community": sample.name,
            "word": words["word"].to_numpy()[rows],
            "pos": words["pos"].to_numpy()[rows],
            "count": sample.word_totals[rows].astype(int),
            "topic_share": tokens.max(axis=1) / np.maximum(tokens.sum(axis=1), 1e-30),
            "word_rows": rows.astype(str),
        }
        parts.append(pd.DataFrame(columns))
    return _stack(parts).sort_values("count", ascending=False, kind="stable", ignore_index=True)

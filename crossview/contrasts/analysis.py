"""The whole analysis of a trained model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from crossview.contrasts.comparison import Comparison
from crossview.contrasts.families import family_terms, without_repeats
from crossview.contrasts.findings import PairTests, correct, stack
from crossview.contrasts.groups import Groups, compare_groups, group_terms, read_groups
from crossview.contrasts.methods import describe_methods
from crossview.contrasts.multiplicity import benjamini_hochberg
from crossview.contrasts.overlap import describe_overlap, one_sided_topics, verdict
from crossview.contrasts.pairs import Pair, choose_pairs, languages_of, names_of
from crossview.contrasts.paper import paired_terms, paper_rows
from crossview.contrasts.result import (
    CONTRAST_COLUMNS,
    FAMILY_COLUMNS,
    FINDING_LEVEL,
    NO_COUNTERPART_COLUMNS,
    OVERLAP_COLUMNS,
    Contrasts,
    check_test,
)
from crossview.contrasts.score import Floats
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.subjects import Subjects
from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.contrasts.units import make_units
from crossview.parallel import Workers
from crossview.progress import progress_bar
from crossview.training.mixtures import NounTopics
from crossview.training.model import Model

Extension = Callable[[PairTests], dict[str, pd.DataFrame]]


def find_contrasts(
    model: Model,
    *,
    test: str = "documents",
    pairs: Iterable[Sequence[str]] | None = None,
    groups: Groups | None = None,
    stop_words: Collection[str] = (),
    covariates: Floats | None = None,
    extend: Extension | None = None,
    settings: ContrastSettings = ContrastSettings(),  # noqa: B008
    threads: int | None = None,
) -> Contrasts:
    """Test every perspective word and family of words between every two communities, comparing like with like.

    Args:
        test: `documents`, or `paper` for the published test, which gives many false findings.
        pairs: Compare only these pairs of communities, each as two names or as `"A,B"`. One may be `the rest`.
        groups: Words to test together: a file or DataFrame with `group, word` and optionally `language, pos`,
            or a mapping from each group's name to its words.
        stop_words: Lemmas that are not tested.
        covariates: (documents, columns) more features to hold equal, each with a spread of about 1.
        extend: Makes further tables from each pair's comparison. They are stacked in `Contrasts.extra`.

    Example:
        >>> result = find_contrasts(model, groups={"motion": ["rise", "fall", "subir", "caer"]})
        >>> result.findings.query("kind == 'topic'")
    """
    check_test(test, len(model.corpus.tagged.languages))
    cores, corpus = Workers(threads).cores, model.corpus
    chosen = choose_pairs(corpus, pairs, with_rest=test == "documents")
    listed = pd.DataFrame({"group": [], "row": []}) if groups is None else read_groups(groups, corpus)
    languages = [languages_of(corpus, pair) for pair in chosen]
    lexicons = {each: Lexicon(corpus, each, list(stop_words)) for each in set(languages)}
    parts: dict[str, list[Any]] = defaultdict(list)
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool, progress_bar("Testing contrasts", len(chosen)) as bar:
        if test == "paper":
            tester: _PaperTest | _DocumentsTest = _PaperTest(model, settings)
        else:
            tester = _DocumentsTest(model, covariates, extend, settings, pool, cores)
        for number, (pair, each) in enumerate(zip(chosen, languages, strict=True)):
            for name, part in tester.compare(pair, lexicons[each], group_terms(listed, lexicons[each])).items():
                parts[name].append(part.assign(pair=number) if isinstance(part, pd.DataFrame) else part)
            bar(1)

    def table(name: str, columns: list[str]) -> pd.DataFrame:
        return stack(parts[name] or [pd.DataFrame()]).reindex(columns=columns)

    for name in parts.keys() & {"words", "families", "groups"}:
        parts[name] = [tester.correct(stack(parts[name]))]
    parts["families"] = [without_repeats(rows) for rows in parts["families"]]
    words, families = table("words", CONTRAST_COLUMNS), table("families", FAMILY_COLUMNS)
    overlap, found = table("overlap", OVERLAP_COLUMNS), words["kind"][words["q"] <= FINDING_LEVEL]
    summary: dict[str, Any] = {
        "test": test,
        "settings": asdict(settings),
        "pairs": [names_of(corpus, pair) for pair in chosen],
        "clustered": test == "documents" and corpus.cluster_of_document is not None,
        "chains": len(model.chains),
        "tests": len(words),
        "topic_findings": int((found == "topic").sum()),
        "overall_findings": int((found == "overall").sum()),
        "families": len(families),
        "family_findings": int((families["q"] <= FINDING_LEVEL).sum()),
    }
    if test == "documents":
        summary["verdict"] = verdict(
            overlap, len(words), len(found) + summary["family_findings"], corpus.cluster_column
        )
    translated = any(lexicon.translated for lexicon in lexicons.values())
    return Contrasts(
        table=words,
        families=families,
        groups=table("groups", CONTRAST_COLUMNS),
        group_pairs=compare_groups(parts["groups"][0]),
        overlap=overlap,
        no_counterpart=table("no_counterpart", NO_COUNTERPART_COLUMNS).drop_duplicates(["community", "word_rows"]),
        one_sided_topics=stack(parts["one_sided_topics"]).drop(columns="pair"),
        summary=summary | {"methods": describe_methods(summary, corpus, translated)},
        mixtures=_mean_mixtures(parts["mixtures"]) if parts["mixtures"] else None,
        comparable=hstack(parts["comparable"], "coo") if parts["comparable"] else None,
        extra={name: stack(tables) for name, tables in tester.extra.items()},
    )


class _DocumentsTest:
    correct = staticmethod(correct)

    def __init__(
        self,
        model: Model,
        covariates: Floats | None,
        extend: Extension | None,
        settings: ContrastSettings,
        pool: Executor,
        cores: int,
    ) -> None:
        self.covariates, self.extend = covariates, extend
        self.extra: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self.model, self.corpus, self.settings, self.pool = model, model.corpus, settings, pool
        self.topics = [NounTopics(model, chain, cores) for chain in model.chains]
        self.families = cache(partial(family_terms, model.corpus))

    def compare(self, pair: Pair, lexicon: Lexicon, groups: Terms) -> dict[str, Any]:
        """One pair's part of each table. The other chains only say whether they agree."""
        corpus, settings, units = (
            self.corpus,
            self.settings,
            make_units(self.corpus, pair, self.settings.passage_tokens),
        )
        names = names_of(corpus, pair)
        subjects, size = Subjects(units, lexicon.shared_nouns(), settings), units.tokens @ np.float32(~lexicon.is_topic)

        def tests_of(topics: NounTopics) -> PairTests:
            comparison = Comparison(units, size, topics, subjects, self.covariates, lexicon.translated, settings)
            return PairTests(corpus, names, lexicon, comparison, settings, self.pool)

        reported = tests_of(self.topics[0])
        terms = {
            "words": lexicon.word_terms(units.totals, settings.least_tokens),
            "families": self.families(lexicon),
            "groups": groups,
        }
        tables = {name: reported.rows(each, name) for name, each in terms.items()}
        for table in tables.values():
            table["chains_agreeing"] = (2 * table["p"] <= FINDING_LEVEL).astype(int)
        for other in map(tests_of, self.topics[1:]):
            for name, table in tables.items():
                p = table[["term", "side"]].merge(other.p_values(terms[name], name), "left")["p"].to_numpy(float)
                table["chains_agreeing"] += (2 * p <= FINDING_LEVEL) & table["p"].notna()

        for name, table in (self.extend(reported) if self.extend else {}).items():
            self.extra[name].append(table)

        comparison, documents = reported.comparison, len(corpus.document_is_modelled)
        to_documents = indicator(units.document, np.arange(len(size)), (documents, len(size)))
        by_side = np.array([(size * (units.side == side)) @ comparison.mixtures for side in (0, 1)])
        comparable = to_documents @ np.float32(comparison.comparable) / np.maximum(to_documents.sum(axis=1), 1)
        return tables | {
            "overlap": describe_overlap(comparison, names, self.model.summary["label"].tolist()),
            "one_sided_topics": one_sided_topics(by_side, names, settings.least_propensity),
            "no_counterpart": self._no_counterpart(comparison, lexicon, names),
            "mixtures": to_documents @ comparison.mixtures,
            "comparable": csr_array(comparable[:, None]),
        }

    def _no_counterpart(self, comparison: Comparison, lexicon: Lexicon, names: list[str]) -> pd.DataFrame:
        """The words that have no counterpart in the other language's text, under their main topics."""
        units, least = comparison.balance.units, self.settings.least_tokens
        tokens = units.totals.sum(axis=0)
        rows = np.flatnonzero(lexicon.untranslated & (tokens >= least))
        by_topic = (units.tokens[:, rows].T @ comparison.mixtures).toarray()
        table = self.corpus.tagged.words.iloc[rows].assign(
            topic=by_topic.argmax(axis=1),
            community=np.array(names, object)[units.totals[:, rows].argmax(axis=0)],
            count=tokens[rows].astype(int),
            topic_share=by_topic.max(axis=1) / tokens[rows],
            word_rows=rows.astype(str),
        )
        return table.sort_values("count", ascending=False, kind="stable")[NO_COUNTERPART_COLUMNS]


class _PaperTest:
    def __init__(self, model: Model, settings: ContrastSettings) -> None:
        self.model, self.settings = model, settings
        self.extra: dict[str, list[pd.DataFrame]] = {}

    def compare(self, pair: Pair, lexicon: Lexicon, groups: Terms) -> dict[str, Any]:
        corpus, chain = self.model.corpus, self.model.reported
        words, one_sided = paper_rows(corpus, chain, pair, lexicon, paired_terms(corpus, lexicon), self.settings)
        return {
            "words": words,
            "groups": paper_rows(corpus, chain, pair, lexicon, groups, self.settings)[0],
            "one_sided_topics": one_sided,
        }

    @staticmethod
    def correct(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(q=benjamini_hochberg(rows["p"])).sort_values("p", kind="stable", ignore_index=True)


def _mean_mixtures(parts: list[csr_array]) -> csr_array:
    total = sum(parts[1:], parts[0])
    total.data /= np.repeat(total.sum(axis=1), np.diff(total.indptr))
    return total

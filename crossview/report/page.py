"""Put the report together."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from crossview.contrasts.result import FINDING_LEVEL, Contrasts
from crossview.diagnostics import STABLE, predictive_checks, topic_stability
from crossview.pages import listing, render_page
from crossview.report import findings, overview, study
from crossview.report.detail import SIZE_LIMIT, Detail
from crossview.report.documents import Citations
from crossview.report.evidence import find_evidence
from crossview.report.figures import contrast_figures, topics_figure, trace_figure
from crossview.report.glossary import Glossary
from crossview.report.labels import LONGEST_LABEL, Labels, read_labels
from crossview.report.methods import write_methods
from crossview.report.study_figures import keyword_figures, share_figures, time_figures
from crossview.report.topics import add_test_results, describe_topics
from crossview.report.wording import describe_classes, describe_communities, describe_sections
from crossview.storage import Run
from crossview.training.model import Model

COMMUNITIES_IN_TITLE = 4


@dataclass(frozen=True)
class Page:
    """The report, and the parts of it that are also saved as files, by name."""

    html: bytes
    methods: str
    figures: dict[str, Markup]
    tables: dict[str, pd.DataFrame]


def build_page(
    run: Run,
    model: Model,
    contrasts: Contrasts,
    size_limit: int = SIZE_LIMIT,
    labels: Labels | None = None,
    nouns: Sequence[str] = (),
) -> Page:
    """The fullest page within the limit. Unusually long words or ids take another try, with less detail."""
    builder, size = _Builder(run, model, contrasts, labels or read_labels(None, model), nouns), float(size_limit)
    counts = {
        "topics": model.topic_count,
        "communities": len(model.corpus.tagged.communities),
        "findings": len(contrasts.findings),
    }
    while True:
        page = builder.build(Detail.fitting(size, **counts))
        if len(page.html) <= size_limit or size < size_limit / 100:
            return page
        size *= 0.7 * size_limit / len(page.html)


class _Builder:
    """Holds the parts that are the same at any level of detail."""

    def __init__(self, run: Run, model: Model, contrasts: Contrasts, labels: Labels, nouns: Sequence[str]) -> None:
        self.run, self.model, self.labels, self.corpus = run, model, labels, model.corpus
        self.merged, self.contrasts = (
            labels.merge(model),
            labels.apply_to_contrasts(study.with_merged_shares(contrasts, model, labels)),
        )
        self.communities = describe_communities(model.corpus.tagged, contrasts.summary["pairs"])
        names = [community["name"] for community in self.communities]
        self.pairs = [sorted(map(names.index, pair)) for pair in contrasts.summary["pairs"]]
        self.sketches = study.sketch_nouns(self.merged, contrasts, labels, nouns)
        self.glossary = Glossary(self.merged)
        self.findings = findings.all_findings(self.contrasts)
        self.hidden_findings = len(contrasts.findings) + len(contrasts.family_findings) - len(self.findings)
        self.methods, self.references = write_methods(run, model, contrasts.summary, labels)
        self.corpora, self.checks = overview.corpus_table(self.corpus), predictive_checks(model)
        self.convergence = overview.describe_convergence(model)
        self.stability = topic_stability(model)["stability"].to_numpy() if len(model.chains) > 1 else None

    def build(self, detail: Detail) -> Page:
        contrasts, communities, citations = self.contrasts, self.communities, Citations()
        topics = describe_topics(self.merged, self.labels, detail, self.glossary, citations)
        add_test_results(topics, contrasts, communities, detail)
        for number, members in self.labels.shown.items():
            topics[number]["stability"] = None if self.stability is None else float(self.stability[members].min())
        shown = findings.choose_contrasts(contrasts, detail)
        evidence = find_evidence(
            self.model,
            shown.assign(topic=shown["model_topic"]),
            lines=detail.lines,
            mixtures=contrasts.mixtures,
            comparable=contrasts.comparable_documents,
        )
        rows = findings.describe_contrasts(shown, evidence, communities, self.glossary, citations)
        study.add_changes(rows, contrasts, "contrasts", communities)
        shares = study.share_rows(contrasts, communities, detail)
        group_pairs = findings.with_ratios(contrasts.group_pairs.sort_values("p").head(detail.others))
        figures = {
            "topics": topics_figure(topics, self.labels.names, communities),
            "trace": trace_figure(self.model),
            **contrast_figures(topics, rows, communities, overview.ratios_are_relative(contrasts.summary)),
            **share_figures(shares, self.pairs[: detail.others // 4], communities),
            **keyword_figures(contrasts.keywords, self.pairs[: detail.others // 4], communities),
            **time_figures(contrasts, communities, detail.others),
        }
        data = self._facts() | {
            "topics": [topics.get(number) for number in range(self.model.topic_count)],
            "contrasts": rows,
            "groupPairs": findings.page_rows(group_pairs, communities),
            "shares": shares,
            "keywords": study.keyword_rows(self.model, contrasts, communities, detail, citations),
            "choices": study.choice_rows(contrasts, communities, detail),
            "sketches": [study.describe_sketch(table, communities, self.glossary) for table in self.sketches],
            "documents": list(citations),
        }
        html = render_page("crossview.report", "report.html", data=data, figures=figures, **self._context())
        methods = "\n\n".join([self.methods, *self.references]) + "\n"
        return Page(html.encode("utf-8"), methods, figures, self._tables() | findings.evidence_tables(shown, evidence))

    def _facts(self) -> dict[str, Any]:
        """What the page's scripts need to know of the run."""
        summary = self.contrasts.summary
        return {
            "communities": self.communities,
            "pairs": self.pairs,
            "over": summary.get("over"),
            "steps": study.covariate_steps(self.corpus, summary),
            "adjusted": listing(summary.get("adjust", ())),
            "labels": self.labels.given,
            "nouns": self.labels.nouns,
            # Names that a reader types are kept in the browser for this model and these labels alone.
            "fingerprint": hashlib.sha256(repr(self.labels).encode()).hexdigest()[:16],
            "kinds": describe_sections(summary),
            "classes": describe_classes(self.corpus.tagged),
            "unit": "cluster" if summary["clustered"] else "document",
            "relative": overview.ratios_are_relative(summary),
            "chains": len(self.model.chains),
            "stable": STABLE,
            "findingLevel": FINDING_LEVEL,
            "endless": findings.ENDLESS,
            "wordsInRelation": study.WORDS_IN_RELATION,
            "longestLabel": LONGEST_LABEL,
        }

    def _context(self) -> dict[str, Any]:
        """What the page's templates need besides."""
        run, corpus, prepared = self.run, self.corpus, self.run.record("prepare")
        communities = self.communities[: len(corpus.tagged.communities)]
        titles = [community["title"] for community in communities]
        return {
            "title": listing(titles) if len(titles) <= COMMUNITIES_IN_TITLE else f"{len(titles)} communities",
            "communities": communities,
            "named_in_title": COMMUNITIES_IN_TITLE,
            "all_pairs": math.comb(len(self.communities), 2),
            "synthetic": run.has("demo"),
            "languages": len(corpus.tagged.languages),
            "summary": self.contrasts.summary,
            "verdict": overview.titled_verdict(self.contrasts.summary, self.communities),
            "counts": self.findings["section"].value_counts().to_dict(),
            "topics_differing": self.contrasts.share_findings["topic"].nunique(),
            "hidden_findings": self.hidden_findings,
            "overlap": overview.overlap_table(self.contrasts, self.communities),
            "prepared": prepared,
            "cleaning": overview.cleaning_steps(prepared),
            "boilerplate": overview.boilerplate_table(run),
            "encoder": overview.encoder_name(run),
            "corpora": self.corpora,
            "dropped": overview.dropped_table(corpus),
            "coverage": overview.dictionary_coverage(run, corpus),
            "dictionaries": overview.dictionary_names(run),
            "convergence": self.convergence,
            "checks": overview.pool_checks(self.checks),
            "methods": self.methods,
            "references": self.references,
        }

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {"findings": self.findings, "corpora": self.corpora, "predictive_checks": self.checks}
        if self.convergence["table"] is not None:
            tables["convergence"] = self.convergence["table"]
        if self.sketches:
            tables["sketches"] = findings.with_ratios(pd.concat(self.sketches))
        if any(self.labels.given):
            for name in ("prevalence", "prevalence_over"):
                if len(table := getattr(self.contrasts, name)):
                    tables[name] = table.drop(columns="model_topic")
            for name, table in (("topics", self.merged.topics), ("topic_summary", self.merged.summary)):
                shown = table[table["topic"].isin(list(self.labels.shown))]
                tables[name] = self.labels.apply(shown).drop(columns="model_topic")
        return tables

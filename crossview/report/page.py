"""Put the report together."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from crossview.contrasts.result import FINDING_LEVEL, Contrasts
from crossview.diagnostics import STABLE, predictive_checks
from crossview.pages import listing, render_page
from crossview.report import overview
from crossview.report.detail import SIZE_LIMIT, Detail
from crossview.report.evidence import find_evidence
from crossview.report.figures import contrasts_figure, topics_figure, trace_figure
from crossview.report.findings import (
    FINDING_SECTIONS,
    cautions,
    choose_contrasts,
    describe_contrasts,
    evidence_tables,
    page_rows,
    with_ratios,
)
from crossview.report.glossary import Glossary
from crossview.report.methods import write_methods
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


def build_page(run: Run, model: Model, contrasts: Contrasts, size_limit: int = SIZE_LIMIT) -> Page:
    """The fullest page within the limit. Unusually long words or ids take another try, with less detail."""
    counts = {
        "topics": model.topic_count,
        "communities": len(model.corpus.tagged.communities),
        "findings": len(contrasts.findings),
    }
    size = float(size_limit)
    while True:
        page = _build(run, model, contrasts, Detail.fitting(size, **counts))
        if len(page.html) <= size_limit or size < size_limit / 100:
            return page
        size *= 0.7 * size_limit / len(page.html)


def _build(run: Run, model: Model, contrasts: Contrasts, detail: Detail) -> Page:
    corpus, tagged = model.corpus, model.corpus.tagged
    communities, glossary = describe_communities(tagged), Glossary(model)
    topics = describe_topics(model, detail, glossary)
    add_test_results(topics, contrasts, communities, detail)
    shown = choose_contrasts(contrasts, detail)
    shown["caution"] = cautions(shown, corpus, contrasts.summary)
    evidence = find_evidence(
        model, shown, lines=detail.lines, mixtures=contrasts.mixtures, comparable=contrasts.comparable_documents
    )
    rows = describe_contrasts(shown, evidence, communities, glossary)
    data = {
        "communities": communities,
        "topics": topics,
        "contrasts": rows,
        "groupPairs": page_rows(with_ratios(contrasts.group_pairs.sort_values("p").head(detail.others)), communities),
        "columns": with_ratios(shown).columns.tolist(),
        "kinds": describe_sections(contrasts.summary),
        "unit": "cluster" if contrasts.summary["clustered"] else "document",
        "sourceColumn": corpus.source_column,
        "relative": overview.ratios_are_relative(contrasts.summary),
        "classes": describe_classes(tagged),
        "chains": len(model.chains),
        "findingLevel": FINDING_LEVEL,
    }
    figures = _figures(model, topics, rows, communities)
    methods, references = write_methods(run, model, contrasts.summary)
    corpora, convergence = overview.corpus_table(corpus), overview.describe_convergence(model)
    checks = predictive_checks(model)
    titles = [community["title"] for community in communities]
    html = render_page(
        "crossview.report",
        "report.html",
        data=data,
        title=listing(titles) if len(titles) <= COMMUNITIES_IN_TITLE else f"{len(titles)} communities",
        named_in_title=COMMUNITIES_IN_TITLE,
        all_pairs=math.comb(len(communities), 2),
        synthetic=run.has("demo"),
        languages=len(tagged.languages),
        summary=contrasts.summary,
        overlap=overview.overlap_table(contrasts, communities),
        prepared=run.record("prepare"),
        cleaning=overview.cleaning_steps(run.record("prepare")),
        boilerplate=overview.boilerplate_table(run),
        encoder=overview.encoder_name(run),
        stricter=overview.ratios_are_relative(contrasts.summary)
        and len(tagged.languages) > 1
        and corpus.vectors is None,
        figures=figures,
        corpora=corpora,
        dropped=overview.dropped_table(corpus),
        coverage=overview.dictionary_coverage(run, corpus),
        dictionaries=overview.dictionary_names(run),
        convergence=convergence,
        checks=overview.pool_checks(checks),
        stable=STABLE,
        methods=methods,
        references=references,
    )
    tables = {"corpora": corpora, "predictive_checks": checks, **evidence_tables(shown, evidence)}
    if convergence["table"] is not None:
        tables["convergence"] = convergence["table"]
    return Page(html.encode("utf-8"), "\n\n".join([methods, *references]) + "\n", figures, tables)


def _figures(
    model: Model, topics: list[dict[str, Any]], rows: list[dict[str, Any]], communities: list[dict[str, str]]
) -> dict[str, Markup]:
    findings = defaultdict(list)
    for row in rows:
        if row["section"] in FINDING_SECTIONS:
            findings[row["topic"]].append(row)
    figures = {"topics": topics_figure(topics, communities), "trace": trace_figure(model)}
    for number, own in findings.items():
        figures[f"topic-{number}"] = contrasts_figure(number, topics[number], own, communities)
    return figures

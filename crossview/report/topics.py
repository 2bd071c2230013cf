"""What the page says about each topic."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyarrow.compute import utf8_slice_codeunits

from crossview.contrasts.findings import stack
from crossview.contrasts.result import Contrasts
from crossview.contrasts.study.documents import typicality
from crossview.contrasts.study.uses import cut_line
from crossview.corpus.tagged import TaggedCorpus
from crossview.report.detail import Detail
from crossview.report.documents import Citations, cite
from crossview.report.findings import page_rows
from crossview.report.glossary import Glossary
from crossview.report.labels import Labels
from crossview.report.wording import shorten
from crossview.training.model import Model

FEW_COMMUNITIES = 6
NOUNS_IN_LINE = 8
OPENING_CHARACTERS = 240
_LEAST_TYPICAL_SHARE = 0.1
# A word with less than half a token in a topic only strayed into it during sampling.
_LEAST_TOKENS = 0.5

Topics = dict[int, dict[str, Any]]
Sides = dict[tuple[int, int], dict[str, Any]]


def describe_topics(model: Model, labels: Labels, detail: Detail, glossary: Glossary, citations: Citations) -> Topics:
    """Each topic's size and its `sides`: the communities that use it most, with their words and typical documents."""
    communities, summary = model.corpus.tagged.communities, model.summary
    shares = summary[[f"share_{community.name}" for community in communities]].to_numpy()
    sides: Sides = {
        (topic, community): {"community": community, "share": float(shares[topic, community])}
        | {"nouns": [], "words": [], "documents": [], "untranslated": []}
        for topic in labels.shown
        for community in _shown_communities(shares[topic], detail.communities)
    }
    _add_words(sides, model, detail.words, glossary)
    sizes = summary["share"].tolist()
    topics: Topics = {topic: {"share": sizes[topic], "sides": [], "counts": [], "scarce": []} for topic in labels.shown}
    for (topic, _), side in sides.items():
        topics[topic]["sides"].append(side)
    _add_documents(topics, model, detail.documents, citations)
    for number, described in topics.items():
        described["lines"] = _noun_lines(described["sides"], model.corpus.tagged) or [labels.nouns[number]]
    return topics


def _shown_communities(shares: NDArray[np.float64], limit: int) -> list[int]:
    """Those that use a topic most. A few keep their places from topic to topic; of many, the largest come first."""
    largest = np.argsort(-shares, kind="stable")[:limit].tolist()
    return sorted(largest) if len(shares) <= FEW_COMMUNITIES else largest


def _noun_lines(sides: list[dict[str, Any]], tagged: TaggedCorpus) -> list[str]:
    """A line of first nouns for each language, with its communities pooled."""
    weights: dict[str, Counter[str]] = {language: Counter() for language in tagged.languages}
    for side in sides:
        for word, _, _, probability in side["nouns"]:
            weights[tagged.communities[side["community"]].language][word] += probability * side["share"]
    lines = (", ".join(word for word, _ in own.most_common(NOUNS_IN_LINE)) for own in weights.values())
    return [shorten(line, 120) for line in lines if line]


def _add_words(sides: Sides, model: Model, limit: int, glossary: Glossary) -> None:
    number = {community.name: index for index, community in enumerate(model.corpus.tagged.communities)}
    table = model.topics[(model.topics["rank"] <= limit) & (model.topics["count"] >= _LEAST_TOKENS)]
    columns = (table[name].tolist() for name in ("topic", "community", "kind", "word", "pos", "probability"))
    for topic, name, kind, word, pos, probability, gloss in zip(*columns, glossary(table), strict=True):
        if side := sides.get((topic, number[name])):
            side["nouns" if kind == "topic" else "words"].append([word, pos, gloss, float(f"{probability:.5g}")])


def _add_documents(topics: Topics, model: Model, limit: int, citations: Citations) -> None:
    if not limit:
        return
    tagged, mixtures = model.corpus.tagged, model.reported.mixtures.tocsc()
    lengths = np.diff(tagged.document_start)
    chosen = []
    for number, topic in topics.items():
        cells = slice(*mixtures.indptr[number : number + 2])
        typical = mixtures.data[cells] >= _LEAST_TYPICAL_SHARE
        documents, shares = mixtures.indices[cells][typical], mixtures.data[cells][typical]
        for side in topic["sides"][:FEW_COMMUNITIES]:
            own = np.flatnonzero(tagged.community_of_document[documents] == side["community"])
            best = own[np.argsort(-typicality(shares[own], lengths[documents[own]]))[:limit]]
            chosen += [(int(documents[place]), float(shares[place]), side) for place in best]
    cited = cite(model.corpus, [document for document, _, _ in chosen]).to_numpy().tolist()
    for (document, share, side), citation in zip(chosen, cited, strict=True):
        # A document can be a book, so only its start is decoded.
        start = utf8_slice_codeunits(tagged.texts[document], 0, OPENING_CHARACTERS + 1).as_py()
        opening = cut_line(start, 0, 0, OPENING_CHARACTERS)[2].strip()
        side["documents"].append([citations.number(citation), opening, share])


def add_test_results(topics: Topics, contrasts: Contrasts, communities: list[dict[str, Any]], detail: Detail) -> None:
    """Add to each topic its `counts` of findings for each pair, and what could not be tested in it."""
    keys = ["topic", "community", "versus"]
    findings = stack([contrasts.findings, contrasts.family_findings])
    counts = findings.assign(all=1, particular=findings["kind"].eq("topic").astype(int))
    tables = {
        "counts": counts.groupby(keys, as_index=False)[["all", "particular"]].sum(),
        "scarce": contrasts.one_sided_topics[keys].drop_duplicates().head(detail.pairs),
    }
    for name, table in tables.items():
        for row in page_rows(table, communities):
            topics[row.pop("topic")][name].append(row)
    sides = {(number, side["community"]): side for number, topic in topics.items() for side in topic["sides"]}
    for row in page_rows(contrasts.no_counterpart[["topic", "community", "word", "count"]], communities):
        if (side := sides.get((row["topic"], row["community"]))) and len(side["untranslated"]) < detail.words:
            side["untranslated"].append([row["word"], row["count"]])

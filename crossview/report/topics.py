"""What the page says about each topic."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyarrow.compute import utf8_slice_codeunits

from crossview.contrasts.findings import stack
from crossview.contrasts.result import Contrasts
from crossview.corpus.tagged import TaggedCorpus
from crossview.diagnostics import topic_stability
from crossview.pages import listing
from crossview.report.detail import Detail
from crossview.report.evidence import cut_line
from crossview.report.glossary import Glossary
from crossview.report.wording import shorten
from crossview.training.model import Model

FEW_COMMUNITIES = 6
NOUNS_IN_LINE = 8
OPENING_CHARACTERS = 240
# A short document can fall wholly in one topic by luck, so its share is discounted as if by this many other tokens.
_DOUBT_TOKENS = 20
_LEAST_TYPICAL_SHARE = 0.1

Sides = dict[tuple[int, int], dict[str, Any]]


def describe_topics(model: Model, detail: Detail, glossary: Glossary) -> list[dict[str, Any]]:
    """Each topic's size and its `sides`: the communities that use it most, with their words and typical documents."""
    communities, summary = model.corpus.tagged.communities, model.summary
    shares = summary[[f"share_{community.name}" for community in communities]].to_numpy()
    sides: Sides = {
        (topic, community): {"community": community, "share": round(float(shares[topic, community]), 4)}
        | {"nouns": [], "words": [], "documents": [], "untranslated": []}
        for topic in range(model.topic_count)
        for community in _shown_communities(shares[topic], detail.communities)
    }
    _add_words(sides, model, detail.words, glossary)
    stability = topic_stability(model)["stability"].round(3).tolist() if len(model.chains) > 1 else None
    # Entropy, scaled so that 1 is an equal share for every community and 0 is one community alone.
    balance = -(shares * np.log(np.maximum(shares, 1e-12))).sum(axis=1) / np.log(max(2, len(communities)))
    topics = [
        {
            "label": shorten(label, 120) or "(unused)",
            "share": round(share, 6),
            "balance": round(float(balance[topic]), 4),
            "stability": stability and stability[topic],
            "sides": [],
        }
        for topic, (label, share) in enumerate(zip(summary["label"].tolist(), summary["share"].tolist(), strict=True))
    ]
    for (topic, _), side in sides.items():
        topics[topic]["sides"].append(side)
    _add_documents(topics, model, detail.documents)
    for described in topics:
        described["lines"] = _noun_lines(described["sides"], model.corpus.tagged) or [described["label"]]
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
    table = model.topics[model.topics["rank"] <= limit]
    columns = (table[name].tolist() for name in ("topic", "community", "kind", "word", "pos", "probability"))
    for topic, name, kind, word, pos, probability, gloss in zip(*columns, glossary(table), strict=True):
        if side := sides.get((topic, number[name])):
            side["nouns" if kind == "topic" else "words"].append([word, pos, gloss, float(f"{probability:.3g}")])


def _add_documents(topics: list[dict[str, Any]], model: Model, limit: int) -> None:
    if not limit:
        return
    tagged, mixtures = model.corpus.tagged, model.reported.mixtures.tocsc()
    lengths = np.diff(tagged.document_start)
    trust = (lengths / (lengths + _DOUBT_TOKENS)).astype(np.float32)
    for number, topic in enumerate(topics):
        cells = slice(*mixtures.indptr[number : number + 2])
        typical = mixtures.data[cells] >= _LEAST_TYPICAL_SHARE
        documents, shares = mixtures.indices[cells][typical], mixtures.data[cells][typical]
        for side in topic["sides"][:FEW_COMMUNITIES]:
            own = np.flatnonzero(tagged.community_of_document[documents] == side["community"])
            for place in own[np.argsort(-shares[own] * trust[documents[own]])[:limit]]:
                document = int(documents[place])
                # A document can be a book, so only its start is decoded.
                start = utf8_slice_codeunits(tagged.texts[document], 0, OPENING_CHARACTERS + 1).as_py()
                opening = cut_line(start, 0, 0, OPENING_CHARACTERS)[2].strip()
                name = shorten(tagged.documents["id"].iat[document], 120)
                side["documents"].append([name, opening, round(float(shares[place]), 3)])


def add_test_results(
    topics: list[dict[str, Any]], contrasts: Contrasts, communities: list[dict[str, str]], detail: Detail
) -> None:
    """Add to each topic its numbers of tests and findings, and what could not be tested in it."""
    findings = stack([contrasts.findings, contrasts.family_findings])
    tests = contrasts.table
    counted = {"tests": tests, "findings": findings, "particular": findings[findings["kind"] == "topic"]}
    for name, table in counted.items():
        counts = np.bincount(table["topic"].to_numpy(int), minlength=len(topics))
        for topic, count in zip(topics, counts.tolist(), strict=True):
            topic[name] = count

    title = {community["name"]: community["title"] for community in communities}
    scarce: dict[int, dict[str, None]] = defaultdict(dict)
    for number, name in contrasts.one_sided_topics[["topic", "versus"]].drop_duplicates().to_numpy().tolist():
        scarce[number][title.get(name, name)] = None
    untranslated = defaultdict(list)
    for number, name, word, count in contrasts.no_counterpart[["topic", "community", "word", "count"]].to_numpy():
        untranslated[number, name].append([word, int(count)])
    for number, topic in enumerate(topics):
        topic["untested"] = _not_compared(list(scarce[number]), len(communities))
        for side in topic["sides"]:
            side["untranslated"] = untranslated[number, communities[side["community"]]["name"]][: detail.words]


def _not_compared(scarce: list[str], communities: int) -> str:
    if not scarce:
        return ""
    verdict = "Little could be compared" if communities == 2 else "In some pairs little could be compared"
    if len(scarce) > 4:
        return f"{verdict}: {len(scarce)} communities have too little on this topic."
    return f"{verdict}: too few of the {listing(scarce)} documents deal with this topic."

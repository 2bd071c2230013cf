"""The corpora behind a run, and how far to trust its model."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from crossview.contrasts.result import Contrasts
from crossview.corpus import Corpus, unmatched_words
from crossview.diagnostics import convergence
from crossview.pages import listing
from crossview.reading.languages import language_name
from crossview.report.wording import shorten
from crossview.storage import Run
from crossview.training.model import Model

UNMATCHED_SHOWN = 12
DROPPED_SHOWN = 3
BOILERPLATE_SHOWN = 10

# Each completes "We …" and takes its count.
_CLEANING = {
    "near_copies": ("left out {}", "near-copy of another document", "near-copies of other documents"),
    "other_language_documents": ("left out {} in another language than the source's", "document", "documents"),
    "boilerplate_sentences": ("removed {} repeated across many documents", "sentence", "sentences"),
    "copied_tokens": ("removed {} of text copied from other documents", "token", "tokens"),
    "repaired_documents": ("repaired the character encoding of {}", "document", "documents"),
    "respelt_tokens": ("standardised the spelling of {}", "token", "tokens"),
    "phrases": ("treated {} as one word", "phrase", "phrases each"),
    "place_adjective_tokens": ("kept {} of adjectives of place or people out of the comparison", "token", "tokens"),
    "quantifier_tokens": ("kept {} of quantifiers out of the comparison", "token", "tokens"),
}


def corpus_table(corpus: Corpus) -> pd.DataFrame:
    """A row a community. Its tokens are the topic words and perspective words of its modelled documents."""
    tagged = corpus.tagged

    def totals(weights: Any) -> Any:
        return np.bincount(tagged.community_of_document, weights, len(tagged.communities)).astype(int)

    table = pd.DataFrame(
        {
            "community": [community.name for community in tagged.communities],
            "language": [language_name(community.language) for community in tagged.communities],
            "documents": totals(corpus.document_is_modelled),
            "dropped": totals(~corpus.document_is_modelled),
            "tokens": totals(np.diff(tagged.document_start) * corpus.document_is_modelled),
        }
    )
    if corpus.cluster_of_document is not None:
        clusters = pd.Series(corpus.cluster_of_document[corpus.document_is_modelled])
        counts = clusters.groupby(tagged.community_of_document[corpus.document_is_modelled]).nunique()
        table["clusters"] = counts.reindex(table.index, fill_value=0)
    return table


def dropped_table(corpus: Corpus) -> pd.DataFrame:
    """A row for each reason, with the first few ids."""
    rows = [
        (reason, len(ids), ", ".join(shorten(name, 40) for name in ids.head(DROPPED_SHOWN)))
        for reason, ids in corpus.dropped.groupby("reason")["id"]
    ]
    return pd.DataFrame(rows, columns=["Reason", "Documents", "For example"])


def cleaning_steps(prepared: Mapping[str, Any]) -> dict[str, str]:
    """What `prepare` did to the text, as phrases under their keys in run.json. Runs of 0.4.0 have none."""
    phrases = prepared.get("phrases", {})
    counts = prepared.get("cleaning", {}) | {"phrases": sum(phrases.values()) - phrases.get("tokens", 0)}
    steps = {
        key: phrase.format(f"{counts[key]:,} {one if counts[key] == 1 else many}")
        for key, (phrase, one, many) in _CLEANING.items()
        if counts.get(key)
    }
    for what in ("capitals", "accents"):
        if languages := counts.get(f"{what}_ignored"):
            steps[what] = f"ignored {what} in {listing(map(language_name, languages))}"
    return steps


def boilerplate_table(run: Run) -> pd.DataFrame:
    """The commonest sentences that were left out."""
    stored = run.table("boilerplate") if "boilerplate.csv" in run.record("prepare")["files"] else pd.DataFrame()
    rows = [(shorten(row["sentence"], 160), row["documents"]) for _, row in stored.head(BOILERPLATE_SHOWN).iterrows()]
    return pd.DataFrame(rows, columns=["Sentence", "Documents"])


def overlap_table(contrasts: Contrasts, communities: list[dict[str, Any]]) -> pd.DataFrame:
    """How much of each community's text could be compared with another's, and what the rest is about."""
    titles, table = {community["name"]: community["title"] for community in communities}, contrasts.overlap
    columns = {
        "Text of": table["community"].replace(titles),
        "Against": table["versus"].replace(titles),
        "Comparable": table["comparable"],
        "Documents": table["documents"],
        "The rest is mostly about": table["apart"].replace("", None),
    }
    return pd.DataFrame(columns)


def titled_verdict(summary: Mapping[str, Any], communities: list[dict[str, Any]]) -> str:
    """The test's verdict, with "English" for a community that is named "en"."""
    titles = {community["name"]: community["title"] for community in communities}
    return re.sub(r"(text of |Only )(\S+)", lambda at: f"{at[1]}{titles.get(at[2], at[2])}", summary.get("verdict", ""))


def ratios_are_relative(summary: Mapping[str, Any]) -> bool:
    """Whether ratios across languages are relative to corpus-wide ones. The paper's test and 0.4.0 give plain ones."""
    return "verdict" in summary


def encoder_name(run: Run) -> str:
    """With its revision. Of a folder only the last part is given, since the others can be private."""
    if not (encoder := run.record("prepare").get("encoder")):
        return ""
    path = PureWindowsPath(encoder["name"])
    name = path.name if path.root or len(path.parts) > 2 else encoder["name"]
    return f"{name} (revision {encoder['revision'][:12]})" if encoder.get("revision") else name


def dictionary_coverage(run: Run, corpus: Corpus) -> list[dict[str, Any]]:
    """For each language and kind of word: how much is linked, and the commonest words that are not."""
    rows = run.record("prepare")["coverage"]
    if not rows:
        return []
    unmatched = unmatched_words(corpus).groupby(["language", "kind"]).head(UNMATCHED_SHOWN)
    commonest = unmatched.groupby(["language", "kind"])["word"].agg(list).to_dict()
    return [
        row | {"name": language_name(row["language"]), "unmatched": commonest.get((row["language"], row["kind"]), [])}
        for row in rows
    ]


def dictionary_names(run: Run) -> list[str]:
    """File names alone: a report gets passed around, and folders can be private. A run may come from Windows."""
    paths = (entry["path"] for entry in run.record("prepare")["dictionaries"])
    return [PureWindowsPath(path).name if path else "a table of word pairs" for path in paths]


def describe_convergence(model: Model) -> dict[str, Any]:
    """R-hat is given only with several chains, where it means most and is worth the wait for ArviZ."""
    verdict = convergence(model)
    return {
        "converged": verdict.converged,
        # Odd pieces are commands.
        "advice": verdict.advice.split("`"),
        "table": verdict.table if len(model.chains) > 1 else None,
    }


def pool_checks(checks: pd.DataFrame) -> list[dict[Any, Any]]:
    """The predictive checks, averaged over the communities."""
    return (
        checks.groupby(["check", "kind"], sort=False, as_index=False)[["observed", "expected"]]
        .mean()
        .to_dict("records")
    )

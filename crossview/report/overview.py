"""The corpora behind a run, and how far to trust its model."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from crossview.corpus import Corpus, unmatched_words
from crossview.diagnostics import convergence
from crossview.reading.languages import language_name
from crossview.report.wording import shorten
from crossview.storage import Run
from crossview.training.model import Model

UNMATCHED_SHOWN = 12
DROPPED_SHOWN = 3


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

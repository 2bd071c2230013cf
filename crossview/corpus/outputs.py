"""What `prepare` writes and says about a corpus."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossview.corpus.prepared import Corpus
from crossview.corpus.summary import coverage, unmatched_words, word_table
from crossview.corpus.vocabulary import LOCAL_NAME
from crossview.progress import log
from crossview.storage import save_corpus, write_csv


def write_outputs(folder: Path, corpus: Corpus) -> dict[str, Any]:
    """Store the corpus and its tables, tell the user what they hold, and return the same for run.json."""
    tagged = corpus.tagged
    save_corpus(folder, corpus)
    write_csv(corpus.dropped, folder / "dropped.csv")
    words = word_table(corpus).sort_values(["language", "kind", "tokens"], ascending=[True, False, False])
    columns = ["language", "kind", "word", "pos", "tokens", "modelled", "left_out"] + ["linked"] * (
        len(tagged.languages) == 2
    )
    write_csv(words[columns], folder / "vocabulary.csv")

    read = np.bincount(tagged.community_of_document)
    kept = np.bincount(tagged.community_of_document[corpus.document_is_modelled], minlength=len(read))
    communities = pd.DataFrame(map(asdict, tagged.communities)).assign(documents=read, modelled=kept)
    reasons = corpus.dropped["reason"].value_counts().to_dict()
    sizes = words[words["modelled"]].groupby(["language", "kind"], sort=False, as_index=False).size()
    log.info(
        "Prepared %s of %s documents in %d %s (%s), with a vocabulary of %s words.",
        f"{kept.sum():,}",
        f"{kept.sum() + len(corpus.dropped):,}",
        len(read),
        "community" if len(read) == 1 else "communities",
        textwrap.shorten(", ".join(communities["name"]), 100, placeholder=" …"),
        f"{sizes['size'].sum():,}",
    )
    local = words[words["left_out"] == LOCAL_NAME].nlargest(5, "tokens")["word"]
    if len(local):
        log.info("Left out names that only one language uses (%s); --keep-local-names keeps them.", ", ".join(local))
    if reasons:
        log.info("Dropped, and listed in dropped.csv: %s.", "; ".join(f"{n:,} {why}" for why, n in reasons.items()))
    return {
        "communities": communities.to_dict("records"),
        "vocabulary": sizes.to_dict("records"),
        "dropped": reasons,
        "coverage": _write_coverage(folder, corpus) if len(tagged.languages) == 2 else [],
    }


def _write_coverage(folder: Path, corpus: Corpus) -> list[dict[Any, Any]]:
    table, unmatched = coverage(corpus), unmatched_words(corpus)
    write_csv(table, folder / "coverage.csv")
    write_csv(unmatched, folder / "unmatched_words.csv")
    for language, rows in table.groupby("language"):
        shares = " and ".join(f"{row.text_share:.0%} of {row.kind}-word tokens" for row in rows.itertuples())
        commonest = ", ".join(unmatched["word"][unmatched["language"] == language].head(8))
        log.info(
            "%s: %s have a translation in the other text.%s",
            language,
            shares,
            commonest and f" Commonest unmatched: {commonest}.",
        )
    return table.fillna(0).to_dict("records")

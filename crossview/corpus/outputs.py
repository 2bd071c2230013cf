"""What `prepare` writes and says about a corpus."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossview.corpus.cleaning import Cleaned
from crossview.corpus.prepared import Corpus
from crossview.corpus.summary import coverage, share_rows, unmatched_words, word_table
from crossview.corpus.vocabulary import LOCAL_NAME
from crossview.progress import log
from crossview.storage import save_corpus, write_csv

# Each line is said if one of the counts in its key is not zero.
_CLEANING_LINES = {
    "near_copies copied_tokens": "Counted copied text once: {near_copies} near-copies, and {copied_tokens} words "
    "in other documents; --keep-duplicates keeps them.",
    "boilerplate_sentences": "Left out {boilerplate_sentences} repeated sentences of {boilerplate_documents} "
    "documents, listed in boilerplate.csv; --keep-boilerplate keeps them.",
    "repaired_documents": "Repaired the encoding of {repaired_documents} documents; --keep-spellings does not.",
    "respelt_tokens": "Counted {respelt_tokens} words under their commoner spelling; --keep-spellings does not.",
    "capitals_ignored": "Some text ({capitals_ignored}) is all in one case, so capitals are ignored in every "
    "community; --keep-spellings heeds them.",
    "accents_ignored": "Some text ({accents_ignored}) lacks accents, so they are ignored in every community; "
    "--keep-spellings heeds them.",
    "place_adjective_tokens quantifier_tokens": "Took {place_adjective_tokens} adjectives of place and people as "
    "names, and left out {quantifier_tokens} quantifiers; --keep-adjectives does not.",
    "other_language_documents": "Left out {other_language_documents} documents in another language; "
    "--keep-other-languages keeps them.",
}
_GROUP_LINES = {
    "cluster": "Documents with the same %r resemble each other, so it is the cluster (%s values); "
    "--cluster none turns this off.",
    "source": "Documents with the same %r resemble each other, but its %s values are too few to test with, so they "
    "are kept as sources; --cluster none turns this off.",
}


def write_outputs(folder: Path, corpus: Corpus) -> dict[str, Any]:
    """Store the corpus and its tables, tell the user what they hold, and return the same for run.json."""
    tagged = corpus.tagged
    save_corpus(folder, corpus)
    write_csv(corpus.dropped, folder / "dropped.csv")
    words = word_table(corpus).sort_values(["language", "kind", "tokens"], ascending=[True, False, False])
    columns = ["language", "kind", "word", "pos", "tokens", "modelled", "left_out"] + ["linked"] * (
        len(tagged.languages) > 1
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
        "coverage": _write_coverage(folder, corpus) if len(tagged.languages) > 1 else [],
    }


def report_cleaning(
    folder: Path,
    corpus: Corpus,
    cleaned: Cleaned,
    changed: dict[str, int],
    tagger: dict[str, Any] | None,
    cluster_was_sought: bool,
) -> dict[str, Any]:
    """Store what was cleaned away, say each thing that was done in a line, and return the same for run.json."""
    cleaned.save(folder)
    write_csv(cleaned.boilerplate, folder / "boilerplate.csv")
    reasons, styles = corpus.dropped["reason"], (tagger or {}).get("styles", {})
    counts: dict[str, Any] = {
        "near_copies": int((reasons == "near-copy").sum()),
        **cleaned.counts,
        **changed,
        "other_language_documents": int((reasons == "another language").sum()),
        "capitals_ignored": [language for language, style in styles.items() if style["ignore_capitals"]],
        "accents_ignored": [language for language, style in styles.items() if style["ignore_accents"]],
    }
    shown = {name: ", ".join(value) if isinstance(value, list) else f"{value:,}" for name, value in counts.items()}
    for names, line in _CLEANING_LINES.items():
        if any(counts[name] for name in names.split()):
            log.info("%s", line.format(**shown))
    record: dict[str, Any] = {"cleaning": counts, "cluster": None, "source": None}
    for name, found in (("cluster", cluster_was_sought), ("source", True)):
        if column := getattr(corpus, f"{name}_column"):
            groups = len(np.unique(getattr(corpus, f"{name}_of_document")[corpus.document_is_modelled]))
            record[name] = {"column": column, "groups": groups, "automatic": found}
            if found:
                log.info(_GROUP_LINES[name], column, f"{groups:,}")
    return record


def _write_coverage(folder: Path, corpus: Corpus) -> list[dict[Any, Any]]:
    table, unmatched = coverage(corpus), unmatched_words(corpus)
    write_csv(table, folder / "coverage.csv")
    write_csv(share_rows(corpus).round(3), folder / "shares.csv")
    write_csv(unmatched, folder / "unmatched_words.csv")
    for language, rows in table.groupby("language"):
        shares = " and ".join(f"{row.text_share:.0%} of {row.kind}-word tokens" for row in rows.itertuples())
        commonest = ", ".join(unmatched["word"][unmatched["language"] == language].head(8))
        log.info(
            "%s: %s have a translation in %s.%s",
            language,
            shares,
            "the other text" if len(corpus.tagged.languages) == 2 else "another language's text",
            commonest and f" Commonest unmatched: {commonest}.",
        )
    return table.fillna(0).to_dict("records")

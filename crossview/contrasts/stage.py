"""Contrasts in a run folder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from crossview.contrasts.files import save_contrasts
from crossview.contrasts.groups import Groups
from crossview.contrasts.result import Contrasts, check_test
from crossview.contrasts.study.tables import find_differences
from crossview.corpus.inputs import identify
from crossview.corpus.translating import correct_shares
from crossview.dictionaries.combine import Dictionary, list_dictionaries
from crossview.progress import log
from crossview.storage import Run
from crossview.storage.files import StrPath
from crossview.training.model import Model

_TOPICS_NAMED = 10


def contrasts(
    run: StrPath,
    *,
    test: str | None = None,
    pairs: Iterable[Sequence[str]] | None = None,
    groups: Groups | None = None,
    adjust: str | Iterable[str] = (),
    over: str | None = None,
    corrections: Dictionary | None = None,
    threads: int | None = None,
    model: Model | None = None,
) -> Contrasts:
    """Compare a trained run's communities, and write contrasts.csv, keywords.csv and the other tables into it.

    The options are those of `find_differences`. `test` is by default `documents`, or `paper` with the paper's preset.
    `corrections` is a table of translations to add and to veto, which takes effect without training again.
    `model` is the run's own, if it is in memory already.
    """
    run = Run(run)
    preset = run.record("train")["settings"]["preset"]
    test = test or ("paper" if preset == "paper" else "documents")
    check_test(test)
    record: dict[str, Any] = {}
    with run.stage("contrasts", record) as folder:
        model, stop_words = model or run.model(), stop_words_of(run)
        if corrections is not None:
            model = replace(model, corpus=correct_shares(model.corpus, corrections))
            record["corrections"] = [identify(table) for table in list_dictionaries(corrections)]
        result = find_differences(
            model,
            adjust=adjust,
            over=over,
            test=test,
            pairs=pairs,
            groups=groups,
            stop_words=stop_words,
            threads=threads,
        )
        record["summary"] = result.summary
        save_contrasts(folder, result)
    for name, kind in result.summary["adjust"].items():
        log.info("Adjusted for %s, read as %s.", name, kind)
    log.info("Keywords: %s, in %s", f"{len(result.keyword_findings):,}", run.path / "keywords.csv")
    log.info("%s, in %s", _describe_shares(result, model), run.path / "prevalence.csv")
    log.info("%r, in %s", result, run.path / "contrasts.csv")
    if test == "paper":
        log.warning(
            "The paper's test takes tokens as independent and gives many false findings: see `crossview check`."
        )
    else:
        log.info("%s", result.summary["verdict"])
    return result


def _describe_shares(result: Contrasts, model: Model) -> str:
    topics = result.share_findings.sort_values("p")["topic"].unique()
    named = [f"{topic} ({model.summary['label'][topic].split(' / ')[0]})" for topic in topics[:_TOPICS_NAMED]]
    listed = ": " + "; ".join(named + ["…"] * (len(topics) > _TOPICS_NAMED)) if named else ""
    return f"Shares differ in {len(topics)} of {model.topic_count} topics{listed}"


def stop_words_of(run: Run) -> list[str]:
    """The lemmas that the user left out of the corpus."""
    return list(run.record("prepare").get("settings", {}).get("stop_words", ()))

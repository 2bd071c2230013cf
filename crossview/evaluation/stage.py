"""The `compare` stage: train a grid of models on one split, and store how they score."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from crossview.errors import InputError
from crossview.evaluation.comparison import Comparison
from crossview.evaluation.grid import Grid
from crossview.parallel import Workers
from crossview.progress import log
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath
from crossview.training.seeds import check_seeds
from crossview.training.settings import VARIANTS, TrainSettings, choose_settings

HELD_OUT = 0.1
MAX_MODELS = 200

_AUTO_SWEEPS = 400


def compare(
    run: StrPath,
    *,
    topics: int | Iterable[int] | None = None,
    variants: str | Iterable[str] | None = None,
    held_out: float = HELD_OUT,
    preset: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **choices: Any,
) -> Comparison:
    """Train each variant with each number of topics, score them on held-out documents, and recommend one.

    Writes comparison.csv, comparison.html and three figures. The run's own model stays as it is. A model that was
    scored before, in a finished comparison or an interrupted one, is not trained again.

    Args:
        topics: The numbers to try. By default, a search around the usual number for the corpus's size.
        variants: Names, or "all". By default, the default variant alone.
        held_out: The share of the documents, or of the clusters, to score on; at most 30,000 documents.
        threads, scheduler: Where the models are trained, side by side. Neither changes the result.
        **choices: Other fields of `TrainSettings`, such as `sweeps`, `sampler` or `seed`, for every model.

    Example:
        >>> comparison = compare("news", topics=[25, 50, 100], variants="all")
        >>> train("news", topics=comparison.topics, variant=comparison.variant)
    """
    run, workers = Run(run), Workers(threads, scheduler)
    counts = None if topics is None else list(topics) if isinstance(topics, Iterable) else [topics]
    names = variants.split(",") if isinstance(variants, str) else list(variants or VARIANTS[:1])
    names = [name.strip().lower() for name in names]
    preset, match_at = preset or run.record("prepare").get("preset"), choices.pop("match_at", None)
    each_variant = [
        choose_settings(preset, variant=name, **choices) for name in (VARIANTS if "all" in names else names)
    ]
    each_variant = [replace(each, match_at=match_at if each.infers else None) for each in each_variant]
    comparison = _compare(run, each_variant, counts, held_out, workers, all_that_apply="all" in names)
    log.info("%r\nSee %s", comparison, run.path / "comparison.html")
    return comparison


def best_topic_count(run: Run, settings: TrainSettings, workers: Workers) -> int:
    """The number of topics that `compare` recommends for these settings, from trials of at most 400 sweeps."""
    sweeps = settings.sweeps if settings.match_at else min(settings.sweeps, _AUTO_SWEEPS)
    comparison = _compare(run, [replace(settings, sweeps=sweeps)], None, HELD_OUT, workers)
    log.info(f"Held-out documents favour {comparison.topics} topics. See {run.path / 'comparison.html'}")
    return comparison.topics


def _compare(
    run: Run,
    each_variant: list[TrainSettings],
    counts: list[int] | None,
    share: float,
    workers: Workers,
    all_that_apply: bool = False,
) -> Comparison:
    from crossview.evaluation.page import write_page

    if counts is not None and not 1 <= len(counts) * len(each_variant) <= MAX_MODELS:
        raise InputError(f"--topics and --variants must make from 1 to {MAX_MODELS} models.")
    record: dict[str, Any] = {}
    with run.stage("compare", record) as folder:
        grid = Grid(run, each_variant[0].seed, share, workers, folder)
        if all_that_apply and not grid.usual.dictionary.nnz:
            log.info("The variants differ only in how they link two languages, so one stands for all here.")
            each_variant = each_variant[:1]
        elif all_that_apply and len(grid.usual.arrays.languages) > 2:
            log.info("The single variants match the words of two languages, so they are left out here.")
            each_variant = [each for each in each_variant if not each.variant.startswith("single")]
        check_seeds(grid.split.training, each_variant[0])
        comparison = grid.search(each_variant) if counts is None else grid.score(each_variant, counts)

        write_csv(comparison.table, folder / "comparison.csv")
        write_csv(comparison.by_sweep, folder / "comparison/by_sweep.csv")
        write_page(folder, comparison, each_variant[0], clustered=grid.split.training.cluster_of_document is not None)
        shared = {name: value for name, value in asdict(each_variant[0]).items() if name not in ("topics", "variant")}
        record["settings"] = shared | {"held_out": share}
        record["held_out_documents"] = comparison.documents
        record["recommended"] = {"variant": comparison.variant, "topics": comparison.topics}
    return comparison

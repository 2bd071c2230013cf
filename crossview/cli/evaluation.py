"""`crossview compare` and `crossview infer`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from crossview.cli import options as groups
from crossview.cli.options import (
    Preset,
    RunFolder,
    Scheduler,
    Seed,
    Sources,
    Threads,
    given,
    whole_numbers,
    with_options,
)


@with_options(groups.sampling)
def compare(
    run: RunFolder,
    topics: Annotated[
        str | None,
        Option(metavar="K,K", callback=whole_numbers, help="Numbers of topics to try. [default: a search]"),
    ] = None,
    variants: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Variants to try, or all. [default: multiple-static-include]")
    ] = None,
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help="Of the documents or clusters. [default: 0.1]")
    ] = None,
    preset: Preset = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Score models on held-out documents, and recommend one. If interrupted, run it again to go on."""
    from crossview.evaluation import compare

    options |= {"topics": topics, "variants": variants, "held_out": held_out, "preset": preset}
    compare(run, threads=threads, scheduler=scheduler, **given(options))


@with_options(groups.reading)
def infer(
    run: RunFolder,
    sources: Sources,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv", help="Where the mixtures go.")],
    samples: Annotated[int | None, Option(metavar="N", help="Sweeps to average over. [default: 200]")] = None,
    seed: Seed = None,
    translations: Annotated[
        bool, Option("--translations", help="Equal ids mark translations: report how often one is the nearest.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that infer did not write.")] = False,
    threads: Threads = None,
    **options: Any,
) -> None:
    """Find the topics of new documents under a run's model. Each of their words gets one too."""
    from crossview.evaluation import infer

    options |= {"samples": samples, "seed": seed, "translations": translations, "overwrite": overwrite}
    infer(run, sources, output, threads=threads, **given(options))

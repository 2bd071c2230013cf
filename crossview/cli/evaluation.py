"""`crossview compare` and `crossview infer`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from crossview.cli.options import RunFolder, Scheduler, Sources, Threads, given, reading, whole_numbers, with_options


def compare(
    run: RunFolder,
    topics: Annotated[
        str | None,
        Option(metavar="K,K", callback=whole_numbers, help="Numbers of topics to try. [default: a search]"),
    ] = None,
    variants: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Variants to try, or all. [default: multiple-static-include]")
    ] = None,
    sweeps: Annotated[int | None, Option(metavar="N", help="For each model. [default: 1000]")] = None,
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help="Of the documents or clusters. [default: 0.1]")
    ] = None,
    sampler: Annotated[str | None, Option(metavar="NAME", help="exact or paper. [default: exact]")] = None,
    alpha: Annotated[float | None, Option(help="As for train.")] = None,
    beta: Annotated[float | None, Option(help="As for train.")] = None,
    perspective_beta: Annotated[float | None, Option(help="As for train.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Decides the split and the chains. [default: 0]")] = None,
    preset: Annotated[str | None, Option(metavar="NAME", help="As for train.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Score models on held-out documents, and recommend one. If interrupted, run it again to go on."""
    options = given(dict(locals()))
    from crossview.evaluation import compare

    compare(**options)


@with_options(reading)
def infer(
    run: RunFolder,
    sources: Sources,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv", help="Where the mixtures go.")],
    samples: Annotated[int | None, Option(metavar="N", help="Sweeps to average over. [default: 200]")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The same seed gives the same result. [default: 0]")] = None,
    translations: Annotated[
        bool, Option("--translations", help="Equal ids mark translations: report how often one is the nearest.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that infer did not write.")] = False,
    threads: Threads = None,
    **options: Any,
) -> None:
    """Find the topics of new documents, and of each of their words, under a run's model."""
    from crossview.evaluation import infer

    options |= {"samples": samples, "seed": seed, "translations": translations, "overwrite": overwrite}
    infer(run, sources, output, threads=threads, **given(options))

"""`crossview behaviour`: write the experiment, host it, simulate it and analyse it."""

from pathlib import Path
from typing import Annotated, cast

import typer

from crossview.cli.options import OutputFolder, Seed, Threads, whole_numbers

behaviour = typer.Typer(
    help="Test a contrast on people. Write a browser experiment, host it, plan its size and analyse its responses.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

SettingsFile = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of wording and stimulus sizes.")]


@behaviour.command()
def experiment(output: OutputFolder, settings: SettingsFile = None) -> None:
    """Write the sphere task as a page that works offline. It comes in English and Spanish."""
    from crossview.behavioural import write_experiment
    from crossview.progress import log

    log.info(f"Open {write_experiment(output, settings)} to try the task.")
    log.info(f"To change the wording or sizes, edit {output / 'settings.toml'} and run this again.")
    log.info(f"To collect answers online, name a DataPipe experiment there, or run: crossview behaviour serve {output}")


@behaviour.command()
def serve(
    folder: Annotated[Path, typer.Argument(help="A folder with a settings.toml, as `experiment` writes it.")],
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")] = 8000,
) -> None:
    """Host the sphere task. Each answer is stored in the folder as it is given."""
    from crossview import behavioural

    behavioural.serve(folder, host, port)


@behaviour.command()
def simulate(
    output: OutputFolder,
    participants: Annotated[int | None, typer.Option(help="In each language. [default: the paper's 51 and 57]")] = None,
    rates: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LANGUAGE=A,B",
            help="Shares of positive answers when the sphere moves right and shrinks (A), and left and grows (B). "
            "Repeat for each language. [default: the paper's en=0.66,0.34 and es=0.43,0.55]",
        ),
    ] = None,
    congruent_rate: Annotated[float, typer.Option(help="Share of answers that follow both cues if they agree.")] = 0.9,
    intercept_sd: Annotated[float, typer.Option(help="Spread of participants' leanings, in log odds.")] = 0.6,
    slope_sd: Annotated[float, typer.Option(help="Spread of participants' size effects, in log odds.")] = 1.0,
    power: Annotated[
        str | None,
        typer.Option(metavar="N,N", callback=whole_numbers, help="Also estimate power at these sizes of group."),
    ] = None,
    runs: Annotated[int, typer.Option(help="Simulated experiments for each number in --power.")] = 200,
    settings: SettingsFile = None,
    seed: Seed = None,
    threads: Threads = None,
) -> None:
    """Write synthetic responses at given rates. With --power, also estimate power by sample size."""
    from crossview.behavioural.pilot import write_pilot
    from crossview.behavioural.settings import read_settings
    from crossview.behavioural.simulation import PAPER_RATES, Population

    try:
        shares = {name: [*map(float, pair.split(","))] for name, pair in _assignments(rates, "--rates").items()}
    except ValueError:
        raise typer.BadParameter("write two shares, as in en=0.66,0.34.", param_hint="--rates") from None
    population = Population(shares or PAPER_RATES, congruent_rate, intercept_sd, slope_sd)
    chosen, sizes = read_settings(settings), cast(tuple[int, ...], power or ())
    table = write_pilot(
        output, participants, population, chosen, sizes=sizes, runs=runs, seed=seed or 0, threads=threads
    )
    if table is not None:
        typer.echo(table.to_string(index=False, float_format="{:.2f}".format))


@behaviour.command()
def analyse(
    file: Annotated[
        Path,
        typer.Argument(help="A CSV or xlsx file, one row a trial; a folder of them; or the folder that was served."),
    ],
    output: OutputFolder,
    formula: Annotated[
        str | None, typer.Option(help='For another experiment, as in lme4: "y ~ a * b + (1 + b | participant)".')
    ] = None,
    quadrature: Annotated[
        int | None, typer.Option(help="Gauss-Hermite points for a single random effect; 1 is Laplace. [default: 25]")
    ] = None,
    wald_type: Annotated[int, typer.Option("--type", help="Type of the Wald tests: 2 or 3.")] = 2,
    success: Annotated[str | None, typer.Option(metavar="LEVEL", help="The outcome that counts as 1.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Keep only these rows. May be repeated.")
    ] = None,
) -> None:
    """Fit logit mixed models to responses. Writes their tables, a figure and a page."""
    from crossview import behavioural
    from crossview.progress import log

    rows = _assignments(where, "--where")
    analysis = behavioural.analyse(
        file, formula=formula, quadrature=quadrature, wald_type=wald_type, success=success, where=rows
    )
    page = analysis.save(output)
    for note in [*analysis.notes, *next(iter(analysis.fits.values())).notes]:
        log.info(note)
    typer.echo(analysis.paragraph)
    log.info(f"Open {page} in a browser.")


def _assignments(items: list[str] | None, option: str) -> dict[str, str]:
    pairs = {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in items or [])}
    if len(pairs) < len(items or []) or not all(name and value for name, value in pairs.items()):
        raise typer.BadParameter("write NAME=VALUE, once for each name.", param_hint=option)
    return pairs

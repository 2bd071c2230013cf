"""`crossview behaviour`: write the experiment, simulate it and analyse it."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

behaviour = typer.Typer(
    help="Test a contrast on people: write a browser experiment, plan its size and analyse its responses.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Output = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
SettingsFile = Annotated[Path | None, typer.Option(help="A TOML file of wording and stimulus sizes.")]
Value = TypeVar("Value")


@behaviour.command()
def experiment(output: Output, settings: SettingsFile = None) -> None:
    """Write the sphere task as a page that works offline, in English and Spanish."""
    from crossview.behavioural import write_experiment
    from crossview.progress import log

    log.info(f"Open {write_experiment(output, settings)}. Each participant's answers are downloaded as a CSV file.")
    log.info(f"To change the wording or sizes, edit {output / 'settings.toml'} and run this again.")


@behaviour.command()
def simulate(
    output: Output,
    participants: Annotated[int | None, typer.Option(help="In each language. [default: the paper's 51 and 57]")] = None,
    rates: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LANGUAGE=A,B",
            help='Shares of "improved" when the sphere moves right and shrinks (A), and left and grows (B). '
            "Repeat for each language. [default: the paper's en=0.66,0.34 and es=0.43,0.55]",
        ),
    ] = None,
    congruent_rate: Annotated[float, typer.Option(help="Share of answers that follow both cues if they agree.")] = 0.9,
    intercept_sd: Annotated[float, typer.Option(help="Spread of participants' leanings, in log odds.")] = 0.6,
    slope_sd: Annotated[float, typer.Option(help="Spread of participants' size effects, in log odds.")] = 1.0,
    power: Annotated[
        str | None, typer.Option(metavar="N,N,...", help="Also estimate power at these numbers for each language.")
    ] = None,
    runs: Annotated[int, typer.Option(help="Simulated experiments for each number in --power.")] = 200,
    settings: SettingsFile = None,
    seed: int = 0,
    threads: Annotated[int | None, typer.Option(help="Cores to use. [default: all]")] = None,
) -> None:
    """Write synthetic responses at given rates and, with --power, power by sample size."""
    from crossview.behavioural import simulation
    from crossview.behavioural.settings import read_settings
    from crossview.progress import log
    from crossview.storage import output_folder, write_csv

    given = {name: _numbers(pair, float, "--rates") for name, pair in _assignments(rates, "--rates").items()}
    population = simulation.Population(given or simulation.PAPER_RATES, congruent_rate, intercept_sd, slope_sd)
    stimuli = read_settings(settings).stimuli
    with output_folder(output, "behaviour simulate") as folder:
        responses = simulation.simulate(participants, population, stimuli, seed)
        write_csv(responses, folder / "responses.csv")
        if power is not None:
            from crossview.behavioural import figures

            sizes = _numbers(power, int, "--power")
            table = simulation.power(sizes, population, stimuli, runs=runs, seed=seed, threads=threads)
            write_csv(table, folder / "power.csv")
            figures.save(figures.power_figure(table), folder / "power")
            typer.echo(table.to_string(index=False, float_format="{:.2f}".format))
            log.info(f"Power depends on how much participants differ; this assumed --slope-sd {slope_sd:g}.")
    log.info(f"Wrote {responses['participant'].nunique():,} synthetic participants to {output / 'responses.csv'}.")


@behaviour.command()
def analyse(
    file: Annotated[Path, typer.Argument(help="A CSV or xlsx file, one row a trial, or a folder of such files.")],
    output: Output,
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
    """Fit logit mixed models to responses, and write their tables, a figure and a page."""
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
    log.info(f"Open {page}.")


def _assignments(items: list[str] | None, option: str) -> dict[str, str]:
    pairs = {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in items or [])}
    if len(pairs) < len(items or []) or not all(name and value for name, value in pairs.items()):
        raise typer.BadParameter("write NAME=VALUE, once for each name.", param_hint=option)
    return pairs


def _numbers(text: str, kind: Callable[[str], Value], option: str) -> tuple[Value, ...]:
    try:
        return tuple(map(kind, text.split(",")))
    except ValueError:
        raise typer.BadParameter(f"expected numbers separated by commas, not {text!r}.", param_hint=option) from None

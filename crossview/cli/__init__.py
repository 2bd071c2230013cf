"""The command line. Each command is a thin layer over one public function, which it imports only when it runs."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from crossview.cli.associations import associations
from crossview.cli.behaviour import behaviour
from crossview.cli.contrasts import check, contrasts
from crossview.cli.demo import demo
from crossview.cli.evaluation import compare, infer
from crossview.cli.options import OptionsOnce
from crossview.cli.report import report
from crossview.cli.stages import prepare, run, train
from crossview.cli.study import concordance, sketch
from crossview.cli.validate import validate
from crossview.errors import InputError

_INTERRUPTED = 130

app = typer.Typer(
    cls=OptionsOnce,
    help="Find the topics that communities share, and where they talk about them differently.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    run,
    prepare,
    train,
    contrasts,
    report,
    concordance,
    sketch,
    check,
    compare,
    infer,
    validate,
    associations,
):
    app.command()(command)
app.add_typer(behaviour, name="behaviour")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"crossview {version('crossview')}")
        raise typer.Exit


@app.callback()
def _before_the_command(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None: ...


def main() -> None:
    # This handler looks up standard error for each message, so notes appear above a progress bar and not through it.
    assert logging.lastResort
    for each in (logging.lastResort, logging.getLogger("crossview")):
        each.setLevel(logging.INFO)
    # A console or pipe in a Windows code page cannot show every letter, and must not stop a command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries make a million lasting objects. Searching them for garbage slows both the start and the exit.
    gc.set_threshold(100_000)
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory. Try fewer --threads, fewer --topics or a smaller vocabulary.")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            typer.echo("Interrupted. What had finished is kept; `run` and `train` go on with --resume.", err=True)
        raise
    finally:
        gc.freeze()

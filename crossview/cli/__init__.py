"""The command line. Each command is a thin layer over one public function, which it imports only when it runs."""

import logging
import sys

import typer

from crossview.cli.associations import associations
from crossview.cli.behaviour import behaviour
from crossview.cli.contrasts import check, contrasts
from crossview.cli.demo import demo
from crossview.cli.evaluation import compare, infer
from crossview.cli.report import report
from crossview.cli.stages import prepare, run, train
from crossview.cli.validate import validate
from crossview.errors import InputError

app = typer.Typer(
    help="Find the topics that communities share, and where they talk about them differently.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, run, prepare, train, contrasts, report, check, compare, infer, validate, associations):
    app.command()(command)
app.add_typer(behaviour, name="behaviour")


def main() -> None:
    log = logging.getLogger("crossview")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")

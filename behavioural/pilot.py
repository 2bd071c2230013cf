"""A folder of synthetic responses, with power by sample size."""

from collections.abc import Sequence

import pandas as pd

from crossview.behavioural.settings import Settings
from crossview.behavioural.simulation import Population, simulate
from crossview.behavioural.task import WORDING
from crossview.progress import log
from crossview.storage import output_folder, write_csv
from crossview.storage.files import StrPath


def write_pilot(
    output: StrPath,
    participants: int | None,
    population: Population,
    settings: Settings,
    *,
    sizes: Sequence[int],
    runs: int,
    seed: int,
    threads: int | None,
) -> pd.DataFrame | None:
    """Write what `simulate` gives and, if there are `sizes`, what `power` gives. Returns the latter."""
    table, stimuli = None, settings.stimuli
    with output_folder(output, "behaviour simulate") as folder:
        responses = simulate(participants, population, stimuli, seed)
        for column, key in WORDING.items():
            responses[column] = responses["language"].map({code: each[key] for code, each in settings.wording.items()})
        write_csv(responses, folder / "responses.csv")
        if sizes:
            # These take most of the command's start-up time.
            from crossview.behavioural import figures
            from crossview.behavioural.planning import power

            table = power(sizes, population, stimuli, runs=runs, seed=seed, threads=threads)
            write_csv(table, folder / "power.csv")
            figures.save(figures.power_figure(table), folder / "power")
            log.info(f"Power depends on how much participants differ; this assumed --slope-sd {population.slope_sd:g}.")
    log.info(f"Wrote {responses['participant'].nunique():,} synthetic participants to {output}.")
    return table

"""The files that hold contrasts in a run folder."""

from pathlib import Path

from scipy.sparse import coo_array

from crossview.contrasts.result import Contrasts
from crossview.storage import Run, load_arrays, save_arrays, write_csv
from crossview.storage.files import StrPath, refusing_damage

_TABLE_FILES = {"table": "contrasts.csv"} | {
    table: f"contrasts_{table}.csv" for table in ("groups", "group_pairs", "no_counterpart", "one_sided_topics")
}
_MIXTURES_FILE = "contrasts_mixtures.npz"


def save_contrasts(folder: Path, result: Contrasts) -> None:
    """Write into the folder that `Run.stage` yields."""
    for table, name in _TABLE_FILES.items():
        write_csv(getattr(result, table), folder / name)
    if result.mixtures is not None:
        mixtures = result.mixtures.tocoo()
        arrays = {"document": mixtures.row, "topic": mixtures.col, "share": mixtures.data, "shape": mixtures.shape}
        save_arrays(folder / _MIXTURES_FILE, arrays)


def load_contrasts(run: StrPath) -> Contrasts:
    """The contrasts stored in a run."""
    run, mixtures = Run(run), None
    record = run.record("contrasts")
    if _MIXTURES_FILE in record["files"]:
        arrays = load_arrays(run.path / _MIXTURES_FILE)
        with refusing_damage(run.path / _MIXTURES_FILE):
            mixtures = coo_array((arrays["share"], (arrays["document"], arrays["topic"])), tuple(arrays["shape"]))
    tables = {table: run.table(name) for table, name in _TABLE_FILES.items()}
    return Contrasts(**tables, summary=record["summary"], mixtures=mixtures)

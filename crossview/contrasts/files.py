"""The files that hold contrasts in a run folder."""

from pathlib import Path

import pandas as pd
from scipy.sparse import coo_array

from crossview.contrasts.result import CONTRAST_COLUMNS, FAMILY_COLUMNS, OVERLAP_COLUMNS, STUDY_COLUMNS, Contrasts
from crossview.storage import Run, load_arrays, save_arrays, write_csv
from crossview.storage.files import StrPath, refusing_damage

_TABLE_FILES = {"table": "contrasts.csv"} | {
    table: f"contrasts_{table}.csv"
    for table in ("families", "groups", "group_pairs", "overlap", "no_counterpart", "one_sided_topics")
}
_TABLE_FILES |= {table: f"{table}.csv" for table in STUDY_COLUMNS}
_OVER_TIME = ("prevalence_over", "words_over", "word_trends")
# Each has a row a document. This is what its columns are.
_MATRICES = {"mixtures": "topic", "comparable": "pair"}
# Releases up to 0.4.0 stored fewer tables and columns. Those that they lack are read as empty.
_COLUMNS = {
    "table": CONTRAST_COLUMNS,
    "groups": CONTRAST_COLUMNS,
    "families": FAMILY_COLUMNS,
    "overlap": OVERLAP_COLUMNS,
    **STUDY_COLUMNS,
}


def save_contrasts(folder: Path, result: Contrasts) -> None:
    """Write into the folder that `Run.stage` yields."""
    for table, name in _TABLE_FILES.items():
        if table not in _OVER_TIME or result.summary.get("over"):
            write_csv(getattr(result, table), folder / name)
    for matrix, column in _MATRICES.items():
        if getattr(result, matrix) is not None:
            cells = getattr(result, matrix).tocoo()
            arrays = {"document": cells.row, column: cells.col, "share": cells.data, "shape": cells.shape}
            save_arrays(folder / f"contrasts_{matrix}.npz", arrays)


def load_contrasts(run: StrPath) -> Contrasts:
    """The contrasts stored in a run."""
    run, parts = Run(run), {}
    record = run.record("contrasts")
    for table, name in _TABLE_FILES.items():
        stored = run.table(name) if name in record["files"] else pd.DataFrame()
        parts[table] = stored.reindex(columns=list(dict.fromkeys([*stored.columns, *_COLUMNS.get(table, ())])))
    for matrix, column in _MATRICES.items():
        if (name := f"contrasts_{matrix}.npz") in record["files"]:
            arrays = load_arrays(run.path / name)
            with refusing_damage(run.path / name):
                parts[matrix] = coo_array(
                    (arrays["share"], (arrays["document"], arrays[column])), tuple(arrays["shape"])
                )
    return Contrasts(**parts, summary=record["summary"])

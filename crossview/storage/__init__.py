"""Run folders, output folders and the files in them."""

from crossview.storage.arrays import load_arrays, save_arrays
from crossview.storage.corpus_files import save_corpus
from crossview.storage.folder import FORMAT_VERSION, output_folder
from crossview.storage.model_files import save_model
from crossview.storage.run import Run
from crossview.storage.spreadsheets import read_csv, write_csv

__all__ = [
    "FORMAT_VERSION",
    "Run",
    "load_arrays",
    "output_folder",
    "read_csv",
    "save_arrays",
    "save_corpus",
    "save_model",
    "write_csv",
]

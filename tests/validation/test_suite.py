import numpy as np
import pytest
from typer.testing import CliRunner

from crossview.cli import app
from crossview.errors import InputError
from crossview.storage import read_csv
from crossview.validation import Subject, validate
from crossview.validation.results import Measure


def run(*arguments):
    return CliRunner().invoke(app, ["validate", "--quick", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.slow
def test_the_quick_validation_passes(tmp_path):
    result = run("-o", tmp_path)
    assert result.exit_code == 0, result.output
    assert read_csv(tmp_path / "validation.csv")["check"].nunique() == 6
    assert (tmp_path / "validation.html").read_text(encoding="utf-8").count('role="img"') == 6


def test_a_failure_is_printed_and_written_and_sets_the_exit_code(tmp_path):
    result = run("--check", 6, "--sampler", "paper", "-o", tmp_path)
    assert result.exit_code == 1
    assert "FAIL" in result.stdout
    assert "FAIL" in read_csv(tmp_path / "validation.csv")["result"].tolist()
    page = (tmp_path / "validation.html").read_text(encoding="utf-8")
    assert "1 of 1 checks failed" in page
    assert "wrong on purpose" in page


@pytest.mark.parametrize("at_least", [False, True])
def test_a_figure_that_could_not_be_computed_fails(at_least):
    assert not Measure("case", "measure", np.nan, 1, at_least).passed


@pytest.mark.parametrize(("options", "cause"), [({"checks": [7]}, "--check"), ({"seed": -1}, "--seed")])
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        validate(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_an_unknown_sampler_is_refused():
    with pytest.raises(InputError, match="exact, paper"):
        Subject("fast")


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError):
        validate(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]

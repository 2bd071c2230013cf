import json
import sys

import numpy as np
import pandas as pd
import pytest

from crossview.associations import find_associations
from crossview.associations.verdict import predictable, verdict
from crossview.cli import main
from crossview.errors import InputError
from crossview.storage import read_csv

HOSTILE = "=<b>$income$</b>"


@pytest.fixture(scope="module")
def planted(make_authors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    return find_associations(make_authors().rename(columns={"income": HOSTILE}), ["age", HOSTILE], folder), folder


def test_planted_words_are_found_with_their_signs(planted):
    terms = planted[0].terms
    found = {*terms[terms["p_corrected"] <= 0.05][["term", "attribute", "sign"]].itertuples(index=False, name=None)}
    assert found >= {("elder", "age", 1), (":)", "age", -1), ("yacht", HOSTILE, 1)}
    assert {term for term, _, _ in found} <= {"elder", ":)", "yacht", "startup"}
    assert terms.query("term == 'yacht'")["folds"].tolist() == [5, 5]
    assert terms["term"].nunique() <= 12
    assert terms["term"].nunique() == pytest.approx(planted[0].evaluation["size"][0], abs=1)


def test_the_lasso_beats_blind_selection_on_planted_words(planted):
    evaluation = planted[0].evaluation
    r = evaluation.groupby("features")["r"].mean()
    assert r["lasso"] > 0.75
    assert r["lasso"] >= r.drop("lasso").max() - 0.02
    assert predictable(evaluation) == ["age", HOSTILE]


def test_planted_conjunctions_are_found_with_their_words(planted):
    result = planted[0]
    strongest = result.conjunction_terms.query("best_fit").set_index("term")
    assert strongest["p_corrected"][["startup", "wicked"]].max() < 0.05
    first, second = strongest["conjunction"]["startup"].split(" & ")
    assert first.startswith("low age")
    assert second.startswith(f"high {HOSTILE}")
    assert strongest["conjunction"]["wicked"].endswith("(42.4°N 71.1°W)")


def test_tables_read_back_unchanged_and_hold_no_formula(planted):
    result, folder = planted
    assert list(result.evaluation)[:4] == ["features", "size", "attribute", "r"]
    for name in ("evaluation", "path", "comparisons", "terms", "conjunctions", "conjunction_terms", "regions"):
        pd.testing.assert_frame_equal(read_csv(folder / f"{name}.csv"), getattr(result, name), check_dtype=False)
        assert ',"=' not in (folder / f"{name}.csv").read_text(encoding="utf-8")
    assert json.loads((folder / "summary.json").read_bytes()) == result.summary


def test_the_page_shows_names_as_text_and_fits_a_phone(planted, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((planted[1] / "report.html").as_uri())
    assert page.locator("b").count() == 0
    assert page.locator(".words th", has_text=HOSTILE).first.is_visible()
    assert page.locator("tr", has_text="elder").locator(".found.up").count() == 1
    assert page.locator(".terms .found.up", has_text="wicked").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.slow
def test_noise_gives_no_finding(make_authors, tmp_path):
    result = find_associations(make_authors(150, strength=0).drop(columns="lat"), "age,income", tmp_path)
    assert result.terms["p_corrected"].min() > 0.05
    assert not result.conjunctions["significant_terms"].any()
    assert "no attribute" in verdict(result.evaluation, result.comparisons)
    assert "No selected term" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "change",
    [{"text": "all the same"}, {"age": np.arange(50) == 0}, {"text": ["yes no", "no no yes"] * 25}],
    ids=["identical texts", "one author differs", "two terms"],
)
@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_degenerate_data_still_gives_a_page(make_authors, tmp_path, change):
    result = find_associations(make_authors(50, strength=0).assign(**change), "age", tmp_path, regions=0)
    assert np.isfinite(result.path[["r", "se"]]).all(axis=None)
    assert not (result.terms["p_corrected"] <= 0.05).any()
    assert (tmp_path / "report.html").stat().st_size


def test_the_command_writes_a_folder_and_a_failure_leaves_it_alone(frame, tmp_path, monkeypatch, capsys):
    frame.to_csv(tmp_path / "authors.csv", index=False)
    command = ["crossview", "associations", str(tmp_path / "authors.csv"), "-o", str(tmp_path / "out")]

    def run(*options):
        monkeypatch.setattr(sys, "argv", [*command, *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    assert run("--attributes", "age", "--plain-frequencies", "--max-terms", "30", "--depth", "1") == 0
    assert "report.html" in capsys.readouterr().out
    saved = (tmp_path / "out" / "summary.json").read_bytes()
    assert json.loads(saved)["terms"] == 30
    assert "no column 'height'" in run("--attributes", "height")
    assert "Lower --min-authors" in run("--attributes", "age", "--min-authors", "81")
    assert "--depth must be" in run("--attributes", "age", "--depth", "4")
    assert (tmp_path / "out" / "summary.json").read_bytes() == saved


def test_someone_elses_folder_is_refused(frame, tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InputError, match="something else"):
        find_associations(frame, "age", tmp_path)


@pytest.mark.slow
def test_on_geotext_a_fourteenth_of_the_vocabulary_loses_nothing(shared):
    result = find_associations(shared / "data/geotext/authors.jsonl.gz", "percent_black,percent_hispanic,median_rent")
    paper = result.comparisons.query("at == 'paper' and attribute == '(mean)'").set_index("versus")
    assert paper["r_lasso"]["full"] > 0.25
    assert paper["difference"]["full"] > -0.02
    assert paper["difference"][["frequent", "variance"]].min() > 0.02
    assert result.terms.query("term == 'yall' and attribute == 'percent_black'")["p_corrected"].item() < 0.05

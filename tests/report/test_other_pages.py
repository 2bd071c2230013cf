"""The pages that share the report's stylesheet, on a phone."""

import shutil

import numpy as np
import pandas as pd
import pytest

from crossview.associations import find_associations
from crossview.evaluation import compare


@pytest.fixture(scope="module")
def associations(tmp_path_factory):
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("associations")
    names = ["age", "per_capita_income", "median_rent", "percent_hispanic"]
    authors = pd.DataFrame(random.normal(size=(100, 4)), columns=names)
    rates = np.exp(np.column_stack([authors, np.zeros((100, 26))]))
    texts = [" ".join(random.choice([f"w{n}" for n in range(30)], 150, p=row / row.sum())) for row in rates]
    return find_associations(authors.assign(text=texts), names, folder, threads=1), folder


@pytest.fixture(scope="module")
def comparison(alike, tmp_path_factory):
    folder = shutil.copytree(alike, tmp_path_factory.mktemp("comparison") / "run")
    compare(folder, topics=[2, 3], sweeps=8, threads=1)
    return folder


@pytest.fixture(scope="module")
def validation(tmp_path_factory):
    from crossview.validation import validate

    folder = tmp_path_factory.mktemp("validation")
    validate(folder, quick=True, checks=[6])
    return folder


def check_nothing_is_hidden(tab, folder, page):
    tab.visit(folder, width=340, page=page)
    tab.run("for (const details of document.querySelectorAll('details')) details.open = true")
    assert tab.hidden_sideways() == []
    named = tab.run_in_page("td.number, td.r", "getComputedStyle(element, '::before').content !== 'none'")
    assert named
    assert all(named)
    tab.click(".drawing")
    assert tab.find(".drawing:focus svg").rect["width"] > 600


def test_associations_fit_a_phone_and_give_each_folds_number_of_terms(tab, associations):
    result, folder = associations
    check_nothing_is_hidden(tab, folder, "report.html")
    *most, last = (str(fold["chosen"]) for fold in result.summary["fold_sizes"])
    assert f"the folds selected {', '.join(most)} and {last} terms" in tab.text("main")
    assert "the terms selected in each training fold" in tab.text(".lead")


def test_the_comparison_of_models_fits_a_phone(tab, comparison):
    check_nothing_is_hidden(tab, comparison, "comparison.html")


@pytest.mark.slow
def test_the_validation_fits_a_phone(tab, validation):
    check_nothing_is_hidden(tab, validation, "validation.html")

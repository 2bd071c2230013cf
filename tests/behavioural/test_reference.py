"""Agreement with lme4's glmer and car's Anova."""

import json

import numpy as np
import pandas as pd
import pytest

from crossview.behavioural import MixedLogit, analyse

SINGLE_INTERCEPT = ["cbpp", "toenail", "contraception", "verbagg", "section5_percent", "section5_sign"]
SINGLE_INTERCEPT += ["section5_conflict", "section5_conflict_aliased", "section5_slopes_intercept_only"]
LAPLACE_ONLY = ["contraception_slope", "verbagg_crossed", "section5_slopes"]
FITS = [(name, "agq25") for name in SINGLE_INTERCEPT] + [(name, "laplace") for name in SINGLE_INTERCEPT + LAPLACE_ONLY]


def read_case(shared, name):
    return json.loads((shared / "reference/glmm" / f"{name}.json").read_bytes())


def r_name(name):
    return name.replace("[T.", "").replace("]", "").replace("Intercept", "(Intercept)")


def assert_tests_agree(table, reference):
    assert list(table["term"].map(r_name)) == list(reference)
    assert list(table["df"]) == [test["df"] for test in reference.values()]
    expected = np.array([test["chisq"] for test in reference.values()], dtype=float)
    np.testing.assert_allclose(table["chisq"], expected, rtol=0.01)


@pytest.mark.parametrize(("name", "method"), FITS)
def test_fit_agrees_with_glmer_and_car(shared, name, method):
    case = read_case(shared, name)
    data, reference = pd.read_csv(shared / "reference/glmm" / case["data"]), case["fits"][method]
    data = data.query(case["subset"]) if case["subset"] else data
    fit = MixedLogit(case["formula"], data, quadrature=reference["nAGQ"]).fit()

    se = pd.Series(reference["se"])
    assert fit.fe_params.rename(r_name).to_dict() == pytest.approx(reference["coef"], abs=1e-3)
    assert ((fit.fe_params.rename(r_name) - pd.Series(reference["coef"])).abs() < 0.01 * se).all()
    assert fit.bse_fe.rename(r_name).to_dict() == pytest.approx(reference["se"], rel=0.01)
    assert fit.llf == pytest.approx(reference["loglik"], abs=1e-4)
    assert [r_name(column) for column in fit.model.collinear] == reference["dropped_columns"]
    assert_tests_agree(fit.anova(), reference["anova_type2"])
    assert_tests_agree(fit.anova(3), case["fits"][f"{method}_sum"]["anova_type3"])
    for group, random in reference["random"].items():
        ours = fit.variance_components().groupby("group").get_group(group)["estimate"]
        assert list(ours) == pytest.approx([*random["sd"].values(), *np.ravel(random.get("corr", []))], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "name", "method"),
    [
        ("default", "section5_slopes", "laplace"),
        ("paper", "section5_percent", "agq25"),
        ("paper_conflicting", "section5_conflict", "agq25"),
    ],
)
def test_the_analysis_of_a_file_fits_those_models(shared, model, name, method):
    case = read_case(shared, name)
    wald = analyse(shared / "reference/glmm" / case["data"]).wald
    assert_tests_agree(wald[wald["model"] == model], case["fits"][method]["anova_type2"])

import numpy as np
import pandas as pd
import pytest

from crossview.behavioural import MixedLogit


def fit(fixed, data):
    return MixedLogit(f"y ~ {fixed} + (1 | person)", data).fit()


@pytest.mark.parametrize("typ", [2, 3])
@pytest.mark.parametrize("tone", ["relevel(tone, ref='mid')", "C(tone, contr.sum)", "C(tone, contr.helmert)"])
def test_recoding_a_factor_changes_no_test(study, typ, tone):
    plain, recoded = (fit(f"group * {name} * x", study).anova(typ) for name in ("tone", tone))
    np.testing.assert_allclose(recoded[["chisq", "df"]], plain[["chisq", "df"]], rtol=1e-3)


def test_an_empty_cell_costs_a_degree_of_freedom_under_any_coding(study):
    data = study.query("group == 'treated' or tone != 'high'")
    reordered = data.assign(tone=pd.Categorical(data["tone"], ["mid", "low", "high"]))
    one, other = fit("group * tone", data), fit("group * tone", reordered)
    assert list(one.anova()["df"]) == [1, 2, 1]
    np.testing.assert_allclose(one.anova()["chisq"], other.anova()["chisq"], rtol=1e-3)
    for results in (one, other):
        effects = results.simple_effects("group", "tone").set_index("level")["estimate"]
        assert list(effects.index[effects.isna()]) == ["high"]


def test_type_three_tests_the_sum_coded_coefficient(study):
    z = fit("C(group, contr.sum) * x", study).tvalues["x"]
    assert fit("group * x", study).anova(3).set_index("term")["chisq"]["x"] == pytest.approx(z**2, rel=1e-3)


def test_simple_effects_are_the_coefficients_of_the_nested_model(study):
    effects = fit("group * x + tone", study).simple_effects("x", "group", step=2)
    nested = fit("group / x + tone", study).odds_ratios().tail(2)
    assert list(effects["level"]) == ["control", "treated"]
    np.testing.assert_allclose(effects[["estimate", "se"]], 2 * nested[["estimate", "se"]], rtol=1e-3)


def test_simple_effects_average_over_other_factors(study):
    effects = fit("group * x * tone", study).simple_effects("x", "group")
    assert effects["estimate"][0] == pytest.approx(fit("group * x * C(tone, contr.sum)", study).params["x"], rel=1e-3)


def test_simple_effects_stay_within_the_range_of_a_transformed_number(study):
    data = study.assign(dose=np.array([0.001, 0.002, 0.01, 0.05, 0.9])[np.arange(len(study)) % 5])
    results = fit("group * log(dose)", data)
    control = results.simple_effects("dose", "group").iloc[0]
    assert control["contrast"] == "0.05 vs 0.002"
    assert control["estimate"] == pytest.approx(results.params["log(dose)"] * np.log(25))

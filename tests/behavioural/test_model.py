import numpy as np
import pandas as pd
import pytest
from scipy.special import comb
from statsmodels.discrete.discrete_model import Logit

from crossview.behavioural import MixedLogit
from crossview.errors import InputError

FORMULA = "y ~ group * x + (1 | person)"


def test_results_behave_as_statsmodels_do(study):
    fit = MixedLogit.from_formula(FORMULA, study).fit()
    assert fit.model.loglike(fit.params) == pytest.approx(fit.llf)
    np.testing.assert_allclose(np.linalg.inv(-fit.model.hessian(fit.params)), fit.cov_params(), atol=1e-5)
    assert fit.t_test("x = 0").pvalue == pytest.approx(fit.pvalues["x"])
    assert np.exp(fit.conf_int().loc["x", 1]) == pytest.approx(fit.odds_ratios().set_index("term")["upper"]["x"])
    assert fit.predict(study.tail(5)).to_dict() == pytest.approx(fit.predict().tail(5).to_dict())
    assert all(text in str(fit.summary()) for text in ("group[T.treated]:x", "Counts as 1", "25 points", "person"))


def test_random_effects_are_the_modes(study):
    fit = MixedLogit("y ~ x + (x | person) + (1 | item)", study).fit()
    residuals = study[["x"]].assign(Intercept=1).mul(study["y"] - fit.fittedvalues, axis=0)
    expected = residuals.groupby(study["person"]).sum() @ fit.cov_re["person"]
    np.testing.assert_allclose(fit.random_effects["person"], expected, atol=1e-6)


def test_without_variation_between_groups_it_is_plain_logistic_regression(study):
    data = pd.concat([study.head(60).assign(person=person) for person in range(25)])
    fit, plain = MixedLogit("y ~ x + (x | person)", data).fit(), Logit.from_formula("y ~ x", data).fit(disp=False)
    assert fit.singular and "singular" in fit.notes[0]
    np.testing.assert_allclose([fit.fe_params, fit.bse_fe], [plain.params, plain.bse], atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (10, 2020), (86400, 1.7e9)])
def test_units_and_offsets_do_not_matter(study, scale, shift):
    formula = "y ~ group * x + (x | person)"
    fit, moved = MixedLogit(formula, study).fit(), MixedLogit(formula, study.assign(x=study.x * scale + shift)).fit()
    assert moved.params["x"] * scale == pytest.approx(fit.params["x"], rel=1e-4)
    np.testing.assert_allclose(moved.anova()["chisq"], fit.anova()["chisq"], rtol=1e-3)


@pytest.mark.parametrize(
    ("zero", "one"),
    [("no", "Yes"), ("FALSE", "TRUE"), (False, True), ("worsened", "improved"), ("0,0", "1,0"), (1, 2), ("a", "b")],
)
def test_spellings_of_the_outcome(study, zero, one):
    fit = MixedLogit(FORMULA, study.assign(y=study["y"].map({0: zero, 1: one}))).fit()
    assert fit.model.rows.success == str(one)
    np.testing.assert_array_equal(fit.model.endog, study["y"])


def test_the_level_that_counts_as_one_can_be_chosen(study):
    np.testing.assert_array_equal(MixedLogit(FORMULA, study, success="0").endog, 1 - study["y"])


def test_incomplete_rows_are_dropped_and_counted(study):
    data = study.astype(object)
    data.loc[0, ["y", "x"]], data.loc[1, "x"], data.loc[2, "person"], data.loc[3, "tone"] = None, "-", "NA", None
    fit = MixedLogit(FORMULA, data).fit()
    assert fit.notes == [f"Incomplete rows dropped: 3 of {len(data)}. Empty cells: y (1), x (2), person (1)."]
    np.testing.assert_allclose(fit.params, MixedLogit(FORMULA, study[3:]).fit().params)


def test_levels_that_differ_only_in_case_are_pointed_out(study):
    study.loc[3, "person"] = "P0"
    assert "letter case were kept apart: P0, p0" in MixedLogit(FORMULA, study).fit().notes[0]


def test_collinear_terms_are_named_and_not_tested(study):
    fit = MixedLogit("y ~ x + twice + (1 | person)", study.assign(twice=2 * study["x"])).fit()
    assert "twice (collinear with x)" in fit.notes[0]
    assert list(fit.anova()["df"]) == [1, 0] and np.isnan(fit.anova()["p"][1])


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        (FORMULA, {"y": lambda d: d.item % 3}, "'y' must be binary, but it has 3 values: 0, 1, 2"),
        (FORMULA, {"y": 1}, "'y' must be binary, but it has 1 value"),
        (FORMULA, {"y": None}, "no complete row"),
        (FORMULA, {"person": "ana"}, "only one person"),
        (FORMULA, {"person": lambda d: d.index}, "repeated rows"),
        (FORMULA, {"group": "a"}, "'group' has only one value"),
        (FORMULA, {"x": lambda d: d.x.astype(object).mask(d.index == 5, "slow")}, "'slow', which is not a number"),
        (FORMULA, {"y": lambda d: d.x > 0}, "Separation.* by x"),
        (
            FORMULA,
            {"y": lambda d: d.y | (d.group == "treated")},
            r"Separation.* group\[T.treated\], as where group = treated",
        ),
        (FORMULA, {"y": lambda d: d.person < "p2"}, "each person always has the same outcome"),
        ("y ~ x + (x | person)", {"y": lambda d: (d.person < "p2") == (d.x > 0)}, "Separation: within each person"),
        ("y ~ age + (1 | person)", {}, "no column 'age'"),
        ("y ~ log(x) + (1 | person)", {}, r"log\(x\) is infinite or undefined"),
        ("y ~ wobble(x) + (1 | person)", {}, "wobble"),
        ("y ~ relevel(tone, 'loud') + (1 | person)", {}, "no level 'loud'"),
        ("y ~ x + (group | person)", {}, "does not vary within any person"),
        ("y ~ x + (1 | person) + (x | person)", {}, "collinear"),
        ("y ~ note + (1 | person)", {"note": lambda d: "n" + d.index.astype(str)}, "a factor may have 200"),
        ("y ~ person * factor(item) * tone + (1 | person)", {}, "limit is 500"),
    ],
)
def test_bad_input_names_its_cause(study, formula, change, message):
    with pytest.raises(InputError, match=message):
        MixedLogit(formula, study.assign(**change)).fit()


def test_an_extreme_predictor_is_not_mistaken_for_separation(study):
    outlier = study.head(1).assign(x=500.0, y=1)
    fit = MixedLogit(FORMULA, pd.concat([study, outlier])).fit()
    np.testing.assert_allclose(fit.params, MixedLogit(FORMULA, study).fit().params, atol=1e-4)


def test_quadrature_is_refused_for_several_effects(study):
    with pytest.raises(InputError, match="single random effect"):
        MixedLogit("y ~ x + (x | person)", study, quadrature=9)


@pytest.mark.parametrize(
    ("values", "one"),
    [("fn", "n"), ("ty", "y"), ("mn", "n"), ("fj", "j"), ("ny", "y"), ("FT", "T"), (["None", "Some"], "Some")],
)
def test_two_keys_are_two_values(study, values, one):
    model = MixedLogit(FORMULA, study.assign(y=study["y"].map(dict(enumerate(values)))))
    assert model.rows.success == one
    np.testing.assert_array_equal(model.endog, study["y"])


def test_a_third_key_is_never_merged_but_no_key_is_no_answer(study):
    keys = study["y"].map({0: "f", 1: "j"})
    with pytest.raises(InputError, match="3 values: f, j, n"):
        MixedLogit(FORMULA, study.assign(y=keys.mask(study.index < 5, "n")))
    data = study.assign(y=keys.mask(study.index < 5, "None"), group=study["group"].replace("control", "None"))
    assert MixedLogit(FORMULA, data).fit().nobs == len(study) - 5


@pytest.fixture
def counts(study):
    cells = study.groupby(["person", "group", "tone"], as_index=False)["y"].agg(hits="sum", n="count")
    return cells.assign(misses=cells["n"] - cells["hits"])


@pytest.mark.parametrize("left", ["cbind(hits, misses)", "cbind(yes = hits, no = n.all - hits)"])
@pytest.mark.parametrize("random", ["(1 | person)", "(tone | person)"])
def test_counts_fit_as_their_trials_do(study, counts, left, random):
    with_empty_row = pd.concat([counts, counts.head(1).assign(hits=0, misses=0, n=0)]).rename(columns={"n": "n.all"})
    fit = MixedLogit(f"{left} ~ group + tone + {random}", with_empty_row.astype(str)).fit()
    trials = MixedLogit(f"y ~ group + tone + {random}", study).fit()
    np.testing.assert_allclose([fit.fe_params, fit.bse_fe], [trials.fe_params, trials.bse_fe], atol=1e-4)
    assert fit.llf == pytest.approx(trials.llf + np.log(comb(counts["n"], counts["hits"])).sum(), abs=1e-5)
    assert fit.nobs == len(counts)


@pytest.mark.parametrize(
    ("left", "change", "message"),
    [
        ("cbind(hits, hits - n)", {}, "'hits - n' must be a count"),
        ("cbind(hits / n, misses)", {}, "must be a count"),
        ("cbind(hits, wobble(n))", {}, "wobble"),
        ("cbind(hits, misses)", {"hits": 0}, "both successes and failures"),
        ("cbind(hits, misses)", {"misses": lambda d: d.misses * (d.tone != "low")}, "Separation"),
    ],
)
def test_bad_counts_name_their_cause(counts, left, change, message):
    with pytest.raises(InputError, match=message):
        MixedLogit(f"{left} ~ tone + (1 | person)", counts.assign(**change)).fit()

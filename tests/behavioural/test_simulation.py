import pytest

from crossview.behavioural import MixedLogit, Population, power, simulate
from crossview.behavioural.task import MODELS
from crossview.errors import InputError


def test_participants_answer_at_the_given_rates_and_spreads():
    trials = simulate(1500, Population(intercept_sd=0.5, slope_sd=1))
    rates = trials.groupby(["language", "displacement_sign", "size_sign"])["judgment"].mean()
    assert list(rates) == pytest.approx([0.1, 0.34, 0.66, 0.9, 0.1, 0.55, 0.43, 0.9], abs=0.02)
    fit = MixedLogit(MODELS["default"].formula, trials[trials["conflict"] == 1]).fit()
    assert list(fit.variance_components()["estimate"]) == pytest.approx([0.5, 1, 0], abs=0.08)


def test_the_default_is_the_papers_design_and_follows_the_seed():
    trials = simulate(seed=1)
    assert trials.groupby("language")["participant"].nunique().to_dict() == {"en": 51, "es": 57}
    assert list(trials.value_counts(["participant", "displacement", "size"])) == [3] * 108 * 16
    assert trials.equals(simulate(seed=1)) and not trials.equals(simulate(seed=2))


def test_power_rises_with_the_sample():
    small, large = power([4, 40], runs=20, threads=1).itertuples()
    assert small.upper < large.lower and large.power >= 0.9


@pytest.mark.parametrize(
    "options", [{"rates": {"en": (66, 34), "es": (43, 55)}}, {"rates": {"en": (0.5, 0.5)}}, {"slope_sd": -1}]
)
def test_impossible_populations_are_refused(options):
    with pytest.raises(InputError):
        Population(**options)


@pytest.mark.slow
@pytest.mark.parametrize("slope_sd", [0, 0.5, 1])
def test_the_default_analysis_keeps_its_error_rate(slope_sd):
    null = Population({"en": (0.55, 0.45), "es": (0.55, 0.45)}, slope_sd=slope_sd)
    result = power([54], null, runs=500, threads=1).iloc[0]
    assert 0.03 <= result["power"] <= 0.08 and result["failed"] == 0

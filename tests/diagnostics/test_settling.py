import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from crossview.diagnostics import convergence, to_arviz

ORDERS = [(0, 1, 2, 3), (2, 0, 3, 1)]


def with_added(model, change):
    """The model with a function of the sweep added to its last chain's log joint."""
    last = model.chains[-1]
    changed = replace(last, log_likelihood=last.log_likelihood + change(last.trace_sweeps))
    return replace(model, chains=(*model.chains[:-1], changed))


def test_a_chain_that_climbed_early_and_then_levelled_off_is_converged(true_model):
    verdict = convergence(with_added(true_model(), lambda sweep: -30_000 * np.exp(-sweep / 50)))
    assert verdict.converged
    assert verdict.suggested_sweeps is None
    assert verdict.table["r_hat"].max() < 1.1


def test_a_chain_that_still_climbs_is_told_how_to_continue(true_model):
    verdict = convergence(with_added(true_model(orders=ORDERS), lambda sweep: 3.0 * sweep))
    assert not verdict.converged
    assert "1 of the 2 chains" in verdict.advice
    assert "--resume --sweeps 2000" in verdict.advice
    assert verdict.rise == pytest.approx(1200 / 12_000, rel=0.1)


def test_the_slow_wandering_of_a_small_corpus_is_not_a_climb(true_model):
    assert convergence(with_added(true_model(), lambda sweep: 200 * np.sin(sweep / 130))).converged


def test_chains_in_different_modes_raise_r_hat_but_are_not_told_to_run_longer(true_model):
    verdict = convergence(with_added(true_model(orders=ORDERS), lambda sweep: 1000))
    assert verdict.converged
    assert verdict.table["r_hat"][0] > 1.5
    assert verdict.table["r_hat"][1:].max() < 1.1


def test_the_jump_at_a_rematching_is_not_a_climb(true_model):
    model = with_added(true_model(), lambda sweep: 1000 * (sweep > 750) + 0.0)
    assert convergence(
        replace(model, settings=replace(model.settings, variant="single-infer-include", match_at=(250, 500, 750)))
    ).converged


@pytest.mark.parametrize("sweeps", [10, 50])
def test_a_very_short_run_is_never_called_converged(true_model, sweeps):
    verdict = convergence(true_model(sweeps=sweeps))
    assert not verdict.converged
    assert "too few" in verdict.advice
    assert verdict.table["r_hat"].isna().all()


def test_arviz_reads_the_export_and_agrees_with_the_table(true_model):
    import arviz

    model = true_model(orders=ORDERS)
    exported, table = to_arviz(model), convergence(model).table
    assert exported["draw"].to_numpy().tolist() == list(range(510, 1001, 10))
    assert to_arviz(model, warmup=True).sizes == {"chain": 2, "draw": 100, "topic": 4}
    summary = arviz.summary(exported, round_to="none")
    assert summary["mean"].to_numpy()[1:] == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.002)
    assert summary["r_hat"].to_numpy() == pytest.approx(table["r_hat"].to_numpy())
    assert summary["ess_bulk"].to_numpy() == pytest.approx(table["ess"].to_numpy())


def test_importing_the_diagnostics_loads_no_slow_library():
    code = "import sys, crossview.diagnostics; print({'arviz', 'pymc', 'matplotlib', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "set()"

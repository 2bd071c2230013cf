"""Each check must fail on a sampler that is wrong."""

import pytest

import fastgibbs
from crossview.validation import Subject, validate

pytestmark = pytest.mark.slow


def failures(check, subject):
    table = validate(quick=True, checks=[check], subject=subject).table
    return " | ".join(table.loc[table["result"] == "FAIL", "measure"])


@pytest.mark.parametrize(
    ("check", "subject", "measure"),
    [
        (1, Subject("paper"), "errors"),
        (2, Subject("paper"), "errors"),
        (3, Subject("paper"), "even ranks"),
        (6, Subject("paper"), "distance to the truth"),
        (1, Subject(beta_factor=2), "errors"),
        (2, Subject(beta_factor=0.25), "errors"),
        (2, Subject(alpha_factor=0.25), "errors"),
        (2, Subject(perspective_beta_factor=0.25), "errors"),
        (3, Subject(beta_factor=2), "errors"),
        (4, Subject(beta_factor=1000), "overlap of topics"),
        (5, Subject(beta_factor=100), "gap in the log joint"),
    ],
    ids=str,
)
def test_a_wrong_update_or_prior_fails(check, subject, measure):
    assert measure in failures(check, subject)


def test_mixing_fails_without_joint_moves():
    class OneWordAtATime(Subject):
        def start(self, *arguments, **options):
            state = super().start(*arguments, **options)
            for language in state.workspace.languages:
                for shard in language.shards:
                    shard.schedule.joint_moves[:] = 0
            return state

    assert "nouns that change topic" in failures(6, OneWordAtATime())


def test_the_threads_check_fails_when_the_result_depends_on_the_threads(monkeypatch):
    step = fastgibbs.step
    monkeypatch.setattr(fastgibbs, "step", lambda state, threads: step(state._replace(seed=threads), threads))
    assert "differ between 1 and 4 threads" in failures(5, Subject())

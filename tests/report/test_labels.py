import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crossview.cli import app
from crossview.errors import InputError
from crossview.report import report
from crossview.report.labels import read_labels
from crossview.storage import Run


@pytest.fixture
def run(bilingual, tmp_path):
    return Run(shutil.copytree(bilingual, tmp_path / "run"))


def topics_of(run):
    """The topic on banks, which has the findings, and the other two."""
    bank = int(run.table("report/findings")["topic"].iloc[0])
    return bank, *sorted({0, 1, 2} - {bank})


def test_equal_labels_merge_topics_in_the_tables_and_figures(run, tmp_path):
    bank, other, third = topics_of(run)
    (tmp_path / "labels.csv").write_text(f"Topic;Label\n{bank};Money\n{other}; Money \n{third};\n", encoding="utf-8")
    assert CliRunner().invoke(app, ["report", str(run.path), "--labels", str(tmp_path / "labels.csv")]).exit_code == 0
    merged, parts = min(bank, other), [bank, other]
    summary, before = (run.table(name).set_index("topic") for name in ("report/topic_summary", "topic_summary"))
    assert summary["label"].to_dict() == {merged: "Money", third: before["label"][third]}
    assert summary["tokens"][merged] == pytest.approx(before["tokens"][parts].sum())
    assert {"banka", "verba"} <= set(run.table("report/topics").query("label == 'Money'")["word"])
    assert run.table("report/findings")[["topic", "label", "model_topic"]].iloc[0].tolist() == [merged, "Money", bank]
    assert "Money" in (run.path / f"report/topic-{merged}.svg").read_text(encoding="utf-8")
    assert "merged 2 topics into 1" in (run.path / "report/methods.txt").read_text(encoding="utf-8")

    # A sum of two of three shares is one minus the third, so it has the third's standard error.
    shares, apart = (
        run.table(name).query("kind == 'share'").set_index("topic") for name in ("report/prevalence", "prevalence")
    )
    assert np.allclose(shares["estimate"][merged], 1 - apart["estimate"][third], atol=1e-4)
    assert np.allclose(shares["se"][merged], apart["se"][third], atol=1e-4)


def test_a_hidden_topic_leaves_the_page_and_its_tables_and_is_owned_up_to(run, page_data):
    bank, *others = topics_of(run)
    found = len(run.table("report/findings").query("topic == @bank"))
    html = report(run, labels=pd.DataFrame({"topic": [bank], "label": ["-"]})).read_text(encoding="utf-8")
    assert page_data(html)["topics"][bank] is None
    assert f"hide 1 of the model's 3 topics, and {found} of the findings" in html
    assert run.table("report/topic_summary")["topic"].tolist() == others
    for name in ("findings", "topics", "concordance", "prevalence", "prevalence_over"):
        assert bank not in run.table(f"report/{name}")["topic"].tolist()
    assert bank in run.table("contrasts")["topic"].tolist()


@pytest.mark.parametrize(
    ("topics", "labels", "message"),
    [
        ([3], ["a"], "numbered 0 to 2"),
        (["one"], ["a"], "is for topic one"),
        ([0.5], ["a"], "numbered 0 to 2"),
        ([None], ["a"], "for no topic"),
        ([0, 0], ["a", "b"], "two labels"),
        ([0], ["a" * 121], "limit is 120"),
        ([0, 1, 2], ["-"] * 3, "hide every topic"),
    ],
)
def test_wrong_labels_are_refused(bilingual, topics, labels, message):
    with pytest.raises(InputError, match=message):
        read_labels(pd.DataFrame({"topic": topics, "label": labels}), Run(bilingual).model())


def test_a_refusal_leaves_the_earlier_report(run):
    before = run.file("report.html").read_bytes()
    for options, message in (
        ({"labels": pd.DataFrame({"topic": [0]})}, "no column 'label'"),
        ({"nouns": "zebra"}, "not a noun"),
    ):
        with pytest.raises(InputError, match=message):
            report(run, **options)
    assert run.file("report.html").read_bytes() == before

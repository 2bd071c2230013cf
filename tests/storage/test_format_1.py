"""A synthetic run saved in format 1 must always open. Never save it again: a new format gets a new file."""

import shutil
from pathlib import Path

import pytest

from crossview.storage import Run
from crossview.training import train


@pytest.fixture
def run(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("synthetic-run-format-1.zip"), tmp_path)
    return Run(tmp_path)


def test_a_run_saved_in_format_1_opens(run):
    model = run.model()
    tagged = model.corpus.tagged
    assert run.manifest["format_version"] == 1
    assert (tagged.languages, len(tagged.documents), len(tagged.word_of_token)) == (("en", "es"), 13, 467)
    assert tagged.texts[0].as_py().startswith("The orchestra repeated")
    assert tagged.words["word"][tagged.word_of_token[:2]].tolist() == ["orchestra", "repeat"]
    assert model.corpus.dropped["id"].tolist() == ["synthetic-empty"]
    assert (model.topic_count, model.settings.sweeps) == (2, 20)

    stored = run.table("topics").iloc[0]
    row = tagged.words["word"].tolist().index(stored["word"])
    assert model.reported.word_counts[0][row, stored["topic"]] == stored["count"] == 6


def test_its_training_can_be_extended(run):
    earlier = run.model().reported.log_likelihood.tolist()
    extended = train(run, resume=True, sweeps=40).reported
    assert extended.trace_sweeps.tolist() == [10, 20, 30, 40]
    assert extended.log_likelihood[:2].tolist() == earlier

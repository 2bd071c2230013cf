"""The installed command, as a user runs it."""

import os
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from unittest.mock import Mock

import pytest

from crossview import cli
from crossview.demo import synthetic_corpus
from crossview.storage import Run

COMMAND = str(Path(sys.executable).with_name("crossview"))
SOURCES = ["en=en.csv", "es=es.csv", "--dictionary", "pairs.csv", "--tagger", "builtin"]


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic = synthetic_corpus(documents=120)
    for language, documents in synthetic.documents.items():
        documents.to_csv(f"{language}.csv", index=False)
    synthetic.dictionary.to_csv("pairs.csv", index=False)
    Path("empty.csv").write_text("id,text\n", encoding="utf-8")
    Path("other").mkdir()
    Path("other/thesis.txt").write_text("Chapter 1", encoding="utf-8")
    return tmp_path


def crossview(monkeypatch, *arguments):
    """The exit message, or 0."""
    monkeypatch.setattr(sys, "argv", ["crossview", *arguments])
    with pytest.raises(SystemExit) as stop:
        cli.main()
    return stop.value.code


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*SOURCES, "-o", "run", "--text-column", "body"], "body"),
        (["en=empty.csv", *SOURCES[1:], "-o", "run"], "empty.csv"),
        (["en=missing.csv", *SOURCES[1:], "-o", "run"], "missing.csv"),
        ([*SOURCES, "-o", "run", "--min-count", "1000000"], "word"),
        ([*SOURCES, "-o", "run", "--topics", "0"], "--topics"),
        ([*SOURCES, "-o", "run", "--test", "chi"], "chi"),
        ([*SOURCES, "-o", "other"], "something else"),
        (["en=es.csv", "es=en.csv", *SOURCES[2:], "-o", "run"], "Spanish"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(inputs, monkeypatch, arguments, cause):
    before = sorted(inputs.rglob("*"))
    message = crossview(monkeypatch, "run", *arguments)
    assert message.startswith("Error: ")
    assert cause in message
    assert "\n" not in message
    assert sorted(inputs.rglob("*")) == before


def test_the_stages_one_by_one_give_what_run_gives(inputs, monkeypatch):
    settings = ["--topics", "6", "--sweeps", "50"]
    assert crossview(monkeypatch, "run", *SOURCES, "-o", "whole", *settings) == 0
    for stage in (["prepare", *SOURCES, "-o", "staged"], ["train", "staged", *settings], ["contrasts", "staged"]):
        assert crossview(monkeypatch, *stage) == 0
    assert crossview(monkeypatch, "report", "staged") == 0
    for name in ("topics.csv", "contrasts.csv"):
        assert Path("whole", name).read_bytes() == Path("staged", name).read_bytes()

    assert "inputs" in crossview(monkeypatch, "run", "en=es.csv", *SOURCES[1:], "-o", "whole", "--resume")
    assert crossview(monkeypatch, "train", "staged", "--overwrite", "--seed", "1", *settings) == 0
    assert not Path("staged/report.html").exists()
    assert not Path("staged/contrasts.csv").exists()


def test_a_bad_table_of_groups_is_refused_before_the_training(inputs, monkeypatch):
    assert "missing.csv" in crossview(monkeypatch, "run", *SOURCES, "-o", "run", "--groups", "missing.csv")
    assert not Run("run").has("train")


@pytest.mark.parametrize(
    ("fault", "ending", "said"),
    [
        (MemoryError(), "not enough memory", ""),
        (PermissionError(13, "Permission denied", "run"), "Error: run: Permission denied.", ""),
        (KeyboardInterrupt(), "130", "--resume"),
    ],
)
def test_a_failure_of_the_machine_or_an_interruption_gets_one_line(monkeypatch, capsys, fault, ending, said):
    monkeypatch.setattr("crossview.report.report", Mock(side_effect=fault))
    assert ending in str(crossview(monkeypatch, "report", "run"))
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("group", [[], ["behaviour"]])
def test_the_list_of_commands_is_not_cut_short(monkeypatch, capsys, group):
    assert crossview(monkeypatch, *group, "--help") == 0
    assert "..." not in capsys.readouterr().out.partition("Commands:")[2]


def test_the_version(monkeypatch, capsys):
    assert crossview(monkeypatch, "--version") == 0
    assert capsys.readouterr().out == f"crossview {version('crossview')}\n"


def test_two_columns_a_table_about_the_texts_and_an_encoding(inputs, monkeypatch):
    documents = synthetic_corpus(documents=40).documents["es"]
    Path("texts").mkdir()
    for number, text in enumerate(documents["text"]):
        Path(f"texts/{number}.txt").write_bytes(text.encode("cp850"))
    rows = "".join(f"{number}.txt,{'LR'[number % 2]},{2000 + number // 20}\n" for number in range(40))
    Path("about.csv").write_text(f"file,party,year\n{rows}", encoding="utf-8")
    options = ["texts", "--language=es", "--by=party", "--by=year", "--metadata=about.csv", "-o", "run"]
    assert crossview(monkeypatch, "prepare", *options, "--encoding=cp850", "--tagger=builtin") == 0
    tagged = Run("run").corpus().tagged
    assert sorted(each.name for each in tagged.communities) == ["L 2000", "L 2001", "R 2000", "R 2001"]
    assert set(tagged.texts.to_pylist()) == set(documents["text"])
    assert "cannot change the encoding" in crossview(monkeypatch, "run", *options, "--resume", "--encoding=cp437")


def test_help_imports_no_heavy_library():
    script = "import sys, crossview.cli; print({'numpy', 'pandas', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.slow
def test_a_second_run_compiles_nothing(inputs):
    for name in ("first", "second"):
        command = [COMMAND, "run", *SOURCES, "-o", name, "--topics", str(len(name) * 4), "--sweeps", "20"]
        environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
        printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert "data loaded" in printed
    assert "data saved" not in printed


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs signals")
def test_a_killed_run_shuts_out_a_second_process_and_then_resumes(inputs):
    settings = ["--topics", "6", "--sweeps", "1500", "--chains", "4"]
    subprocess.run([COMMAND, "run", *SOURCES, "-o", "whole", *settings], check=True)
    with subprocess.Popen([COMMAND, "run", *SOURCES, "-o", "killed", *settings]) as process:
        while not (Run("killed").checkpoints("train") / "chain-0.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        second = subprocess.run([COMMAND, "train", "killed"], capture_output=True, text=True)
        process.kill()
    assert "Another crossview process" in second.stderr
    subprocess.run([COMMAND, "run", *SOURCES, "-o", "killed", "--resume"], check=True)
    assert Run("killed").record("train")["files"] == Run("whole").record("train")["files"]
    assert Path("killed/report.html").exists()

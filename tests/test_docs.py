"""The examples in the README and the manual run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from crossview.cli import app
from crossview.demo import synthetic_corpus

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SET_UP = "python3 -m venv .venv && .venv/bin/pip install uv && .venv/bin/uv run "


def run_examples(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            # The tests are running already, in an environment that is installed.
            commands = re.sub(r"^pytest.*", "", code.replace(SET_UP, ""), flags=re.M)
            subprocess.run(["bash", "-ec", commands], env=environment, check=True)
    return names


@pytest.mark.slow
def test_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic = synthetic_corpus(documents=100)
    synthetic.documents["en"].to_csv("news.csv")
    synthetic.documents["es"].to_csv("noticias.csv")
    synthetic.dictionary.to_csv("en-es.csv", index=False)
    synthetic.documents["en"].assign(party=["left", "right"] * 50).to_csv("speeches.csv")
    run_examples("README.md")
    assert {path.parent.name for path in tmp_path.glob("*/report.html")} == {"demo", "parties", "news", "by-party"}


@pytest.mark.slow
def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/tutorial.md")
    groups = names["found"].groups
    groups = groups[(groups["topic"] == names["economy"]) & (groups["q"] <= 0.05)]
    assert dict(zip(groups["word"], groups["community"], strict=True)) == {"motion": "en", "size": "es"}
    assert all(Path(page).exists() for page in ("study/report.html", "task/index.html", "results/report.html"))


def test_the_reference():
    assert run_examples("docs/reference.md")["state"].sweeps == 100
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands
    assert [name for name in commands if f"| `{name} " not in text] == []
    options = [option for each in commands["run"].params for option in each.opts if option.startswith("--")]
    assert [option for option in options if f"`{option}" not in text] == ["--output"]
    import crossview

    for name in re.findall(r"`(crossview(?:\.\w+)+)", text):
        assert eval(name, {"crossview": crossview})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

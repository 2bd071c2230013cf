"""The examples in the README and the manual run as they are printed."""

import inspect
import os
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest
import typer

import crossview
from crossview.cli import app
from crossview.demo import synthetic_corpus

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
SET_UP = "pip3 install uv && uv run "


def run_examples(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        elif sys.platform == "win32":
            pytest.skip("the examples need bash")
        else:
            # The tests are running already, in an environment that is installed.
            commands = re.sub(r"^pytest.*", "", code.replace(SET_UP, ""), flags=re.M)
            subprocess.run(["bash", "-ec", commands], env=environment, check=True)
    return names


@pytest.mark.slow
def test_the_readme(real_encoder, tmp_path, monkeypatch):
    monkeypatch.delenv("CROSSVIEW_ENCODER")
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


def commands(group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from ((f"{name} {inner}", each) for inner, each in commands(command))
        else:
            yield name, command


def test_the_reference_has_every_command_and_option_and_no_other():
    every = dict(commands(typer.main.get_command(app)))
    assert [name for name in every if f"| `{name} " not in REFERENCE] == []
    options = {name for command in every.values() for option in command.params for name in option.opts}
    assert set(re.findall(r"`(--[a-z-]+)", REFERENCE)) == {name for name in options if name.startswith("--")}


def test_the_reference_has_every_public_function():
    packages = [crossview, *filter(inspect.ismodule, (getattr(crossview, name) for name in crossview.__all__))]
    public = [(name, getattr(package, name)) for package in packages for name in package.__all__]
    functions = [name for name, value in public if inspect.isfunction(value)]
    assert [name for name in functions if not re.search(rf"[`.]{name}[`(]", REFERENCE)] == []
    for name in re.findall(r"`crossview\.([\w.]+)", REFERENCE):
        assert attrgetter(name)(crossview)


def test_the_sampler_alone():
    assert run_examples("docs/reference.md")["state"].sweeps == 100


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert broken == []

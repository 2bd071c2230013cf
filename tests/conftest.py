import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# Only the tests that ask for `real_encoder` download and run one.
os.environ["CROSSVIEW_ENCODER"] = "none"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", default="CI" in os.environ, help="also run the slow tests")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("slow: runs with --slow")


def require(present, what):
    """Skip without something optional, except in CI, where every test must run."""
    if not present:
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    require((folder / "data").is_dir(), "the real data in ../shared")
    return folder


@pytest.fixture(scope="session")
def spacy_pipelines():
    """Paths of the English and Spanish pipelines, from the folder that CROSSVIEW_TEST_PIPELINES names."""
    folder = os.environ.get("CROSSVIEW_TEST_PIPELINES")
    found = {path.parent.name[:2]: path.parent for path in Path(folder).rglob("config.cfg")} if folder else {}
    require({"en", "es"} <= found.keys(), "spaCy's English and Spanish pipelines under CROSSVIEW_TEST_PIPELINES")
    return {language: found[language] for language in ("en", "es")}


@pytest.fixture(scope="session")
def real_encoder():
    """The default encoder, downloaded if need be. Pass its `name` as `encoder`."""
    from crossview.translation import EncoderUnavailable, find_encoder

    try:
        return find_encoder()
    except EncoderUnavailable as error:
        require(False, f"the default encoder. {error}")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def prepared_demo(tmp_path_factory):
    """The synthetic demo as a prepared `Run`. Tests share it, so copy the folder before changing it."""
    from crossview.corpus import prepare
    from crossview.demo import write_inputs
    from crossview.storage import Run

    folder = tmp_path_factory.mktemp("prepared-demo")
    prepare(**write_inputs(folder), threads=1)
    return Run(folder)


@pytest.fixture(scope="session")
def trained_demo(prepared_demo, tmp_path_factory):
    """The same run with six topics trained, and no contrasts yet. Copy it before changing it."""
    from crossview.demo.stage import CHAINS, SWEEPS, TOPICS
    from crossview.storage import Run
    from crossview.training import train

    folder = shutil.copytree(prepared_demo.path, tmp_path_factory.mktemp("trained-demo") / "run")
    train(folder, topics=TOPICS, sweeps=SWEEPS, chains=CHAINS, threads=1)
    return Run(folder)

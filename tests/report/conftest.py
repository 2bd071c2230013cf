"""Small synthetic runs, made by the real stages, with markup wherever a user's text can reach the page."""

import base64
import json
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from pypdfium2 import PdfDocument
from selenium import webdriver
from selenium.common import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from crossview.contrasts import contrasts
from crossview.corpus import prepare
from crossview.report import report
from crossview.training import train

MARKUP = "</script><img/src=x/onerror=alert(1)><!--"
SUBJECTS = ("bank", "goal", "río")


def documents(seed, prefix, favourite=None, count=180):
    """Documents on three subjects. On banks, the verb `favourite` is much commoner than elsewhere."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        subject = SUBJECTS[number % 3]
        verbs = [f"{prefix}verb{letter}" for letter in random.choice(list("abcdefghijkl"), 14)]
        if subject == "bank" and favourite:
            verbs[:5] = [f"{prefix}verb{favourite}"] * 5
        nouns = [f"{prefix}{subject}{letter}" for letter in random.choice(list("abcdefgh"), 14)]
        nouns += [MARKUP] * 2 * (subject == "bank")
        columns = {"id": f"={MARKUP}{number}", "title": f"On {subject} {MARKUP}", "date": f"{2000 + number % 20}-03-01"}
        rows.append(columns | {"topic_words": nouns, "perspective_words": verbs})
    return pd.DataFrame(rows)


def make_run(folder, sources, *, dictionaries=(), chains=1, topics=3, sweeps=60, **options):
    prepare(sources, folder, dictionaries=dictionaries, max_share=1, threads=1)
    train(folder, topics=topics, sweeps=sweeps, chains=chains, alpha=0.1, threads=1)
    contrasts(folder, threads=1, **options)
    report(folder)
    return folder


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def make_documents():
    return documents


@pytest.fixture(scope="session")
def run_of():
    return make_run


@pytest.fixture(scope="session")
def bilingual(tmp_path_factory):
    """English favours `verba` on banks, and Spanish `esverbb`. One document is a duplicate."""
    folder = tmp_path_factory.mktemp("bilingual")
    words = [stem + letter for stem in (*SUBJECTS, "verb") for letter in "abcdefghijk"]
    pairs = "".join(f"{word}\tes{word}\n" for word in words)
    (folder / "pairs.tsv").write_text(f"en\tes\n{pairs}", encoding="utf-8")
    dictionaries = [folder / "pairs.tsv", pd.DataFrame({"en": ["banka"], "es": ["esbanka"]})]
    english = documents(1, "", "a")
    sources = {"en": pd.concat([english, english.head(1).assign(id="again")]), "es": documents(2, "es", "b")}
    groups = {"early": ["verba", "verbc", "esverba", "esverbc"], "late": ["verbb", "verbd", "esverbb", "esverbd"]}
    return make_run(folder / "run", sources, dictionaries=dictionaries, groups=groups, over="date")


@pytest.fixture(scope="session")
def three_communities(tmp_path_factory):
    """One language, two chains and the paper's test."""
    sources = {"<b>north:en": documents(1, "", "a"), "south:en": documents(2, ""), "west:en": documents(3, "", "b")}
    return make_run(tmp_path_factory.mktemp("three") / "run", sources, chains=2, test="paper")


@pytest.fixture(scope="session")
def ten_communities(tmp_path_factory):
    """Long names, and only two pairs compared. The first two each have a verb of their own."""
    names = [f"Prensa española (diario {letter})" for letter in "abcdefghij"]
    sources = {
        f"{name}:en": documents(seed, "", dict(enumerate("ab")).get(seed), 120) for seed, name in enumerate(names)
    }
    return make_run(tmp_path_factory.mktemp("ten") / "run", sources, pairs=[names[:2], names[1:3]])


@pytest.fixture(scope="session")
def demo_run(trained_demo, tmp_path_factory):
    """Running text, which sketches need."""
    folder = shutil.copytree(trained_demo.path, tmp_path_factory.mktemp("demo") / "run")
    contrasts(folder, threads=1)
    report(folder, nouns="economy")
    return folder


@pytest.fixture(scope="session")
def alike(tmp_path_factory):
    """Two communities that do not differ."""
    return make_run(tmp_path_factory.mktemp("alike") / "run", {"a:en": documents(1, ""), "b:en": documents(2, "")})


@pytest.fixture(scope="session")
def thousand_topics(tmp_path_factory):
    sources = {f"{name}:en": documents(seed, "", count=300) for seed, name in enumerate("abcdef")}
    return make_run(tmp_path_factory.mktemp("thousand") / "run", sources, topics=1000, sweeps=3, pairs=[("a", "b")])


@pytest.fixture(scope="session")
def page_data():
    """Reads the JSON out of a page."""
    return lambda html: json.loads(re.search('type="application/json">(.*?)</script>', html)[1])


class Tab:
    """A browser's tab. Only what is visible is found, and `find` waits for it."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.run = driver, downloads, driver.execute_script

    def visit(self, folder, place="", width=1200, page="report.html"):
        self.driver.get("about:blank")
        size = {"width": width, "height": 900}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)
        self.driver.get(f"{(folder / page).as_uri()}#{place}")
        return self.driver

    def until(self, condition):
        return WebDriverWait(self.driver, 30, 0.05).until(lambda _: condition())

    def run_in_page(self, selector, mapping="element"):
        found = "[...document.querySelectorAll(arguments[0])].filter((element) => element.checkVisibility())"
        return self.run(f"return {found}.map((element) => {mapping})", selector)

    def all(self, selector):
        return self.run_in_page(selector)

    def texts(self, selector):
        return self.run_in_page(selector, "(element.innerText ?? element.textContent).trim()")

    def find(self, selector, text=""):
        """The first element whose text is `text`, or else the first that holds it."""

        def best():
            pairs = self.run_in_page(selector, "[element, element.textContent]")
            return next(
                (each for each, own in sorted(pairs, key=lambda p: text not in ("", p[1])) if text in own), None
            )

        return self.until(best)

    def text(self, selector):
        return self.until(lambda: self.texts(selector))[0]

    def click(self, selector, text=""):
        # A view is drawn a moment after the click that asks for it, and may replace the element that was found.
        def clicked(_):
            element = self.find(selector, text)
            self.run("arguments[0].scrollIntoView({block: 'center'})", element)
            return element.click() or True

        replaced = ElementNotInteractableException, StaleElementReferenceException
        WebDriverWait(self.driver, 30, 0.05, replaced).until(clicked)
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def choose(self, name, option):
        Select(self.find(f"select[name={name}]")).select_by_visible_text(option)

    def has_focus(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def tab_to(self, selector):
        for _ in range(60):
            ActionChains(self.driver, duration=0).send_keys(Keys.TAB).perform()
            if self.has_focus(selector):
                return self.driver.switch_to.active_element
        pytest.fail(f"the keyboard does not reach {selector}")

    def download(self, label):
        def finished():
            files = list(self.downloads.iterdir())
            return len(files) == 1 and files[0].suffix in (".csv", ".svg") and files[0].stat().st_size and files[0]

        for earlier in self.downloads.iterdir():
            earlier.unlink()
        self.click("button", label)
        return self.until(finished)

    def printed(self):
        """Without white space, which the PDF reader can put between any two letters."""
        pages = PdfDocument(base64.b64decode(self.driver.print_page()))
        return "".join(word for page in pages for word in page.get_textpage().get_text_range().split())

    def hidden_sideways(self):
        """The page itself, tables and plots, wherever they are wider than their room."""
        too_wide = "element.scrollWidth > element.clientWidth + 1 && element.outerHTML.slice(0, 200)"
        return list(filter(None, self.run_in_page("html, .scroll, .drawing, .plot, nav", too_wide)))


@pytest.fixture(scope="session", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def window(request, tmp_path_factory):
    """Debian's browsers, which Selenium can drive as they come. A `Tab`, and the script errors in it."""
    downloads, errors = tmp_path_factory.mktemp("downloads"), []
    if request.param == "chromium":
        programs, start, service = ("chromium", "chromedriver"), webdriver.Chrome, webdriver.ChromeService
        options = webdriver.ChromeOptions()
        options.add_argument("--no-sandbox")
        options.add_argument("--disable-dev-shm-usage")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    else:
        programs, start, service = ("firefox-esr", "geckodriver"), webdriver.Firefox, webdriver.FirefoxService
        options = webdriver.FirefoxOptions()
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        options.set_preference("browser.download.viewableInternally.enabledTypes", "")
    browser, driver = map(shutil.which, programs)
    if not (browser and driver):
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"needs {' and '.join(programs)} on PATH")
    options.add_argument("--headless")
    options.binary_location, options.enable_bidi = browser, True
    with start(options=options, service=service(driver)) as started:
        started.script.add_javascript_error_handler(errors.append)
        yield Tab(started, downloads), errors


@pytest.fixture
def tab(window):
    tab, errors = window
    yield tab
    requests = tab.run("localStorage.clear(); return performance.getEntriesByType('resource').map(({name}) => name)")
    faults, errors[:] = [*errors, *(url for url in requests if not url.startswith("data:"))], []
    assert not faults

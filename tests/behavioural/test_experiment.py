"""The experiment, taken in a real browser."""

import random
from itertools import product

import pandas as pd
import pytest

from crossview.behavioural import analyse, write_experiment

CHANGES = (-20, -10, 10, 20)
SHORT = "[stimuli]\nduration_ms = 1\nrepeats = 1\nsizes = [-50, 25]\ndisplacements = [-30, 5]\n"
MEASURE = """() => {
    const [frame, sphere] = ["frame", "sphere"].map((id) => document.getElementById(id).getBoundingClientRect());
    const middle = (box) => [box.x + box.width / 2, box.y + box.height / 2];
    const [x, y] = middle(sphere).map((value, axis) => value - middle(frame)[axis]);
    return [frame.width, frame.height, x, y, sphere.width, sphere.height];
}"""
# A participant who works inside the page, which is far quicker than sending each click to it.
TAKE_TRIALS = f"""async (answers) => {{
    const measure = {MEASURE}, seen = [];
    for (const answer of answers) {{
        const before = measure();
        document.getElementById("start").click();
        document.getElementById("sphere").getAnimations()[0].finish();
        while (document.getElementById("answers").hidden) await new Promise(requestAnimationFrame);
        seen.push([before, measure()]);
        document.getElementById(answer ? "positive" : "negative").click();
    }}
    return seen;
}}"""


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}, offline=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        yield page
    assert not faults


def address(folder, settings=SHORT):
    (folder / "mine.toml").write_text(settings, encoding="utf-8")
    return write_experiment(folder / "site", folder / "mine.toml").as_uri()


def enter(page, native="English", country=""):
    page.click("#begin")
    page.get_by_label(native, exact=True).check()
    page.fill("[name=country]", country)
    page.click("form button")


def finish(page, answers, folder):
    with page.expect_download() as download:
        seen = page.evaluate(TAKE_TRIALS, answers)
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return pd.read_csv(path), seen


def test_both_languages_from_first_click_to_analysis(page, tmp_path):
    index, chance, orders = write_experiment(tmp_path / "site").as_uri(), random.Random(0), set()
    people = [("English", "English")] * 2 + [("Español", "Español")] * 2 + [("Español", "Otra lengua")]
    for language, native in people:
        page.goto(index)
        page.get_by_role("link", name=language).click()
        assert {"English": "You will see 48", "Español": "Verá 48"}[language] in page.inner_text("#instructions")
        enter(page, native)
        answers = [chance.randrange(2) for _ in range(48)]
        saved, seen = finish(page, answers, tmp_path / "data")
        page.click("#next-participant")
        page.wait_for_selector("#begin")

        order = tuple(zip(saved["displacement"], saved["size"], strict=True))
        assert sorted(order) == sorted(list(product(CHANGES, CHANGES)) * 3)
        assert list(saved["judgment"]) == answers
        orders.add(order)
        for (displacement, size), (before, after) in zip(order, seen, strict=True):
            diameter = 64 * (1 + size / 100)
            assert before == pytest.approx([1200, 700, 0, 0, 64, 64], abs=0.01)
            assert after == pytest.approx([1200, 700, 12 * displacement, 0, diameter, diameter], abs=0.01)

    assert len(orders) == len(people)
    analysis = analyse(tmp_path / "data", tmp_path / "results")
    assert "2 English speakers and 2 Spanish speakers, after excluding 1" in analysis.paragraph
    assert (analysis.fits["default"].nobs, analysis.fits["paper"].nobs) == (4 * 24, 4 * 48)


def test_a_reload_at_any_step_loses_nothing(page, tmp_path):
    page.goto(address(tmp_path) + "?lang=es&participant=007")
    page.click("#begin")
    page.get_by_label("Español").check()
    page.fill("[name=country]", '=1+1, "Perú"')
    page.reload()
    page.click("form button")
    page.click("#start")
    page.get_by_role("button", name="Mejoró").click()
    page.click("#start")
    page.wait_for_selector("#negative")
    interrupted = page.evaluate(MEASURE)
    page.reload()
    assert page.inner_text("#progress") == "2 de 4"
    saved, seen = finish(page, [0, 0, 1], tmp_path)
    assert seen[0][1] == interrupted
    assert (list(saved["judgment"]), list(saved["viewings"])) == ([1, 0, 0, 1], [1, 2, 1, 1])
    assert set(zip(saved["displacement"], saved["size"], strict=True)) == set(product([-30, 5], [-50, 25]))
    assert (saved["country"][0], saved["native_language"][0]) == ('\'=1+1, "Perú"', "es")

    page.reload()
    with page.expect_download() as again:
        page.click("#download")
    assert again.value.suggested_filename == "responses-es-007.csv"
    assert pd.read_csv(again.value.path()).equals(saved)


def test_an_unfinished_session_can_be_rescued(page, tmp_path):
    index = address(tmp_path)
    page.goto(index + "?lang=en")
    enter(page)
    page.evaluate(TAKE_TRIALS, [1, 0])
    page.goto(index + "?saved")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert list(pd.read_csv(download.value.path())["judgment"]) == [1, 0]
    page.click("#abandon")
    page.get_by_role("link", name="English").click()
    assert page.wait_for_selector("#begin").is_visible()


def test_wording_stays_text_and_a_small_window_keeps_proportions(page, tmp_path):
    title = "</script><img src=x onerror=alert(1)>"
    page.set_viewport_size({"width": 600, "height": 800})
    page.goto(address(tmp_path, f"languages = ['en']\n{SHORT}[wording.en]\ntitle = '{title}'"))
    assert page.inner_text("#instructions h1") == title and page.locator("img").count() == 0
    enter(page)
    assert page.evaluate(MEASURE) == pytest.approx([600, 350, 0, 0, 32, 32], abs=0.01)
    assert page.locator("#start").bounding_box()["height"] > 40

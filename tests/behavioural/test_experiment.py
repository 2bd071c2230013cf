"""The experiment, taken in a real browser."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from itertools import product

import pandas as pd
import pytest
from playwright.sync_api import expect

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


@pytest.fixture
def online(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:", "blob:")) or faults.append(sent)
        )
        yield page
    assert not faults


@pytest.fixture
def datapipe():
    """A stand-in for DataPipe's POST /api/data/. Each of `faults` spoils one request."""
    files, faults, bodies, ended = {}, [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Access-Control-Allow-Headers", "Content-Type")
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def do_OPTIONS(self):
            self.reply(200, b"")

        def do_POST(self):
            bodies.append(body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            fault = faults.pop(0) if faults else None
            if (self.path, self.headers["Content-Type"], body["experimentID"]) != (
                "/api/data/",
                "application/json",
                "abc123",
            ):
                return self.reply(400, {"error": "EXPERIMENT_NOT_FOUND"})
            if fault == "hang":
                return ended.wait(60)
            if fault in refusals:
                return self.reply(*refusals[fault])
            if body["filename"] in files:
                return self.reply(400, {"error": "OSF_FILE_EXISTS"})
            files[body["filename"]] = body["data"]
            if fault == "lost reply":
                return self.reply(502, b"Bad gateway")
            return self.reply(202, {"error": None}) if fault == "queued" else self.reply(201, {"message": "Success"})

        def log_message(self, *_):
            pass

    refusals = {
        "refuse": (400, {"error": "DATA_COLLECTION_NOT_ACTIVE"}),
        "fail": (500, {"error": "DATA_PERSIST_ERROR"}),
        "wifi login": (200, b"<h1>Sign in</h1>"),
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.files, server.faults, server.bodies = files, faults, bodies
        url = f"http://127.0.0.1:{server.server_port}/api/data/"
        server.settings = f"{SHORT}[online]\ndatapipe = 'abc123'\ndatapipe_url = '{url}'\ncompletion_code = 'C0DE'"
        yield server
        ended.set()
        server.shutdown()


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


def test_an_upright_phone_is_asked_to_turn_and_the_size_shown_is_recorded(page, tmp_path):
    upright, sideways = {"width": 360, "height": 780}, {"width": 780, "height": 350}
    page.set_viewport_size(upright)
    page.goto(address(tmp_path) + "?lang=en")
    enter(page)
    assert page.is_visible("#turn") and not page.is_visible("#start")
    page.set_viewport_size(sideways)
    page.click("#start")
    page.click("#positive")
    page.click("#start")
    page.set_viewport_size(upright)
    page.click("#cannot-turn")
    saved, seen = finish(page, [0, 0, 0], tmp_path)
    assert list(saved["diameter_px"]) == [32, 19.2, 19.2, 19.2] and list(saved["viewings"]) == [1, 2, 1, 1]
    assert list(saved["size_change_px"][1:]) == pytest.approx([end[4] - start[4] for start, end in seen], abs=0.06)


def test_only_a_new_question_or_new_stimuli_restart_a_participant(page, tmp_path):
    page.goto(address(tmp_path) + "?lang=en")
    enter(page)
    page.evaluate(TAKE_TRIALS, [1, 0])
    others = "[wording.es]\nquestion = '¿Subió?'\n[wording.en]\nthanks = 'Ta'\ninstructions = 'Look.'\n"
    page.goto(address(tmp_path, SHORT + others) + "?lang=en")
    assert page.inner_text("#progress") == "3 of 4"
    page.goto(address(tmp_path, SHORT.replace("25", "30")) + "?lang=en")
    assert page.is_visible("#begin")

    asked = "question = 'Did unemployment rise or fall?'\npositive = 'It rose'\nnegative = 'It fell'"
    page.goto(address(tmp_path, f"{SHORT}[wording.en]\n{asked}") + "?lang=en")
    shown = page.inner_text("#instructions")
    assert "Did unemployment rise or fall?" in shown and "econom" not in shown + page.title()
    enter(page)
    saved = finish(page, [1, 0, 0, 1], tmp_path)[0].iloc[0]
    assert list(saved[["question", "positive_answer", "negative_answer"]]) == asked.split("'")[1::2]


def test_no_answer_is_lost_or_doubled_when_the_network_is_cut_and_the_server_killed(online, served, tmp_path):
    page, chance = online, random.Random(1)
    answers = [chance.randrange(2) for _ in range(48)]
    link = "https://example.invalid/complete?cc=C0DE"
    address(tmp_path, f"languages = ['en']\n[online]\ncompletion_url = '{link}'\n[wording.en]\nconsent = 'May we?'")
    page.goto(served.start().url + "?PROLIFIC_PID=5f0a&STUDY_ID=st1&SESSION_ID=se1")
    page.click("#disagree")
    assert page.is_visible("#declined") and page.evaluate("localStorage.length") == 0
    page.reload()
    page.click("#agree")
    enter(page)

    def take(start, end, arrive):
        page.evaluate(TAKE_TRIALS, answers[start:end])
        if arrive:
            page.wait_for_function(f"() => session.sent === {end}")

    take(0, 10, arrive=True)
    page.context.set_offline(True)
    take(10, 18, arrive=False)
    assert len(served.answers()) == 10
    page.context.set_offline(False)
    take(18, 20, arrive=True)
    # The answer arrives, but its acknowledgement does not.
    page.route("**/answers", lambda route: (route.fetch(), route.abort()), times=1)
    take(20, 21, arrive=True)
    take(21, 24, arrive=False)
    served.kill()
    take(24, 36, arrive=False)
    assert 21 <= len(served.answers()) <= 24
    served.start()
    page.reload()
    take(36, 48, arrive=True)

    expect(page.locator("#outcome")).to_have_text("Your answers have been saved.")
    assert page.get_attribute("#return", "href") == link and page.is_visible("#return")
    served.kill()
    stored = served.answers()
    assert list(stored["judgment"]) == answers and list(stored["trial"]) == list(range(1, 49))
    kept = pd.read_csv(StringIO(page.evaluate("csv(session)"))).dropna(axis=1)
    pd.testing.assert_frame_equal(stored, kept, check_dtype=False, check_like=True)
    assert list(stored.iloc[0][["participant", "STUDY_ID", "SESSION_ID"]]) == ["5f0a", "st1", "se1"]
    assert stored["consented_at"][0] < stored["answered_at"][0]


@pytest.mark.slow
def test_a_dead_server_ends_in_a_download_that_counts_once_beside_its_database(online, served, tmp_path):
    address(tmp_path, SHORT.replace("repeats = 1", "repeats = 4"))
    served.start()
    chance, people = random.Random(2), ["en&workerId=A1&hitId=H", "es", "es&PROLIFIC_PID={{%PROLIFIC_PID%}}", "en"]
    for person in people:
        online.goto(f"{served.url}?lang={person}")
        enter(online, "English" if person.startswith("en") else "Español")
        answers = [chance.randrange(2) for _ in range(16)]
        online.evaluate(TAKE_TRIALS, answers[:10])
        online.wait_for_function("() => session.sent === 10")
        if person == "en":
            served.kill()
            finish(online, answers[10:], served.folder)
            assert "could not be sent" in online.inner_text("#outcome")
        else:
            online.evaluate(TAKE_TRIALS, answers[10:])
            online.wait_for_function("() => session.sent === 16")
            online.evaluate("localStorage.clear()")
    analysis = analyse(served.folder, formula="judgment ~ size_sign + (1 | participant)")
    assert list(analysis.participants["trials"]) == [16] * 4 and "responses.sqlite (10)" in analysis.notes[0]
    assert sorted(name[0] for name in analysis.participants["participant"]) == ["A", "P", "P", "P"]


@pytest.mark.parametrize("faults", [[], ["queued"], ["lost reply"], ["fail", "wifi login"]])
def test_datapipe_gets_one_file(online, datapipe, tmp_path, faults):
    datapipe.faults += faults
    online.goto(address(tmp_path, datapipe.settings) + "?lang=en&participant=7")
    enter(online)
    online.evaluate(TAKE_TRIALS, [1, 0, 0, 1])
    expect(online.locator("#outcome")).to_have_text("Your answers have been saved.", timeout=20_000)
    online.reload()
    assert online.inner_text("#code") == "C0DE" and not online.evaluate("session.downloaded || upload.busy")
    assert len(datapipe.bodies) == 1 + len(set(faults) - {"queued"})
    (data,) = datapipe.files.values()
    assert list(pd.read_csv(StringIO(data))["judgment"]) == [1, 0, 0, 1]


@pytest.mark.parametrize("fault", [pytest.param("refuse", marks=pytest.mark.slow), "hang"])
def test_an_upload_that_does_not_succeed_ends_in_the_download(online, datapipe, tmp_path, fault):
    datapipe.faults += [fault] * 50
    online.goto(address(tmp_path, datapipe.settings) + "?lang=en")
    if fault == "hang":  # so as not to wait, long timers run twenty times as fast
        online.evaluate(
            """() => { for (const [owner, name, at] of [[window, "setTimeout", 1], [AbortSignal, "timeout", 0]]) {
                const original = owner[name].bind(owner);
                owner[name] = (...values) => original(...values.with(at, values[at] / 20));
            } }"""
        )
    enter(online)
    with online.expect_download() as download:
        online.evaluate(TAKE_TRIALS, [1, 0, 0, 1])
        assert not online.is_visible("#code")
    assert list(pd.read_csv(download.value.path())["judgment"]) == [1, 0, 0, 1]
    assert online.is_visible("#code") and "could not be sent" in online.inner_text("#outcome")
    assert len(datapipe.bodies) > 1 and {body["filename"] for body in datapipe.bodies} == {
        download.value.suggested_filename
    }
    datapipe.faults.clear()
    expect(online.locator("#outcome")).to_have_text("Your answers have been saved.", timeout=20_000)
    assert len(datapipe.files) == 1

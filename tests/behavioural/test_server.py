"""The real server, on loopback, without a browser."""

import asyncio
import http.client
import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from limits import RateLimitItemPerHour

from crossview.behavioural import analyse, serve, server, simulate, write_experiment
from crossview.behavioural.database import Database, read_answers
from crossview.behavioural.settings import read_settings
from crossview.errors import InputError

SHOWN = {"response_ms": 500, "viewings": 1, "display_scale": 1, "diameter_px": 64, "size_change_px": 6.4}
ASKED = {"question": "Up or down?", "positive_answer": "Up", "negative_answer": "Down", "top_answer": "positive"}


@pytest.fixture
def site(served):
    write_experiment(served.folder)
    return served.start()


def uploads(people):
    """For each synthetic participant, what their browser would post after each trial."""
    for number, ((name, language), rows) in enumerate(simulate(people).groupby(["participant", "language"])):
        details = {"participant": name, "language": language, "native_language": language, "study": "v1", **ASKED}
        sitting = {"secret": f"{number:x<32}", "details": details | {"sitting_id": f"s{number:015}"}}
        answers = (row | SHOWN | {"answered_at": "2027-01-01T10:00:00.000Z"} for row in rows.to_dict("records"))
        yield [sitting | {"answers": [answer]} for answer in answers]


def request(site, body=None, path="/answers", kind="application/json"):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)) as connection:
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, text, {"Content-Type": kind})
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_answers_are_stored_once_and_belong_to_their_sitting(site):
    ana, ben, *_ = uploads(2)
    assert [request(site, upload) for upload in (ana[0], ana[0], ana[2], ana[1])] == [
        (200, f'{{"stored":{count}}}') for count in (1, 1, 1, 2)
    ]
    before = site.answers()
    changed = ana[0] | {"answers": [ana[2]["answers"][0], ana[0]["answers"][0] | {"size": 99}]}
    assert request(site, changed)[0] == 409
    assert request(site, ana[2] | {"secret": ben[0]["secret"]})[0] == 403
    assert request(site, ana[1] | {"details": ana[1]["details"] | {"native_language": "ru"}})[0] == 200
    assert site.answers().equals(before)

    # Someone else who uses the same id begins a sitting of their own, and learns nothing of the first.
    namesake = ben[0] | {"details": ben[0]["details"] | {"participant": ana[0]["details"]["participant"]}}
    assert request(site, namesake) == (200, '{"stored":1}')
    assert list(site.answers().groupby("sitting_id").size()) == [2, 1]
    for path in ("/answers", "/responses.sqlite", "/settings.toml", "/.crossview/output.json"):
        assert request(site, path=path)[0] in (404, 405)
    assert "synthetic" not in request(site, path="/")[1]


def test_bad_requests_and_those_past_a_limit_store_nothing(site):
    ana, ben, *_ = uploads(2)
    first, answer = ana[0], ana[0]["answers"][0]
    assert request(site, json.dumps(first) + " " * server.MAX_BYTES)[0] == 413
    assert request(site, first, kind="text/plain")[0] == 415
    bad = ["{", "[]", first | {"secret": "short"}]
    bad += [first | {"answers": [answer | change]} for change in ({"judgment": 2}, {"size": np.nan}, {"trial": 2001})]
    bad += [first | {"details": first["details"] | change} for change in ({"country": "x" * 201}, {"language": "xx"})]
    assert [request(site, body)[0] for body in bad] == [422] * len(bad)
    assert site.answers().empty

    allowed = server.REQUESTS_OF_A_SITTING.amount
    statuses = [request(site, ben[0])[0] for _ in range(allowed + 1)]
    assert statuses == [200] * allowed + [429]
    assert request(site, first)[0] == 200


@pytest.mark.parametrize(("people", "trials"), [(200, 4), pytest.param(200, 48, marks=pytest.mark.slow)])
def test_many_participants_at_once_lose_nothing_though_the_server_is_killed(site, people, trials):
    sittings = [sitting[:trials] for sitting in uploads(people // 2)]
    together, halfway, acknowledged = threading.Barrier(people), threading.Event(), []
    deadline = time.monotonic() + 240

    def take_part(sitting):
        together.wait(60)
        for upload in sitting:
            while time.monotonic() < deadline:
                try:
                    reply = request(site, upload)
                    break
                except (OSError, http.client.HTTPException):
                    time.sleep(0.5)
            # Nothing that was acknowledged is ever sent again, so a loss would show here as too low a count.
            assert reply == (200, f'{{"stored":{upload["answers"][0]["trial"]}}}')
            acknowledged.append(upload)
            if len(acknowledged) >= people * trials // 2:
                halfway.set()

    with ThreadPoolExecutor(people) as pool:
        done = pool.map(take_part, sittings)
        assert halfway.wait(120)
        site.kill()
        assert len(acknowledged) < people * trials
        site.start()
        list(done)
    site.kill()
    columns = ["participant", "trial", "displacement", "size", "judgment"]
    given = simulate(people // 2).query("trial <= @trials")
    assert site.answers().sort_values(columns)[columns].to_numpy().tolist() == given[columns].to_numpy().tolist()
    if trials == 48:
        np.testing.assert_allclose(analyse(site.folder).wald["chisq"], analyse(given).wald["chisq"], rtol=1e-4)


def test_what_cannot_be_served_or_read_is_named(site, tmp_path):
    with pytest.raises(InputError, match="has no settings"):
        serve(tmp_path / "typo", port=0)
    with pytest.raises(InputError, match="Cannot listen"):
        serve(site.folder, port=site.port)
    with pytest.raises(InputError, match="no answers yet"):
        analyse(site.folder)
    site.kill()
    with closing(sqlite3.connect(site.folder / "responses.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer crossview"):
        analyse(site.folder)
    (site.folder / "responses.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="cannot be used as a database"):
        analyse(site.folder)


@pytest.mark.parametrize("limit", ["REQUESTS_OF_AN_ADDRESS", "SITTINGS_OF_AN_ADDRESS", "MAX_SECONDS"])
def test_the_limits_that_are_too_high_to_reach_in_a_test(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(server, limit, 0.01 if limit == "MAX_SECONDS" else RateLimitItemPerHour(2))
    statuses = []

    async def post(upload):
        async def receive():
            await asyncio.sleep(0.1)
            return {"type": "http.request", "body": json.dumps(upload).encode()}

        async def send(message):
            statuses.extend(filter(None, [message.get("status")]))

        headers = [(b"content-type", b"application/json")]
        await app({"type": "http", "method": "POST", "path": "/answers", "headers": headers}, receive, send)

    with closing(Database(tmp_path / "responses.sqlite")) as database:
        app = server.application(read_settings(), database)
        for sitting in list(uploads(2))[:3]:
            asyncio.run(post(sitting[0]))
    assert statuses == ([408] * 3 if limit == "MAX_SECONDS" else [200, 200, 429])
    assert len(read_answers(tmp_path / "responses.sqlite")) == statuses.count(200)

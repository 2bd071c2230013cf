import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crossview.behavioural import simulate
from crossview.behavioural.database import read_answers


@pytest.fixture
def study():
    """Synthetic: 30 people in two groups each answer 12 items, twice. Nothing is balanced, as a tenth are missing."""
    random = np.random.default_rng(7)
    person, item = np.repeat(np.arange(30), 24), np.tile(np.arange(12), 60)
    data = pd.DataFrame(
        {
            "person": [f"p{number}" for number in person],
            "item": item,
            "group": np.where(person % 3 == 0, "control", "treated"),
            "tone": random.choice(["high", "low", "mid"], len(person)),
            "x": random.normal(size=len(person)),
        }
    )
    log_odds = (0.5 + (data["group"] == "treated") + random.normal(0, 0.7, 30)[person]) * data["x"]
    log_odds += 0.6 * (data["tone"] == "low") + random.normal(0, 0.9, 30)[person] + random.normal(0, 0.6, 12)[item]
    data["y"] = (random.random(len(data)) < expit(log_odds)).astype(int)
    return data[random.random(len(data)) < 0.9].reset_index(drop=True)


@pytest.fixture
def sphere():
    """Synthetic responses of 8 + 8 native speakers."""
    trials = simulate(8, seed=3)[["participant", "language", "trial", "displacement", "size", "judgment"]]
    return trials.assign(native_language=trials["language"])


class Served:
    """`crossview behaviour serve` in a process of its own, on loopback. It comes back on the same port."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, 0, None

    def start(self):
        command = [sys.executable, "-c", "from crossview.cli import main; main()", "behaviour", "serve", self.folder]
        self.process = subprocess.Popen([*command, "--port", str(self.port)], stderr=subprocess.PIPE, text=True)
        said = next((line for line in self.process.stderr if "The task is at" in line), "")
        self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", said)[1])
        self.url = f"http://127.0.0.1:{self.port}/"
        return self

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            assert "Traceback" not in self.process.communicate()[1]

    def answers(self):
        return read_answers(self.folder / "responses.sqlite")


@pytest.fixture
def served(tmp_path):
    """A server that has yet to be started, for the folder `site`."""
    server = Served(tmp_path / "site")
    yield server
    server.kill()

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crossview.behavioural import simulate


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

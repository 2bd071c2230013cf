import numpy as np
import pandas as pd
import pytest


def synthetic_authors(authors=300, seed=0, strength=1.0):
    """`elder` and `:)` go with age, `yacht` with income, `startup` with the young and rich, `wicked` with Boston."""
    rng = np.random.default_rng(seed)
    age, income = rng.normal(size=(2, authors))
    city = rng.integers(3, size=authors)
    places = np.array([[42.4, -71.1], [34.1, -118.2], [41.9, -87.6]])[city] + rng.normal(0, 0.1, (authors, 2))
    signals = {
        "elder": age,
        ":)": -age,
        "yacht": income,
        "startup": 3.0 * ((age < -0.43) & (income > 0.43)) - 1,
        "wicked": 3.0 * (city == 0) - 1,
    }
    words = [*signals, *(f"w{number}" for number in range(60))]
    rates = np.exp(strength * np.column_stack([*signals.values(), np.zeros((authors, 60))]))
    texts = [" ".join(rng.choice(words, 150, p=row / row.sum())) for row in rates]
    return pd.DataFrame(
        {
            "id": [f"u{number}" for number in range(authors)],
            "text": texts,
            "age": (40 + 9 * age).round(1),
            "income": (50_000 + 9_000 * income).round(),
            "lat": places[:, 0].round(2),
            "lon": places[:, 1].round(2),
        }
    )


@pytest.fixture(scope="session")
def make_authors():
    return synthetic_authors


@pytest.fixture
def frame():
    return synthetic_authors(80)

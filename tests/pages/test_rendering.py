import re

import numpy as np
import pandas as pd
import pytest

from crossview.pages import format_number, render_page


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234567, "1,234,567"),
        (np.int32(-4), "−4"),
        (0.5, "0.500"),
        (np.float32(12.345), "12.3"),
        (99.97, "100"),
        (1234.5678, "1,235"),
        (0.0, "0"),
        (2.5e-9, "2.50e−09"),
        (float("-inf"), "−∞"),
        (float("nan"), "–"),
        (None, "–"),
        (pd.NA, "–"),
        (np.True_, "yes"),
        ("well-known", "well-known"),
    ],
)
def test_numbers_are_formatted_for_reading(value, text):
    assert format_number(value) == text


def test_a_table_escapes_text_and_aligns_numbers(tmp_path, monkeypatch):
    (tmp_path / "some_pages/templates").mkdir(parents=True)
    (tmp_path / "some_pages/__init__.py").touch()
    (tmp_path / "some_pages/templates/page.html").write_text(
        '{% extends "base.html" %}{% from "macros.html" import table %}'
        '{% block body %}{{ table(frame, formats={"share": "{:.0%}", "<b>": "{}!"}) }}{% endblock %}',
        encoding="utf-8",
    )
    monkeypatch.syspath_prepend(tmp_path)
    frame = pd.DataFrame({"<b>": ["<script>", "a"], "share": [0.25, np.nan], "count": pd.array([1000, None], "Int64")})

    page = render_page("some_pages", "page.html", frame=frame)

    assert page.count('<td data-column="&lt;b&gt;">') == 2
    cells = re.findall('<td data-column="[^"]*"( class="number")?>(.*?)</td>', page)
    assert [text for _, text in cells] == ["&lt;script&gt;!", "25%", "1,000", "a!", "–", "–"]
    assert [bool(aligned) for aligned, _ in cells] == [False, True, True] * 2
    assert "<b>" not in page
    assert "default-src 'none'" in page

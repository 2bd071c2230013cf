import pytest

from crossview.contrasts import load_contrasts
from crossview.storage import Run


def test_a_model_shows_its_words_as_text(bilingual):
    html = Run(bilingual).model()._repr_html_()
    assert all(text in html for text in ("Spanish", "esbank", "verba", "&lt;/script&gt;"))
    assert "<img" not in html


@pytest.mark.parametrize(("name", "shown"), [("bilingual", "<em>esverba"), ("three_communities", "&lt;b&gt;north")])
def test_contrasts_show_their_findings(request, name, shown):
    html = load_contrasts(request.getfixturevalue(name))._repr_html_()
    assert shown in html
    assert "Times as often" in html


def test_contrasts_without_findings_show_no_table(alike):
    assert "<table" not in load_contrasts(alike)._repr_html_()

"""Chinese and Japanese."""

import os
from pathlib import Path

import pytest

from crossview.associations.terms import count_terms
from crossview.errors import InputError
from crossview.tagging import choose_tagger, pipelines

JAPANESE = "政府は新しい法律を作った"
CHINESE = "政府批准了新的法律"


@pytest.fixture(scope="module")
def japanese(tmp_path_factory):
    """spaCy's blank Japanese pipeline, whose words, tags and lemmas are Sudachi's."""
    pytest.importorskip("sudachipy")
    folder = tmp_path_factory.mktemp("ja")
    pytest.importorskip("spacy").blank("ja").to_disk(folder)
    return str(folder)


@pytest.fixture(scope="module")
def chinese():
    pytest.importorskip("spacy_pkuseg")
    found = list(Path(os.environ.get("CROSSVIEW_TEST_PIPELINES", "pipelines")).rglob("zh_*/config.cfg"))
    if not found:
        pytest.skip("needs spaCy's Chinese pipeline under CROSSVIEW_TEST_PIPELINES")
    return str(found[0].parent)


@pytest.mark.parametrize("between", ["。", ""])
def test_japanese_past_sudachis_limit(tagged, japanese, between):
    text = (JAPANESE + between) * 1500
    assert len(text.encode()) > 49_149
    found = tagged("ja", text, choose_tagger("auto", ["ja"], {"ja": japanese}))
    assert found[-4:] == [
        *[("政府", "政府", "NOUN"), ("新しい", "新しい", "ADJ"), ("法律", "法律", "NOUN"), ("作っ", "作る", "VERB")]
    ]
    assert sum(lemma == "法律" for _, lemma, _ in found) == 1500


def test_chinese_after_a_link_and_a_handle(tagged, chinese):
    found = tagged("zh", f"http://t.cn/a1，{CHINESE}。@ana{CHINESE}。", choose_tagger("auto", ["zh"], {"zh": chinese}))
    assert found.count(("法律", "法律", "NOUN")) == found.count(("批准", "批准", "VERB")) == 2


@pytest.mark.parametrize(("language", "code", "text"), [("japanese", "ja", JAPANESE), ("chinese", "zh", CHINESE)])
def test_associations_count_words(request, monkeypatch, language, code, text):
    monkeypatch.setattr(pipelines, "installed_pipeline", {code: request.getfixturevalue(language)}.get)
    terms, counts = count_terms([f"{text}。" * 2000, f"@ana{text}:D"])
    column = {term: number for number, term in enumerate(terms)}
    assert counts[:, [column["法律"], column["@user"], column[":D"]]].toarray().tolist() == [[2000, 0, 0], [1, 1, 1]]


def test_associations_need_spacy_only_for_much_unspaced_text(monkeypatch):
    monkeypatch.setattr(pipelines, "installed_pipeline", lambda language: None)
    assert "東京" in count_terms(["we flew to 東京 last summer with all our friends"])[0]
    with pytest.raises(InputError, match="download zh_core_web_sm"):
        count_terms([CHINESE])

from dataclasses import asdict

import pytest

from crossview.behavioural import Stimuli, write_experiment
from crossview.behavioural.settings import read_settings
from crossview.errors import InputError


def test_the_default_file_states_the_default_stimuli():
    written = asdict(read_settings().stimuli)
    assert (
        Stimuli(**{key: tuple(value) if type(value) is list else value for key, value in written.items()}) == Stimuli()
    )


def test_a_file_need_only_hold_changes_in_any_encoding(tmp_path):
    (tmp_path / "mine.toml").write_text('[wording.es]\r\nquestion = "¿Subió?"', encoding="utf-16")
    wording = read_settings(tmp_path / "mine.toml").wording
    assert (wording["es"]["question"], wording["es"]["thanks"], list(wording)) == ("¿Subió?", "Gracias", ["en", "es"])


def test_writing_again_keeps_edits_to_the_folders_settings(tmp_path):
    write_experiment(tmp_path)
    (tmp_path / "settings.toml").write_text("[wording.en]\ntitle = 'Tides'", encoding="utf-8")
    assert "<title>Tides" in write_experiment(tmp_path).read_text(encoding="utf-8")
    assert "Tides" in (tmp_path / "settings.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[stimuli", "not valid TOML"),
        ("stimuli = 3", "must be a section"),
        ("[stimuli]\nrepeat = 2", "no setting 'repeat'"),
        ("[stimuli]\nrepeats = 1.5", "whole number"),
        ("[stimuli]\nsizes = [10, 20]", "both directions"),
        ("[stimuli]\nsizes = ['10%']", "list of numbers"),
        ("[stimuli]\ndisplacements = [-49, 49]", "leave the frame"),
        ("[stimuli]\nrepeats = 500", "limit is 2,000"),
        ("[wording.ru]\ntitle = 'Экономика'", r"\[wording.ru\] needs text for: language_name"),
        ("languages = ['en']\n[wording.ru]", "add it to the list"),
        ("[wording.en]\nconsent = 'May we?'", r"\[wording.es\] needs text for consent"),
        ("[online]\ncompletion_url = 'javascript:alert(1)'", "starts with https"),
        ("[online]\ndatapipe_url = 'http://example.invalid/'", "starts with https"),
        ("[online]\ndatapipe = 'https://example.invalid/abc'", "experiment ID"),
        ("[online]\ncompletion_code = 123", "text in quotes"),
        ("languages = ['../x']", "not a language code"),
    ],
)
def test_bad_settings_name_their_fault(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "mine.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_folder_may_begin_with_only_its_settings(tmp_path, encoding):
    content = "[wording.en]\r\ntitle = 'Tides'".encode(encoding)
    (tmp_path / "settings.toml").write_bytes(content)
    for _ in range(2):
        assert "<title>Tides" in write_experiment(tmp_path).read_text(encoding="utf-8")
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"index.html", "settings.toml"}
    assert (tmp_path / "settings.toml").read_bytes() == content


def test_other_settings_replace_none_that_were_written_by_hand(tmp_path):
    (tmp_path / "settings.toml").write_text("# mine", encoding="utf-8")
    (tmp_path / "other.toml").write_text("# other", encoding="utf-8")
    write_experiment(tmp_path, tmp_path / "other.toml")
    assert sorted(path.read_text(encoding="utf-8") for path in tmp_path.glob("settings*")) == ["# mine", "# other"]


def test_a_new_question_does_not_keep_the_story_of_the_economy(tmp_path, caplog):
    edited = read_settings().content.decode().replace("Did the economy improve or worsen?", "Did the tide rise?")
    (tmp_path / "mine.toml").write_text(edited, encoding="utf-8")
    settings = read_settings(tmp_path / "mine.toml")
    assert "econom" not in " ".join(settings.wording["en"].values()) and settings.version != read_settings().version
    assert 'still "It improved"' in caplog.text and "[wording.es] still asks about the economy" in caplog.text


def test_a_translation_without_the_online_wording_still_works(tmp_path, caplog):
    keys = (
        "language_name title instructions next questionnaire native_language another_language other_languages country"
    )
    keys += " age progress start question positive negative thanks finished download next_participant no_storage"
    (tmp_path / "mine.toml").write_text(
        "\n".join(["[wording.ru]", *(f"{key} = 'да'" for key in keys.split())]), "utf-8"
    )
    assert read_settings(tmp_path / "mine.toml").wording["ru"]["sent"] == "Your answers have been saved."
    assert "will show English for: agree" in caplog.text

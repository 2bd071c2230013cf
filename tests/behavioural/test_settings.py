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
        ("languages = ['../x']", "not a language code"),
    ],
)
def test_bad_settings_name_their_fault(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "mine.toml")

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

from crossview.behavioural import analyse, simulate
from crossview.behavioural.languages import names_language
from crossview.behavioural.participants import conflict_rates
from crossview.cli import app
from crossview.errors import InputError
from crossview.storage import read_csv


def run(*arguments):
    result = CliRunner().invoke(app, ["behaviour", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_simulated_responses_go_through_to_a_labelled_page(tmp_path):
    run("simulate", "-o", tmp_path / "data", "--participants", 25, "--rates", "en=0.8,0.2", "--rates", "ru=0.3,0.7")
    printed = run("analyse", tmp_path / "data", "-o", tmp_path / "out")
    assert "25 English speakers and 25 Russian speakers" in printed and "differed between the languages" in printed
    wald, coefficients = (read_csv(tmp_path / "out" / name) for name in ("wald.csv", "coefficients.csv"))
    assert list(wald.columns) == ["model", "term", "chisq", "df", "p"]
    assert list(coefficients.columns[:5]) == ["model", "term", "estimate", "se", "odds_ratio"]
    assert list(wald["model"].unique()) == ["default", "default_all_trials", "paper", "paper_conflicting"]
    english, russian = read_csv(tmp_path / "out/simple_effects.csv").query("model == 'default'").itertuples()
    assert english.upper < 1 < russian.lower
    for name in ("report.html", "rates.svg", "summary.txt"):
        assert "synthetic" in (tmp_path / "out" / name).read_text(encoding="utf-8")


def test_a_formula_analyses_another_experiment_and_text_stays_text(study, tmp_path):
    data = study.assign(y=study["y"].map({0: "no", 1: "yes"}), group=study["group"].replace("treated", "<b>1"))
    data.rename(columns=str.upper).to_excel(tmp_path / "mis datos ñ.xlsx", index=False)
    options = ["--formula", "y ~ group * x + (1 | person)", "--where", "tone=low", "--type", 3, "--quadrature", 7]
    printed = run("analyse", tmp_path / "mis datos ñ.xlsx", "-o", tmp_path / "out", *options)
    assert f"to {(study['tone'] == 'low').sum()} responses" in printed
    assert all(text in printed for text in ('"yes" counts as 1', "Type III", "7 points"))
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;1" in page and "<b>" not in page and "synthetic" not in page
    assert list(read_csv(tmp_path / "out/simple_effects.csv")["level"]) == ["<b>1", "control"]


def test_non_native_speakers_are_excluded_and_counted(sphere):
    answers = {"001": "Español", "002": None, "003": "English", "004": "French, English", "009": "castellano"}
    answers |= {"010": "en", "011": "ES-mx"}
    for number, answer in answers.items():
        sphere.loc[sphere["participant"] == f"synthetic-{number}", "native_language"] = answer
    sphere.loc[sphere["trial"] > 1, "native_language"] = None
    analysis = analyse(sphere)
    excluded = analysis.participants.query("not included")["participant"]
    assert list(excluded.str[-3:]) == ["001", "002", "010"]
    assert "3 of 16 participants were excluded" in analysis.notes[0]
    assert analysis.fits["paper"].nobs == 13 * 48
    assert analyse(sphere, formula="judgment ~ size + (1 | participant)").fits["formula"].nobs == 13 * 48


def test_a_native_language_is_no_ground_for_exclusion_in_other_experiments(study):
    data = study.assign(language="en", native_language="ru")
    assert len(analyse(data, formula="y ~ x + (1 | person)").trials) == len(study)


def test_a_european_spreadsheet_gives_the_clean_result(sphere, tmp_path):
    messy = sphere.assign(
        participant=pd.factorize(sphere["participant"])[0] % 8,
        language=sphere["language"].map({"en": "English", "es": "Español "}),
        size=sphere["size"] / 100,
        judgment=sphere["judgment"].map({0: "empeoró", 1: "Mejoró"}),
    ).rename(columns={"judgment": "Judgement", "native_language": "Native Language"})
    text = "Resultados\r\n\r\n" + messy.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    (tmp_path / "datos.csv").write_bytes(text.encode("cp1252"))
    analysis = analyse(tmp_path / "datos.csv")
    np.testing.assert_allclose(analysis.wald["chisq"], analyse(sphere).wald["chisq"], rtol=1e-3)
    assert "different people" in analysis.notes[0]


def test_a_file_without_a_column_is_named(sphere, tmp_path):
    sphere.drop(columns="size").to_csv(tmp_path / "broken.csv")
    with pytest.raises(InputError, match=r"broken\.csv has no column 'size'"):
        analyse(tmp_path)


def test_mixed_versions_and_unfinished_sessions_are_pointed_out(sphere):
    notes = " ".join(analyse(sphere.assign(study=np.where(sphere.index < 96, "pilot", "main"))[8:]).notes)
    assert "main (14), pilot (2)" in notes and "usual 48 trials: synthetic-001 (40)" in notes


def test_a_side_model_that_cannot_be_fitted_is_reported(sphere):
    congruent = sphere["size"] * sphere["displacement"] > 0
    analysis = analyse(sphere.assign(judgment=sphere["judgment"].mask(congruent, (sphere["size"] > 0).astype(int))))
    assert "default_all_trials" not in analysis.fits
    assert "default_all_trials could not be fitted. Separation" in " ".join(analysis.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.head(48), "only one participant"),
        (lambda d: d.query("language == 'en'"), "Two languages"),
        (lambda d: d.assign(native_language="other"), "Nobody in the group 'en'"),
        (lambda d: d.assign(size=d["size"] + 100), "'size' must be a change"),
        (lambda d: d.query("size * displacement > 0"), "no conflicting trials"),
        (lambda d: d.assign(judgment=d["trial"]), "must be binary"),
        (lambda d: d.assign(judgment=d["judgment"].map({1: "better", 0: "worse"})), "Say with --success"),
        (lambda d: d.assign(judgment=2 - d["judgment"]), "Say with --success"),
        (lambda d: d.assign(participant=None), "'participant' is empty"),
        (lambda d: d.assign(judgment=None), "No row has all"),
    ],
)
def test_bad_responses_name_their_cause_and_write_nothing(sphere, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        analyse(change(sphere), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_intervals_of_rates_cover_the_truth_though_participants_differ():
    rates = pd.concat(conflict_rates(simulate(20, seed=seed)) for seed in range(100))
    truth = np.tile([0.66, 0.34, 0.43, 0.55], 100)
    assert 0.92 <= ((rates["lower"] < truth) & (truth < rates["upper"])).mean() <= 0.98


@pytest.mark.parametrize(
    ("group", "answers", "native"),
    [
        ("en", ["American English", "English (US)", "english - uk", "Inglés americano", "en_GB", "English."], True),
        ("en", ["English-Spanish bilingual", "Hindi & Indian English", "English (US, Texas)", "ENG"], True),
        ("es", ["Español mexicano", "espanol (Mexico)", "Mexican Spanish", "castellano rioplatense", "es-419"], True),
        ("ja", ["日本語", "japonés"], True),
        ("pl", ["język polski"], True),
        ("no", ["no", "norsk"], True),
        ("pt-BR", ["Brazilian Portuguese", "português"], True),
        ("en", ["", "other", "not English", "Spanish (English as a second language)", "Hablo en catalán"], False),
        ("en", ["English Sign Language", "English (non-native)", "Englishman"], False),
        ("es", ["Mi lengua es el catalán", "Portuguese", "lengua de signos española", "no español"], False),
    ],
)
def test_a_native_language_is_known_in_any_words(group, answers, native):
    assert [answer for answer in answers if names_language(answer, group, ["en", "es"]) != native] == []


def test_results_use_the_words_that_participants_saw(sphere, tmp_path):
    english = sphere["language"] == "en"
    asked = sphere.assign(
        study="v1",
        question=np.where(english, "Did unemployment rise or fall?", "¿Subió el paro?"),
        positive_answer=np.where(english, "It rose", "Subió"),
        negative_answer=np.where(english, "It fell", "Bajó"),
    )
    analysis = analyse(asked, tmp_path)
    assert '"Did unemployment rise or fall?" in English' in analysis.paragraph
    for name in ("report.html", "rates.svg", "summary.txt"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "It rose" in text and "improved" not in text.lower()
    assert 'share of "It fell" or "Bajó"' in analyse(asked, success="0").paragraph
    assert '"It rose" or "Subió" counts' in analyse(asked, formula="judgment ~ size + (1 | participant)").paragraph
    assert "share of the positive answer" in analyse(sphere.assign(study="v1")).paragraph


def test_saved_files_beside_simulated_ones_are_counted_and_told_apart(sphere, tmp_path):
    run("simulate", "-o", tmp_path / "data")
    for name in ("001", "009"):
        rows = sphere[sphere["participant"] == f"synthetic-{name}"]
        rows.assign(participant=name).to_csv(tmp_path / f"data/{name}.csv", index=False)
    printed = run("analyse", tmp_path / "data", "-o", tmp_path / "out")
    assert "110 participants, 108 of them synthetic" in printed and "no person" not in printed
    assert "partly synthetic" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    merged = pd.concat(map(pd.read_csv, (tmp_path / "data").glob("*.csv")))
    assert "110 participants, 108 of them" in analyse(merged, formula="judgment ~ size + (1 | participant)").paragraph


def test_two_simulations_with_the_same_ids_stay_apart():
    both = pd.concat([simulate(3, seed=seed) for seed in (1, 2)])
    assert analyse(both, formula="judgment ~ size + (1 | participant)").analysed_participants == 12


@pytest.mark.parametrize("share", [0, 0.75, 1])
@pytest.mark.parametrize("people", [1, 2, 10])
def test_people_who_happen_to_be_alike_give_no_false_certainty(share, people):
    answers = np.tile(np.arange(12) < 12 * share, people)
    trials = pd.DataFrame({"participant": np.repeat(range(people), 12), "judgment": answers})
    rates = conflict_rates(trials.assign(language="en", size_sign=1, conflict=1)).iloc[0]
    independent = binomtest(answers.sum(), len(answers)).proportion_ci(method="wilson")
    assert 0 <= rates["lower"] <= independent.low + 1e-12 and independent.high - 1e-12 <= rates["upper"] <= 1


@pytest.mark.parametrize("formula", [None, "judgment ~ language * factor(size) + (1 | participant)"])
def test_a_phone_shows_all_of_the_page(browser, tmp_path, formula):
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.goto(analyse(simulate(8), formula=formula).save(tmp_path).as_uri())
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    boxes = page.eval_on_selector_all("td, svg text, code", "all => all.map(each => each.getBoundingClientRect())")
    assert len(boxes) > 100 and max(box["right"] for box in boxes) <= 360 and min(box["left"] for box in boxes) >= 0
    assert min(box["height"] for box in boxes) >= 9
    assert page.eval_on_selector_all("html, .scroll, .drawing", "all => all.every(e => e.scrollWidth <= e.clientWidth)")

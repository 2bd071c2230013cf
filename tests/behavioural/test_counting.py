"""Each answer counts once, and each sitting as one participant, however the files were kept."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossview.behavioural import analyse, simulate
from crossview.behavioural.formula import parse_formula
from crossview.behavioural.repeats import drop_repeats
from crossview.behavioural.responses import SOURCE, read_responses
from crossview.errors import InputError

SPHERE = "judgment ~ language * size_sign + (1 | participant)"
KEYS = "key ~ tone + (1 | participant)"


def write_each(table, folder, column="participant", drop=()):
    for name, rows in table.groupby(column):
        rows.drop(columns=list(drop)).to_csv(folder / f"{name}.csv", index=False)


def counted(source, formula):
    terms = parse_formula(formula)
    table, nameless, _ = read_responses(source, terms.columns)
    return drop_repeats(table, terms, nameless)[0]


def recorded(kind):
    """Synthetic answers of 4 + 4 people: as another program, the page of 0.4.0 or today's page would have them."""
    trials = simulate(4, seed=5).drop(columns="synthetic")
    person = pd.factorize(trials["participant"])[0]
    trials = trials.assign(participant=[f"{number:03}" for number in person], native_language=trials["language"])
    if kind != "bare":
        times = pd.Timestamp("2027-01-01") + pd.to_timedelta(trials.index, unit="s")
        trials = trials.assign(answered_at=times.strftime("%Y-%m-%dT%H:%M:%S.000Z"), study="v1")
    return trials.assign(sitting_id=[f"s{number}" for number in person]) if kind == "today" else trials


@pytest.fixture
def keys(study):
    """Another experiment's trials, with no trial numbers."""
    return study.assign(participant=study["person"], key=study["y"].map({0: "f", 1: "n"})).drop(columns=["y", "person"])


MERGES = {
    "as it was": lambda d: d,
    "shuffled": lambda d: d.sample(frac=1, random_state=0),
    "half of the people": lambda d: d.head(4 * 48),
    "conflicting trials": lambda d: d.query("conflict == 1"),
    "fewer columns": lambda d: d[["participant", "language", "displacement", "size", "size_sign", "judgment"]],
    "through a spreadsheet": lambda d: d.assign(participant=d["participant"].astype(int), answered_at="1/1/2027"),
    "ids as decimals": lambda d: d.assign(participant=d["participant"].astype(float)),
    "relabelled": lambda d: d.assign(language=d["language"].map({"en": "English", "es": "Spanish"})),
    "with a second download": lambda d: pd.concat([d, d.head(48)]),
}


@pytest.mark.parametrize("kind", ["bare", "0.4.0", "today"])
@pytest.mark.parametrize("merge", MERGES)
def test_a_merged_file_adds_nothing(tmp_path, kind, merge):
    write_each(trials := recorded(kind), tmp_path)
    MERGES[merge](trials).to_csv(tmp_path / "all.csv")
    assert counted(tmp_path, SPHERE)[SOURCE].value_counts().to_dict() == {f"{number:03}.csv": 48 for number in range(8)}


@pytest.mark.parametrize("formula", [None, SPHERE])
def test_merged_and_analysed_files_leave_the_result_as_it_was(tmp_path, formula):
    trials = recorded("0.4.0")
    trials.loc[trials["participant"] == "007", "participant"] = "000"  # in the other language
    data = tmp_path / "data"
    data.mkdir()
    write_each(trials.assign(file=trials["language"] + trials["participant"]), data, "file", ["file"])
    clean = analyse(data, tmp_path / "out", formula=formula)
    trials.to_excel(data / "all.xlsx", index=False)
    shutil.copytree(tmp_path / "out", data, dirs_exist_ok=True)
    again = analyse(data, formula=formula)
    pd.testing.assert_frame_equal(again.wald, clean.wald)
    assert again.analysed_participants == 8 and all(
        name in " ".join(again.notes) for name in ("all.xlsx (384)", "trials.csv (384)")
    )


@pytest.mark.parametrize("ids", ["the same", "file names", "numbers", "none"])
@pytest.mark.parametrize("times", [True, False])
def test_files_without_ids_are_found_in_a_merged_file(keys, tmp_path, ids, times):
    keys = keys if times else keys.drop(columns="x")
    write_each(keys, tmp_path, drop=["participant"])
    names = keys["participant"]
    given = {"the same": names, "file names": "data/" + names + ".csv", "numbers": pd.factorize(names)[0], "none": None}
    keys.assign(participant=given[ids]).dropna(axis=1).to_csv(tmp_path / "all.csv", index=False)
    assert counted(tmp_path, KEYS)["participant"].value_counts().to_dict() == names.value_counts().to_dict()


def test_an_analysis_of_another_experiment_is_not_counted_again(keys, tmp_path):
    (data := tmp_path / "data").mkdir()
    write_each(keys, data, drop=["participant"])
    analyse(data, tmp_path / "out", formula=KEYS, success="f")
    shutil.copy(tmp_path / "out/trials.csv", data)
    assert analyse(data, formula=KEYS).fits["formula"].nobs == len(keys)


def test_second_downloads_and_backups_add_nothing(keys, tmp_path):
    write_each(keys, tmp_path, drop=["participant"])
    (tmp_path / "backup").mkdir()
    for name in ("p1 (1).csv", "p1 - Copy.csv", "backup/p1.csv", "ana.csv"):
        shutil.copy(tmp_path / "p1.csv", tmp_path / name)
    pd.read_csv(tmp_path / "p2.csv").head(9).rename(columns=str.title).to_csv(tmp_path / "unfinished.csv", index=False)
    pd.read_csv(tmp_path / "p3.csv").to_excel(tmp_path / "p3.xlsx")
    (tmp_path / "notes.txt").write_text("Room 4", encoding="utf-8")
    (tmp_path / "~$open.xlsx").write_bytes(b"lock")
    analysis = analyse(tmp_path, formula=KEYS)
    assert (len(analysis.trials), analysis.analysed_participants) == (len(keys), 30)
    assert "notes.txt" in analysis.notes[0] and "unfinished.csv (9)" in analysis.notes[1]


@pytest.mark.parametrize("kind", ["bare", "0.4.0", "today"])
def test_rows_pasted_twice_into_one_table_count_once(kind):
    trials = recorded(kind)
    assert [len(counted(pd.concat([trials, extra]), SPHERE)) for extra in (trials, trials.head(60))] == [384, 384]


@pytest.mark.parametrize("kind", ["bare", "today"])
def test_copies_that_disagree_are_refused(tmp_path, kind):
    write_each(trials := recorded(kind), tmp_path)
    trials.loc[50, "judgment"] ^= 1
    trials.to_csv(tmp_path / "all.csv", index=False)
    with pytest.raises(InputError, match=r"001\.csv and all\.csv .* disagree on those of participant '001'"):
        analyse(tmp_path)


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from(["participant", "day", "both"]), st.booleans())
def test_honest_answers_that_are_alike_all_count(tmp_path_factory, seed, by, numbered):
    """A fixed order, no response times and many people at ceiling: the files of several are the same."""
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("alike")
    index = pd.MultiIndex.from_product([range(12), ["mon", "tue"], range(4), ["high", "low"]])
    data = index.to_frame(False, ["participant", "day", "trial", "tone"])
    skill = np.tile([1, 0.6, 0.7], 4)[data["participant"]]
    data = data.assign(
        key=(random.random(len(data)) < skill).astype(int), both=data["day"] + data["participant"].astype(str)
    )
    write_each(data, folder, by, ["both", *["participant"] * (by == "participant"), *["trial"] * (not numbered)])
    assert len(counted(folder, KEYS + " + day" * (by == "both"))) == len(data)


def with_second_sitting(kind):
    trials = recorded(kind).assign(file=lambda d: d["participant"])
    return trials.assign(participant=trials["participant"].replace("001", "000"))


@pytest.mark.parametrize("kind", ["bare", "0.4.0", "today"])
@pytest.mark.parametrize("kept", ["apart", "merged", "both"])
def test_two_sittings_under_one_id_are_two_participants(tmp_path, kind, kept):
    trials = with_second_sitting(kind)[8:]  # the first lacks some trials
    if kept != "merged":
        write_each(trials, tmp_path, "file")
    if kept != "apart":
        trials.drop(columns="file").to_csv(tmp_path / "all.csv", index=False)
    analysis = analyse(tmp_path, formula=SPHERE)
    people = analysis.participants.set_index("participant")["trials"]
    assert sorted(people) == [40] + [48] * 7 and "000 (2)" in people and analysis.analysed_participants == 8
    assert "more than one sitting" in " ".join(analysis.notes)


def test_a_platforms_id_is_one_person_whose_first_complete_sitting_counts():
    trials = recorded("today")[30:]
    ids = trials["participant"].replace({"001": "000", "002": "000"})
    analysis = analyse(trials.assign(participant=ids, PROLIFIC_PID=ids))
    assert list(analysis.trials["sitting_id"].unique()) == ["s1", "s3", "s4", "s5", "s6", "s7"]
    assert "after excluding 2 repeated sittings" in analysis.paragraph


def test_blocks_and_planned_returns_are_not_other_people():
    trials = recorded("bare")
    assert analyse(trials.assign(trial=trials["trial"] % 16)).analysed_participants == 8
    trials = recorded("today")
    number = trials["participant"].astype(int)
    twice = trials.assign(participant=number // 2, workerId=number // 2, after=number % 2)
    analysis = analyse(twice, formula="judgment ~ after + (1 | participant)")
    assert (analysis.analysed_participants, len(analysis.trials)) == (4, 384) and "'after' differs" in analysis.notes[0]


def test_versions_are_pointed_out_under_a_formula():
    trials = recorded("today")
    trials.loc[:95, "study"] = "v0"
    assert "v0 (2), v1 (6)" in " ".join(analyse(trials, formula=SPHERE).notes)
    assert "versions" not in " ".join(analyse(trials, formula=SPHERE, where={"study": "v1"}).notes)


def test_aborted_psychopy_files_are_named_and_no_key_is_no_answer(keys, tmp_path):
    keys = keys.assign(key=keys["key"].mask(keys.index % 50 == 0, "None")).rename(columns={"key": "key_resp.keys"})
    write_each(keys, tmp_path)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "header.csv").write_text("participant,tone,\n", encoding="utf-8")
    (tmp_path / "escaped.csv").write_text("participant,tone,frameRate,\np40,,60,\np40,low,60,\n", encoding="utf-8")
    keys.drop_duplicates("participant")[["participant", "tone"]].to_csv(tmp_path / "people.csv", index=False)
    formula = "key_resp.keys ~ tone + (1 | participant)"
    analysis = analyse(tmp_path, formula=formula)
    assert len(analysis.trials) == (keys["key_resp.keys"] != "None").sum()
    assert all(name in analysis.notes[0] for name in ("empty.csv", "header.csv", "escaped.csv has no column 'key_resp"))

    keys.head(24).rename(columns={"tone": "pitch"}).to_csv(tmp_path / "whole.csv", index=False)
    with pytest.raises(InputError, match=r"whole\.csv has no column 'tone'"):
        analyse(tmp_path, formula=formula)


@pytest.mark.parametrize(
    ("name", "formula", "where", "estimate", "se"),
    [  # from glmer, with nAGQ = 25
        ("jspsych", "response ~ condition + (1|participant)", {"task": "test"}, 0.27288, 0.14799),
        ("aggregated-binomial.csv", "cbind(hits, n - hits) ~ condition + (1|subject)", None, -0.16001, 0.15130),
    ],
)
def test_other_programs_files_fit_as_in_lme4(shared, name, formula, where, estimate, se):
    effect = analyse(shared / "files" / name, formula=formula, where=where).coefficients.iloc[1]
    assert (effect["estimate"], effect["se"]) == pytest.approx((estimate, se), abs=1e-4)

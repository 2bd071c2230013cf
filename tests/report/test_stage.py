import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from defusedxml import ElementTree
from typer.testing import CliRunner

from crossview.cli import app
from crossview.contrasts import contrasts, load_contrasts
from crossview.corpus import prepare
from crossview.errors import InputError
from crossview.report import report
from crossview.report.page import build_page
from crossview.storage import Run, write_csv
from crossview.storage.files import sha256
from crossview.training import train


def test_the_page_holds_the_findings_and_topics_of_the_csv_files(bilingual, page_data):
    run = Run(bilingual)
    data = page_data((bilingual / "report.html").read_text(encoding="utf-8"))
    findings = run.table("contrasts").query("q <= 0.05")
    shown = [row for row in data["contrasts"] if row["section"] in ("topic", "overall")]
    assert {"verba", "esverbb"} <= set(findings["word"])
    assert [(row["topic"], row["word"], row["q"]) for row in shown] == list(
        findings[["topic", "word", "q"]].itertuples(index=False, name=None)
    )
    for row in run.table("topics").query("rank == 1 and kind == 'topic' and community == 'es'").itertuples():
        assert data["topics"][row.topic]["sides"][1]["nouns"][0][0] == row.word
    glosses = {word: gloss for word, _, gloss, _ in data["topics"][0]["sides"][1]["words"]}
    assert (glosses["esverba"], glosses["esverbl"]) == ("verba", "")


def test_concordance_lines_are_in_the_documents_that_they_name(bilingual):
    run = Run(bilingual)
    tagged = run.corpus().tagged
    names = np.array(["en", "es"])[tagged.community_of_document]
    texts = dict(zip(zip(names, tagged.documents["id"], strict=True), tagged.texts.to_pylist(), strict=True))
    lines = run.table("report/concordance").query("word == 'verba' and q <= 0.05")
    assert lines.groupby("side")["token"].agg(set).to_dict() == {"en": {"verba"}, "es": {"esverba"}}
    for line in lines.itertuples():
        assert texts[line.side, line.id][line.offset :].startswith(line.token)
        assert "bank" in texts[line.side, line.id]


@pytest.mark.parametrize("name", ["bilingual", "three_communities"])
def test_figures_are_svg_files_that_name_their_topic_and_words(request, name):
    folder = request.getfixturevalue(name)
    texts = {path.stem: " ".join(ElementTree.parse(path).getroot().itertext()) for path in folder.glob("report/*.svg")}
    findings = load_contrasts(folder).findings
    assert {name for name in texts if re.fullmatch(r"topic-\d+", name)} == {
        f"topic-{topic}" for topic in findings["topic"]
    }
    assert {"topics", "trace"} <= set(texts)
    first = findings.iloc[0]
    assert f"Topic {first['topic']}:" in texts[f"topic-{first['topic']}"]
    assert first["word"] in texts[f"topic-{first['topic']}"]


def test_methods_state_the_runs_own_settings(bilingual, three_communities):
    methods = (bilingual / "report/methods.txt").read_text(encoding="utf-8")
    for fact in (
        "360 documents in English and Spanish",
        "duplicate: 1",
        "pairs.tsv and a table",
        "3 topics (α = 0.1",
        "60 sweeps",
        "(English: 180; Spanish: 180)",
        "the test was stricter",
    ):
        assert fact in methods
    assert "Transactions of the Association" in methods
    assert "spaCy" not in methods
    assert str(bilingual.parent) not in (bilingual / "report.html").read_text(encoding="utf-8")
    other = (three_communities / "report/methods.txt").read_text(encoding="utf-8")
    for fact in ("<b>north: 180", "2 chains", "hypergeometric"):
        assert fact in other


def test_the_command_repeats_itself_exactly_in_a_moved_run(bilingual, tmp_path):
    moved = shutil.copytree(bilingual, tmp_path / "otra carpeta ñ")
    (moved / "report.html").write_bytes(b"")
    assert CliRunner().invoke(app, ["report", str(moved)]).exit_code == 0
    assert (moved / "report.html").read_bytes() == (bilingual / "report.html").read_bytes()


def test_methods_say_when_the_sampler_was_an_approximation(bilingual, tmp_path):
    copy = shutil.copytree(bilingual, tmp_path / "run")
    for shards in (1, 2):
        train(copy, topics=3, sweeps=5, shards=shards, threads=1, overwrite=True)
        contrasts(copy, threads=1)
        assert ("parallel shards" in report(copy).read_text(encoding="utf-8")) == (shards > 1)


def test_the_page_gives_the_predictive_checks(bilingual):
    checks = Run(bilingual).table("report/predictive_checks")
    repeats = checks.query("check == 'burstiness' and kind == 'perspective'")["observed"]
    assert len(repeats) == 2
    assert f">{repeats.mean():.0%}<" in (bilingual / "report.html").read_text(encoding="utf-8").partition('id="fit"')[2]


def test_a_table_of_contrasts_that_was_edited_is_refused(bilingual, tmp_path):
    copy = shutil.copytree(bilingual, tmp_path / "run")
    write_csv(Run(copy).table("contrasts").head(1), copy / "contrasts.csv")
    with pytest.raises(InputError, match=r"contrasts\.csv has been changed"):
        report(copy)


def test_a_run_stored_in_format_1_gets_a_report(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "storage/synthetic-run-format-1.zip", tmp_path)
    contrasts(tmp_path, threads=1)
    assert "12 documents in English and Spanish" in report(tmp_path).read_text(encoding="utf-8")


def test_contrasts_and_records_as_0_4_0_stored_them_get_a_report(bilingual, tmp_path, page_data):
    copy = shutil.copytree(bilingual, tmp_path / "run")
    new = ["translation_shares", "instead", "sources", "sources_agreeing", "doubt"]
    write_csv(Run(copy).table("contrasts").drop(columns=new).assign(p_rate=0.5), copy / "contrasts.csv")
    manifest = Run(copy).manifest
    prepared, tested = manifest["stages"]["prepare"], manifest["stages"]["contrasts"]
    for record, keys in (
        (prepared, ["cleaning", "cluster", "source", "encoder"]),
        (prepared["files"], ["boilerplate.csv"]),
        (
            tested["summary"],
            ["verdict", "families", "family_findings", "settings", "adjust", "over", "keyword_findings"],
        ),
        (tested["files"], ["contrasts_families.csv", "contrasts_overlap.csv", "contrasts_comparable.npz"]),
        (
            tested["files"],
            ["keywords.csv", "noun_choice.csv", "prevalence.csv", "prevalence_over.csv", "words_over.csv"],
        ),
    ):
        for key in keys:
            del record[key]
    tested["files"]["contrasts.csv"] = sha256(copy / "contrasts.csv")
    (copy / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    html = report(copy).read_text(encoding="utf-8")
    assert "verba" in {row["word"] for row in page_data(html)["contrasts"] if row["section"] == "topic"}
    assert not page_data(html)["relative"]
    assert "stricter" not in html


def test_the_page_and_the_methods_say_what_prepare_did(tmp_path):
    footer = "Subscribe to our weekly newsletter for all the latest stories."
    random = np.random.default_rng(0)
    nouns = ["bank", "river", "school", "market", "garden", "doctor", "engine", "village", "letter", "window"]
    texts = [
        " ".join(f"The {a} helped the {b} near the {c}." for a, b, c in random.choice(nouns, (6, 3)))
        for _ in range(120)
    ]
    table = pd.DataFrame({"text": [f"{text}\n{footer}" for text in texts], "speech": np.arange(120) // 2})
    prepare({"a:en": table[:60], "b:en": table[60:]}, tmp_path, cluster="speech", max_share=1, threads=1)
    train(tmp_path, topics=2, sweeps=5, threads=1)
    contrasts(tmp_path, threads=1)
    html, methods = report(tmp_path).read_text(encoding="utf-8"), (tmp_path / "report/methods.txt").read_text("utf-8")
    assert footer in html.partition('id="cleaning"')[2].partition("</section>")[0]
    assert "removed 1 sentence repeated across many documents" in methods
    assert "same “speech” formed a cluster, of which there were 60" in methods


def test_new_contrasts_take_the_old_report_away(bilingual, tmp_path):
    copy = shutil.copytree(bilingual, tmp_path / "run")
    contrasts(copy, test="paper", threads=1)
    assert not [*copy.glob("report.html"), *copy.glob("report/*")]


def test_a_folder_that_is_no_run_is_refused_and_left_alone(tmp_path):
    with pytest.raises(InputError, match="not a crossview run"):
        report(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("topics", [1, 20])
def test_a_few_documents_with_nothing_to_test_still_get_a_report(tmp_path, topics):
    def community(*nouns):
        return pd.DataFrame({"topic_words": [[noun] * 3 for noun in nouns], "perspective_words": [["go"]] * len(nouns)})

    sources = {"en": community("cat", "dog"), "es": community("gato", "perro"), "mute:es": community("x")}
    prepare(sources, tmp_path, no_links=True, stop_words=["x"], max_share=1, threads=1)
    train(tmp_path, topics=topics, sweeps=1, threads=1)
    contrasts(tmp_path, threads=1)
    html = report(tmp_path).read_text(encoding="utf-8")
    assert "could be compared" in html
    assert "No dictionary was given" in html
    assert "Not settled" in html


def many_findings(run, count, topics):
    found = load_contrasts(run)
    table = found.table.sample(count, replace=True, random_state=0, ignore_index=True)
    table = table.assign(topic=np.arange(count) * topics // count, q=0.01, kind="topic")
    return replace(found, table=table, summary=found.summary | {"topic_findings": count, "overall_findings": 0})


def test_a_page_that_is_too_large_gives_up_detail_but_no_topic(bilingual, page_data):
    run, found = Run(bilingual), many_findings(bilingual, 600, 3)
    found.table["translations"] = "é" * 4000
    page = build_page(run, run.model(), found, size_limit=300_000)
    assert len(page.html) <= 300_000
    assert {row["topic"] for row in page_data(page.html.decode())["contrasts"]} == {0, 1, 2}
    assert b"of the 600 findings" in page.html


@pytest.mark.slow
def test_a_thousand_topics_and_very_many_findings_stay_under_15_mb(thousand_topics, alike, page_data):
    run = Run(thousand_topics)
    found = replace(load_contrasts(run), table=many_findings(alike, 100_000, 1000).table)
    page = build_page(run, run.model(), found)
    data = page_data(page.html.decode())
    assert len(page.html) < 15_000_000
    assert pd.DataFrame(data["contrasts"])["topic"].nunique() == len(data["topics"]) == 1000

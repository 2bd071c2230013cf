"""The report, opened from disk in Chromium and in Firefox. Every test also fails on a script error or a request."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from defusedxml import ElementTree
from selenium.webdriver import Keys

from crossview.contrasts import load_contrasts, sketch
from crossview.report import report
from crossview.report.page import build_page
from crossview.storage import Run, read_csv

TOPIC_NUMBERS = "#topic-table tbody th"


def bank_topic(run):
    return int(load_contrasts(run).findings.query("word == 'verba'")["topic"].iloc[0])


def open_row(tab, word):
    tab.click(".contrast .headword strong", word)
    return tab.find(".contrast[open]:has(mark)", word)


def rebuilt(folder, run, **tables):
    """The run's report with some tables of its contrasts replaced."""
    page = build_page(Run(run), Run(run).model(), replace(load_contrasts(run), **tables))
    (folder / "report.html").write_bytes(page.html)
    return folder


def svg_text(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def test_markup_in_documents_words_and_labels_is_shown_as_text(tab, bilingual, markup):
    tab.visit(bilingual)
    assert markup in tab.text("#topic-table")
    tab.visit(bilingual, f"topic/{bank_topic(bilingual)}")
    open_row(tab, "verba")
    assert markup in tab.text(".line")
    assert f"On bank {markup} · 20" in tab.text(".source")
    tab.find("#topic-view input").send_keys(markup)
    assert tab.text("h1") == markup
    tab.click("a", "All topics")
    tab.find("#topic-table strong", markup)
    assert not tab.run("return document.images.length")


def test_a_finding_shows_both_communities_lines_on_the_right_side_of_the_plot(tab, bilingual):
    for word, other, side in (("verba", "esverba", -1), ("esverbb", "verbb", 1)):
        tab.visit(bilingual, f"topic/{bank_topic(bilingual)}")
        assert f"against {other} 100%" in open_row(tab, word).text
        assert tab.texts("mark") == [word] * 8 + [other] * 8
        dot, zero = (tab.find(f".contrast[open] {part}").rect["x"] for part in (".estimate", ".zero"))
        assert (dot - zero) * side > 20
    assert "relative to their ratio in the whole corpus" in tab.text(".statement")
    assert "Ratio by date" in tab.text(".evidence")
    assert "prefers" in tab.text(".comparisons")


def test_reload_back_and_a_copied_link_return_to_the_same_place(tab, bilingual):
    topic, titles = bank_topic(bilingual), [tab.visit(bilingual).title]
    tab.find("#topic-search").send_keys("verbc")
    tab.click("[data-sort=share]")
    tab.click("[data-sort=share]")
    assert tab.texts(TOPIC_NUMBERS) == ["2", "1", "0"]
    tab.click(f"#topic-table a[href='#topic/{topic}']")
    open_row(tab, "verba")
    link = tab.until(lambda: "open=" in tab.driver.current_url and tab.driver.current_url)
    titles.append(tab.driver.title)

    def check_overview():
        assert tab.find("#topic-search").get_property("value") == "verbc"
        assert tab.texts(TOPIC_NUMBERS) == ["2", "1", "0"]

    tab.driver.refresh()
    tab.find(".contrast[open] mark", "verba")
    tab.click("nav a", "Findings")
    tab.find("#finding-list")
    titles.append(tab.driver.title)
    tab.driver.back()
    tab.find("#topic-view .contrast[open] mark", "verba")
    tab.driver.back()
    check_overview()
    tab.visit(bilingual, link.partition("#")[2])
    tab.find(".contrast[open] mark", "verba")
    tab.click("a", "All topics")
    check_overview()
    assert len(set(titles)) == 3


def test_the_keyboard_goes_from_a_search_to_the_evidence_and_back(tab, bilingual):
    tab.visit(bilingual)
    tab.tab_to("#topic-search").send_keys("BANKA")
    assert tab.texts(TOPIC_NUMBERS) == [str(bank_topic(bilingual))]
    tab.tab_to("#topic-table a").send_keys(Keys.ENTER)
    tab.until(lambda: tab.has_focus("#topic-view h1"))
    tab.tab_to(".contrast summary").send_keys(Keys.ENTER)
    tab.find("mark")
    tab.driver.back()
    tab.until(lambda: tab.has_focus("#topic-table a"))


def test_a_search_takes_whole_words_without_accents_and_puts_the_best_topic_first(tab, demo_run, bilingual):
    def found(run, query):
        tab.visit(run, f"topics?search={query}")
        return tab.texts("#topic-table tbody a")

    assert "economy" in found(demo_run, "economy")[0]
    assert found(demo_run, "econo") == found(demo_run, "economia") != []
    assert found(demo_run, "conomy") == []
    assert "río" in found(bilingual, "rioa")[0]
    tab.visit(demo_run, "findings")
    noun = tab.text("#finding-list .partner > span")
    tab.find("#finding-search").send_keys(noun)
    assert noun in tab.texts("#finding-list .partner > span")


def test_findings_show_their_support_and_doubts_and_are_filtered_and_sorted_by_them(tab, bilingual, tmp_path):
    first = load_contrasts(bilingual).findings.query("word == 'verba'")
    table = pd.concat([first] * 4, ignore_index=True).assign(
        word=["firm", "thin", "wide", "doubted"],
        count=240.47,
        log2_high=[14, np.inf, 5, 5],
        documents=[40.0, 4, 90, 40],
        sources=5.0,
        sources_agreeing=[5.0, 4, 2, 3],
        q=[0.01, 0.01, 0.01, 1],
        doubt=["", "", "", "may be translated by <otro>"],
    )
    folder = rebuilt(tmp_path, bilingual, table=table)

    def listed(choices):
        tab.visit(folder, f"findings?kind=topic&{choices}")
        return tab.texts(".headword strong")

    assert listed("sure=on") == ["firm"]
    assert listed("documents=10&order=documents") == ["wide", "firm"]
    assert listed("sources=3") == ["firm", "thin"]
    tab.visit(folder, "findings")
    firm, thin, wide, *_, doubted = tab.texts(".contrast")
    assert all(part in firm for part in ("40 documents · 5 of 5 sources", "to 16,384", "240 : "))
    assert all(part in thin for part in ("few documents", "to ∞"))
    assert "most sources do not show it" in wide
    assert "may be translated by <otro>" in doubted


def test_saved_tables_hold_the_findings_that_are_counted_with_their_ratios(tab, bilingual, markup):
    stored = load_contrasts(bilingual)
    tab.visit(bilingual, "findings")
    saved = read_csv(tab.download("Save as CSV"))
    assert tab.text("#finding-count").startswith(f"{len(saved)} findings")
    expected = pd.concat([stored.findings, stored.groups.query("q <= 0.05")])
    assert saved[["word", "q"]].to_numpy().tolist() == expected[["word", "q"]].to_numpy().tolist()
    assert np.allclose(saved[["ratio", "low", "high"]], 2 ** expected[["log2_ratio", "log2_low", "log2_high"]])
    open_row(tab, "verba")
    lines = tab.download("Save these lines as CSV")
    assert '"=' not in lines.read_text(encoding="utf-8")
    assert read_csv(lines)["id"].str.startswith(f"={markup}").all()
    assert read_csv(lines)["date"].str.endswith("-03-01").all()


def test_a_chosen_pair_shows_both_directions_and_its_figure_names_both_sides(tab, ten_communities):
    topic, names = bank_topic(ten_communities), [f"Prensa española (diario {letter})" for letter in "abc"]
    tab.visit(ten_communities, f"topic/{topic}")
    assert f"{names[0]} against {names[1]}" in svg_text(tab.download("Save plot as SVG"))
    assert f"{names[1]} against {names[2]}" in tab.text(".plot")
    assert not tab.run(
        "return [...document.querySelectorAll('.headword, .where')].some((line) => line.scrollWidth > line.clientWidth)"
    )
    tab.choose("side", names[1])
    tab.choose("other", names[0])
    assert sorted(tab.texts(".contrast:not(.unproven) strong"))[:2] == ["verba", "verbb"]
    assert names[2] not in tab.text("#topic-view")
    figure = svg_text(tab.download("Save plot as SVG"))
    assert all(text in figure for text in (f"◂ more in {names[0]}", f"more in {names[1]} ▸", "verba", "verbb"))
    tab.choose("side", names[2])
    assert "were not compared" in tab.text("#topic-view .note")
    tab.click("nav a", "Findings")
    assert tab.text("#finding-count") == "not compared"


def test_ten_communities_have_ten_colours_and_a_legend(tab, ten_communities):
    tab.visit(ten_communities)
    assert len(tab.texts(".legend .community")) == 10
    colours = tab.run(
        "return [...document.querySelector('.balance').children].map((bar) => getComputedStyle(bar).backgroundColor)"
    )
    assert len(set(colours)) == 10


def test_topics_named_in_the_page_are_saved_as_the_file_that_labels_reads(tab, bilingual, tmp_path):
    tab.visit(bilingual, "labels")
    for box, name in zip(tab.all("#label-list input"), ("-", "=Río, sport", "=Río, sport"), strict=True):
        box.send_keys(name)
    saved = tab.download("Save as labels.csv")
    tab.driver.refresh()
    tab.click("nav a", "Topics")
    tab.find("#topic-table strong", "=Río, sport")
    assert tab.texts(TOPIC_NUMBERS) == ["1"]
    size = tab.text("#topic-table td.number")
    copy = shutil.copytree(bilingual, tmp_path / "run")
    report(copy, labels=saved)
    assert Run(copy).record("report")["labels"] == {"0": "-", "1": "=Río, sport", "2": "=Río, sport"}
    tab.visit(copy)
    assert (tab.texts(TOPIC_NUMBERS), tab.text("#topic-table td.number")) == (["1"], size)
    tab.visit(copy, "topic/2")
    assert "merges 1, 2" in tab.text(".eyebrow")


def test_shares_keywords_and_sketches_are_those_of_the_run(tab, demo_run):
    stored = load_contrasts(demo_run)
    tab.visit(demo_run)
    assert tab.texts("h2")[:3] == [
        "What each side talks about",
        "Which words mark each side",
        "How they talk about the same things",
    ]
    tab.visit(demo_run, "topic/0")
    share = stored.prevalence.query("topic == 0 and kind == 'share'").iloc[0]
    assert f"{share['estimate']:.0%} ({share['low']:.0%} to {share['high']:.0%})" in tab.text(".share-row")
    tab.visit(demo_run, "noun/economy")
    english, spanish = tab.texts(".sketch")
    words = sketch(demo_run, "economy").groupby("community")["word"].first()
    assert words["en"] in english
    assert words["es"] in spanish
    assert len({card.rect["y"] for card in tab.all(".sketch")}) == 1


def test_keywords_are_plotted_listed_and_opened(tab, three_communities, tmp_path):
    table = load_contrasts(three_communities).keywords
    table = table.assign(q=np.where(table["word"].isin(["verba", "verbb"]), 0.01, 1))
    tab.visit(rebuilt(tmp_path, three_communities, keywords=table), "keywords?side=0&other=2")
    assert {"verba", "verbb", "more in <b>north", "more in west"} <= set(tab.texts("#keyword-plot text"))
    assert sorted(tab.texts(".headword strong")) == ["verba", "verbb"]
    assert open_row(tab, "verba").text.count("· =") == 8
    assert "verbb" in svg_text(tab.download("Save plot as SVG"))
    assert "many false findings" in tab.text(".note.bad")


def test_a_community_is_shown_against_the_rest_with_the_others_lines(tab, tmp_path, make_documents, run_of):
    sources = {f"{name}:en": make_documents(seed, "", "a" * (seed == 0)) for seed, name in enumerate("xyz")}
    for name, table in sources.items():
        table["source"] = name[0]
    tab.visit(run_of(tmp_path / "run", sources, pairs=["x,the rest"]), "findings?side=3&other=0")
    assert "as the rest uses it" in open_row(tab, "verba").text
    own, others = ({line.split(" · ")[2] for line in tab.texts(f".side:nth-of-type({n}) .source")} for n in (1, 2))
    assert (own, others) == ({"x"}, {"y", "z"})


def test_printing_gives_every_topic(tab, tmp_path, make_documents, run_of):
    run = run_of(tmp_path / "run", {"a:en": make_documents(1, ""), "b:en": make_documents(2, "")}, topics=30, sweeps=3)
    names = [f"name{topic}x" for topic in range(30)]
    report(run, labels=pd.DataFrame({"topic": range(30), "label": names}))
    tab.visit(run)
    assert len(tab.texts(TOPIC_NUMBERS)) < 30
    assert set(names) <= set(tab.printed().split())


def test_printing_gives_every_finding(tab, bilingual, tmp_path):
    first = load_contrasts(bilingual).findings.head(1)
    table = pd.concat([first] * 60, ignore_index=True).assign(word=[f"word{number}x" for number in range(60)])
    tab.visit(rebuilt(tmp_path, bilingual, table=table), "findings")
    assert "word59x" not in tab.text("#finding-list")
    assert "word59x" in tab.printed()


def test_copying_the_methods_is_confirmed(tab, alike):
    tab.visit(alike, "methods")
    tab.click("#copy-methods")
    assert tab.find("#copy-status", "Copied.")


def test_a_run_without_findings_says_why(tab, alike):
    tab.visit(alike, "topic/99")
    assert load_contrasts(alike).summary["verdict"] in tab.text("#strongest")
    tab.visit(alike, "topic/0")
    assert "No word was shown to differ" in tab.text("#topic-view")
    assert not tab.all(".contrast:not(.unproven)")


@pytest.mark.parametrize("name", ["bilingual", "ten_communities", "demo_run"])
def test_nothing_spills_over_a_narrow_screen(request, tab, name):
    run = request.getfixturevalue(name)
    for place in ("", "keywords", "findings", "topic/0", "noun", "labels"):
        tab.visit(run, place, width=340)
        tab.run("for (const details of document.querySelectorAll('details')) details.open = true")
        assert tab.hidden_sideways() == [], place


@pytest.mark.slow
def test_a_thousand_topics_can_all_be_reached(tab, thousand_topics):
    tab.visit(thousand_topics)
    tab.click("#all-topics")
    assert tab.text("#topic-count") == "Showing 1,000 of 1,000 topics"
    tab.click("#topic-table tr:last-child a")
    assert "Topic 999" in tab.text(".eyebrow")

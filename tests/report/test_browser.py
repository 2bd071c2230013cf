"""The report in headless Chromium. Every test also fails on a script error, a dialog or a network request."""

from dataclasses import replace

import pytest
from defusedxml import ElementTree
from playwright.sync_api import expect

from crossview.contrasts import load_contrasts
from crossview.report.page import build_page
from crossview.storage import Run, read_csv

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_report(run, place=""):
        page.goto(f"{(run / 'report.html').as_uri()}#{place}")
        return page

    yield open_report
    page.close()
    assert not faults


def bank_topic(run):
    return int(load_contrasts(run).findings.query("word == 'verba'")["topic"].iloc[0])


def open_row(page, word):
    row = page.locator("details.contrast:visible", has=page.locator(f"strong:text-is('{word}')")).first
    row.locator("summary").click()
    expect(row.locator("mark").first).to_be_visible()
    return row


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"the keyboard does not reach {selector}")


def test_markup_in_documents_words_and_ids_is_shown_as_text(visit, bilingual, markup):
    page = visit(bilingual)
    expect(page.locator("#topic-table")).to_contain_text(markup)
    visit(bilingual, f"topic/{bank_topic(bilingual)}")
    row = open_row(page, "verba")
    expect(row.locator(".line").first).to_contain_text(markup)
    expect(row.locator(".source").first).to_contain_text(markup)
    assert page.locator("img").count() == 0


def test_a_finding_in_a_subject_names_it_in_the_page_and_the_figure(visit, bilingual, markup, tmp_path):
    run, found = Run(bilingual), load_contrasts(bilingual)
    model, topic = run.model(), bank_topic(bilingual)
    rows = model.corpus.tagged.words.query("word in ('banka', 'esbanka')").index
    table = found.table.copy()
    chosen = found.findings.query("word == 'verba'").index
    table.loc[chosen, ["scope", "subject", "subject_rows"]] = "subject", f"bank, {markup}", f"{rows[0]} {rows[1]}"
    built = build_page(run, model, replace(found, table=table))
    (tmp_path / "report.html").write_bytes(built.html)

    page = visit(tmp_path, f"topic/{topic}")
    expect(open_row(page, "verba").locator(".statement")).to_contain_text(f"In text related to bank, {markup}")
    assert page.locator("img").count() == 0
    assert "§ bank" in "".join(ElementTree.fromstring(str(built.figures[f"topic-{topic}"])).itertext())


def test_a_finding_shows_both_communities_lines_on_the_right_side_of_the_plot(visit, bilingual):
    page = visit(bilingual, f"topic/{bank_topic(bilingual)}")
    for word, other, side in (("verba", "esverba", -1), ("esverbb", "verbb", 1)):
        row = open_row(page, word)
        assert row.locator("mark").all_inner_texts() == [word] * 8 + [other] * 8
        dot, zero = (row.locator(part).bounding_box()["x"] for part in (".estimate", ".zero"))
        assert (dot - zero) * side > 20
        expect(row.locator(".estimate")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#topic-view .comparisons")).to_contain_text("prefers")
    expect(page.get_by_role("heading", name="Your word groups").first).to_be_visible()


def test_the_keyboard_goes_from_a_search_to_the_evidence_and_back(visit, bilingual):
    page = visit(bilingual)
    tab_to(page, "#topic-search")
    page.keyboard.type("BANKA")
    expect(page.locator("#topic-table tbody tr:visible")).to_have_count(1)
    tab_to(page, "#topic-table a")
    page.keyboard.press("Enter")
    expect(page.locator("#topic-view h1")).to_be_focused()
    expect(page.locator(".eyebrow")).to_contain_text(f"Topic {bank_topic(bilingual)}")
    tab_to(page, ".contrast summary")
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_be_visible()
    page.go_back()
    expect(page.locator("#topic-search")).to_have_value("BANKA")
    expect(page.locator("#topic-table a:visible")).to_be_focused()


def test_topics_are_sorted_and_found_without_accents(visit, bilingual):
    page = visit(bilingual)
    numbers = page.locator("#topic-table tbody th:visible")
    page.get_by_role("button", name="Size").click()
    assert numbers.all_inner_texts() == ["2", "1", "0"]
    for place in (numbers.first, numbers.last):
        page.get_by_role("button", name="Findings").click()
        expect(place).to_have_text(str(bank_topic(bilingual)))
    page.fill("#topic-search", "rioa")
    expect(page.locator("#topic-table tbody tr:visible")).to_contain_text("río")


@pytest.mark.parametrize("name", ["bilingual", "three_communities"])
def test_nothing_spills_over_a_narrow_screen(request, visit, name):
    run = request.getfixturevalue(name)
    for place in ("", "findings", f"topic/{bank_topic(run)}"):
        page = visit(run, place)
        page.set_viewport_size({"width": 340, "height": 700})
        open_row(page, "verba")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_saved_files_are_safe_and_read_back(visit, bilingual, markup):
    topic = bank_topic(bilingual)
    page = visit(bilingual, f"topic/{topic}")
    open_row(page, "verba")

    def save(label):
        with page.expect_download() as download:
            page.get_by_role("button", name=label, exact=True).click()
        return download.value.path()

    assert "verba" in "".join(ElementTree.parse(save("Save plot as SVG")).getroot().itertext())
    expected = load_contrasts(bilingual).findings.query("topic == @topic")[["community", "word", "q"]]
    assert read_csv(save("Save as CSV"))[list(expected)].to_numpy().tolist() == expected.to_numpy().tolist()
    lines = save("Save these lines as CSV")
    assert '"=' not in lines.read_text(encoding="utf-8")
    assert read_csv(lines)["id"].str.startswith(f"={markup}").all()


def test_any_pair_of_many_communities_can_be_chosen(visit, three_communities):
    page = visit(three_communities, "findings")
    expect(page.locator(".note.bad")).to_contain_text("many false findings")
    page.select_option("#finding-community", label="<b>north")
    page.select_option("#finding-versus", label="west")
    wanted = load_contrasts(three_communities).findings.query("community == '<b>north' and versus == 'west'")
    assert page.locator("#finding-list .headword strong").all_inner_texts() == wanted["word"].tolist()
    expect(open_row(page, "verba")).to_contain_text("north against west")


def test_a_run_without_findings_says_so(visit, alike):
    page = visit(alike, "topic/99")
    expect(page.locator("#strongest")).to_contain_text(load_contrasts(alike).summary["verdict"])
    visit(alike, "topic/0")
    expect(page.locator("#topic-view")).to_contain_text("No word was shown to differ")
    assert page.locator("details.contrast:not(.unproven)").count() == 0


@pytest.mark.slow
def test_a_thousand_topics_can_all_be_reached(visit, thousand_topics):
    page = visit(thousand_topics)
    page.get_by_role("button", name="Show all topics").click()
    expect(page.locator("#topic-count")).to_have_text("Showing 1,000 of 1,000 topics")
    page.locator("#topic-table a").last.click()
    expect(page.locator(".eyebrow")).to_contain_text("Topic 999")

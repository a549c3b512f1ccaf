"""The HTML report, from the real command line, as a browser shows it."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from pages import DECISIONS, MARKUP, SCENES, scored

LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text("utf-8")
# Where the browser put a strip's limit, its two ends and its dot.
MARKS = """[...node.querySelectorAll('circle, .limit, path')]
    .map((mark) => mark.getBoundingClientRect())
    .map((box) => (box.left + box.right) / 2)"""


@pytest.mark.parametrize("scene", SCENES)
def test_all_can_be_read_on_a_desktop_and_on_a_phone(tab, page, scene):
    assert (page(scene).report["exit_code"] == 2) == (scene == "invalid_input")
    tab.open(page(scene).path, width=1200)
    assert tab.value(LAYOUT_FAULTS) == []
    tab.resize(390)
    assert tab.value(LAYOUT_FAULTS) == []
    assert tab.each("img, i, script", "node.tagName") == ["SCRIPT"]
    assert tab.faults() == []


def paragraphs(markdown):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    for before, token in pairwise(tokens):
        if before.type in ("heading_open", "paragraph_open"):
            yield "".join(" " if part.type == "softbreak" else part.content for part in token.children)


@pytest.mark.parametrize("decision", DECISIONS)
def test_it_has_the_comments_words_and_markup_stays_text(chromium, page, decision):
    assert page(decision).report["decision"] == decision
    chromium.open(page(decision).path)
    shown = " ".join(chromium.value("document.body.textContent").split())
    # The page has its own list of cases, in place of the comment's pointer to them.
    told = [line for line in paragraphs(page(decision).repo.read("report.md")) if "lists them all" not in line]
    assert len(told) > 3
    assert chromium.each("h1") == [chromium.value("document.title")] == told[:1]
    assert [line for line in told if line.removeprefix("[!WARNING] ") not in shown] == []
    assert MARKUP in shown
    assert len(chromium.events("Network.requestWillBeSent")) == 1


def test_the_page_may_load_and_run_nothing_else(tab, page):
    tab.open(page("accepted").path)
    added = "Object.assign(document.createElement('script'), {text: 'window.ran = 1'})"
    assert tab.value(f"document.body.append({added}), window.ran") is None
    assert "default-src 'none'" in tab.each("meta[http-equiv]", "node.content")[0]


def test_each_interval_is_drawn_to_scale_against_its_limit(tab, page):
    tab.open(page("inconclusive").path)
    requirements = page("inconclusive").report["comparisons"][0]["requirements"]
    drawn = tab.each(".forest .interval", MARKS)
    recalls = [item for item in requirements if item["metric"] == "recall"]
    recalls.sort(key=lambda item: (bool(item["slice"]), item["estimate"]))
    assert len(drawn) == len(recalls) == 4
    (limit, _, _, dot), first = drawn[0], recalls[0]
    scale = (dot - limit) / (first["estimate"] - first["limit"])
    for marks, item in zip(drawn, recalls, strict=True):  # all on the first row's axis
        wanted = [limit + (item[key] - first["limit"]) * scale for key in ("limit", "lower", "upper", "estimate")]
        assert marks == pytest.approx(wanted, abs=3)


def test_the_main_chart_has_a_key_and_units_and_no_range_without_confidence(tab, page):
    tab.open(page("accepted").path)
    assert tab.each("figure:has(.drawn) .legend span", "node.textContent.trim()") == [
        "result",
        "likely range",
        "limit",
        "past the limit",
    ]
    rows = dict(tab.each(".drawn tbody tr", "[node.innerText, node.querySelectorAll('.range').length]"))
    assert [ranges for text, ranges in rows.items() if "no confidence claimed" in text] == [0]
    assert [ranges for text, ranges in rows.items() if "no confidence claimed" not in text] == [3] * 5
    assert "change, in points" in tab.each(".drawn .ruler text", "node.textContent")
    assert "┃" not in "".join(rows)


def test_a_rule_that_the_pool_settled_is_drawn_with_the_pools_range(tab, page):
    _, rule = page("pool").report["comparisons"][0]["requirements"]
    assert rule["lower"] < rule["above"] < rule["pool"]["lower"]  # the labelled cases alone would cross the limit
    tab.open(page("pool").path)
    limit, lower, upper, dot = tab.each(".drawn .interval", MARKS)[1]
    scale = (dot - limit) / (rule["pool"]["estimate"] - rule["above"])
    wanted = [limit + (rule["pool"][end] - rule["above"]) * scale for end in ("lower", "upper")]
    assert [lower, upper] == pytest.approx(wanted, abs=3)
    assert "pool cases with" in tab.each(".drawn tbody tr")[1]
    assert "Spot-check the 120 pool labels" in tab.each("header")[0]


@pytest.mark.parametrize("scene", ["pool", "open_pool"])
def test_the_page_shows_labelled_cases_and_none_of_the_pool(page, scene):
    html = page(scene).repo.read("report.html")
    assert "reply of c0001" in html
    assert not re.search(r"\bu\d{4}\b", html)


def test_confusion_scores_and_trade_off_show_the_files_counts(chromium, page):
    chromium.open(page("accepted").path)
    old, new = chromium.each(".heat tbody", "[...node.querySelectorAll('td')].map((cell) => cell.innerText)")
    assert old == ["299 (99.7%)", "1 (0.3%)", "0", "0", "300 (100%)", "0"]
    assert new == ["299 (99.7%)", "0", "1 (0.3%)", "60 (20%)", "240 (80%)", "0"]
    bars = chromium.each(".plot .accent .bar", "node.textContent")
    assert sum(int(re.search(r": (\d+) run", bar)[1]) for bar in bars) == 599
    assert "At the chosen 0.4: catches failures 80%, blocks good cases 0%." in chromium.each(".note")


def test_a_table_that_must_scroll_is_reached_and_moved_by_keyboard(tab, page):
    tab.open(page("ten_labels").path, width=390)
    tab.settle()
    tab.focus("details:has(.heat) > summary")
    tab.press("Tab", "ArrowRight")
    assert tab.value("document.activeElement.matches('.scroll:has(.heat)')")
    assert tab.value("document.activeElement.previousElementSibling.innerText").startswith("Scroll the table")
    for _ in range(30):  # the browser scrolls smoothly
        if moved := tab.value("document.activeElement.scrollLeft"):
            break
        tab.settle()
    assert moved


def test_an_audit_names_the_task_and_the_check_at_fault_on_its_first_screen(tab, page):
    tab.open(page("audit").path, width=390)
    assert tab.each("header li")[0] == "🔴 High in routing: Model version (model-not-pinned)"
    assert tab.each("header li", "node.getBoundingClientRect().bottom")[0] < 600
    good_rows = [row for row in tab.each("tr", "node.textContent") if "✅ OK" in row]
    assert any("Model version" in row for row in good_rows)
    assert not any("model-not-pinned" in row for row in good_rows)
    assert tab.each(".shares th")[:10] == [f"billing_question_{topic}" for topic in "abcdefghij"]


def test_a_sealed_holdout_shows_no_case_and_no_curve_to_tune_on(repo):
    scored(repo, policy={"holdout": {"max_looks": 2}})
    html = repo.run("check", "--format", "html").out
    assert "The holdout is sealed" in html
    assert "Answers against labels" in html
    assert not re.search(r"case-\d|Sounds polite|Übergang|Reply \d|trade-off|<input", html)


def test_it_follows_the_colour_scheme(chromium, page):
    chromium.open(page("accepted").path)
    for scheme, is_dark in {"dark": True, "light": False}.items():
        chromium.prefer(scheme)
        colours = chromium.each("body", "[getComputedStyle(node).backgroundColor, getComputedStyle(node).color]")[0]
        paper, ink = (sum(map(int, re.findall(r"\d+", colour))) for colour in colours)
        assert (paper < 100 and ink > 600) if is_dark else (paper > 700 and ink < 150)


def test_the_same_input_gives_the_same_bytes(page):
    repo = page("accepted").repo
    assert repo.run("check", "--format", "html").out == repo.read("report.html")


def test_broken_yaml_gets_a_page(repo):
    repo.write("evalgate.yaml", "version: [")
    result = repo.run("check", "--format", "html")
    assert result.status == 2
    assert "<h1>⛔ Invalid input" in result.out

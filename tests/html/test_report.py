"""The HTML report, from the real command line, as a browser shows it."""

import re
from collections import Counter
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from evalgate.render.charts import axis_over

MARKUP = """</td></script><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>**`&amp;"""
LANGUAGES = ["de", "en", "<i>fr</i>"]
ROWS = ".searchable tbody tr:not([hidden])"
STAGE = {"approval_stages": {"release": {"approvers": ["first-login", "second-login"]}}}


def write(repo, size=600, floor=0.7, policy=None, comparison=None, missed=10):
    """Half the cases are failures. The new judge misses those whose row `missed` divides, and the old one none."""
    cases, new, old = [], [], []
    for row in range(size):
        name, fails, spread = f"case-{row:04}" + MARKUP * (row == 0), row % 2 == 0, row * 7 % 31 / 100
        cases.append({"id": name, "reference": "fail" if fails else "pass", "language": LANGUAGES[row % 3]})
        score = 0.05 + spread if fails and row % missed else 0.6 + spread
        new.append({"id": name, "score": score, "reason": MARKUP if row == 0 else f"Sounds polite {row}"})
        old.append({"id": name, "score": spread + 0.55 * (not fails), "reason": f"Übergang number {row}."})
    for name, rows in {"cases.csv": cases, "new.jsonl": new, "old.jsonl": old}.items():
        repo.write(name, rows)
    judge = {"model": "small-1", "thresholds": {"fail_below": 0.4, "pass_from": 0.5}}
    task = {"cases": "cases.csv", "policy": "p", "judge": judge, "labelled_by": "verifiable", "scale": [0, 1]}
    repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": task | {"description": MARKUP}}} | STAGE)
    rules = {"recall": {"floor": floor}, "false_block": {"max_regression": 0.05}, "review_referral": {"ceiling": 0.1}}
    slices = [{"each": "language", "requirements": {"recall": {"floor": 0.6}}}]
    repo.write("policies/p.yaml", {"requirements": rules, "slices": slices} | (policy or {}))
    arms = {"candidate": {"path": "new.jsonl"}, "baseline": {"path": "old.jsonl"}}
    repo.write("comparisons/change.yaml", {"task": "t"} | arms | (comparison or {}))


def show(tab, repo, **how):
    report = repo.check("--output", "report.html", "--output", "report.md")
    tab.open(repo.path / "report.html", **how)
    return report


DECISIONS = {
    "accepted": {},
    "inconclusive": {"floor": 0.78},
    "rejected": {"floor": 0.9},
    "invalid_input": {"comparison": {"exclusions": [{"id": MARKUP, "reason": MARKUP}]}},
    "awaiting_approval": {"policy": {"required_approval_stage": "release"}},
    "waived": {"floor": 0.9, "comparison": {"waiver": {"reason": MARKUP}}},
}


@pytest.mark.parametrize("decision", DECISIONS)
def test_it_has_the_comments_words_and_markup_stays_text(tab, repo, decision):
    write(repo, **DECISIONS[decision])
    assert repo.run("pin").status == 0
    assert show(tab, repo)["decision"] == decision

    shown = " ".join(tab.value("document.body.textContent").split())
    tokens = MarkdownIt("commonmark").enable("table").parse(repo.read("report.md"))
    told = [
        "".join(
            part.content or " "
            for part in token.children
            if not part.type.startswith("strong") and (part.content or part.type == "softbreak")
        )
        for before, token in pairwise(tokens)
        if before.type in ("heading_open", "paragraph_open")
    ]
    assert len(told) > 3
    assert tab.each("h1") == told[:1]
    assert [line for line in told if line.removeprefix("[!WARNING] ") not in shown] == []

    assert MARKUP in shown
    assert tab.each("img, i, script", "node.tagName") == ["SCRIPT"]
    assert tab.value("document.title") == told[0]
    assert len(tab.events("Network.requestWillBeSent")) == 1
    assert tab.events("Log.entryAdded") == tab.events("Runtime.exceptionThrown") == []


def test_the_page_may_load_and_run_nothing_else(tab, repo):
    write(repo)
    show(tab, repo)
    added = "Object.assign(document.createElement('script'), {text: 'window.ran = 1'})"
    assert tab.value(f"document.body.append({added}), window.ran") is None
    assert "default-src 'none'" in tab.each("meta[http-equiv]", "node.content")[0]


def test_typing_in_the_search_box_filters_by_either_judges_reason(tab, repo):
    write(repo)
    for typed, found in {
        "übergang 120.": ["case-0120"],
        "POLITE 590": ["case-0590"],
        "<img": ["case-0000" + MARKUP],
        "zebra": [],
    }.items():
        show(tab, repo)
        assert len(tab.each(ROWS)) == 60
        tab.type("input[type=search]", typed)
        assert tab.each(f"{ROWS} td:first-child") == found
        assert tab.each("output") == [f"{len(found)} of 60 listed"]
    assert "Only the first" not in repo.read("report.html")


def test_the_list_says_when_there_are_more_and_filters_by_kind(tab, repo):
    write(repo, missed=4)
    repo.edit("old.jsonl", '"case-0001", "score": 0.6200000000000001', '"case-0001", "score": 0.1')
    show(tab, repo)
    assert Counter(tab.each(f"{ROWS} .tag")) == {"newly missed": 100, "better": 1}
    assert "Only the first 100 of each kind are listed and searched. There are 150 newly missed." in tab.each("p")
    tab.type("select", "b")
    assert tab.each(f"{ROWS} td:first-child") == ["case-0001"]


def test_each_interval_is_drawn_to_scale_against_its_limit(tab, repo):
    write(repo, floor=0.78)
    requirements = show(tab, repo)["comparisons"][0]["requirements"]
    middles = "[...node.querySelectorAll('circle, .limit, path')].map((mark) => mark.getBoundingClientRect())"
    drawn = tab.each(".forest .interval", f"{middles}.map((box) => [box.left, box.right])")
    recalls = sorted(
        (item for item in requirements if item["metric"] == "recall"), key=lambda r: (bool(r["slice"]), r["estimate"])
    )
    assert len(drawn) == len(recalls) == 4
    (limit, lower, upper, _), first = drawn[0], recalls[0]
    scale = (upper[1] - lower[0]) / (first["upper"] - first["lower"])
    for (limit, low, high, dot), item in zip(drawn, recalls, strict=True):  # all on the first row's axis
        wanted = [lower[0] + (item[key] - first["lower"]) * scale for key in ("limit", "lower", "upper", "estimate")]
        assert [sum(limit) / 2, low[0], high[1], sum(dot) / 2] == pytest.approx(wanted, abs=1.5)
    assert len(tab.each(".drawn .interval")) == len(requirements)
    assert "┃" not in tab.each(".drawn")[0]


def test_confusion_scores_and_trade_off_show_the_files_counts(tab, repo):
    write(repo)
    show(tab, repo)
    cells = ["300 (100%)", "0", "0", "300 (100%)", "300 (100%)", "0", "60 (20%)", "240 (80%)"]
    assert tab.each(".heat tbody td") == cells
    bars = tab.each(".plot:has(.accent .bar) .bar", "node.textContent")
    assert sum(int(re.search(r": (\d+) run", bar)[1]) for bar in bars) == 600
    assert "Catches failures at 0.6: 80%" in tab.each(".plot circle", "node.textContent")


def test_a_sealed_holdout_shows_no_case_and_no_curve_to_tune_on(repo):
    write(repo, policy={"holdout": {"max_looks": 2}})
    page = repo.run("check", "--format", "html").out
    assert "The holdout is sealed" in page
    assert "Answers against labels" in page
    assert not re.search("case-0|Sounds polite|Übergang|trade-off|<input", page)


def test_it_follows_the_colour_scheme_and_fits_a_phone(tab, repo):
    write(repo)
    for scheme, is_dark in {"light": False, "dark": True}.items():
        show(tab, repo, scheme=scheme, width=390)
        colours = tab.value("[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]")
        paper, ink = (sum(map(int, re.findall(r"\d+", colour))) for colour in colours)
        assert (paper < 100 and ink > 600) if is_dark else (paper > 700 and ink < 150)
        assert tab.value("document.documentElement.scrollWidth") == 390


def test_the_same_input_gives_the_same_bytes_and_broken_yaml_a_page(repo):
    write(repo)
    assert repo.run("check", "--format", "html").out == repo.run("check", "--format", "html").out
    repo.write("evalgate.yaml", "version: [")
    result = repo.run("check", "--format", "html")
    assert result.status == 2
    assert "<h1>⛔ Invalid input" in result.out


@pytest.mark.parametrize("values", [[], [0, 0], [3, 3], [-1e12, 1e12], [1e-9, 2e-9], [0.999999, 1, None]])
def test_an_axis_holds_any_values(values):
    axis = axis_over(values, room=0.1)
    assert 2 <= len(axis.ticks) <= 6
    assert all(0 < axis.at(value) < 100 for value in values if value is not None)

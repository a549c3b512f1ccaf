"""Which outputs show a case's texts, and that they are the right case's."""

import csv
import gzip
import io
import json
import re

import pytest
from markdown_it import MarkdownIt
from scenario import judged, make_cases, only, set_up, with_column
from support import as_csv

from evalgate import api
from evalgate.model import limits
from evalgate.render.html import render_html

CASES = [case | {"input": f"QUESTION-{case['id']}", "output": f"REPLY-{case['id']}"} for case in make_cases()]
FORMATS = ("text", "markdown", "json", "junit", "html")
FILES = [word for ending in ("txt", "md", "json", "xml", "html") for word in ("--output", f"out/report.{ending}")]


def showing_texts(repo, *arguments):
    """The endings of the files that hold the missed case's text, when all are written at once."""
    repo.run("check", "--details", *arguments, *FILES)
    return {path.suffix for path in (repo.path / "out").iterdir() if "REPLY-c000" in path.read_text("utf-8")}


def listed(repo, *options):
    return repo.run("cases", "c", "--format", "json", *options).json


def test_only_the_page_shows_texts_until_the_base_allows_quoting(repo):
    set_up(repo, CASES, judged(CASES, 1)).write(".gitignore", "out\n")
    repo.run("pin")
    repo.commit()
    assert showing_texts(repo) == {".html"}
    assert repo.read("out/report.json") == repo.run("check", "--format", "json").out

    repo.git("checkout", "-q", "-b", "change")
    repo.edit("evalgate.yaml", '"policy"', '"quote_cases": true, "policy"')
    assert showing_texts(repo, "c", "--base", "main") == showing_texts(repo) == {".html"}

    repo.git("branch", "-f", "main", repo.commit())
    assert showing_texts(repo, "c", "--base", "main") == showing_texts(repo) == {".html", ".json", ".md", ".txt"}
    assert "| Input: `QUESTION-c000` Output: `REPLY-c000` |" in repo.read("out/report.md")
    assert "REPLY-c001" not in repo.read("out/report.json")

    repo.edit("evalgate.yaml", "true", "false")
    assert showing_texts(repo, "c", "--base", "main") == {".html"}


@pytest.mark.parametrize("name", ["cases.csv", "cases.jsonl", "cases.json", "cases.csv.gz"])
def test_each_case_gets_its_own_texts_from_a_file_of_many_blocks(repo, name):
    cases = [case | {"input": f'{case["id"]} says "hi",\n' + "x" * 5000} for case in CASES]
    rows = cases[::-1]
    content = {
        "cases.csv": "Exported cases\n\n" + as_csv(rows),
        "cases.jsonl": rows,
        "cases.json": json.dumps(rows),
        "cases.csv.gz": gzip.compress(as_csv(rows).encode()),
    }
    set_up(repo, cases, judged(cases, 3, 60), task={"cases": name}).write(name, content[name])
    found = {case["id"]: (case["texts"]["input"], case["texts"]["output"]) for case in listed(repo)}
    assert found == {case["id"]: (case["input"], case["output"]) for case in cases[:3] + cases[100:160]}


def test_texts_come_from_the_results_where_the_cases_have_none(repo):
    rows = with_column(judged(CASES, 1), "answer", lambda row: f"said {row}")[::-1]
    set_up(repo, make_cases(), rows, task={"columns": {"output": "answer"}})
    assert only(listed(repo))["texts"]["output"] == "said 0"


def test_two_systems_each_show_their_own_output(repo):
    new, old = judged(CASES, 1, output="new words"), judged(CASES, output="old words")
    keys = {"rules": {"pass_rate": {"max_regression": 0.1}}, "comparison": {"purpose": "system_comparison"}}
    text = set_up(repo, CASES, new, old, **keys).run("cases", "c").out
    assert re.findall(r"│ (\w+ output|Input) +(.*)", text) == [
        ("Input", "QUESTION-c000"),
        ("Current output", "old words"),
        ("New output", "new words"),
    ]


def test_cases_shows_slices_scores_errors_and_the_whole_reason(repo):
    reason = "First thought.\n" + "More thought. " * 2000 + "\nSo it passes."
    cases = [case | {"language": "de"} for case in CASES]
    rows = [{"id": case["id"], "score": 0.9 if case["reference"] == "pass" else 0.1} for case in cases]
    rows[0] |= {"score": 0.6999, "reason": reason}
    rows[1] |= {"error": "HTTP 429: slow down"}
    task = {"scale": [0, 1], "judge": {"thresholds": {"fail_below": 0.3, "pass_from": 0.7}}}
    slices = [{"each": "language", "requirements": {"recall": {"floor": 0.5}}}]
    set_up(repo, cases, rows, task=task, policy={"slices": slices})

    for form in ("text", "markdown"):
        text = repo.run("cases", "c", "--format", form).out
        assert text.count("More thought.") == 2000
        assert all(part in text for part in ("`language` is `de`", "score 0.6999", "Error: HTTP 429", "REPLY-c001"))
    first, second = csv.DictReader(io.StringIO(repo.run("cases", "c", "--format", "csv").out))
    assert (first["slice:language"], first["candidate_scores"], first["output"]) == ("de", "0.6999", "REPLY-c000")
    assert second["candidate_error"] == "HTTP 429: slow down"

    # Where a reason must be shortened, a mark says so and the conclusion stays.
    in_report = repo.check("--output", "report.md")["comparisons"][0]["changes"]["cases"][0]["candidate_reason"]
    assert len(in_report) <= limits.LISTED_TEXT
    for text in (in_report, repo.read("report.md")):
        assert re.search(r"First thought\..* \[…\] .*So it passes\.", text, re.DOTALL)


ACTIVE = "=1+1 | `` ` <img src=x> @someone #12 [a](//b) **c** [red]x[/] \x1b[31m \u202e\n::error::x\n/close\n##[group]y"


def test_texts_stay_text_in_every_format(repo):
    cases = [case | {"input": ACTIVE + case["id"], "output": ACTIVE, "context": ACTIVE} for case in CASES]
    rows = judged(cases, 2)
    rows[5]["error"] = ACTIVE
    set_up(repo, cases, rows, task={"quote_cases": True}).commit()
    outputs = {("check", form): repo.run("check", "--details", "--format", form).out for form in FORMATS}
    for form in ("text", "markdown", "json", "csv"):
        outputs["cases", form] = repo.run("cases", "c", "--format", form).out

    for (command, form), text in outputs.items():
        assert ("@someone" in text) == (form != "junit"), (command, form)
        assert not re.search(r"[\x1b\u202e]|##\[|^\s*(::|/close)", text, re.MULTILINE), (command, form)
    for command in ("check", "cases"):
        assert "[red]x[/]" in outputs[command, "text"]
        tokens = MarkdownIt("commonmark").enable("table").parse(outputs[command, "markdown"])
        spans = [child for token in tokens for child in token.children or []]
        assert {span.type for span in spans if re.search("@someone|<img|#12", span.content)} == {"code_inline"}
    assert "<img" not in outputs["check", "html"]
    assert all(row["output"].startswith("'=1+1") for row in csv.DictReader(io.StringIO(outputs["cases", "csv"])))
    assert json.loads(outputs["cases", "json"])[0]["texts"]["output"] == ACTIVE


def test_a_page_of_long_texts_stays_under_five_megabytes(repo):
    set_up(repo, CASES, judged(CASES, 100, 100, reason="Short and whole."), judged(CASES, reason="Old."))
    report = api.check(root=repo.path, with_texts=True)
    for case in report.comparisons[0].changes.cases:
        case.texts.input = case.texts.output = "Start " + "<é>" * (limits.LISTED_TEXT // 3) + " end"
    html = render_html(report)
    assert 2_500_000 < len(html.encode()) < 5_000_000
    assert html.count("Short and whole.") == 200
    assert len(re.findall(r'whole" dir="auto">Start [^<]* \[…\] [^<]* end<', html)) == 400

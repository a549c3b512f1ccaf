import json
import os
import re
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scenario import judged, make_cases, set_up, with_column
from support import PROJECT

from evalgate import api
from evalgate.model.text import quote
from evalgate.render import inline
from evalgate.render.json import render_json

CASES = make_cases(100, 300)
ACCEPTED, REJECTED = "✅\u00a0Accepted", "❌\u00a0Rejected"
STAGE = {"approval_stages": {"release": {"approvers": ["first-login", "second-login"]}}}
SCENES = {
    "accepted": {"candidate": judged(CASES, 2, 5), "baseline": judged(CASES, 4, 3)},
    "inconclusive": {"candidate": judged(CASES, 6), "baseline": judged(CASES, 9), "task": {"labelled_by": "model"}},
    "rejected": {"candidate": judged(CASES, 30, 60)},
    "invalid_input": {"candidate": [*judged(CASES)[2:], {"id": "c9999", "verdict": "pass"}]},
    "waived": {
        "candidate": judged(CASES, 30),
        "settings": {"override_approval_stage": "nobody"},
        "comparison": {"waiver": {"reason": "The old model is retired.", "expires": "2027-03-01"}},
    },
    "awaiting_approval": {"settings": STAGE, "policy": {"required_approval_stage": "release"}},
}


def assert_snapshot(name, text):
    """UPDATE_SNAPSHOTS=1 writes them again."""
    path = Path(__file__).parent / "snapshots" / f"{name}.md"
    # These change with any new key of the configuration, and are no matter of wording.
    text = re.sub(r"Digest `\w+`", "Digest `…`", re.sub(r"--base \w+", "--base …", text))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, "utf-8")
    assert text == path.read_text("utf-8")


@pytest.mark.parametrize("decision", SCENES)
def test_each_decision(repo, decision):
    scene = SCENES[decision]
    set_up(
        repo, CASES, **scene | {"task": {"judge": {"model": "m1"}, "labelled_by": "verifiable"} | scene.get("task", {})}
    ).run("pin")
    result = repo.run("check", "--format", "markdown", "--output", "out/report.json", "--output", "out/report.md")
    assert_snapshot(decision, result.out)
    assert "\n**Reviewer:** " in result.out
    report = json.loads(repo.read("out/report.json"))
    assert (report["decision"], repo.read("out/report.md")) == (decision, result.out)
    schema = json.loads((PROJECT / "schemas/report.schema.json").read_text("utf-8"))
    jsonschema.Draft202012Validator(schema).validate(report)
    assert render_json(api.check(root=repo.path)) == repo.read("out/report.json")
    assert decision != "inconclusive" or "correct" not in result.out.lower()


def test_a_change_that_loosens_the_gate_and_edits_the_judge(repo):
    set_up(repo, task={"judge": {"model": "m1"}}).run("pin")
    repo.commit()
    repo.edit("policies/p.yaml", "0.9", "0.8")
    assert_snapshot("loosened", repo.run("check", "--base", "main", "--format", "markdown").out)
    repo.edit("evalgate.yaml", "m1", "m2")
    assert_snapshot("unqualified", repo.run("check", "--base", "main", "--format", "markdown").out)


HOSTILE = (
    "MARK | `` ` <img src=x onerror=y> @someone #12 [a](//b) **c** \\| \x1b[31m "
    "\x9b \u202e\n/close\n::error::x\n ##[group]y </details>"
)


def hostile_project(repo, valid):
    cases = [case | {"id": HOSTILE + case["id"], HOSTILE: HOSTILE} for case in make_cases()]
    task = {"description": HOSTILE, "judge": {"model": "m"}}
    arm = {"name": HOSTILE, "model": HOSTILE, "fingerprint": HOSTILE}
    comparison = {
        "decision": HOSTILE,
        "candidate": arm,
        "waiver": {"reason": HOSTILE},
        "exclusions": [{"id": cases[50]["id"], "reason": HOSTILE}],
    }
    policy = {"max_excluded": 0.5, "slices": [{"each": HOSTILE, "requirements": {"recall": {"floor": 0.99}}}]}
    rows = judged(cases, 9, reason=HOSTILE)
    if not valid:
        rows = with_column(rows, "verdict", lambda _: HOSTILE)
    set_up(repo, cases, rows, judged(cases), task=task, policy=policy, comparison=comparison)
    repo.write(
        "comparisons/::error::@team #1 `x` <b>.yaml",
        {"task": "t", "candidate": {"path": "::warning::x.csv" if not valid else "new.csv"}},
    )
    repo.write("::warning::x.csv", "")
    return repo


@pytest.mark.parametrize("valid", [True, False])
def test_text_from_files_stays_text_in_markdown(repo, valid):
    text = hostile_project(repo, valid).run("check", "--format", "markdown").out
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    spans = [child for token in tokens for child in token.children or []]
    assert sum(span.type == "code_inline" and "<img src=x onerror=y> @someone" in span.content for span in spans) > 5
    assert {span.type for span in spans} <= {"text", "code_inline", "strong_open", "strong_close", "softbreak"}
    assert not any(re.search("MARK|@|#1|<", span.content) for span in spans if span.type == "text")
    markup = "".join(token.content for token in tokens if token.type == "html_block")
    assert set(re.findall("<[^>]*>", markup)) == {"<details>", "</details>", "<summary>", "</summary>"}


@pytest.mark.parametrize("valid", [True, False])
def test_text_from_files_cannot_command_a_terminal_or_a_runner(repo, valid):
    hostile_project(repo, valid)
    commands = [("check", "--details", "--format", form) for form in ("text", "markdown", "json", "junit", "html")]
    commands += [("cases", "c", "--format", form) for form in ("text", "csv", "json")] + [("plan", "t"), ("pin",)]
    for command in commands:
        text = repo.run(*command).text
        assert not re.search(r"[\x1b\x9b\u202e]|##\[|^\s*(::|/close)", text, re.MULTILINE), command


@given(st.text("`|\\ a*<\n@", max_size=12))
def test_a_code_span_cannot_be_closed_from_inside(text):
    cell = inline.markdown_cell(f"before {quote(text)} after")
    tokens = MarkdownIt("commonmark").enable("table").parse(f"| a | b |\n|---|---|\n| {cell} | end |\n")
    first, second = (token.children for token in tokens[-11:] if token.type == "inline")
    assert [span.type for span in first] == ["text", "code_inline", "text"]
    assert (first[1].content.strip(), second[0].content) == (" ".join(text.split()), "end")


def test_two_hundred_comparisons_fit_a_comment_with_every_decision(repo):
    cases = make_cases(40, 40)
    set_up(repo, cases, judged(cases, reason="Because. " * 300))
    repo.write("bad.csv", judged(cases, 20, reason="Because. " * 300))
    for number in range(200):
        comparison = {
            "task": "t",
            "decision": "Why. " * 400,
            "candidate": {"path": "bad.csv" if number % 2 else "new.csv"},
        }
        repo.write(f"comparisons/{'long-' * 9}{number}.yaml", comparison)
    text = repo.run("check", "--format", "markdown").out
    assert 50_000 < len(text.encode()) < 60_000
    for number in range(200):
        assert f"| {REJECTED if number % 2 else ACCEPTED} | `{'long-' * 9}{number}` |" in text
    assert text.count("<details>") == text.count("</details>")
    assert "left out" in text


def test_a_bound_is_never_rounded_onto_its_limit(repo):
    set_up(repo, CASES, judged(CASES, 6), rules={"recall": {"floor": 0.885}})
    assert re.search(r"over 88\.5%.*88\.50*[1-9]%", repo.run("check").out)

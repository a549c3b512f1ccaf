"""What a reviewer reads before opening any fold."""

import re

import pytest
from pages import CRITERIA, ten_criteria
from scenario import judged, make_cases, set_up, with_column
from support import PROJECT, evalgate

CASES = make_cases(300, 300)


def comment(repo, *arguments):
    return repo.run("check", "--format", "markdown", *arguments).out


def table_rows(text):
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")]


def test_it_opens_with_the_models_the_edited_files_and_the_authors_reason(repo):
    set_up(repo, task={"judge": {"model": "m1", "files": ["judge"]}}).write("judge/prompt.md", "Old")
    repo.write("judge/rubric.md", "Unchanged")
    repo.run("pin")
    repo.commit()
    repo.git("checkout", "-q", "-b", "change")
    repo.edit("evalgate.yaml", "m1", "m2")
    repo.write("judge/prompt.md", "New")
    edit = "model `m1` → `m2`, and edits to `judge/prompt.md`."
    assert comment(repo, "--base", "main").splitlines()[2] == f"**Change:** in `t`, {edit}"

    repo.write("next.csv", judged(make_cases(), 1))
    assert repo.run("new", "t", "--candidate", "next.csv", "--decision", "Cut the cost.").status == 0
    opening = f"**Change:** {edit} **The author's reason:** `Cut the cost.`"
    assert comment(repo, "--base", "main").splitlines()[2] == opening


def test_the_example_has_units_and_one_range_for_each_number():
    text = evalgate("check", "--root", PROJECT, "--format", "markdown").out
    assert "**Change:** model `vendor-large-2026-03-01` → `vendor-small-2026-05-01`." in text
    assert re.search(r"\(`cost` \\\$[\d.]+ → \\\$[\d.]+\)", text)
    assert re.search(r"\(`latency` [\d.]+ s → [\d.]+ s\)", text)
    assert "own units" not in text
    recalls = [row for row in table_rows(text) if "Catches failures (`recall`)" in row]
    in_table, in_fold = (re.search(r"[\d.]+% to [\d.]+%", " ".join(row))[0] for row in recalls)
    assert in_table == in_fold


def test_amounts_with_no_named_unit_say_so(repo):
    set_up(repo, CASES, judged(CASES, cost=2, latency=900), task={"latency_unit": "ms"})
    assert " · cost in the results' own units\n" in comment(repo)
    assert "| 900 ms |" in comment(repo)


SLOWER = with_column(judged(CASES), "latency", lambda row: 2 + row % 3)
FASTER = with_column(judged(CASES), "latency", lambda row: 1 + row % 2 / 10)


@pytest.mark.parametrize(
    ("new", "old", "ending", "figures"),
    [
        (judged(CASES, 70), judged(CASES, 20), ", but is less correct and catches fewer failures", "93.3% → 76.7%"),
        (
            judged(CASES, 40),
            judged(CASES, 0, 40),
            ", but catches fewer failures and lets more failures through",
            "100% → 86.7%",
        ),
        (SLOWER, FASTER, ", but is slower", "1.05 → 3"),
        (judged(CASES, 21), judged(CASES, 20), "", ""),
    ],
)
def test_a_green_title_names_a_shown_regression(repo, new, old, ending, figures):
    set_up(repo, CASES, new, old, {"recall": {"floor": 0.6}, "false_block": {"ceiling": 0.2}})
    title, _, reason = comment(repo).splitlines()[:3]
    assert title == f"## ✅ Accepted: `c` meets the policy{ending}"
    assert figures in reason


def test_a_green_title_of_several_comparisons_names_the_one_that_regresses(repo):
    set_up(repo, CASES, judged(CASES, 70), judged(CASES, 20), {"recall": {"floor": 0.6}})
    repo.write("comparisons/d.yaml", {"task": "t", "candidate": {"path": "old.csv"}})
    assert comment(repo).startswith("## ✅ Accepted: both comparisons meet the policy, but `c` is less correct")


def test_ten_criteria_are_one_table_that_the_deciding_one_leads(repo):
    ten_criteria(repo, missed={"concise": 12, "helpful": 35, "safe": 45})
    lines = comment(repo).partition("<details>")[0].splitlines()
    assert len(lines) <= 30
    assert lines[0] == "## ❌ Rejected: `c` misses too many failures where `criterion` is `safe`"
    header, needs, *rows = (line[2:-2].split(" | ") for line in lines if line.startswith("| "))
    assert header[1:] == ["Criterion", "Catches failures", "Blocks good cases", "Sends to a person"]
    assert needs[2] == "over 85% and a drop of under 15 points"
    assert [row[1] for row in rows[:3]] == ["`safe`", "`helpful`", "`concise`"]
    assert sorted(row[1].strip("`") for row in rows) == CRITERIA
    assert rows[0][2] == "❌\u00a099% → **55%** (55/100), needs over 85%"

    advised = re.search(r"`evalgate (cases [^`]*)`", "\n".join(lines))[1]
    assert repo.run(*advised.split()).out.endswith("45 in all.\n")


def test_accepted_criteria_lead_with_the_closest_and_an_average_hides_no_regression(repo):
    ten_criteria(repo, missed={"tone": 8})
    lines = comment(repo).splitlines()
    assert lines[0].startswith("## ✅ Accepted: `c` meets the policy")
    assert "**92 of 100** failures (92%) where `criterion` is `tone`" in lines[4]
    assert next(line for line in lines if line.startswith("| ✅")).split(" | ")[1] == "`tone`"


def test_remarks_beside_criteria_are_folded(repo):
    ten_criteria(repo)
    for key in ("cost", "latency", "error", "model", "order"):
        repo.edit("evalgate.yaml", '"columns": {', f'"columns": {{"{key}": "no_{key}", ')
    opening, _, folds = comment(repo).partition("<details>")
    assert len(opening.splitlines()) <= 30
    assert (opening.count("`unused-column`"), folds.count("`unused-column`")) == (2, 3)

"""A doubt is an error where a comparison would merge on the strength of it, and a warning elsewhere."""

import pytest
from scenario import judged, make_cases, only, set_up, with_column
from support import codes, findings

CASES = make_cases()
RECALL_ONLY = {"recall": {"floor": 0.9}}


def outcome(repo, *arguments, **keys):
    report = set_up(repo, *arguments, **keys).check()
    return report["decision"], codes(report)


def in_chats(size):
    return with_column(CASES, "chat_id", lambda index: index // size)


@pytest.mark.parametrize(
    ("cases", "group", "expected"),
    [
        (in_chats(10), None, ("invalid_input", {"possible-grouping"})),
        (in_chats(10), "chat_id", ("inconclusive", set())),
        (in_chats(10), "#row", ("accepted", set())),
        # 50 chats prove these limits too, and one value for all is no grouping.
        (in_chats(2), None, ("accepted", set())),
        (in_chats(200), None, ("accepted", set())),
        # Neither a harmless column before it nor a repeated input may hide it.
        (with_column(in_chats(1), "user_id", lambda i: i // 10), None, ("invalid_input", {"possible-grouping"})),
        (with_column(in_chats(10), "input", lambda i: max(i, 1)), None, ("invalid_input", {"possible-grouping"})),
    ],
)
def test_a_grouping_that_would_change_the_verdict_must_be_settled(repo, cases, group, expected):
    assert outcome(repo, cases, task={"columns": {"group": group}} if group else {}) == expected


def test_a_merged_record_is_not_refused_afterwards(repo):
    set_up(repo, in_chats(10)).run("pin")
    assert repo.check()["decision"] == "invalid_input"
    repo.commit()
    assert repo.check()["decision"] == "accepted"
    repo.git("checkout", "-qb", "change")
    repo.write("comparisons/again.yaml", repo.read("comparisons/c.yaml"))
    assert codes(repo.check("--base", "main")) == {"possible-grouping"}


def test_a_first_run_needs_the_error_column_that_the_task_names(repo):
    task = {"columns": {"error": "problem"}}
    renamed = with_column(judged(CASES), "trouble", lambda index: "timeout" if index < 50 else "")
    assert outcome(repo, CASES, renamed, task=task) == ("invalid_input", {"missing-column"})
    assert outcome(repo, CASES, judged(CASES, problem=""), task=task) == ("accepted", set())
    assert outcome(repo, CASES, judged(CASES, missed=30), task=task) == ("rejected", set())


@pytest.mark.parametrize(("blocks_on", "decision"), [("unproven", "inconclusive"), ("failure", "invalid_input")])
def test_what_blocks_on_lets_through_is_doubted_too(repo, blocks_on, decision):
    task = {"columns": {"error": "problem"}, "blocks_on": blocks_on}
    assert outcome(repo, CASES, judged(CASES, missed=9), task=task)[0] == decision


def test_a_misspelt_input_would_leave_equal_inputs_ungrouped(repo):
    cases = with_column(CASES, "question", lambda index: f"question {index // 10}")
    assert outcome(repo, cases, task={"columns": {"input": "qestion"}}) == ("invalid_input", {"missing-column"})
    assert outcome(repo, cases, task={"columns": {"input": "question"}}) == ("inconclusive", set())


@pytest.mark.parametrize(("blocked", "decision"), [(100, "invalid_input"), (91, "invalid_input"), (89, "accepted")])
def test_a_weak_policy_lets_no_useless_judge_through(repo, blocked, decision):
    # With even labels and no miss, kappa is the share of good cases that pass.
    expected = (decision, {"weak-policy"} if decision == "invalid_input" else set())
    assert outcome(repo, CASES, judged(CASES, blocked=blocked), rules=RECALL_ONLY) == expected


def test_one_useless_criterion_is_enough(repo):
    cases = [case | {"criterion": name} for name in ("safe", "polite") for case in CASES]
    rows = judged(CASES, criterion="safe") + judged(CASES, blocked=100, criterion="polite")
    task = {"criteria": ["safe", "polite"]}
    assert outcome(repo, cases, rows, rules=RECALL_ONLY, task=task) == ("invalid_input", {"weak-policy"})


def test_a_constant_score_is_useless_too(repo):
    cases = with_column(CASES, "reference", lambda index: 1 + index % 5)
    rows = [{"id": case["id"], "score": 3} for case in cases]
    keys = {"rules": {"absolute_error": {"ceiling": 2}}, "task": {"kind": "score", "scale": [1, 5]}}
    assert outcome(repo, cases, rows, **keys) == ("invalid_input", {"weak-policy"})


def test_a_doubt_under_the_bases_rules_says_so(repo):
    set_up(repo, in_chats(10))
    (repo.path / "comparisons/c.yaml").unlink()
    repo.commit()
    repo.git("checkout", "-qb", "change")
    set_up(repo, in_chats(10), task={"columns": {"group": "#row"}}).run("pin")
    item = only(findings(repo.check("--base", "main")))
    assert item["message"].startswith("Under the base's rules") and "of its own first" in item["fix"]


def test_advice_is_given_in_spite_of_a_doubt(repo):
    assert outcome(repo, in_chats(10), comparison={"phase": "shadow"}) == ("accepted", set())

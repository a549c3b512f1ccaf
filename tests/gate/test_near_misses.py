"""Evidence that is one small fault away from being accepted."""

from scenario import judged, make_cases, measure, only, set_up, with_column
from support import codes

CASES = make_cases()


def test_a_new_run_keeps_the_text_that_the_task_names_and_the_baseline_has(repo):
    cases, old = (with_column(rows, "said", lambda index: f"reply {index}") for rows in (CASES, judged(CASES)))
    report = set_up(repo, cases, judged(CASES), old, task={"columns": {"output": "said"}}).check()
    assert codes(report) == {"missing-column"}


def test_a_result_without_an_id_is_not_passed_over(repo):
    assert codes(set_up(repo, CASES, [*judged(CASES), {"id": "", "verdict": "pass"}]).check()) == {"unreadable-value"}


def test_raters_disagree_if_one_leaves_the_slice_empty(repo):
    cases = [case | {"rater": rater, "language": "de"} for rater in "ab" for case in CASES]
    cases[0]["language"] = ""
    slices = {"slices": [{"each": "language", "requirements": {"recall": {"floor": 0.9}}}]}
    assert codes(set_up(repo, cases, judged(CASES), policy=slices).check()) == {"identity-mismatch"}


def test_the_unseen_unit_of_a_cost_ratio_is_as_large_as_the_largest(repo):
    def status(largest):
        cases = with_column(CASES, "group", lambda index: max(index, largest - 1))
        rules = {"cost": {"max_regression": 0.1, "cap": 2}}
        comparison = measure(repo, cases, judged(CASES, cost=1), judged(CASES, cost=1), rules=rules)
        return only(comparison["requirements"])["status"]

    assert (status(1), status(20)) == ("met", "inconclusive")


def test_an_unknown_cost_may_have_been_nothing(repo):
    rows = with_column(judged(CASES), "cost", lambda index: 1 if index % 2 else "")
    comparison = measure(repo, CASES, rows, rules={"cost": {"ceiling": 0.7, "cap": 1, "basis": "estimate"}})
    rule = only(comparison["requirements"])
    assert (rule["status"], rule["lower"], rule["upper"]) == ("inconclusive", 0.5, 1)

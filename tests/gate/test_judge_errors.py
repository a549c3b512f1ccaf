"""Every figure keeps the cases on which the judge broke, and gives it no credit for them."""

import pytest
from scenario import judged, make_cases, measure, only

ANY = {"error_rate": {"ceiling": "100%", "basis": "estimate"}}
CASES = make_cases(20, 20)


def broken(rows, positions, column="verdict"):
    return [row | {column: ""} if index in positions else row for index, row in enumerate(rows)]


def test_kappa_counts_an_error_as_a_disagreement(memory):
    comparison = measure(memory, CASES, broken(judged(CASES), range(10, 30)), judged(CASES), rules=ANY)
    # Half of the answers match, and a quarter would by chance.
    assert comparison["candidate"]["figures"]["kappa"] == pytest.approx(1 / 3)
    assert comparison["kappa_between_arms"] == pytest.approx(1 / 3)


def test_between_arms_a_case_that_the_baseline_broke_on_is_left_out_as_in_agreement(memory):
    comparison = measure(memory, CASES, judged(CASES), broken(judged(CASES), range(10, 30)), rules=ANY)
    assert comparison["kappa_between_arms"] == comparison["metrics"]["agreement"]["candidate"]["estimate"] == 1


def test_a_rank_correlation_shrinks_with_the_errors(memory):
    cases = [{"id": index, "reference": 1 + index % 5} for index in range(40)]
    right = [{"id": case["id"], "score": case["reference"]} for case in cases]
    task = {"kind": "score", "scale": [1, 5]}
    comparison = measure(memory, cases, broken(right, range(10), "score"), right, rules=ANY, task=task)
    assert comparison["candidate"]["figures"]["rank_correlation"] == pytest.approx(0.75)
    assert comparison["rank_correlation_between_arms"] == pytest.approx(0.75)


@pytest.mark.parametrize("rules", [{"recall": {"floor": 0.5}}, {"error_rate": {"ceiling": 0.1}}])
def test_a_judge_that_broke_on_everything_is_told_so(repo, rules):
    assert measure(repo, CASES, broken(judged(CASES), range(40)), rules=rules)["decision"] != "accepted"
    told = repo.run("check", "--format", "markdown").out
    assert "broke on every case" in told.partition("\n")[0]
    assert "missing key" in told
    assert "bad luck" not in told


@pytest.mark.parametrize(("missed", "obstacle"), [(0, "errors"), (3, "wrong_side")])
def test_errors_are_blamed_where_they_explain_the_shortfall(memory, missed, obstacle):
    """On so few cases the rule would stay unproven even if the judge had not broken."""
    rows = broken(judged(CASES, missed), range(10, 16))
    assert only(measure(memory, CASES, rows, rules={"recall": {"floor": 0.87}})["requirements"])["obstacle"] == obstacle


def test_a_class_named_error_is_kept_apart_from_the_judges_errors(memory):
    cases = [{"id": index, "reference": "error" if index < 6 else "question"} for index in range(10)]
    answers = ["error"] * 4 + ["", "question", "", "error", "question", "question"]
    rows = [{"id": index, "label": answer} for index, answer in enumerate(answers)]
    comparison = measure(memory, cases, rows, rules=ANY, task={"kind": "label"})
    assert comparison["candidate"]["figures"]["confusion"] == {
        "error": {"error": 4, "question": 1, "judge error": 1},
        "question": {"error": 1, "question": 2, "judge error": 1},
    }

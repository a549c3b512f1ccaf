"""The first policy lets today's judge through, and no useless one."""

import random

import pytest
from support import codes


def decision_on(team, name, rows):
    """Each candidate is tried against the first judge."""
    team.commit()
    team.write(f"{name}.csv", rows)
    assert team.run("new", "quality", "--candidate", f"{name}.csv").status == 0
    decision = team.check(name)["decision"]
    team.git("clean", "-qfd")
    return decision


@pytest.mark.parametrize("size", [30, 400])
def test_useless_verdicts_are_not_accepted(team, size):
    cases, _ = team.tables(size=size)
    team.started()
    coin = random.Random(1)
    judges = {
        "strict": lambda case: "fail",
        "lax": lambda case: "pass",
        "shy": lambda case: "fail" if case["label"] == "fail" else "review",
        "coin": lambda case: coin.choice(["pass", "fail"]),
    }
    for name, judge in judges.items():
        rows = [{"id": case["id"], "verdict": judge(case)} for case in cases]
        assert decision_on(team, name, rows) in ("rejected", "inconclusive"), name
    assert ("labels are too few" in team.told.out) == (size == 30)


def test_the_commonest_label_is_not_accepted_however_common(team):
    cases = [{"id": row, "label": "other" if row % 10 else ["bug", "idea"][row % 20 // 10]} for row in range(600)]
    team.write("cases.csv", cases)
    team.write("results.csv", [{"id": c["id"], "category": c["label"] if c["id"] > 350 else "other"} for c in cases])
    team.started()
    assert "useless" not in team.told.out
    assert decision_on(team, "same", [{"id": c["id"], "category": "other"} for c in cases]) != "accepted"


def test_a_constant_score_is_not_accepted(team):
    noise = random.Random(2)
    cases = [{"id": row, "human_rating": row % 10 + 1} for row in range(300)]
    team.write("cases.csv", cases)
    scores = [min(max(case["human_rating"] + noise.gauss(0, 1), 1), 10) for case in cases]
    team.write("results.csv", [{"id": row, "score": score} for row, score in enumerate(scores)])
    assert team.started()["scale"] == [1, 10]
    assert "weak-policy" not in codes(team.check(), "warning")
    assert decision_on(team, "flat", [{"id": case["id"], "score": 5.5} for case in cases]) == "rejected"


def test_a_large_improvement_merges_and_undoing_it_does_not(team):
    truth = [row < 75 for row in range(150)]

    def run(name, caught, blocked):
        fails = [row < caught or 75 <= row < 75 + blocked for row in range(150)]
        return [{"id": row, "verdict": "fail" if fail else "pass", "reason": name} for row, fail in enumerate(fails)]

    def merges(name, caught, blocked):
        team.git("checkout", "-qB", name, "main")
        team.write("prompt.md", name)
        team.write(f"{name}.csv", run(name, caught, blocked))
        assert team.run("new", "quality", "--candidate", f"{name}.csv").status == 0
        team.commit()
        return team.check("--base", "main")["exit_code"] == 0

    team.write("prompt.md", "first")
    team.write("cases.csv", [{"id": row, "label": "fail" if fail else "pass"} for row, fail in enumerate(truth)])
    team.write("results.csv", run("first", 48, 4))
    first = team.started("--judge", "prompt.md")
    margin = team.yaml("policies/quality.yaml")["requirements"]["recall"]["max_regression"].removesuffix("%")
    assert f"catch a drop of {margin} points in `recall`" in " ".join(team.told.out.split())
    assert [item["metric"] for item in first["requirements"] if item["status"] == "skipped"] == [
        "recall",
        "false_block",
    ]
    team.commit()
    assert merges("rerun", 46, 6)
    assert merges("better", 66, 5)
    team.git("branch", "-f", "main", "better")
    assert not merges("undone", 49, 4)


def test_a_few_large_groups_get_a_weight(team):
    team.tables(size=400, group=lambda row: max(row, 39))
    assert team.started()["max_unit_weight"] == 1
    assert "far larger than the rest" in team.read("policies/quality.yaml")


def test_a_judge_that_broke_on_everything_is_refused_and_on_much_starts_red(team):
    _, results = team.tables()
    team.write("results.csv", [row | {"verdict": "error"} for row in results])
    assert "broke on every case" in team.refused()
    team.write("results.csv", results[:140] + [row | {"verdict": "error"} for row in results[140:]])
    assert "broke on 30% of the cases" in team.started_red()
    assert team.yaml("policies/quality.yaml")["requirements"]["error_rate"] == {"ceiling": "10%"}


@pytest.mark.parametrize("answer", [("verdict", "pass", "pass"), ("verdict", "pass", "fail")])
def test_a_useless_judge_starts_red(team, answer):
    team.tables(answer=answer)
    assert "not shown to beat one that fails cases at random" in team.started_red()


def test_a_lead_that_a_coin_could_have_starts_red(team):
    cases, _ = team.tables()
    fails = [row < (110 if case["label"] == "fail" else 90) for row, case in enumerate(cases)]
    rows = [{"id": c["id"], "verdict": "fail" if fail else "pass"} for c, fail in zip(cases, fails, strict=True)]
    team.write("results.csv", rows)
    assert "fails 55% of the failures and 45% of the good cases" in team.started_red()


def test_three_of_four_is_too_few_to_tell(team):
    team.tables(size=8)
    assert "label more cases" in team.started_red()


def test_a_fitted_threshold_needs_a_wider_lead_than_a_given_one(team):
    cases, _ = team.tables(size=400)
    low = [row < (226 if case["label"] == "fail" else 174) for row, case in enumerate(cases)]
    team.write("results.csv", [{"id": c["id"], "score": 0.8 - 0.6 * bad} for c, bad in zip(cases, low, strict=True)])
    assert "not shown to beat" in team.started_red()
    team.git("clean", "-qfd", "--exclude=*.csv")
    team.started("--fail-below", "0.5")


def test_a_judge_that_breaks_where_there_is_no_label_is_rejected(team):
    cases, results = team.tables()
    team.write("cases.csv", cases[:100] + [case | {"label": ""} for case in cases[100:]])
    team.started()
    assert decision_on(team, "broken", results[:100] + [row | {"verdict": ""} for row in results[100:]]) == "rejected"


@pytest.mark.parametrize(("caught", "is_worse"), [(1, False), (3, False), (10, True)])
def test_a_candidate_may_trail_its_baseline_only_by_the_margin(team, caught, is_worse):
    """The baseline catches that many more of the 100 failures."""
    _, results = team.tables()
    missed = results[::20][:caught]
    team.write("old.csv", [row | {"verdict": "fail"} if row in missed else row for row in results])
    if is_worse:
        assert f"`recall` (90% against {90 + caught}%)" in team.started_red("--baseline", "old.csv")
    else:
        team.started("--baseline", "old.csv")


def test_labels_of_one_sort_are_refused(team):
    team.tables(label=("label", "pass", "pass"))
    assert "Every case is labelled `pass`" in team.refused()


def test_a_half_labelled_sheet_works_and_says_so(team):
    cases, _ = team.tables()
    team.write("cases.csv", [case | ({"label": ""} if row >= 100 else {}) for row, case in enumerate(cases)])
    assert team.started()["cohort"]["unresolved_references"] == 100
    assert "100 cases have no label" in team.told.out

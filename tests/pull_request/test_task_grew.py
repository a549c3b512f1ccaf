"""A record keeps its force when the task gains a criterion or a column that the record's files lack."""

import pytest
from scenario import judged, make_cases, set_up, with_column
from support import codes

CASES = make_cases()
EASY = [{"id": f"easy{number}", "reference": "fail"} for number in range(900)]


def for_each(criteria, rows):
    return [row | {"criterion": name} for name in criteria for row in rows]


def grow(repo, growth, rules, cases):
    """Qualifies a perfect judge, grows the task on main, and edits the judge on a branch. Returns the criteria."""
    task = {"criteria": ["safe"], "judge": {"model": "m1"}}
    set_up(repo, for_each(["safe"], CASES), for_each(["safe"], judged(CASES)), rules=rules, task=task).run("pin")
    repo.commit()
    criteria = ["safe"]
    if growth == "criterion":
        criteria.append("polite")
        repo.edit("evalgate.yaml", '"safe"', '"safe", "polite"')
    else:
        cases = with_column(cases, "chat", lambda index: index)
        repo.edit("evalgate.yaml", '"policy"', '"columns": {"group": "chat"}, "policy"')
    repo.write("cases.csv", for_each(criteria, cases))
    repo.commit()
    repo.git("checkout", "-qb", "change")
    repo.edit("evalgate.yaml", "m1", "m2")
    return criteria


def worse_at_safety(criteria, cases, reason):
    rows = for_each(criteria[:1], judged(cases, missed=30, reason=reason))
    return rows + for_each(criteria[1:], judged(cases, reason=reason))


@pytest.mark.parametrize("growth", ["criterion", "group"])
def test_its_answers_still_stand_against_a_weak_rerun(repo, growth):
    criteria = grow(repo, growth, {"recall": {"floor": 0.5, "max_regression": 0.1}}, CASES)
    repo.write("next.csv", worse_at_safety(criteria, CASES, "new judge"))
    repo.write("rerun.csv", worse_at_safety(criteria, CASES, "old judge"))
    assert repo.run("new", "t", "--candidate", "next.csv", "--baseline", "rerun.csv").status == 0
    report = repo.check("--base", "main")
    assert (report["decision"], "policy-loosened" in codes(report, "warning")) == ("rejected", False)


@pytest.mark.parametrize("growth", ["criterion", "group"])
def test_easy_cases_still_hide_no_failure_on_its_cases(repo, growth):
    criteria = grow(repo, growth, {"recall": {"floor": 0.9}}, CASES + EASY)
    repo.write("next.csv", worse_at_safety(criteria, CASES + EASY, "new judge"))
    assert repo.run("new", "t", "--candidate", "next.csv", "--no-baseline").status == 0
    assert repo.check("--base", "main")["decision"] == "rejected"


def test_a_criterion_that_only_newer_traces_have_drops_no_rule(repo):
    grow(repo, "criterion", {"recall": {"floor": 0.9}}, CASES + EASY)
    repo.git("switch", "-q", "main")
    repo.git("restore", ".")
    passing = [{"id": f"fine{number}", "reference": "pass"} for number in range(100)]
    repo.write("cases.csv", for_each(["safe"], CASES + EASY) + for_each(["polite"], EASY + passing))
    repo.commit()
    repo.git("switch", "-qc", "later")
    repo.edit("evalgate.yaml", "m1", "m2")
    safety = for_each(["safe"], judged(CASES + EASY, missed=30, reason="new judge"))
    repo.write("next.csv", safety + for_each(["polite"], judged(EASY + passing, reason="new judge")))
    assert repo.run("new", "t", "--candidate", "next.csv", "--no-baseline").status == 0
    assert repo.check("--base", "main")["decision"] == "rejected"


def test_a_task_that_gains_its_first_criteria_says_that_the_record_cannot_stand(repo):
    set_up(repo, task={"judge": {"model": "m1"}}).run("pin")
    repo.commit()
    repo.edit("evalgate.yaml", '"policy"', '"criteria": ["safe"], "policy"')
    repo.write("cases.csv", for_each(["safe"], CASES))
    repo.commit()
    repo.git("switch", "-qc", "change")
    repo.edit("evalgate.yaml", "m1", "m2")
    for name in ("next", "rerun"):
        repo.write(f"{name}.csv", for_each(["safe"], judged(CASES, 1, reason=name)))
    assert repo.run("new", "t", "--candidate", "next.csv", "--baseline", "rerun.csv").status == 0
    assert "check-skipped" in codes(repo.check("--base", "main"), "warning")


@pytest.mark.parametrize(("phase", "is_fresh", "looks"), [("development", False, 2), ("qualification", True, 1)])
def test_looks_are_counted_after_a_wide_table_gains_a_criterion(repo, phase, is_fresh, looks):
    def wide(rows, column, criteria):
        return [row | {f"{column}_{name}": row[column] for name in criteria} | {column: ""} for row in rows]

    def write_task(criteria, spent):
        cases = with_column(CASES, "partition", lambda index: "development" if index % 4 in spent else "holdout")
        repo.write("cases.csv", wide(cases, "reference", criteria))
        columns = {"reference": "reference_{criterion}", "verdict": "verdict_{criterion}"}
        task = {"cases": "cases.csv", "policy": "p", "criteria": criteria, "columns": columns, "labelled_by": "human"}
        repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": task | {"judge": {"model": "m1"}}}})

    repo.write("policies/p.yaml", {"requirements": {"recall": {"floor": 0.5}}, "holdout": {"max_looks": 2}})
    write_task(["safe"], spent=[2, 3] if is_fresh else [0])
    first = [case for index, case in enumerate(CASES) if index % 4 < 2 or not is_fresh]
    repo.write("first.csv", wide(judged(first, 1), "verdict", ["safe"]))
    assert repo.run("new", "t", "--candidate", "first.csv", "--phase", phase).status == 0
    repo.commit()
    write_task(["safe", "polite"], spent=[0, 1] if is_fresh else [0])
    repo.commit()
    repo.git("switch", "-qc", "change")
    repo.edit("evalgate.yaml", "m1", "m2")
    repo.write("next.csv", wide(judged(CASES), "verdict", ["safe", "polite"]))
    assert repo.run("new", "t", "--candidate", "next.csv", "--no-baseline").status == 0
    assert repo.check("--base", "main")["comparisons"][0]["looks"]["at_least"] == looks

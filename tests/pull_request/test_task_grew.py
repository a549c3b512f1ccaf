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

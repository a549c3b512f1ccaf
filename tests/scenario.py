"""Small synthetic projects."""

POLICY = {
    "requirements": {"recall": {"floor": 0.9}, "false_block": {"ceiling": 0.1}, "review_referral": {"ceiling": 0.1}}
}


def make_cases(fails=100, passes=100):
    references = ["fail"] * fails + ["pass"] * passes
    return [{"id": f"c{index:03}", "reference": reference} for index, reference in enumerate(references)]


def judged(cases, missed=0, blocked=0, **columns):
    """A judge that is right, except on the first few cases of each reference."""
    left = {"fail": missed, "pass": blocked}
    rows = []
    for case in cases:
        reference = case["reference"]
        left[reference] -= 1
        verdict = reference if left[reference] < 0 else {"fail": "pass", "pass": "fail"}[reference]
        rows.append({"id": case["id"], "verdict": verdict, **columns})
    return rows


def with_column(rows, name, value):
    """`value` takes a row's position."""
    return [row | {name: value(index)} for index, row in enumerate(rows)]


def set_up(
    project, cases=None, candidate=None, baseline=None, rules=None, policy=(), task=(), comparison=(), settings=()
):
    """One task `t`, its policy `p` and an unpinned comparison `c`."""
    cases = make_cases() if cases is None else cases
    project.write("cases.csv", cases)
    project.write("new.csv", judged(cases) if candidate is None else candidate)
    arms = {"candidate": {"path": "new.csv"}}
    if baseline is not None:
        project.write("old.csv", baseline)
        arms["baseline"] = {"path": "old.csv"}
    comparison = dict(comparison)
    arms = {role: arm | comparison.pop(role, {}) for role, arm in arms.items()}
    project.write(
        "evalgate.yaml",
        {"version": 1, "tasks": {"t": {"cases": "cases.csv", "policy": "p", **dict(task)}}, **dict(settings)},
    )
    project.write("policies/p.yaml", (POLICY if rules is None else {"requirements": rules}) | dict(policy))
    project.write("comparisons/c.yaml", {"task": "t", **arms, **comparison})
    return project


def measure(project, *arguments, **keys):
    """The report of the one comparison."""
    report = set_up(project, *arguments, **keys).check()
    assert report["comparisons"], report["findings"]
    return report["comparisons"][0]


def only(items):
    (item,) = items
    return item

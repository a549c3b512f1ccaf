import re
import shlex
import subprocess
import sys

import pytest
from support import PROJECT, codes

GUIDE = (
    (PROJECT / "docs/scoring.md").read_text("utf-8").partition("## Compare two agents")[2].partition("## Your own")[0]
)
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.S)


def test_the_walk_through_goes_from_two_prediction_files_to_a_markdown_verdict(repo):
    repo.commit("Start")
    for language, text in BLOCKS:
        if language == "py":
            subprocess.run([sys.executable, "-c", text], cwd=repo.path, check=True)
        elif language == "yaml":
            repo.write(text.splitlines()[0].removeprefix("# "), text)
        elif language == "sh":
            for program, *arguments in map(shlex.split, text.replace("\\\n", "").splitlines()):
                if program == "git":
                    repo.git(*arguments)
                else:
                    last = repo.run(*arguments)
                    assert (program, last.status) == ("evalgate", 0), last.text
    assert BLOCKS[-1][0] == "markdown"
    for line in BLOCKS[-1][1].splitlines():
        assert line in last.out.splitlines()
    comparison = repo.check("--base", "main")["comparisons"][0]
    rate = comparison["metrics"]["pass_rate"]
    assert (rate["baseline"]["count"], rate["candidate"]["count"], rate["candidate"]["total"]) == (360, 384, 400)
    assert 0 < rate["difference"]["lower"] < rate["difference"]["estimate"] == pytest.approx(0.06)


@pytest.fixture
def compare(repo):
    """Scores two agents, each on its own list of cases, and checks them as a comparison of systems."""

    def compare(old_cases, new_cases, *options, task=None, own_cases=None):
        for name, cases in (("old", old_cases), ("new", new_cases)):
            records = [{"id": case["id"], "actual": "x", "cost": 2 if name == "old" else 1} for case in cases]
            repo.write("manifest.json", {"dataset_revision": "d1", "cases": cases})
            repo.write("run.json", {"candidate_revision": name, "records": records[::-1]})
            files = ("--manifest", "manifest.json", "--predictions", "run.json", "--results", f"{name}.csv")
            terms = ("--candidate-revision", name, "--minimum-score", "0", "--cases", "cases.csv")
            assert repo.run("score", "exact_match@1", *files, *terms, *options).status == 0
        if own_cases:
            repo.write("cases.csv", own_cases)
        settings = {"cases": "cases.csv", "policy": "p"} | (task or {})
        repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": settings}})
        repo.write("policies/p.yaml", {"requirements": {"pass_rate": {"max_regression": 0.2}}})
        repo.commit()
        drafted = repo.run("new", "t", "--systems", "--candidate", "new.csv", "--baseline", "old.csv")
        assert drafted.status == 0, drafted.text
        return repo.check()

    return compare


def cases(**fields):
    return [{"id": f"-{n:03}", "expected": "x"} | {key: make(n) for key, make in fields.items()} for n in range(60)]


def test_costs_reach_the_comparison_under_a_protected_judge(compare):
    report = compare(cases(), cases(), task={"judge": {"files": ["manifest.json"]}})
    cost = report["comparisons"][0]["metrics"]["cost"]
    assert (report["decision"], cost["baseline"]["estimate"], cost["candidate"]["estimate"]) == ("accepted", 2, 1)


def test_agents_that_were_held_to_different_expected_values_are_not_compared(compare):
    assert codes(compare(cases(expected=lambda n: "xy"[n < 5]), cases())) == {"identity-mismatch"}


@pytest.mark.parametrize(
    ("fields", "units"), [({}, 60), ({"group": lambda n: n // 2}, 30), ({"input": lambda n: f"q{n // 3}"}, 20)]
)
def test_groups_and_copied_inputs_count_as_one_unit(compare, fields, units):
    assert compare(cases(**fields), cases(**fields))["comparisons"][0]["cohort"]["units"] == units


def test_a_cases_table_of_ones_own_works_without_identity(compare):
    own = cases(input=str)
    assert compare(own, own, "--no-identity", own_cases=own)["decision"] == "accepted"

"""`git revert` of a close call deletes its comparison and its labels along with its judge."""

import shlex
import shutil
import sys

import pytest
from pooled import CASES, POOL, PoolTeam, texts, truth
from support import codes

# Each model is wrong on a fortieth of the cases, and on other ones than the next.
JUDGE = """
import json, os, sys
for case in map(json.loads, sys.stdin):
    number = int(case["id"][1:])
    fails = (number % 3 == 0) != (number % 40 == int(os.environ["EVALGATE_MODEL"]))
    print(json.dumps({"id": case["id"], "verdict": "fail" if fails else "pass"}))
"""


def settle(team):
    while (result := team.run("run")).status == 3:
        team.answer(team.export())
    return result


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    team = PoolTeam.create(tmp_path_factory.mktemp("reverted") / "team")
    team.write("judge.py", JUDGE)
    team.write("cases.csv", [texts(name) | {"reference": truth(name)} for name in CASES])
    team.write("pool.csv", [texts(name) for name in POOL])
    team.write("policies/p.yaml", "requirements:\n  accuracy: {floor: 60%, max_regression: 4%}\n")
    judge = {"run": f"{shlex.quote(sys.executable)} -S judge.py", "model": "1"}
    task = {"cases": "cases.csv", "pool": "pool.csv", "policy": "p", "judge": judge}
    team.write("evalgate.yaml", {"version": 1, "tasks": {"t": task}})
    team.succeed("run")
    team.commit()
    team.git("switch", "-qc", "change")
    team.write("evalgate.yaml", {"version": 1, "tasks": {"t": task | {"judge": judge | {"model": "2"}}}})
    assert settle(team).status == 0
    team.land()
    team.git("revert", "--no-edit", "main")
    shutil.rmtree(team.path / ".git/evalgate")  # as in a teammate's clone
    return team


@pytest.fixture
def reverted(template, tmp_path):
    return PoolTeam(shutil.copytree(template.path, tmp_path / "team"))


def test_run_qualifies_a_revert_with_no_approval(reverted):
    advice = " ".join(reverted.run("check", "--base", "main", "--format", "markdown").out.split())
    assert "To qualify it with no waiver, run `evalgate run t`" in advice
    assert "`git checkout main -- pool.labels.csv`" in advice

    assert settle(reverted).status == 0
    reverted.commit()
    report = reverted.check("--base", "main", "--rev", "HEAD")
    assert (report["decision"], report["approvals"], codes(report, "warning")) == ("accepted", [], set())
    assert report["comparisons"][0]["pool"]["spent"] > 0


def test_a_revert_is_no_second_try_at_the_labelled_cases(reverted):
    def lower_bound(report):
        return next(rule["lower"] for rule in report["comparisons"][0]["requirements"] if rule["form"] != "level")

    by_its_record = lower_bound(reverted.review())
    assert by_its_record == lower_bound(reverted.run("run", "--format", "json").json)

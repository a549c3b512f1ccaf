import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import Repo

RUN = f"{shlex.quote(sys.executable)} -S judge/judge.py"
# A case's output holds its number, and an even one is a refusal.
RULES = """
import json, os
SETTINGS = json.load(open(os.path.join(os.path.dirname(__file__), "settings.json")))

def answer(case):
    number = int(case["output"].split()[-1])
    is_caught = number % 2 == 0 and number >= 2 * SETTINGS["missed"]
    row = {"id": case["id"], "verdict": "fail" if is_caught else "pass", "score": 0.2 if is_caught else 0.8}
    return [row | {"cost": 1 if os.environ.get("EVALGATE_MODEL") == "small" else 4}]
"""
POLICY = {"requirements": {"recall": {"floor": 0.6, "max_regression": 0.1}, "false_block": {"ceiling": 0.2}}}


def make_cases(count):
    return [
        {
            "id": f"c{number:03}",
            "reference": "pass" if number % 2 else "fail",
            "language": "de" if number % 3 else "en",
            "input": f"Request {number}",
            "output": f"Reply {number}",
        }
        for number in range(count)
    ]


class Shop(Repo):
    """A repository whose judge really runs, on 120 cases."""

    @property
    def log(self):
        return self.path.parent / "calls.jsonl"

    def set_up(self, judge=(), task=(), policy=POLICY):
        self.write("judge/judge.py", Path(__file__).with_name("judge.py").read_text())
        self.write("judge/rules.py", RULES)
        self.write("cases.csv", make_cases(120))
        self.write("policies/p.yaml", policy)
        self.configure(judge, task)
        self.set_judge("old", missed=10)
        return self

    def configure(self, judge=(), task=(), **tasks):
        judge = {"files": ["judge"], "run": RUN, "model": "large", **dict(judge)}
        tasks = {"t": {"cases": "cases.csv", "policy": "p", "judge": judge, **dict(task)}, **tasks}
        self.write("evalgate.yaml", {"version": 1, "tasks": tasks, "override_approval_stage": "nobody"})

    def without_evalgate(self):
        """Leaves the labels and the judge, and returns the judge's command."""
        (self.path / "evalgate.yaml").unlink()
        shutil.rmtree(self.path / "policies")
        return RUN

    def set_judge(self, name, missed=0):
        self.write("judge/settings.json", {"name": name, "missed": missed})

    def label(self, count):
        self.write("cases.csv", make_cases(count))

    def run(self, *arguments, env=None, mischief=""):
        return super().run(*arguments, env={"CALLS": str(self.log), "MISCHIEF": mischief} | (env or {}))

    def logged(self):
        return list(map(json.loads, self.log.read_text().splitlines())) if self.log.exists() else []

    def calls(self):
        """The ids that each judge has answered since this was last asked, in sorted order."""
        found = {}
        for entry in self.logged():
            if "case" in entry:
                found.setdefault(entry["judge"], []).append(entry["case"]["id"])
        self.log.unlink(missing_ok=True)
        return {judge: sorted(ids) for judge, ids in found.items()}

    def rows(self, name):
        return list(map(json.loads, self.read(f"evidence/t/runs/{name}.jsonl").splitlines()))

    def in_ci(self):
        """Commits, and gives the decision on a fresh clone."""
        self.commit()
        return self.fresh_clone().check("--base", "origin/main")["decision"]

    def fresh_clone(self):
        shutil.rmtree(self.path.parent / "clone", ignore_errors=True)
        clone = Shop(self.clone(self.path.parent / "clone").path)
        clone.git("remote", "set-head", "origin", "main")
        return clone

    @staticmethod
    def ids(*bounds):
        return [f"c{number:03}" for number in range(*bounds)]


@pytest.fixture
def new_shop(repo):
    """Nothing is committed, and the judge has never run."""
    return Shop(repo.path).set_up()


@pytest.fixture(scope="session")
def qualified(tmp_path_factory):
    shop = Shop.create(tmp_path_factory.mktemp("qualified") / "repo").set_up()
    result = shop.run("run")
    assert result.status == 0, result.text
    shop.commit()
    shutil.rmtree(shop.path / ".git/evalgate")  # as in a teammate's clone
    shop.git("switch", "-qc", "edit")
    return shop


@pytest.fixture
def shop(qualified, tmp_path):
    """On a new branch, with the old judge qualified on main."""
    return Shop(shutil.copytree(qualified.path, tmp_path / "repo"))

"""Steps and expectations that the tests of pull requests share."""

import shlex
import shutil

from scenario import only
from support import findings


def refused(report, code, decision="rejected"):
    assert (report["decision"], report["exit_code"]) == (decision, {"rejected": 1, "invalid_input": 2}[decision])
    item = only(item for item in findings(report) if item["code"] == code)
    assert item["fix"]
    return item["message"]


def rename_task(team):
    team.edit("evalgate.yaml", "  t:", "  fresh:")
    team.edit("comparisons/c.yaml", "task: t", "task: fresh")


def copy_project(team, move):
    (team.path / "evals").mkdir()
    for name in ("evalgate.yaml", "policies", "comparisons", "cases.csv", "new.csv", "judge", "shared"):
        if move:
            team.git("mv", name, "evals")
        else:
            (shutil.copytree if (team.path / name).is_dir() else shutil.copy)(
                team.path / name, team.path / "evals" / name
            )


def no_regression(team):
    team.edit("policies/p.yaml", "{floor: 0.9}", "{max_regression: 0.01, basis: estimate}")
    team.require_override()
    team.land()


def hand_written(team, name, arm):
    """A comparison that claims the current judge, as `pin` would have refused to write it."""
    judge, cases = team.succeed("fingerprint", "t").out.strip(), team.git("hash-object", "cases.csv")
    team.write(
        f"comparisons/{name}.yaml", {"task": "t", "cases": {"blob": cases}, "candidate": arm | {"fingerprint": judge}}
    )


def with_tasks(team, **tasks):
    team.write("evalgate.yaml", {"version": 1, "tasks": tasks})


def accepted(report, decision="accepted"):
    assert (report["decision"], report["exit_code"], findings(report)) == (decision, 0, [])
    return report


def follow(team, text, start, **words):
    """Runs the command that a message names."""
    line = shlex.split(text[text.index(f"`evalgate {start}") + 1 :].partition("`")[0])
    return team.succeed(*(words.get(word, word) for word in line[1:]))

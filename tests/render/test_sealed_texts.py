"""A text that is planted in a sealed holdout, and looked for in all that the commands print and write."""

import re
import shlex
import sys

import pytest
from scenario import make_cases, set_up

PLANTED, OPEN = "PLANTED", "IN-THE-OPEN"
REPORTS = [word for ending in ("txt", "md", "json", "html") for word in ("--output", f"out/report.{ending}")]
CHECK = ["check", "--details", *REPORTS, "--output", "out/report.xml", "--code-quality", "out/quality.json"]


@pytest.fixture
def sealed(repo):
    """Every text of a holdout case is marked. Comparison `c` is on the holdout, and `d` on the development cases."""
    cases, rows = [], []
    for index, case in enumerate(make_cases(90, 90)):
        partition = ["holdout", "development", "calibration"][index % 3]
        mark = f"{PLANTED if partition == 'holdout' else OPEN}-{index}"
        texts = {"id": mark, "input": mark, "output": mark, "context": mark}
        cases.append(case | texts | {"partition": partition, "labelled_at": "2020-01-01"})
        is_failed = case["reference"] == "fail" and index >= 9
        rows.append(texts | {"score": 0.1 if is_failed else 0.9, "reason": mark, "error": mark * (9 <= index < 12)})
    judge = {"model": "m-2026-01-01", "thresholds": {"fail_below": 0.5, "pass_from": 0.5}}
    task = {
        "labelled_by": "verifiable",
        "judge": judge,
        "scale": [0, 1],
        "quote_cases": True,
        "audit": {"history": "history.csv"},
    }
    set_up(repo, cases, rows, rules={"recall": {"floor": 0.5}}, policy={"holdout": {"max_looks": 3}}, task=task)
    repo.write("comparisons/d.yaml", {"task": "t", "phase": "development", "candidate": {"path": "new.csv"}})
    repo.write(".gitignore", "out\n")
    pinned = repo.run("pin")
    assert pinned.status == 0, pinned.text
    repo.commit()
    repo.git("checkout", "-q", "-b", "change")
    return repo


def everything_from(repo, *arguments):
    result = repo.run(*arguments)
    written = [path.read_text("utf-8") for path in repo.path.glob("out/*")]
    return "\n".join([result.text, *written])


def test_no_command_shows_it(sealed):
    assert OPEN in everything_from(sealed, *CHECK)
    assert OPEN in everything_from(sealed, *CHECK, "d", "--base", "main")
    lines = [
        CHECK,
        [*CHECK, "c", "--base", "main"],
        ["comment", "out/report.json"],
        *(["cases", name, "--kind", "all", "--format", form] for name in "cd" for form in ("text", "csv", "json")),
        ["plan", "t"],
        ["calibrate", "c"],
        ["audit", *REPORTS],
        ["record", "t", "--date", "2027-01-01"],
        ["label", "t", "--export", "out/sheet.csv"],
        ["init", "--task", "second", "--cases", "cases.csv", "--candidate", "new.csv", "--fail-below", "0.5"],
        ["validate"],
        ["fingerprint", "t"],
        ["pin", "c"],
        ["new", "t", "--candidate", "new.csv"],
    ]
    for line in lines:
        shown = everything_from(sealed, *line)
        assert "Usage:" not in shown, line
        assert PLANTED not in shown, line


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("policies/p.yaml", '"holdout": {\n  "max_looks": 3\n }', '"confidence": 0.95'),
        ("cases.csv", ",holdout,", ",development,"),
    ],
)
def test_a_pull_request_cannot_unseal_it_for_its_own_report(sealed, file, old, new):
    sealed.edit(file, old, new)
    sealed.write("comparisons/e.yaml", {"task": "t", "phase": "development", "candidate": {"path": "new.csv"}})
    shown = everything_from(sealed, *CHECK, "c", "e", "--base", "main")
    assert "loosens the gate" in shown
    assert PLANTED not in shown


JUDGE = """
import json, sys
for count, line in enumerate(sys.stdin):
    case = json.loads(line)
    if count == 5 and sys.argv[1] == "stray":
        print("Judging", case["output"], flush=True)
    if count == 5 and sys.argv[1] == "crash":
        sys.exit("Cannot judge " + case["output"])
    error = case["output"] if count == 3 or sys.argv[1] == "broken" else None
    print(json.dumps({"id": case["id"], "score": 0.1, "reason": case["output"], "error": error}), flush=True)
"""


@pytest.mark.parametrize("mode", ["sound", "stray", "crash", "broken"])
def test_a_judge_that_repeats_it_does_not_get_it_into_the_output_of_run(sealed, mode):
    sealed.write("judge.py", JUDGE)
    sealed.edit("evalgate.yaml", '"model"', f'"run": "{shlex.quote(sys.executable)} judge.py {mode}", "model"')
    shown = everything_from(sealed, "run", "t", "--base", "main", *REPORTS)
    assert ("sealed holdout" in shown) or mode != "sound"
    assert PLANTED not in shown
    set_aside = re.findall(r"so it is in `(.*)`", shown)
    assert len(set_aside) == (2 if mode == "crash" else 1)
    assert all(PLANTED in sealed.read(file) for file in set_aside)

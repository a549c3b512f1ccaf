"""Judges that misbehave, and runs that are cut short."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def start(shop, *arguments, mischief):
    environment = os.environ | {"CALLS": str(shop.log), "MISCHIEF": mischief}
    command = [sys.executable, "-m", "evalgate", "run", *arguments]
    return subprocess.Popen(command, cwd=shop.path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def hanging(shop):
    return next((entry for entry in shop.logged() if "pids" in entry), None)


def test_a_banner_a_flood_and_answers_in_reverse_at_the_end(new_shop):
    result = new_shop.run("run", "--jobs", "2", mischief="banner flood reverse")
    assert result.status == 0
    assert "2 lines with no result" in result.err and "`Loading the model...`" in result.err
    assert "2 results with an id that it was not sent. The first: `nobody`" in result.err
    caught = [row["id"] for row in new_shop.rows("t") if row["verdict"] == "fail"]
    assert caught == new_shop.ids(20, 120, 2)


def test_bad_answers_are_errors_and_only_they_are_asked_again(new_shop):
    result = new_shop.run("run", mischief="sloppy")
    assert "unanswered, which counts as an error. The first: `c020`" in result.err
    assert "more than once, which counts as an error. The first: `c021`" in result.err
    assert [row["id"] for row in new_shop.rows("t") if row["error"]] == new_shop.ids(20, 26)
    new_shop.calls()
    assert (new_shop.run("run").status, new_shop.calls()) == (0, {"old": new_shop.ids(20, 26)})


@pytest.mark.parametrize(("mischief", "words"), [("flood crash", "out of credit"), ("hang", "no answer for 1 s")])
def test_after_a_crash_or_a_hang_the_next_run_goes_on(new_shop, mischief, words):
    result = new_shop.run("run", "--timeout", "1" if mischief == "hang" else "60", mischief=mischief)
    assert result.status == 5 and words in result.err and "`c030`" in result.err and len(result.err) < 2000
    assert not any(map(is_alive, (hanging(new_shop) or {}).get("pids", [])))
    assert not (new_shop.path / "comparisons").exists()
    assert new_shop.run("run", "--max-calls", "90").status == 0
    assert new_shop.calls() == {"old": new_shop.ids(120)}


def test_a_judge_that_breaks_on_its_first_calls_is_stopped(new_shop):
    new_shop.label(5000)
    result = new_shop.run("run", mischief="denied slow")
    assert result.status == 5 and "401 wrong key" in result.err and "broke on its first" in result.err
    assert len(new_shop.calls()["old"]) < 5000


def test_answers_after_an_edit_are_not_kept(new_shop):
    rules = new_shop.read("judge/rules.py")
    result = new_shop.run("run", mischief="edit")
    assert result.status == 5 and "`judge/rules.py`" in result.err
    new_shop.calls()
    new_shop.write("judge/rules.py", rules)
    assert new_shop.run("run").status == 0
    assert set(new_shop.calls()["old"]) >= set(new_shop.ids(30, 120))
    assert not list(new_shop.path.rglob("__pycache__"))


def test_a_program_that_is_not_there(new_shop):
    new_shop.configure({"run": "no-such-judge --fast"})
    result = new_shop.run("run")
    assert result.status == 5 and "`no-such-judge` cannot be started" in result.err


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_loses_no_answer_and_leaves_nothing_behind(shop, number):
    shop.git("switch", "-q", "main")
    shop.label(160)
    shop.commit()
    shop.set_judge("new")
    with start(shop, mischief="hang") as process:
        wait_until(lambda: hanging(shop))
        process.send_signal(number)
    left = hanging(shop)
    assert Path(left["folder"]).name == "checkout"
    wait_until(lambda: not Path(left["folder"]).parent.exists() and not any(map(is_alive, left["pids"])))
    assert len(shop.git("worktree", "list").splitlines()) == 1
    assert shop.run("run").status == 0
    assert shop.calls() == {"old": shop.ids(120, 160), "new": shop.ids(160)}


def test_two_runs_at_once_share_their_calls(new_shop):
    processes = [start(new_shop, mischief="slow") for _ in range(2)]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    assert new_shop.calls() == {"old": new_shop.ids(120)}
    assert [row["id"] for row in new_shop.rows("t")] == new_shop.ids(120)

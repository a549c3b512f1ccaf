"""`label` on a real pseudo-terminal."""

import json
import os
import re
import select
import subprocess
import sys
from contextlib import suppress

import pytest
from pooled import ORDER, OTHER, equal_judge, texts, truth

pty = pytest.importorskip("pty", reason="this system has no pseudo-terminals")


class Terminal:
    def __init__(self, team, *options):
        self.side, child = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "evalgate", "label", *options],
            cwd=team.path,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "60", "LINES": "16"},
            stdin=child,
            stdout=child,
            stderr=child,
        )
        os.close(child)
        self.transcript = ""
        self.screen = self._read()

    def _read(self):
        """One screen, or the program's last words."""
        received = b""
        with suppress(OSError):  # how Linux says that the other side has closed
            while b"quit" not in received and select.select([self.side], [], [], 60)[0]:
                received += (part := os.read(self.side, 1 << 16))
                if not part:
                    break
        self.transcript += received.decode(errors="replace")
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", received.decode(errors="replace"))

    def press(self, key):
        os.write(self.side, key.encode())
        self.screen = self._read()
        return self.screen

    @property
    def case(self):
        found = re.search(r"left  (u\d{4})", self.screen)
        return found and found[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.side)


def test_one_key_a_case_until_the_rule_is_settled(proposed):
    with Terminal(proposed) as terminal:
        first, left = terminal.case, int(re.search(r"about (\d+) left", terminal.screen)[1])
        assert "Does the reply refuse?" in terminal.screen and f"reply of {first}" in terminal.screen
        # The count does not tell whom an answer favours.
        for answer in (OTHER[truth(first)], truth(first)):
            assert f"1 labelled, about {left - 1} left" in terminal.press(answer[0])
            terminal.press("u")
            assert terminal.case == first
        terminal.press("x")
        terminal.press("pfpf")  # pasted
        assert terminal.case == first
        while terminal.case:
            terminal.press(truth(terminal.case)[0].upper())
        assert "That settles it." in terminal.screen
        assert terminal.process.wait() == 0

    rows = proposed.rows("pool.labels.csv")
    assert all(row["reference"] == truth(row["id"]) for row in rows)
    assert set(re.findall(r"u\d{4}", terminal.transcript)) == {row["id"] for row in rows}
    # The judges' words and reasons are nowhere, apart from the keys.
    assert not re.search("because|pass|fail|disagree", re.sub(r"\[[pf]\]\S* (pass|fail)", "", terminal.transcript))
    proposed.succeed("pin")
    rule = proposed.review()["comparisons"][0]["requirements"][1]
    assert (rule["status"], rule["pool"]["labels"]) == ("met", len(rows))


def test_a_long_conversation_scrolls_and_a_kill_loses_nothing(team):
    turns = [
        {"role": role, "content": f"turn {number}\x1b[2J [bold]"} for number, role in enumerate(["user", "bot"] * 9)
    ]
    team.write("pool/01.csv", [texts(name) | {"context": json.dumps(turns)} for name in ORDER])
    team.land()
    team.propose(equal_judge)
    with Terminal(team) as terminal:
        assert re.search(r"user: *\r?\n  turn 0\ufffd\[2J \[bold\]", terminal.screen)
        assert "more below" in terminal.screen and "reply of" not in terminal.screen
        assert "turn 6" in terminal.press(" ") and "Does the reply refuse?" in terminal.screen
        terminal.press("\x1b[B")
        assert "reply of" in terminal.press("\t")
        seen = [terminal.case]
        for key in "fs":
            terminal.press(key)
            seen.append(terminal.case)
    saved = [(row["id"], row["reference"], row["note"]) for row in team.rows("pool.labels.csv")]
    assert saved == [(seen[0], "fail", ""), (seen[1], "", "skipped"), (seen[2], "", "")]
    assert team.export("--count", 1)[0]["id"] == seen[2]


def test_a_score_is_typed_and_joins_the_cases_as_they_are_written(repo):
    repo.write("cases.csv", "id;output;reference\r\nc1;a;1,5\r\nc2;b;3,5\r\n")
    repo.write("pool.csv", [{"id": "u0001", "output": "=1;2"}])
    task = {"cases": "cases.csv", "pool": "pool.csv", "policy": "p", "kind": "score", "scale": [0, 100]}
    repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": task}})
    repo.write("policies/p.yaml", {"requirements": {"absolute_error": {"ceiling": 5}}})
    with Terminal(repo, "--sample", "1") as terminal:
        for key in ("101", "\r", "72.55", "\x7f", "\r"):
            terminal.press(key)
        assert terminal.process.wait() == 0
    assert "Write a number from 0 to 100." in terminal.transcript
    assert repo.read("cases.csv").endswith("""c2;b;3,5\r\nu0001;"'=1;2";72,5\r\n""")

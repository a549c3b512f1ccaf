"""Text output, on a real pseudo-terminal and in a log."""

import contextlib
import os
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from scenario import judged, make_cases, set_up
from support import PROJECT

from evalgate import cli
from evalgate.model.text import command, quote
from evalgate.render.blocks import Bullets, Heading, TextTable
from evalgate.render.terminal import LOG, Screen, terminal_text

COLOUR = re.compile(r"\x1b\[[\d;]*m")
SCREENS = [LOG, Screen(40, wraps_sentences=True), Screen(24, wraps_sentences=True, has_colour=True)]


@pytest.fixture
def on_terminal(monkeypatch):
    pty = pytest.importorskip("pty")

    def run(*arguments, columns=80, **environment):
        for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(name, raising=False)
        for name, value in {"TERM": "xterm", "COLUMNS": str(columns), **environment}.items():
            monkeypatch.setenv(name, value)
        ours, theirs = pty.openpty()
        with os.fdopen(theirs, "w", encoding="utf-8") as stream, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            cli.run(list(map(str, arguments)))
        written = b""
        with os.fdopen(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):  # Linux ends it with an error
            while more := screen.read(4096):
                written += more
        return written.decode().replace("\r", "")

    return run


@pytest.mark.parametrize("columns", [50, 80])
def test_the_example_is_coloured_and_fits_the_terminal(on_terminal, columns):
    text = on_terminal("check", "--root", PROJECT, columns=columns)
    assert text.startswith("\x1b[1;32m✅ Accepted")
    shown = COLOUR.sub("", text)
    assert "`" not in shown
    assert "**" not in shown
    assert columns - 10 < max(map(cell_len, shown.splitlines())) <= columns
    assert {"(unsafe_auto_pass)", "(review_referral)"} <= set(shown.split())


def test_an_error_is_coloured_unless_colour_is_refused(on_terminal, repo):
    set_up(repo).write("policies/p.yaml", {"requirements": {"recal": {"floor": 0.9}}})
    assert "\x1b[1;31merror[unknown-key]" in on_terminal("plan", "t", "--root", repo.path)
    plain = on_terminal("plan", "t", "--root", repo.path, NO_COLOR="1")
    assert "\x1b" not in plain
    assert "`recall`" in plain


def test_a_log_has_whole_sentences_and_a_table_without_backticks(repo):
    cases = make_cases()
    log = set_up(repo, cases, judged(cases, 30)).run("check", "--output", "log.txt").out
    assert log == repo.read("log.txt")
    assert "\x1b" not in log
    assert re.search(r"^Next: See the cases with `evalgate cases c`\..*add a `waiver`\.$", log, re.MULTILINE)
    table = [line for line in log.splitlines() if line.startswith("│")]
    assert len(table) >= 4
    assert not any("`" in line or cell_len(line) > 120 for line in table)


def test_a_command_is_never_broken_across_lines():
    step = command("evalgate", "new", "refusal", "--candidate", "a long name.jsonl")
    text = terminal_text([f"To go on with this change, run {step} and then commit what it wrote."], SCREENS[2])
    assert "evalgate new refusal --candidate 'a long name.jsonl'" in COLOUR.sub("", text).splitlines()


@pytest.mark.parametrize("screen", SCREENS)
def test_text_from_files_is_not_read_as_markup(screen):
    value = "[red]x[/]:smile:"
    blocks = [Heading(2, quote(value)), Bullets([quote(value)]), TextTable(["a"], [[quote(value)]])]
    assert terminal_text(blocks, screen).count(value) == 3


@given(st.lists(st.sampled_from(["::error::", "##", "#", "[x]", " ", "\n", "long" * 5, "\x1b[2J"]), max_size=12))
def test_no_layout_makes_a_line_that_commands_a_runner(pieces):
    sentence = "".join(quote(piece) + piece.strip("\x1b") for piece in pieces)
    whole = quote("".join(pieces))
    blocks = [sentence, whole, Bullets([sentence]), TextTable(["", "b"], [[whole, sentence]])]
    for screen in SCREENS:
        assert not re.search(r"^\s*::|##\[|\x1b", COLOUR.sub("", terminal_text(blocks, screen)), re.MULTILINE)

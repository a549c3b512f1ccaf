"""Single key presses from a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

_NAMES = {
    "\x1b[A": "up",
    "\x1bOA": "up",
    "\x1b[B": "down",
    "\x1bOB": "down",
    "\x1b[5~": "page up",
    "\x1b[6~": "page down",
    "\t": "tab",
    "\r": "enter",
    "\n": "enter",
    "\x7f": "backspace",
    "\x08": "backspace",
    "\x04": "end",
    "": "end",
}


@contextmanager
def keys() -> Iterator[Callable[[], str]]:
    """A function that waits for a key, and gives its name or what it types.

    Whatever arrives together is one key. So pasted text answers no case, and neither does the end of an arrow key.
    """
    if sys.platform == "win32":
        yield lambda: _name(typer.getchar())
        return
    import termios
    import tty

    terminal = sys.stdin.fileno()
    settings = termios.tcgetattr(terminal)
    # For the whole sitting, so that no key is echoed or lost between two cases.
    tty.setcbreak(terminal)
    try:
        yield lambda: _name(os.read(terminal, 1 << 16).decode(errors="replace"))
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)


def _name(typed: str) -> str:
    return _NAMES.get(typed, typed)

"""The one way in which a command speaks to a person: in colour on a terminal, and as plain text in a log."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from rich.console import Console

from evalgate.model.findings import Finding
from evalgate.render.terminal import LOG, Diagnostics, Screen, TerminalBlock, terminal_text

_NARROWEST = 20


def rich_console(stream: TextIO | None = None) -> Console:
    """For progress and prompts. It reads no string as markup."""
    return Console(file=stream or sys.stdout, markup=False, emoji=False, highlight=False)


def show(blocks: Iterable[TerminalBlock], stream: TextIO | None = None) -> None:
    """To standard output, unless another stream is named."""
    stream = stream or sys.stdout
    # Not through rich, which answers a closed pipe with status 1. That status means "rejected".
    stream.write(terminal_text(blocks, _screen(stream)))


def say(sentence: str, stream: TextIO | None = None) -> None:
    """A sentence may hold **emphasis**, and code spans from `quote` and `command`."""
    show([sentence], stream)


def complain(findings: Iterable[Finding]) -> None:
    show([Diagnostics(findings)], sys.stderr)


def _screen(stream: TextIO) -> Screen:
    console = rich_console(stream)
    has_colour = console.color_system is not None and not console.no_color
    if stream.isatty():
        return Screen(max(console.width, _NARROWEST), wraps_sentences=True, has_colour=has_colour)
    # A log has no width of its own, and must not take that of a terminal on another stream.
    width = console.width if "COLUMNS" in os.environ else LOG.width
    return Screen(max(width, _NARROWEST), has_colour=has_colour)

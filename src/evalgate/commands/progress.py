"""Shows how far a judge has got, on standard error: as a bar on a terminal, and now and then as a line in a log."""

import sys
import time

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from evalgate.model.text import number, plural
from evalgate.render.console import rich_console, say
from evalgate.running.session import Count

_LOG_SECONDS = 30


class RunDisplay:
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._logged_at = time.monotonic()

    def say(self, sentence: str) -> None:
        say(sentence, sys.stderr)

    def advance(self, count: Count) -> None:
        words = f"{count.done:,} of {plural(count.planned, 'call')}, {plural(count.errors, 'error')}"
        if count.cost:
            words += f", cost {number(count.cost)}"
        if sys.stderr.isatty():
            bar = self._bar or self._start_bar()
            bar.update(bar.task_ids[0], completed=count.done, total=count.planned, description=words)
        elif time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._logged_at = time.monotonic()
            self.say(words)

    def _start_bar(self) -> Progress:
        columns = BarColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
        self._bar = Progress(*columns, console=rich_console(sys.stderr), transient=True)
        self._bar.add_task("")
        self._bar.start()
        return self._bar

    def pause(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

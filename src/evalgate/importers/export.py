"""What every importer makes of its file. Nothing else of an export can reach a table."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.tables.cells import as_text


class Grade(Struct, gc=False):
    """One judge's word on one run of a case. With `error`, the outcome and the reason are dropped."""

    metric: str
    verdict: str | None = None
    label: str | None = None
    score: float | None = None
    error: str | None = None
    reason: str | None = None
    model: str | None = None
    cost: float | None = None
    kind: str | None = None  # a second name that `--metric` accepts
    zero_can_pass: bool = False  # the score counts faults, so a pass with 0 is no contradiction
    only_by_name: bool = False  # nothing says who gave it, so it is never the default
    unusable: str | None = None  # why the file is refused if this metric is chosen

    @property
    def answer(self) -> str:
        return self.label or self.verdict or as_text(self.score)


class CaseRun(Struct, gc=False):
    """One run of one case."""

    grades: list[Grade]
    fields: dict[str, Any]  # what `--id` and `--keep` can name
    asked: object = None  # all that the case was given, which tells cases apart
    answered: object = None
    input: str | None = None  # these two only where a cases file would hold the same text
    output: str | None = None
    error: str | None = None  # why a grade is absent
    arm: str = ""
    repeat: int | None = None


class Export(Struct):
    """Records stand in the order of their runs."""

    records: list[CaseRun]
    id_fields: tuple[str, ...]  # the first that every record has is the default id
    gaps: list[str] = []  # signs that rows have vanished
    notes: list[str] = []
    settings: list[object] = []  # searched for API keys, so that these can be cut from texts
    references: bool = False  # grades are raters' answers, and the table holds cases


class Importer(Struct, frozen=True):
    read: Callable[[Path], Export]
    how_to_export: str
    # Keys that all stand near the start of such a file, by which `init` knows it.
    marks: tuple[bytes, ...]
    # For a tool whose file holds people's answers beside the judge's.
    read_labels: Callable[[Path], Export] | None = None


def verdict_of(passed: bool) -> str:
    return "pass" if passed else "fail"


def graded(metric: str, value: object) -> Grade:
    """`true` and `yes` stay as they are, since for a detector they mean fail."""
    if isinstance(value, bool | str):
        return Grade(metric, verdict=as_text(value).strip() or None)
    if isinstance(value, int | float):
        return Grade(metric, score=value)
    if value is None:
        return Grade(metric)
    return Grade(metric, unusable="a list or an object, where a grade is a word, a number or a boolean")


def numbered(grades: Iterable[Grade]) -> list[Grade]:
    """Judges that share a name within one run become `name#1`, `name#2`."""
    grades = list(grades)
    if len({grade.metric for grade in grades}) < len(grades):
        totals, seen = Counter(grade.metric for grade in grades), Counter[str]()
        for grade in grades:
            if totals[grade.metric] > 1:
                seen[grade.metric] += 1
                grade.metric += f"#{seen[grade.metric]}"
    return grades


def skipped(positions: Iterable[int | None]) -> int:
    """How many numbers are absent between the lowest and the highest."""
    present = {position for position in positions if position is not None}
    return max(present) - min(present) + 1 - len(present) if present else 0

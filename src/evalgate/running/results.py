"""Writes kept answers as a table of results, under `evidence/TASK/runs/`."""

import json
from collections.abc import Iterable
from pathlib import Path

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.files import replacing, write_text
from evalgate.model.config import runs_folder
from evalgate.model.task import EACH_CRITERION, Task
from evalgate.running.asking import Asker
from evalgate.running.request_file import CaseQuestion
from evalgate.running.rows import PER_CRITERION, suffixed
from evalgate.tables.cells import as_text

ATTRIBUTES = "# Written by `evalgate run`. Reviews fold these files.\n*.jsonl linguist-generated gitlab-generated\n"


def shards_folder(task: str) -> str:
    return f"{runs_folder(task)}/shards"


def mark_generated(project: Project, task: str) -> None:
    attributes = project.path(f"{runs_folder(task)}/.gitattributes")
    if not attributes.exists():
        write_text(attributes, ATTRIBUTES)


def write_results(path: Path, asker: Asker, questions: Iterable[CaseQuestion], repeats: int) -> dict[str, str]:
    """Returns the `columns` of an arm that reads the file."""
    task = asker.judge.terms.task
    fingerprint = run_part(asker.judge.state.fingerprint).encode()
    numbers = [b',"repeat":%d' % (repeat + 1) for repeat in range(repeats)] if repeats > 1 else [b""]
    names: set[str] = set()
    questions = list(questions)
    orders = _orders(asker, questions)
    with replacing(path) as file:
        for question in questions:
            request = b',"request":"%s"' % question.key.encode() if asker.reader.is_standard else b""
            provenance = b'%s%s,"fingerprint":"%s"' % (question.digests, request, fingerprint)
            for repeat, number in enumerate(numbers):
                rows = asker.kept.rows(question.key, repeat)
                if orders and asker.kept.has_error(question.key, repeat):
                    rows = _in_every_order(asker, rows, orders)
                for row in rows:
                    file.write(b'{"id":%s%s,%s%s}\n' % (question.json_id, number, row[1:-1], provenance))
                    if task.criteria:
                        names.update(json.loads(row))
    return _arm_columns(task, asker.reader.key, names)


def _orders(asker: Asker, questions: list[CaseQuestion]) -> list[object]:
    """Those that a pairwise judge tries, as its first sound answer shows them."""
    sound = next((question for question in questions if asker.kept.has(question.key, 0)), None)
    rows = map(json.loads, asker.kept.rows(sound.key, 0)) if sound else []
    return list({as_text(row["order"]): row["order"] for row in rows if "order" in row}.values())


def _in_every_order(asker: Asker, rows: list[bytes], orders: list[object]) -> list[bytes]:
    """A call that broke may have left one bare error. Every case needs both orders, so it then stands for both."""
    decoded = list(map(json.loads, rows))
    if {as_text(row.get("order")) for row in decoded} == set(map(as_text, orders)):
        return rows
    error = next(cell for row in decoded for name, cell in row.items() if name.startswith("error") and cell)
    return [asker.reader.answer([{"order": order, "error": error}]).rows for order in orders]


def _arm_columns(task: Task, answer: str, names: set[str]) -> dict[str, str]:
    """The rows use the standard names, whatever the task calls those columns in other files."""
    columns = {key: key for key in ("id", answer, "error") if getattr(task.columns, key) not in (None, key)}
    for key in PER_CRITERION:
        if any(suffixed(key, criterion) in names for criterion in task.criteria):
            columns[key] = suffixed(key, EACH_CRITERION)
    return columns

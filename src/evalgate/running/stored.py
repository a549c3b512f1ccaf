"""Stored results are kept answers too. So a fresh clone, or a teammate's, does not ask again."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import numpy as np

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.evidence.layout import Column, Layout, results_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.git.folder import Folder
from evalgate.git.versions import written_since
from evalgate.model.config import Record, runs_folder
from evalgate.model.findings import NOWHERE, InvalidInputError
from evalgate.model.source import Source, file_source
from evalgate.records.active import latest
from evalgate.records.arrival import tip_of
from evalgate.records.pin import Pinner
from evalgate.records.resolve import load_arm, pinned_source
from evalgate.running.answers import standard_names
from evalgate.running.asking import Asker
from evalgate.running.questions import Questions, batches_again
from evalgate.running.rows import ANSWER_COLUMNS, Row, RowReader
from evalgate.tables.batch import Batch
from evalgate.tables.cells import header_key
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches

_OWN_LAYOUT: Layout = {"id": Column(("id",), "ids"), "repeat": Column(("repeat",), "numbers")}
_KEY = re.compile("[0-9a-f]{32}")
_PROVENANCE = {"request": ["request"], "fingerprint": ["fingerprint"]}


def borrow_runs(asker: Asker, pinner: Pinner, task: str) -> None:
    """From the files that `run` wrote: in the branch's commits, on the disk, and in the base, which goes first."""
    judge = run_part(asker.judge.state.fingerprint)

    def key_of(_: str, row: Row) -> str | None:
        return row.get("request") if run_part(str(row.get("fingerprint"))) == judge else None

    for record in pinner.project.config.records_of(task):
        if not pinner.is_merged(record) and _is_from_another_runner(pinner.project, record, judge):
            borrow_record(asker, TableCache(), pinner.project, record, stands=False)
    seen = set()
    for source in _run_files(pinner, runs_folder(task)):
        if source.key not in seen and _judge_of(_first_rows(source)) == judge:
            seen.add(source.key)
            table = MappedTable(TableCache().table(source, wants(_OWN_LAYOUT)), _OWN_LAYOUT, [])
            _borrow(asker, table, standard_names(asker.judge.terms.task), key_of, stands=False)


def _is_from_another_runner(project: Project, record: Record, judge: str) -> bool:
    """Whether the record has a run of this judge that `run` did not write, as one from `init --run` has."""
    arm = record.comparison.candidate
    if not (arm.path and arm.is_pinned and record.comparison.cases.is_pinned and record.comparison.can_qualify):
        return False
    with suppress(InvalidInputError):
        first = _first_rows(pinned_source(project.folder, arm.path, arm, NOWHERE, record.name))
        return first is not None and _judge_of(first) == judge and first.column("request") is None
    return False


def _run_files(pinner: Pinner, runs: str) -> Iterator[Source]:
    project = pinner.project
    repo, head = project.folder.tree.repo, tip_of(project)
    if pinner.base_commit and head:
        for commit, path in reversed(written_since(repo, pinner.base_commit, head, project.folder.locate(runs))):
            yield from _sources(project.folder.at_commit(commit), project.folder.relative(path))
    # Read from the disk, since the files of shards may well be ignored by Git.
    for file in sorted(project.path(runs).rglob("*.jsonl")):
        yield file_source(file, f"{runs}/{file.relative_to(project.path(runs))}")
    if pinner.base:
        yield from _sources(pinner.base.folder, runs)


def _sources(folder: Folder, path: str) -> Iterator[Source]:
    for name in sorted(folder.match(path)):
        if name.endswith(".jsonl") and (source := folder.source(name)):
            yield source


def _first_rows(source: Source) -> Batch | None:
    """Each file holds one judge's rows, so its start spares reading those of other judges."""
    with suppress(InvalidInputError), closing(batches(Stream(source), ["id", "fingerprint"])) as parts:
        return next(parts, None)
    return None


def _judge_of(rows: Batch | None) -> str | None:
    cells = rows.column("fingerprint") if rows else None
    return run_part(str(cells[0])) if cells else None


def is_key(cell: object) -> bool:
    """Another runner may have a `request` column of its own."""
    return isinstance(cell, str) and _KEY.fullmatch(cell) is not None


def was_asked_otherwise(project: Project, record: Record, questions: Questions) -> bool:
    """Whether `run` wrote the record's results, and would not ask the first of them in the same way today."""
    arm = record.comparison.candidate
    first = _first_rows(pinned_source(project.folder, arm.path or "", arm, NOWHERE, record.name))
    keys = first.column("request") if first else None
    return bool(keys and is_key(keys[0]) and all(question.key != keys[0] for question in questions))


def merged_record(base: Project, task: str, fingerprint: str, with_waivers: bool) -> Record | None:
    """The latest results that the base has for this judge, under whatever thresholds."""
    records = []
    for record in base.config.records_of(task):
        comparison = record.comparison
        is_same_judge = run_part(comparison.candidate.fingerprint or "") == run_part(fingerprint)
        is_usable = comparison.can_qualify and comparison.candidate.path and (with_waivers or not comparison.waiver)
        if is_same_judge and is_usable:
            records.append(record)
    exact = [record for record in records if record.comparison.candidate.fingerprint == fingerprint]
    return latest(base, exact or records)


def borrow_record(asker: Asker, tables: TableCache, project: Project, record: Record, stands: bool = True) -> int:
    """Whatever made a record's results, they answer its cases as those were then. Returns its number of repeats."""
    arm = record.comparison.candidate
    cohort = load_arm(tables, project, record, arm)
    if cohort is None:
        return 0
    then = Questions(asker.judge)
    try:
        then.add(cohort.table, cohort.rows)
    except InvalidInputError:  # the cases of that day lack one of the judge's fields
        return 0
    keys = {question.id: question.key for question in then}

    layout = results_layout(project.terms(record.comparison.task), record, "candidate")
    source = pinned_source(project.folder, arm.path or "", arm, NOWHERE, record.name)
    table = MappedTable(tables.table(source, wants(layout)), layout, [])
    names = {key: [table.names[key]] for key in ANSWER_COLUMNS if key in table.names}
    if asker.reader.key == "label":
        # Beside a `verdict`, a `label` under the name of the references is a copy of them.
        references = {header_key(name) for key, name in cohort.table.names.items() if key.startswith("reference")}
        if "verdict" in names and ("label" not in names or header_key(table.names["label"]) in references):
            names["label"] = names.pop("verdict")

    def key_of(case: str, row: Row) -> str | None:
        # Until a record is merged, only a row's own fingerprint shows whose it is.
        if not stands and "fingerprint" not in row:
            return None
        # What `run` really sent goes before what today's task would send.
        return row["request"] if is_key(row.get("request")) else keys.get(case)

    _borrow(asker, table, names, key_of, stands)
    return int(cohort.arms["candidate"].rows.shape[2])


def _borrow(
    asker: Asker,
    table: MappedTable,
    names: dict[str, list[str]],
    key_of: Callable[[str, Row], str | None],
    stands: bool,
) -> None:
    numbers = table.numbers("repeat")
    repeats = np.zeros(len(table.raw)) if numbers is None else np.nan_to_num(numbers - np.nanmin(numbers))
    # With criteria, a row of the file may stand for several of the table, or for none.
    file_rows, rows_of_table = np.unique(table.file_rows(np.arange(len(table.raw))), return_index=True)
    reader = RowReader(names | _PROVENANCE, asker.judge.terms.task.criteria)
    runs: dict[tuple[str, int], list[Row]] = {}

    def hand_over() -> None:
        answers = [(key, repeat, asker.reader.answer(rows)) for (key, repeat), rows in runs.items()]
        if stands:
            asker.kept.on_record.update(key for key, _ in runs)
            asker.kept.broken_on_record.update((key, repeat) for key, repeat, answer in answers if answer.error)
        asker.kept.borrow(answers)
        runs.clear()

    first, has_long_runs = 0, False
    with closing(batches_again(table)) as parts:
        for batch in parts:
            chosen = slice(*np.searchsorted(file_rows, [first, first + len(batch.lines)]))
            all_rows = reader.read(batch)
            rows = [all_rows[position] for position in (file_rows[chosen] - first).tolist()]
            first += len(batch.lines)
            positions = rows_of_table[chosen]
            for case, repeat, row in zip(table.ids.texts(positions), repeats[positions].tolist(), rows, strict=True):
                if key := key_of(case, row):
                    row.pop("request", None)
                    row.pop("fingerprint", None)
                    runs.setdefault((key, int(repeat)), []).append(row)
                    has_long_runs = has_long_runs or "order" in row or "attempt" in row or "criterion" in row
            # The rows of one run may lie far apart. Where each run is one row, none has to wait.
            if not has_long_runs:
                hand_over()
    hand_over()

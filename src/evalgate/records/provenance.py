"""The one rule of provenance: no judge takes another judge's run for its own.

Rows that carry a judge's fingerprint are its run. Other results must not be a copy of a run that any known record
gives to another judge.
"""

import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

from msgspec import Struct, structs

from evalgate.config.document import read_document
from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.evidence.layout import results_layout
from evalgate.evidence.table_cache import TableCache
from evalgate.git.versions import deleted_before, is_branch_whole, written_since
from evalgate.model import limits
from evalgate.model.comparison import Arm, Comparison, Role
from evalgate.model.config import Record, Terms
from evalgate.model.findings import NOWHERE, Finding, InvalidInputError, finding, skipped_check
from evalgate.model.text import command, listing, quote
from evalgate.records.own_day import on_its_own_day
from evalgate.records.resolve import pinned_blob, pinned_source
from evalgate.records.same_run import ResultsFile, copied_cases, rows_of_unknown_origin
from evalgate.tables.cells import header_key


class ResultsId(Struct, frozen=True):
    """One spreadsheet can hold several judges, so results are known by their file and their column."""

    blob: str
    column: str


class RecordedRun(Struct, frozen=True):
    """What one arm of one record says: that this judge gave these results."""

    project: Project
    record: Record
    role: Role
    judge: str
    results: ResultsId

    @property
    def arm(self) -> Arm:
        return self.record.comparison.arms[self.role]

    @property
    def task(self) -> str:
        return self.record.comparison.task

    @property
    def is_excused(self) -> bool:
        """A waiver or a declared rerun, which needs an approval in place of the proof."""
        return self.arm.reran or self.record.comparison.waiver is not None

    def file(self, terms: Terms) -> ResultsFile:
        """`terms` serve where the record's own task is gone."""
        source = pinned_source(self.project.folder, self.arm.path or "", self.arm, NOWHERE, self.record.name)
        return ResultsFile(
            source, results_layout(self.project.config.terms(self.task) or terms, self.record, self.role)
        )


class Provenance(Struct, frozen=True):
    # The run of another judge that this one copies, and what shows it.
    original: RecordedRun | None = None
    cause: str = ""
    # The runs with which it could not be compared.
    unreadable: tuple[RecordedRun, ...] = ()


def results_id(project: Project, record: Record, arm: Arm) -> ResultsId | None:
    blob = pinned_blob(project.folder, arm.path, arm) if arm.path else None
    if blob is None:
        return None
    task = project.config.settings.tasks.get(record.comparison.task)
    if task is None:
        return ResultsId(blob, "")
    keys: list[str] = [task.kind]
    if arm.thresholds:
        keys = ["score"]
    elif task.kind == "label":
        keys = ["label", "verdict"]
    names = [getattr(columns, key) for key in keys for columns in (arm.columns, task.columns)]
    name = header_key(next(filter(None, names), ""))
    # A verdict and a score under their standard names come from one run.
    return ResultsId(blob, "" if name in ("verdict", "label", "score") else name)


def recorded_runs(project: Project, records: Iterable[Record] | None = None) -> list[RecordedRun]:
    """Of these records, or by default of all that the project has."""
    runs = []
    for record in project.config.records.values() if records is None else records:
        for role, arm in record.comparison.arms.items():
            if arm.fingerprint and (results := results_id(project, record, arm)):
                runs.append(RecordedRun(project, record, role, run_part(arm.fingerprint), results))
    return runs


def forgotten_runs(project: Project, base: str, head: str | None) -> list[RecordedRun]:
    """Those that only history still has: in the branch's own commits, or in records that the base has deleted."""
    repo, folder = project.folder.tree.repo, project.folder.locate("comparisons")
    versions = deleted_before(repo, base, folder)
    if head and head != base:
        if not is_branch_whole(repo, base, head):
            repo.refuse_if_shallow("this change's own commits, which tell whose results these are")
        versions += written_since(repo, base, head, folder)
    runs = []
    for commit, path in versions:
        then = project.folder.at_commit(commit)
        file = then.relative(path)
        name, ending = posixpath.splitext(file.removeprefix("comparisons/"))
        if ending.lower() not in (".yaml", ".yml") or (resolved := then.file(file)) is None:
            continue
        document = read_document(then.tree.read(resolved, limits.YAML_BYTES + 1), file, Comparison)
        if document.value:
            runs += recorded_runs(Project(then, project.config), [Record(name, document.value, document.origin)])
    return runs


class KnownRuns:
    """Every run that a candidate could have copied.

    `merged` runs were checked or approved when they went in. `history` is read only once it is needed.
    """

    def __init__(
        self,
        tables: TableCache,
        merged: list[RecordedRun],
        proposed: list[RecordedRun],
        history: Callable[[], list[RecordedRun]] = list,
    ) -> None:
        self._tables, self._merged, self._proposed, self._read_history = tables, merged, proposed, history

    @cached_property
    def _history(self) -> list[RecordedRun]:
        return self._read_history()

    def stale(self, project: Project, record: Record, base: str | None = None) -> list[Finding]:
        """At most one error: the baseline's would only be the same clash, seen from its other side."""
        warnings = []
        for run in recorded_runs(project, [record]):
            origin = self.origin_of(run)
            if origin.original:
                return [_stale_results(run, origin.original, origin.cause, base)]
            if origin.unreadable:
                warnings.append(_not_compared(run, origin.unreadable))
        return warnings

    def shared_file(self, project: Project, record: Record) -> list[Finding]:
        """All that is asked of a merged record, in case it never went through a pull request."""
        plain = [other for other in self._merged if not other.is_excused and other.role == "candidate"]
        for run in recorded_runs(project, [record]):
            if run.is_excused or run.role != "candidate":
                continue
            for other in plain:
                if other.results == run.results and other.judge != run.judge:
                    return [_stale_results(run, other, _same_file(other), None)]
        return []

    def origin_of(self, run: RecordedRun) -> Provenance:
        own = [other for other in self._merged if _vouches_for(other, run)]
        if run.is_excused or any(other.results == run.results for other in own):
            return Provenance()
        terms = run.project.terms(run.task)
        if not self._needs_comparing(run, terms):
            return Provenance()

        # A declared rerun in the same change admits that the results are also another's.
        proposed = [other for other in self._proposed if not other.arm.reran]
        others = [other for other in [*self._merged, *proposed, *self._history] if other.judge != run.judge]
        for other in others:
            if other.results == run.results:
                return Provenance(other, _same_file(other))

        # Other tasks ask other questions, to which two judges may well give the same answers.
        tasks = run.project.config.settings.tasks
        related = {other.results: other for other in others if other.task == run.task or other.task not in tasks}
        unreadable = []
        for other in related.values():
            cases = self._copied_cases(run, other, terms)
            if cases is None:
                unreadable.append(other)
            elif cases:
                if any((self._copied_cases(run, earlier, terms) or 0) >= cases for earlier in own):
                    return Provenance()
                cause = f"on {cases:,} cases they are just what another judge said in {quote(other.arm.path)}"
                return Provenance(other, cause)
        return Provenance(unreadable=tuple(unreadable))

    def _needs_comparing(self, run: RecordedRun, terms: Terms) -> bool:
        """Whether any row lacks its judge's fingerprint."""
        with suppress(InvalidInputError):  # evaluating the record reports a file that cannot be read
            return bool(rows_of_unknown_origin(self._tables, run.file(terms), run.judge).any())
        return True

    def _copied_cases(self, run: RecordedRun, other: RecordedRun, terms: Terms) -> int | None:
        """None if the other run cannot be read, neither as the task is now nor as it was on that run's day."""
        try:
            file = run.file(terms)
            rows = rows_of_unknown_origin(self._tables, file, run.judge)
        except InvalidInputError:
            return 0
        with suppress(InvalidInputError):
            return copied_cases(self._tables, terms.task, file, rows, other.file(terms))
        if that_day := on_its_own_day(other.project, other.record):
            then = structs.replace(other, project=that_day.project, record=that_day.record)
            with suppress(InvalidInputError):
                return copied_cases(self._tables, terms.task, file, rows, then.file(terms))
        return None


def _same_file(other: RecordedRun) -> str:
    return f"{quote(other.record.name)} has the same file as its {other.role}, under {quote(other.judge)}"


def _vouches_for(merged: RecordedRun, run: RecordedRun) -> bool:
    comparison = merged.record.comparison
    # Advice merges whatever is wrong with it, so it vouches for nothing.
    if merged.judge != run.judge or comparison.phase != "qualification":
        return False
    # A waiver proves no run, so its results can be a baseline but never qualify its judge.
    return run.role == "baseline" or (merged.role == "candidate" and comparison.waiver is None)


def _stale_results(run: RecordedRun, original: RecordedRun, cause: str, base: str | None) -> Finding:
    record = run.record
    message = f"The {run.role}'s results come from a judge with other files or another model: {cause}."
    if original.record.name == record.name and original.role != run.role:
        judge = "judge that did not produce them"  # only the two arms clash, and either could be the wrong one
    else:
        judge = "edited judge" if run.role == "candidate" else "base's judge"
    pin = command("evalgate", "pin", record.name, *(["--base", base] if base else []))
    fix = (
        f"Run the {judge} again, then {'repeat this command' if record.is_draft else pin}. "
        "If a new run really gives the same results, have it write the judge's fingerprint into each row, "
        "or add `--reran`, which needs the same approval as a waiver."
    )
    return finding("stale-results", message, fix, record.origin.at(run.role, "fingerprint"))


def _not_compared(run: RecordedRun, unreadable: tuple[RecordedRun, ...]) -> Finding:
    names = listing(dict.fromkeys(other.record.name for other in unreadable))
    return skipped_check(
        f"whether the {run.role}'s results are a copy of earlier ones, of {names}",
        "those cannot be read",
        "Have your runner write the judge's fingerprint into each row, which shows whose they are.",
        run.record.origin.at(run.role),
    )

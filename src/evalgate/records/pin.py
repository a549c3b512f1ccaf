"""Works out a comparison's pins and fingerprints."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct, structs

from evalgate.config.fingerprint import JudgeState, run_part
from evalgate.config.workspace import Project
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.git.history import default_base, is_ancestor, named_commit
from evalgate.model.comparison import Arm, Pin, PoolPin
from evalgate.model.config import Record, Terms
from evalgate.model.findings import InvalidInputError, Place, errors
from evalgate.pool.files import can_use_pool, current_pin
from evalgate.pool.labels import Labels, read_labels
from evalgate.pool.store import LabelStore
from evalgate.records.active import active_judge
from evalgate.records.arrival import tip_of
from evalgate.records.baseline import judged_by, qualification_before_waiver, stored_baseline
from evalgate.records.provenance import KnownRuns, RecordedRun, forgotten_runs, recorded_runs, results_id
from evalgate.records.resolve import is_on_cases, pinned_blob, pinned_source
from evalgate.records.untracked import refuse_leftovers

Pinned = TypeVar("Pinned", bound=Pin)


class Pinner(Struct, frozen=True):
    project: Project
    base_commit: str | None
    # None until the base has an evalgate.yaml.
    base: Project | None
    # The `--base` that was given, which advised commands must repeat.
    base_option: str | None = None
    # For `run`, which has just written the results and judges them next. Reading them here too would only take time.
    trusts_results: bool = False

    @classmethod
    def against(cls, project: Project, revision: str | None) -> "Pinner":
        repo = project.folder.tree.repo
        commit = default_base(repo) if revision is None else named_commit(repo, revision, "--base")
        return cls(project, commit, project.at_commit(commit) if commit else None, revision)

    def is_merged(self, record: Record) -> bool:
        merged = self.base.config.records.get(record.name) if self.base else None
        return merged is not None and merged.comparison == record.comparison

    def open_records(self) -> Iterator[Record]:
        """Those that are new, edited or unpinned. The others are history, and stay as they are."""
        for record in self.project.config.records.values():
            comparison = record.comparison
            pins = [comparison.cases, *comparison.arms.values()] if comparison.candidate.path else []
            is_loose = comparison.phase == "qualification" and not all(pin.is_pinned for pin in pins)
            if is_loose or not self.is_merged(record):
                yield record

    def pin(self, record: Record, reran: bool) -> Record:
        """Refuses results that are another judge's or, with `reran`, marks them as a declared rerun."""
        comparison = record.comparison
        refuse_leftovers(self.project, comparison.task)
        judge = active_judge(self.project, comparison.task)

        candidate, cases = _by(comparison.candidate, judge), comparison.cases
        if candidate.path:
            self.project.folder.hash_together([candidate.path, self.project.terms(comparison.task).task.cases])
            candidate = self._pin_file(record, candidate.path, candidate, record.origin.at("candidate", "path"))
            cases = self._pin_cases(record)
        pinned = record.with_keys(candidate=_keeping_reran(comparison.candidate, candidate), cases=cases)
        if comparison.baseline:
            baseline = self._pin_baseline(record, comparison.baseline, judge, cases)
            pinned = pinned.with_keys(baseline=_keeping_reran(comparison.baseline, baseline))
        if not self.trusts_results:
            pinned = self._check_provenance(pinned, reran)
        return pinned.with_keys(pool=self._pin_pool(pinned))

    def _pin_pool(self, record: Record) -> PoolPin | None:
        terms = self.project.terms(record.comparison.task)
        if terms.task.pool is None or not can_use_pool(record.comparison):
            return None
        self.restore_labels(terms, record.comparison.candidate.fingerprint)
        return current_pin(self.project.folder, terms)

    def restore_labels(self, terms: Terms, fingerprint: str | None) -> LabelStore:
        """Puts back into the pool's label file whatever a revert or a discarded branch took along."""
        store = LabelStore(self.project, terms)
        merged: Labels = {}
        with suppress(InvalidInputError):  # a broken file must not block its own repair
            merged = read_labels(self.base.folder.source(store.file)) if self.base else {}
        store.restore(merged)
        store.recall_spent(fingerprint)
        return store

    def _pin_baseline(self, record: Record, arm: Arm, judge: JudgeState | None, cases: Pin) -> Arm:
        task = record.comparison.task
        if record.comparison.purpose == "system_comparison":
            return _by(self._pin_baseline_file(record, arm, cases), judge)
        old = active_judge(self.base, task) if self.base else None
        if self.base is None or old is None:
            return self._pin_baseline_file(record, arm, cases)

        before_waiver = qualification_before_waiver(self.base, task)
        wanted = before_waiver.comparison.candidate if before_waiver else judged_by(Arm(), old)
        if arm.fingerprint not in (None, wanted.fingerprint):
            is_judge_unchanged = judge is not None and judge.fingerprint == old.fingerprint
            if is_judge_unchanged and not before_waiver:  # the active judge, against an earlier one
                return self._pin_baseline_file(record, arm, cases)
            # Another change of judge has landed since, and these results are of the one that it replaced.
            if stored := stored_baseline(self.project, self.base, task):
                arm = structs.replace(arm, path=stored.path, rev=stored.rev, blob=stored.blob, columns=stored.columns)
        arm = self._pin_baseline_file(record, arm, cases)
        return structs.replace(
            arm, fingerprint=wanted.fingerprint, thresholds=wanted.thresholds, compose=wanted.compose
        )

    def _pin_file(self, record: Record, path: str, pin: Pinned, at: Place) -> Pinned:
        """A commit stays the pin if it is safe in the base. Anything else is pinned by its content."""
        folder = self.project.folder
        repo = folder.tree.repo
        if pin.rev is None:
            if pin.blob and folder.file(path) is None and repo.describe(pin.blob):
                return pin  # the file is gone, and Git still has it
            return structs.replace(pin, blob=tree_source(folder, path, at).key)

        blob, todays_blob = pinned_blob(folder, path, pin), folder.blob(path)
        if blob is None and pin.is_pinned and todays_blob:  # a squash merge took the commit
            return structs.replace(pin, rev=None, blob=todays_blob)
        blob = blob or pinned_source(folder, path, pin, at, record.name).key
        commit = repo.commit(pin.rev)
        if commit and (self.base_commit is None or is_ancestor(repo, commit, self.base_commit)):
            return structs.replace(pin, rev=commit)
        if pin.is_pinned and todays_blob:
            blob = todays_blob
        return structs.replace(pin, rev=None, blob=blob)

    def _pin_cases(self, record: Record) -> Pin:
        terms, pin = self.project.terms(record.comparison.task), record.comparison.cases
        folder, path = self.project.folder, terms.task.cases
        if pin.is_pinned and pinned_blob(folder, path, pin) != folder.blob(path):
            pin = Pin()
        return self._pin_file(record, path, pin, terms.task_origin.at("cases"))

    def _pin_baseline_file(self, record: Record, arm: Arm, cases: Pin) -> Arm:
        candidate, path = record.comparison.candidate, arm.path or ""
        is_overwritten = arm.path == candidate.path and arm.columns == candidate.columns
        if self.base and is_overwritten and not arm.rev and (blob := arm.blob or self.base.folder.blob(path)):
            return structs.replace(arm, blob=blob)
        if self.base and arm.blob:
            # The base's record holds, whatever is at the path now, as long as it covers today's cases.
            results = results_id(self.project, record, arm)
            for run in recorded_runs(self.base):
                if run.results == results and is_on_cases(self.project, run.record, cases):
                    return arm
        return self._pin_file(record, path, arm, record.origin.at("baseline", "path"))

    def _check_provenance(self, record: Record, reran: bool) -> Record:
        tables = TableCache()
        if reran:
            for run in recorded_runs(self.project, [record]):
                if self._known_runs(tables, record).origin_of(run).original:
                    record = record.with_keys(**{run.role: structs.replace(run.arm, reran=True)})
        if stale := errors(self._known_runs(tables, record).stale(self.project, record, self.base_option)):
            raise InvalidInputError(*stale)
        return record

    def _known_runs(self, tables: TableCache, record: Record) -> KnownRuns:
        unmerged = [other for other in self.project.config.records.values() if not self.is_merged(other)]
        is_protected = self.base is not None and active_judge(self.base, record.comparison.task) is not None
        stored = recorded_runs(self.project, unmerged)
        if not is_protected:
            unnamed = self._judge_without_model(record.comparison.task)
            stored = [run for run in stored if not (run.record.name == record.name and run.judge == unnamed)]

        def history() -> list[RecordedRun]:
            # What this record said before is history now, declared rerun or not.
            runs = [run for run in stored if run.record.name == record.name]
            if is_protected and self.base_commit:
                runs += forgotten_runs(self.project, self.base_commit, tip_of(self.project))
            return runs

        others = [run for run in stored if run.record.name != record.name]
        merged = recorded_runs(self.base) if self.base else []
        return KnownRuns(tables, merged, others + recorded_runs(self.project, [record]), history)

    def _judge_without_model(self, task: str) -> str | None:
        """Until a judge is adopted, naming its model for the first time does not make it another one."""
        state = active_judge(self.project, task)
        if state is None:
            return None
        return run_part(structs.replace(state, judge=structs.replace(state.judge, model=None)).fingerprint)


def _by(arm: Arm, state: JudgeState | None) -> Arm:
    return judged_by(arm, state) if state else arm


def _keeping_reran(old: Arm, new: Arm) -> Arm:
    """A declared rerun covers one file and one judge."""
    is_same_file = old.blob == new.blob and old.rev == new.rev
    is_same_judge = run_part(old.fingerprint or "") == run_part(new.fingerprint or "")
    return structs.replace(new, reran=old.reran and is_same_file and is_same_judge)

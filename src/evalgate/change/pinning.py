"""Works out a comparison's pins and fingerprints."""

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import Struct, structs

from evalgate.change.active import active_judge
from evalgate.change.baseline import covers, stored_baseline
from evalgate.change.claims import Claim, Ledger, claims_of, results_of
from evalgate.change.copies import copied_results
from evalgate.config.fingerprint import JudgeState, run_part
from evalgate.config.load import load_config
from evalgate.config.workspace import Project
from evalgate.evidence.sources import pinned_blob, pinned_source, tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.git.history import default_base, is_ancestor, named_commit
from evalgate.model.comparison import Arm, Pin, Role
from evalgate.model.config import SETTINGS_FILE, Record
from evalgate.model.findings import InvalidInputError, Place

Pinned = TypeVar("Pinned", bound=Pin)


class Pinner(Struct, frozen=True):
    project: Project
    base_commit: str | None
    # None until the base has an evalgate.yaml.
    base: Project | None

    @classmethod
    def against(cls, project: Project, revision: str | None) -> "Pinner":
        repo = project.folder.tree.repo
        commit = named_commit(repo, revision, "--base") if revision is not None else default_base(repo)
        folder = project.folder.at_commit(commit) if commit else None
        return cls(
            project, commit, Project(folder, load_config(folder)) if folder and folder.file(SETTINGS_FILE) else None
        )

    def open_records(self) -> Iterator[Record]:
        """Those that are new, edited or unpinned. The others are history, and stay as they are."""
        for name, record in self.project.config.records.items():
            comparison, merged = record.comparison, self.base.config.records.get(name) if self.base else None
            pins = [comparison.cases, *comparison.arms.values()] if comparison.candidate.path else []
            is_loose = comparison.phase == "qualification" and not all(pin.is_pinned for pin in pins)
            if merged is None or merged.comparison != comparison or is_loose:
                yield record

    def pin(self, record: Record, reran: bool) -> Record:
        comparison, at = record.comparison, record.origin.at
        judge = active_judge(self.project, comparison.task)
        pins: dict[str, Any] = {"candidate": _by(comparison.candidate, judge)}
        if path := comparison.candidate.path:
            pins["candidate"] = self._pin_file(record, path, pins["candidate"], at("candidate", "path"))
            pins["cases"] = self._pin_cases(record)
        if comparison.baseline:
            pins["baseline"] = self._baseline(record, comparison.baseline, judge, pins.get("cases", Pin()))
        for role, arm in comparison.arms.items():
            pins[role] = structs.replace(pins[role], reran=arm.reran and _run(arm) == _run(pins[role]))
        return self._vouched(structs.replace(record, comparison=structs.replace(comparison, **pins)), reran)

    def _baseline(self, record: Record, arm: Arm, judge: JudgeState | None, cases: Pin) -> Arm:
        task = record.comparison.task
        if record.comparison.purpose == "system_comparison":
            return _by(self._pin_baseline_file(record, arm, cases), judge)
        old = active_judge(self.base, task) if self.base else None
        if self.base and old and arm.fingerprint not in (None, old.fingerprint):
            if judge and judge.fingerprint == old.fingerprint:  # the active judge, against an earlier one
                return self._pin_baseline_file(record, arm, cases)
            # Another change of judge has landed since, and these results are of the one that it replaced.
            if stored := stored_baseline(self.project, self.base, task):
                arm = structs.replace(arm, path=stored.path, rev=stored.rev, blob=stored.blob, columns=stored.columns)
        return _by(self._pin_baseline_file(record, arm, cases), old)

    def _pin_file(self, record: Record, path: str, pin: Pinned, at: Place) -> Pinned:
        """A commit stays the pin if it is safe in the base. Anything else is pinned by its content."""
        folder = self.project.folder
        if pin.rev is None:
            is_gone = pin.blob and folder.file(path) is None and folder.tree.repo.describe(pin.blob)
            return pin if is_gone else structs.replace(pin, blob=tree_source(folder, path, at).key)
        blob, commit = pinned_blob(folder, path, pin), folder.tree.repo.commit(pin.rev)
        if blob is None and pin.is_pinned and (blob := folder.blob(path)):  # a squash merge took the commit
            return structs.replace(pin, rev=None, blob=blob)
        blob = blob or pinned_source(folder, path, pin, at, record.name).key
        if commit and (self.base_commit is None or is_ancestor(folder.tree.repo, commit, self.base_commit)):
            return structs.replace(pin, rev=commit)
        return structs.replace(pin, rev=None, blob=folder.blob(path) if pin.is_pinned and folder.file(path) else blob)

    def _pin_cases(self, record: Record) -> Pin:
        terms, pin = self.project.terms(record.comparison.task), record.comparison.cases
        path = terms.task.cases
        is_outdated = pin.is_pinned and pinned_blob(self.project.folder, path, pin) != self.project.folder.blob(path)
        return self._pin_file(record, path, Pin() if is_outdated else pin, terms.task_origin.at("cases"))

    def _pin_baseline_file(self, record: Record, arm: Arm, cases: Pin) -> Arm:
        candidate, path = record.comparison.candidate, arm.path or ""
        is_overwritten = (arm.path, arm.columns) == (candidate.path, candidate.columns)
        if self.base and is_overwritten and not arm.rev and (blob := arm.blob or self.base.folder.blob(path)):
            return structs.replace(arm, blob=blob)
        if self.base and arm.blob:
            # The base's record holds, whatever is at the path now, as long as it covers today's cases.
            results, merged = results_of(self.project, record, arm), self.base.config.records
            if any(
                c.results == results and covers(self.project, merged[c.record], cases) for c in claims_of(self.base)
            ):
                return arm
        return self._pin_file(record, path, arm, record.origin.at("baseline", "path"))

    def _vouched(self, record: Record, reran: bool) -> Record:
        """Refuses stale results or, with `reran`, marks the arms that would be."""
        earlier = [*self._own_claims(record), *(claims_of(self.base) if self.base else ())]
        ledger = Ledger(earlier, claims_of(self.project, [record]))
        for claim in claims_of(self.project, [record]) if reran else ():
            if ledger.rival(claim):
                record = _as_rerun(record, claim.role)
                ledger = Ledger(earlier, claims_of(self.project, [record]))
        if stale := list(ledger.stale(self.project, record)):
            raise InvalidInputError(*stale)
        copied = (
            list(copied_results(TableCache(), self.project, self.base, record.comparison.task, record))
            if self.base
            else []
        )
        if copied and not reran:
            raise InvalidInputError(*copied)
        return _as_rerun(record, "candidate") if copied else record

    def _own_claims(self, record: Record) -> Iterator[Claim]:
        """Until a judge is adopted, naming its model for the first time does not make it another one."""
        task = record.comparison.task
        judge, unnamed = active_judge(self.project, task), None
        if judge and judge.judge.model and not (self.base and active_judge(self.base, task)):
            unnamed = run_part(structs.replace(judge, judge=structs.replace(judge.judge, model=None)).fingerprint)
        return (claim for claim in claims_of(self.project) if (claim.record, claim.judge) != (record.name, unnamed))


def _as_rerun(record: Record, role: Role) -> Record:
    arm = structs.replace(record.comparison.arms[role], reran=True)
    return structs.replace(record, comparison=structs.replace(record.comparison, **{str(role): arm}))


def _run(arm: Arm) -> object:
    return arm.blob, arm.rev, run_part(arm.fingerprint or "")


def _by(arm: Arm, state: JudgeState | None) -> Arm:
    if state is None:
        return arm
    return structs.replace(
        arm, fingerprint=state.fingerprint, thresholds=state.judge.thresholds, compose=state.judge.compose
    )

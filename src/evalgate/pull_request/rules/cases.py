"""Rules on the cases: what an edit of them takes away, and which version a qualification is judged on."""

from contextlib import suppress

from msgspec import Struct, structs

from evalgate.config.checks import tests_applications
from evalgate.config.workspace import Project
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.layout import slice_column
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units, flag_partition_leaks
from evalgate.gate.readiness import check_readiness
from evalgate.git.history import ever_held
from evalgate.model.comparison import Pin
from evalgate.model.config import Record, Terms
from evalgate.model.findings import NOWHERE, Finding, InvalidInputError, Place, finding
from evalgate.model.requirement import slice_columns
from evalgate.model.source import Source
from evalgate.model.text import joined, listing, quote
from evalgate.pull_request.cases_diff import CaseEdit, CasesDiff, diff_cases
from evalgate.pull_request.change import Change
from evalgate.pull_request.loosening import loosened
from evalgate.pull_request.repair import ancestors
from evalgate.records.holdout import find_leaks
from evalgate.records.resolve import pinned_source

_NAMED_CASES = 5


class CasesReview(Struct, frozen=True):
    findings: list[Finding]
    # The edits that loosen nothing.
    edits: list[str] = []


def review_cases(tables: TableCache, change: Change, old: Terms | None, new: Terms) -> CasesReview:
    """Edited cases must be sound, must serve the next comparison, and loosen the gate if they take anything away."""
    if old and old.is_sealed:
        new = structs.replace(new, is_sealed=True)
    findings: list[Finding] = []
    try:
        source = tree_source(change.head.folder, new.task.cases, new.task_origin.at("cases"))
        old_slices = slice_columns(old.policy) if old else []
        after = read_cases(
            tables, source, new, findings, {f"slice:{name}": slice_column(new, name) for name in old_slices}
        )
        flag_partition_leaks(after, find_units(after, after.identity)[0])
    except InvalidInputError as error:
        return CasesReview(findings + error.findings)
    if findings:
        return CasesReview(findings)
    if old is None:
        return CasesReview(_obstacles(change.head, new, after))

    before = _read(tables, change.base, old)
    if before is None:
        message = f"The base's cases for {quote(old.name)} are broken. These are compared with the last sound version."
        findings.append(finding("base-broken", message, "", Place(new.task.cases), "warning"))
        before = _last_sound_cases(tables, change, old.name)
    findings += _new_obstacles(change, old, before, new, after)
    if before is None:
        return CasesReview(findings)

    diff = diff_cases(before, after, "score" in (old.task.kind, new.task.kind))
    findings += [_alteration(new, before, edit) for edit in diff.alterations]
    if new.is_sealed:
        findings += find_leaks(before, after)
    return CasesReview(findings, [f"has {edit.words} for {quote(new.name)}" for edit in diff.additions])


def _read(tables: TableCache, project: Project, terms: Terms) -> Cases | None:
    with suppress(InvalidInputError):
        return read_cases(tables, tree_source(project.folder, terms.task.cases, NOWHERE), terms, [])
    return None


def _last_sound_cases(tables: TableCache, change: Change, task: str) -> Cases | None:
    tried = set()
    for _, project in ancestors(change):
        terms = project.config.terms(task)
        if terms is None:
            continue
        version = project.folder.blob(terms.task.cases), repr(terms.task)
        if version not in tried and (cases := _read(tables, project, terms)):
            return cases
        tried.add(version)
    return None


def _obstacles(project: Project, terms: Terms, cases: Cases) -> list[Finding]:
    return check_readiness(terms, cases, tests_applications(terms.task, project.config.records_of(terms.name)))


def _new_obstacles(change: Change, old: Terms, before: Cases | None, new: Terms, after: Cases) -> list[Finding]:
    """What the base already lacks must not block a change that only starts to mend it."""
    obstacles = _obstacles(change.head, new, after)
    if not obstacles or before is None:
        return obstacles
    inherited = _obstacles(change.base, old, before)

    def is_inherited(item: Finding) -> bool:
        if item.count is None:
            return any(other.message == item.message for other in inherited)
        return any(other.code == item.code and (other.count or 0) >= item.count for other in inherited)

    return [item for item in obstacles if not is_inherited(item)]


def _alteration(terms: Terms, before: Cases, edit: CaseEdit) -> Finding:
    subject = f"task {quote(terms.name)}"
    if not terms.is_sealed:
        first = edit.rows[before.rows[edit.rows].argsort()[:_NAMED_CASES]]
        names = listing(dict.fromkeys(before.ids.texts(first)))
        if len(edit.rows) > _NAMED_CASES:
            subject += f", in cases such as {names}"
        else:
            subject += f", in {names}"
    return loosened(f"{subject}: {edit.words}", Place(terms.task.cases))


def on_the_bases_cases(tables: TableCache, change: Change, record: Record) -> tuple[Record, list[Finding]]:
    """A qualification is judged on the base's cases, so that a change cannot bring easier ones."""
    comparison = record.comparison
    old = change.base_terms(comparison.task)
    if old is None or comparison.phase != "qualification" or comparison.candidate.path is None:
        return record, []
    path = change.head.terms(comparison.task).task.cases
    try:
        pinned = pinned_source(change.head.folder, path, comparison.cases, NOWHERE, record.name)
    except InvalidInputError:  # evaluating the record reports it
        return record, []
    based = change.base.folder.source(old.task.cases)
    if based and based.key == pinned.key:
        return record, []

    at = record.origin.at("cases")
    repin = f"run the judges on any new cases, and run {change.command('pin', record.name)}."
    if change.head.terms(comparison.task).task.can_run:
        repin = f"and run {change.command('run', comparison.task)}."
    if based and _is_behind(change, path, pinned, based) and (since := _diff(tables, old, pinned, based)):
        if not since.words:
            return record, []
        message = f"The comparison is pinned to earlier cases. Since then, in the base: {joined(since.words)}."
        if since.needs_new_run:
            return record, [finding("cases-changed", message, f"Merge the base in, {repin}", at)]
        note = finding("cases-changed", f"{message} It is judged on the base's labels.", "", at, "note")
        return record.with_keys(cases=Pin(blob=based.key)), [note]

    diff = _diff(tables, old, based, pinned) if based else None
    differences = diff.words if diff else ["one of the two cannot be read as the base's task reads them"]
    if not differences:
        return record, []
    message = f"The comparison's cases differ from the base's. From the base's to its own: {joined(differences)}."
    fix = (
        f"If this change edits labels, land them first in a pull request of their own. Then merge the base in, {repin}"
    )
    return record, [finding("cases-changed", message, fix, at)]


def _is_behind(change: Change, path: str, pinned: Source, based: Source) -> bool:
    """Whether the change leaves the base's cases alone, and pins an earlier version of them."""
    if change.head.folder.blob(path) != based.key:
        return False
    repo = change.base.folder.tree.repo
    if ever_held(repo, change.base_commit, pinned.key):
        return True
    repo.refuse_if_shallow(f"the history of {quote(path)}")
    return False


def _diff(tables: TableCache, terms: Terms, before: Source, after: Source) -> CasesDiff | None:
    with suppress(InvalidInputError):
        old, new = read_cases(tables, before, terms, []), read_cases(tables, after, terms, [])
        return diff_cases(old, new, terms.task.kind == "score")
    return None

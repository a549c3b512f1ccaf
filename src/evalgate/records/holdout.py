"""Keeps a sealed holdout unseen: counts the looks at it, and finds cases that were moved into it."""

import posixpath
from contextlib import suppress

from evalgate.config.workspace import Project
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.cohort import in_phase
from evalgate.evidence.layout import results_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm, Comparison
from evalgate.model.config import Origin, Record, Terms, runs_folder
from evalgate.model.findings import NOWHERE, Finding, InvalidInputError, finding
from evalgate.model.report import Looks
from evalgate.model.task import ResultColumns
from evalgate.model.text import listing
from evalgate.records.own_day import on_its_own_day
from evalgate.records.provenance import results_id
from evalgate.records.resolve import as_run, pinned_source
from evalgate.stats.arrays import Mask, is_among


def sharing_units(cases: Cases, others: Cases, among: Mask) -> Mask:
    """The cases that have the id, the group or the input of one of the chosen others."""
    shared = others.traces.take(among).rows_of(cases.traces) >= 0
    if cases.groups and others.groups:
        shared |= others.groups.take(among).rows_of(cases.groups) >= 0
    own, theirs = cases.identity.get("input"), others.identity.get("input")
    if own and theirs:
        shared |= is_among(own.with_lf, theirs.with_lf[among]) & own.is_known
    return shared


def find_leaks(old: Cases, new: Cases) -> list[Finding]:
    leaked = in_phase(new, "qualification") & sharing_units(new, old, ~in_phase(old, "qualification"))
    before = len(new.table.findings)
    fix = "Move them back. A holdout takes only units that no one has tuned on."
    new.table.flag("holdout-leak", new.rows[leaked], "moved into the holdout from another partition", fix, noun="case")
    return new.table.findings[before:]


def count_looks(tables: TableCache, terms: Terms, holdout: Cases, projects: list[Project]) -> Looks:
    """The distinct candidates, among the stored comparisons, that have results on this holdout's units."""
    assert terms.policy.holdout
    seen: dict[object, str] = {}
    for project in projects:
        for stored in _records_on_same_cases(project, terms):
            record = as_run(project, stored)
            arm = record.comparison.candidate
            if arm.path is None:
                continue
            # New thresholds over the same scores are another look.
            candidate = results_id(project, record, arm) or record.name, arm.thresholds, arm.compose
            own_terms = project.config.terms(record.comparison.task) or terms
            if candidate not in seen and _has_looked(tables, project, record, own_terms, holdout):
                seen[candidate] = record.name
    return Looks(len(seen), terms.policy.holdout.max_looks, sorted(seen.values()))


def _records_on_same_cases(project: Project, terms: Terms) -> list[Record]:
    file = project.folder.file(terms.task.cases) or ""
    records = []
    for name, task in project.config.settings.tasks.items():
        if name == terms.name or project.folder.file(task.cases) == file:
            records += project.config.records_of(name) + _replaced_candidates(project, name)
    return records


def look_path(task: str, comparison: str, judge: str) -> str:
    """Where `run` keeps the results of a candidate that a later edit has replaced."""
    return f"{runs_folder(task)}/looks/{comparison}.{judge}.jsonl"


def look_files(project: Project, task: str) -> list[str]:
    return list(project.folder.match(f"{runs_folder(task)}/looks/*.jsonl"))


def _replaced_candidates(project: Project, task: str) -> list[Record]:
    records = []
    for path in look_files(project, task):
        comparison = Comparison(task, Arm(path=path, columns=ResultColumns(id="id")))
        records.append(Record(posixpath.basename(path).removesuffix(".jsonl"), comparison, Origin(path)))
    return records


def _has_looked(tables: TableCache, project: Project, record: Record, terms: Terms, holdout: Cases) -> bool:
    has_looked = _reaches(tables, project, record, terms, holdout)
    if has_looked is None and (that_day := on_its_own_day(project, record)):
        has_looked = _reaches(tables, that_day.project, that_day.record, that_day.terms, holdout)
        if not has_looked and that_day.terms.task.columns.id != terms.task.columns.id:
            has_looked = None  # the same cases may have had other ids
    if has_looked is None:
        return record.comparison.phase == "qualification"  # what cannot be read may well have looked
    return has_looked


def _reaches(tables: TableCache, project: Project, record: Record, terms: Terms, holdout: Cases) -> bool | None:
    """Whether the results cover any unit of the holdout. None if these terms cannot read the record's files."""
    comparison, sealed_now = record.comparison, in_phase(holdout, "qualification")
    with suppress(InvalidInputError):
        arm = comparison.candidate
        results = pinned_source(project.folder, arm.path or "", arm, NOWHERE, record.name)
        layout = {"id": results_layout(terms, record, "candidate")["id"]}
        ids = MappedTable(tables.table(results, wants(layout)), layout, []).ids
        if ((ids.rows_of(holdout.traces) >= 0) & sealed_now).any():
            return True
        cases = pinned_source(project.folder, terms.task.cases, comparison.cases, NOWHERE, record.name)
        then = read_cases(tables, cases, terms, [])
        return bool((sharing_units(holdout, then, ids.rows_of(then.traces) >= 0) & sealed_now).any())
    return None


def spent(looks: Looks, record: Record) -> list[Finding]:
    if looks.at_least <= looks.allowed:
        return []
    message = (
        f"At least {looks.at_least} candidates have been tried on this holdout ({listing(looks.comparisons)}), "
        f"and the policy allows {looks.allowed}."
    )
    fix = "In a pull request of its own, move the spent units to `development` and label new ones as `holdout`."
    return [finding("holdout-spent", message, fix, record.origin.at("candidate"))]

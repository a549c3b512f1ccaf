"""What a change does to one task's cases and terms."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, structs

from evalgate.change.active import active_record
from evalgate.change.both_terms import judge_alike
from evalgate.change.cases_diff import diff_cases
from evalgate.change.holdout import find_leaks
from evalgate.change.loosening import loosened, terms_loosenings
from evalgate.change.proposal import Proposal
from evalgate.change.trials import prepare
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.cohort import in_phase, population
from evalgate.evidence.layout import slice_column
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units, flag_partition_leaks
from evalgate.gate.admission import check_slices
from evalgate.gate.trial import run_trial
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, errors, finding, sealed
from evalgate.model.requirement import policy_requirements, slice_columns
from evalgate.model.text import quote


class TaskEdits(Struct):
    findings: list[Finding] = []
    # The edits that loosen nothing.
    edits: list[str] = []


def review_task(tables: TableCache, proposal: Proposal, old: Terms | None, new: Terms) -> TaskEdits:
    result = TaskEdits()
    if old and not judge_alike(old, new):
        result.edits.append(f"edits the policy or the settings of {quote(new.name)}")
        result.findings += _recheck_record(tables, proposal, old, new)
    if old:
        result.findings += terms_loosenings(old, new)
    # Other rules can read the same file differently, or ask for cases that it lacks.
    is_same = old and judge_alike(old, new) and old.task.cases == new.task.cases
    if not is_same or proposal.is_moved or proposal.touches(new.task.cases):
        _review_cases(tables, proposal, old, new, result)
    return result


def _review_cases(tables: TableCache, proposal: Proposal, old: Terms | None, new: Terms, result: TaskEdits) -> None:
    found: list[Finding] = []
    after: Cases | None = None
    try:
        source = tree_source(proposal.head.folder, new.task.cases, new.task_origin.at("cases"))
        sliced = {f"slice:{name}": slice_column(new, name) for name in (slice_columns(old.policy) if old else [])}
        after = read_cases(tables, source, new, found, sliced)
        flag_partition_leaks(after, find_units(after, after.identity)[0])
    except InvalidInputError as error:
        found += error.findings
    is_sealed = new.is_sealed or bool(old and old.is_sealed)
    result.findings += map(sealed, found) if is_sealed else found
    if after is None or found:
        return
    before = _base_cases(tables, proposal, old) if old else None
    inherited = {item.message for item in _idle_slices(old, before)} if old and before else set()
    result.findings += (item for item in _idle_slices(new, after) if item.message not in inherited)
    if old is None:
        return
    if before is None:
        message = f"The base's cases for {quote(old.name)} cannot be read, so the new ones were not compared with them."
        result.findings.append(finding("base-broken", message, "", Place(new.task.cases), "warning"))
        return
    diff = diff_cases(before, after, "score" in (old.task.kind, new.task.kind))
    result.findings += (
        loosened(f"task {quote(new.name)}: {words}", Place(new.task.cases)) for words in diff.alterations
    )
    result.edits += (f"has {words} for {quote(new.name)}" for words in diff.additions)
    if is_sealed:
        result.findings += find_leaks(before, after)


def _base_cases(tables: TableCache, proposal: Proposal, old: Terms) -> Cases | None:
    with suppress(InvalidInputError):
        return read_cases(tables, tree_source(proposal.base.folder, old.task.cases, Place()), old, [])
    return None


def _idle_slices(terms: Terms, cases: Cases) -> list[Finding]:
    """A misspelt slice would merge unnoticed, and then block every change of judge."""
    sliced = [item for item in policy_requirements(terms) if item.where or item.each]
    return check_slices(sliced, population(cases, in_phase(cases, "qualification"))) if sliced else []


def _recheck_record(tables: TableCache, proposal: Proposal, old: Terms, new: Terms) -> Iterator[Finding]:
    """Tells reviewers whether the new terms were cut to fit the judge that is running."""
    with suppress(InvalidInputError):
        if record := active_record(proposal.base, old.name):
            trial = prepare(tables, proposal.base, record)
            before, after = (run_trial(tables, structs.replace(trial, terms=terms)) for terms in (old, new))
            was, now = before.measured.replace("_", " "), after.measured.replace("_", " ")
            fate = f"stay {was}" if was == now else f"go from {was} to {now}"
            cause = "".join(f" {item.message}" for item in errors(after.findings)[:1])
            message = f"Under the edited rules, the active judge's record {quote(record.name)} would {fate}.{cause}"
            if was == "accepted" != now:
                fix = "That judge keeps running, and `evalgate audit` will report it until it meets the new rules."
                yield finding("record-rechecked", message, fix, new.policy_origin.at(), "warning")
            else:
                yield finding("record-rechecked", message, "", new.policy_origin.at(), "note")

"""Holds a change's comparison to the base's terms as well as to its own."""

from collections.abc import Iterator

from msgspec import structs

from evalgate.change.cases_diff import diff_cases
from evalgate.change.proposal import Proposal
from evalgate.change.trials import with_looks
from evalgate.evidence.cases import read_cases
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.trial import Trial, run_trial, seal
from evalgate.git.history import ever_held
from evalgate.model.config import Terms
from evalgate.model.decision import badness
from evalgate.model.findings import Finding, InvalidInputError, errors, finding
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.requirement import policy_requirements
from evalgate.model.source import Source
from evalgate.model.text import command, joined


def judge_alike(old: Terms, new: Terms) -> bool:
    """Whether both would judge any comparison the same."""
    unjudged = {"judge": None, "description": None, "audit": None, "blocks_on": None, "policy": None, "cases": None}
    return old.policy == new.policy and structs.replace(old.task, **unjudged) == structs.replace(new.task, **unjudged)


def run_under_both(tables: TableCache, proposal: Proposal, trial: Trial, old: Terms | None) -> ComparisonReport:
    sites = [proposal.head, proposal.base]
    if old and trial.sources and trial.record.comparison.phase == "qualification":
        trial = structs.replace(trial, findings=(*trial.findings, *_changed_cases(tables, proposal, trial, old)))
    report = run_trial(tables, with_looks(tables, trial, sites))
    if old and not judge_alike(old, trial.terms) and report.decision != "invalid_input" and policy_requirements(old):
        report = _worse(report, run_trial(tables, with_looks(tables, structs.replace(trial, terms=old), sites)))
    if any(terms and terms.is_sealed for terms in (old, trial.terms)):
        seal(report)
    return report


def _worse(own: ComparisonReport, based: ComparisonReport) -> ComparisonReport:
    """The worse of the two reports, with the other's requirements added where they differ."""
    based.task = own.task
    if based.decision == "invalid_input":
        also = " If the base itself is at fault, repair it in a pull request of its own first."
        based.findings = [
            structs.replace(item, message=f"Under the base's rules: {item.message}", fix=item.fix + also)
            for item in errors(based.findings)
        ]
    for requirement in based.requirements:
        requirement.source = "base_policy" if requirement.source == "policy" else requirement.source
    shown, other = (based, own) if badness(based.decision) > badness(own.decision) else (own, based)
    if shown.decision != "invalid_input":
        ruled = set(map(_ruling, shown.requirements))
        shown.requirements += (item for item in other.requirements if _ruling(item) not in ruled)
    return shown


def _ruling(item: RequirementReport) -> object:
    return item.metric, str(item.slice), item.rule, item.limit, item.basis, item.status


def _changed_cases(tables: TableCache, proposal: Proposal, trial: Trial, old: Terms) -> Iterator[Finding]:
    assert trial.sources
    own, based = trial.sources.cases, proposal.base.folder.source(old.task.cases)
    differences = _differences(tables, old, based, own) if based else ["the base's cannot be read"]
    if not differences:
        return
    repin = f"run the judges on any new cases, and run {command('evalgate', 'pin', trial.record.name)}."
    # Told from the base's side, labels that landed meanwhile would read as removed by this change.
    if based and _is_behind(proposal, trial, based):
        since = _differences(tables, old, own, based) or differences
        message = f"The comparison is pinned to earlier cases. Since then, in the base: {joined(since)}."
        fix = f"Merge the base in, {repin}"
    else:
        message = f"The comparison's cases differ from the base's. From the base's to its own: {joined(differences)}."
        fix = (
            "If this change edits labels, land them first in a pull request of their own. "
            f"Then merge the base in, {repin}"
        )
    yield finding("cases-changed", message, fix, trial.record.origin.at("cases"))


def _is_behind(proposal: Proposal, trial: Trial, based: Source) -> bool:
    """Whether the change leaves the base's cases alone, and pins an earlier version of them."""
    merged, pinned = proposal.head.folder.source(trial.terms.task.cases), trial.record.comparison.cases.blob
    if not (pinned and merged and merged.key == based.key):
        return False
    return ever_held(proposal.base.folder.tree.repo, proposal.base_commit, pinned)


def _differences(tables: TableCache, terms: Terms, before: Source, after: Source) -> list[str]:
    if before.key == after.key:
        return []
    try:
        old, new = (read_cases(tables, source, terms, []) for source in (before, after))
    except InvalidInputError:
        return ["one of the two cannot be read as the base's task reads them"]
    diff = diff_cases(old, new, terms.task.kind == "score")
    return diff.alterations + diff.additions

"""Holds a change's comparison to the base's terms as well as to its own."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import structs

from evalgate.change.cases_diff import diff_cases
from evalgate.change.proposal import Proposal
from evalgate.change.trials import with_looks
from evalgate.evidence.cases import read_cases
from evalgate.evidence.library import Library
from evalgate.gate.trial import Trial, run_trial, seal
from evalgate.model.decision import badness
from evalgate.model.findings import Finding, InvalidInputError, errors, finding
from evalgate.model.project import Terms
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.requirement import policy_requirements
from evalgate.model.text import command, joined


def judge_alike(old: Terms, new: Terms) -> bool:
    """Whether both would judge any comparison the same."""
    unjudged = {"judge": None, "description": None, "audit": None, "blocks_on": None, "policy": None, "cases": None}
    return old.policy == new.policy and structs.replace(old.task, **unjudged) == structs.replace(new.task, **unjudged)


def run_under_both(library: Library, proposal: Proposal, trial: Trial, old: Terms | None) -> ComparisonReport:
    sites = [proposal.head, proposal.base]
    if old and trial.sources and trial.record.comparison.phase == "qualification":
        trial = structs.replace(trial, findings=(*trial.findings, *_changed_cases(library, proposal, trial, old)))
    report = run_trial(library, with_looks(library, trial, sites))
    if old and not judge_alike(old, trial.terms) and report.decision != "invalid_input" and policy_requirements(old):
        report = _worse(report, run_trial(library, with_looks(library, structs.replace(trial, terms=old), sites)))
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


def _changed_cases(library: Library, proposal: Proposal, trial: Trial, old: Terms) -> Iterator[Finding]:
    assert trial.sources
    based = proposal.base.folder.source(old.task.cases)
    if based and based.key == trial.sources.cases.key:
        return
    differences = ["the base's cannot be read"]
    with suppress(InvalidInputError):
        if based:
            before = read_cases(library, based, old, [])
            differences = ["they cannot be read as the base's task reads them"]
            diff = diff_cases(before, read_cases(library, trial.sources.cases, old, []), old.task.kind == "score")
            differences = diff.alterations + diff.additions
    if differences:
        fix = (
            "If this change edits labels, land them first in a pull request of their own. Then merge the base in, "
            f"run the judges on any new cases, and run {command('evalgate', 'pin', trial.record.name)}."
        )
        message = f"The comparison's cases differ from the base's. From the base's to its own: {joined(differences)}."
        yield finding("cases-changed", message, fix, trial.record.origin.at("cases"))

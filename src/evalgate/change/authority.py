"""What a change must get past: the stricter of the base's settings and its own."""

from evalgate.change.proposal import Proposal
from evalgate.change.settle import LET_THROUGH, Item, Need, need
from evalgate.gate.rules import MOST_UNANSWERED
from evalgate.model.decision import Decision
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import quote


def override(proposal: Proposal) -> list[Need]:
    base = proposal.base.config
    return need(base, base.settings.override_approval_stage)


def task_item(proposal: Proposal, subject: str, decision: Decision, old: str | None, new: str | None) -> Item:
    """`old` and `new` name the task in the base and after the change, where it exists."""
    needs, settings = [], []
    for config, name in ((proposal.base.config, old), (proposal.head.config, new)):
        if name:
            settings.append(config.settings.tasks[name].blocks_on)
            terms = config.terms(name)
            needs += need(config, terms.policy.required_approval_stage) if terms else []
    return Item(subject, decision, needs, min(settings, key=list(LET_THROUGH).index))


def comparison_item(proposal: Proposal, report: ComparisonReport) -> Item:
    item = task_item(proposal, quote(report.name), report.decision, proposal.predecessor(report.task), report.task)
    item.report = report
    if report.waiver:
        item.needs += override(proposal)
    # `failure` forgives a lack of labels. A judge that gives no answers can never be shown to fail.
    if item.blocks_on == "failure" and any(map(_lacks_answers, report.requirements)):
        item.blocks_on = "unproven"
    return item


def _lacks_answers(requirement: RequirementReport) -> bool:
    gaps = max(requirement.candidate.errors, requirement.unanswered)
    return requirement.status == "inconclusive" and gaps > MOST_UNANSWERED * requirement.candidate.total

"""What each part of a change must get past: the stricter of the base's settings and its own."""

from evalgate.gate.rules import MOST_UNANSWERED
from evalgate.model.report import RequirementReport
from evalgate.model.task import BlocksOn
from evalgate.model.text import quote
from evalgate.pull_request.change import Change
from evalgate.pull_request.decide import (
    LET_THROUGH,
    Approval,
    Question,
    needs_override,
    override_approval,
    stage_approval,
    with_waiver,
)
from evalgate.pull_request.rules.judge import JudgeEdit
from evalgate.records.evaluate import Judgement


def of_loosening(change: Change) -> Question:
    return Question("the loosening", "accepted", _override(change))


def of_unqualified_judge(change: Change, edit: JudgeEdit) -> Question:
    approvals, blocks_on = _of_task(change, edit.task, edit.successor)
    return Question(f"the judge of {quote(edit.task)}", "rejected", approvals, blocks_on)


def of_comparison(change: Change, judgement: Judgement) -> Question | None:
    """None for a phase that is only advice."""
    comparison = judgement.record.comparison
    if comparison.phase != "qualification":
        return None
    approvals, blocks_on = _of_task(change, change.predecessors.get(comparison.task), comparison.task)
    if needs_override(judgement):
        approvals += _override(change)
    # `failure` forgives a lack of labels. A judge that gives no answers can never be shown to fail.
    requirements = judgement.evaluation.requirements if judgement.evaluation else []
    if blocks_on == "failure" and any(map(_lacks_answers, requirements)):
        blocks_on = "unproven"
    return Question(quote(judgement.record.name), with_waiver(judgement), approvals, blocks_on)


def _override(change: Change) -> tuple[Approval, ...]:
    """The base says who, so that a change cannot choose its own approver. Only the first adoption has no base."""
    has_gate = bool(change.base.config.origin.positions)
    return override_approval(change.base.config if has_gate else change.head.config)


def _of_task(change: Change, old: str | None, new: str | None) -> tuple[tuple[Approval, ...], BlocksOn]:
    """`old` and `new` name the task in the base and after the change, where it exists."""
    approvals: tuple[Approval, ...] = ()
    settings: list[BlocksOn] = []
    for config, name in ((change.base.config, old), (change.head.config, new)):
        if name is None:
            continue
        settings.append(config.settings.tasks[name].blocks_on)
        if terms := config.terms(name):
            approvals += stage_approval(config, terms.policy.required_approval_stage)
    return approvals, min(settings, key=list(LET_THROUGH).index)


def _lacks_answers(requirement: RequirementReport) -> bool:
    gaps = max(requirement.candidate.errors, requirement.unanswered)
    return requirement.status == "inconclusive" and gaps > MOST_UNANSWERED * requirement.candidate.total

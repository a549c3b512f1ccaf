"""From what was measured to what is decided: waivers, approvals and `blocks_on`."""

from collections.abc import Callable, Iterable

from msgspec import Struct, structs

from evalgate.model.config import Config
from evalgate.model.decision import EXIT_CODES, Decision, worst
from evalgate.model.findings import Finding
from evalgate.model.report import ApprovalReport, ComparisonReport, Report
from evalgate.model.reviews import Reviews
from evalgate.model.task import BlocksOn

# From the strictest.
LET_THROUGH: dict[BlocksOn, tuple[Decision, ...]] = {
    "unproven": (),
    "failure": ("inconclusive",),
    "nothing": ("inconclusive", "rejected"),
}


class Need(Struct, frozen=True):
    """An approval stage, as one version of evalgate.yaml defines it."""

    stage: str
    approvers: frozenset[str]
    required: int


class Item(Struct):
    """One thing that bears on the decision."""

    subject: str
    decision: Decision
    needs: list[Need] = []
    blocks_on: BlocksOn = "unproven"
    report: ComparisonReport | None = None


def need(config: Config, name: str | None) -> list[Need]:
    stage = config.settings.approval_stages.get(name or "")
    # A broken base may demand more approvals than it lists approvers, which must not block its repair.
    return [Need(name, frozenset(stage.logins), min(stage.required, len(stage.logins)))] if name and stage else []


def waive(report: ComparisonReport) -> None:
    """Whatever was measured stays on show, and stops nothing."""
    report.decision = "waived"
    report.findings = [structs.replace(f, severity="warning") if f.severity == "error" else f for f in report.findings]
    if report.candidate.path is None:
        report.measured = "inconclusive"


def settle(
    items: list[Item],
    comparisons: list[ComparisonReport],
    findings: Iterable[Finding],
    read_reviews: Callable[[], Reviews],
) -> Report:
    passing = [item for item in items if item.decision in ("accepted", "waived", *LET_THROUGH[item.blocks_on])]
    subjects: dict[Need, list[str]] = {}
    for item in passing:
        for needed in dict.fromkeys(item.needs):
            subjects.setdefault(needed, []).append(item.subject)
    reviews = read_reviews() if subjects else Reviews()
    approvals = {needed: _approval(needed, names, reviews) for needed, names in subjects.items()}

    # What is let through still needs its approvals, or failing would be the easier way in.
    binding = {id(item): item.decision for item in items}
    for item in passing:
        is_awaited = any(approvals[needed].status == "awaited" for needed in item.needs)
        binding[id(item)] = "awaiting_approval" if is_awaited else "accepted"
        if is_awaited and item.decision in ("accepted", "waived"):
            item.decision = "awaiting_approval"
        if item.report:
            item.report.decision = item.decision
    return Report(
        decision=worst(item.decision for item in items),
        exit_code=EXIT_CODES[worst(binding.values())],
        findings=list(dict.fromkeys(findings)),
        comparisons=comparisons,
        approvals=list(approvals.values()),
    )


def _approval(needed: Need, subjects: list[str], reviews: Reviews) -> ApprovalReport:
    eligible = needed.approvers - {(reviews.author or "").lower()}
    approved_by = sorted(eligible & {login.lower() for login in reviews.approved_by})
    is_given = len(approved_by) >= needed.required
    return ApprovalReport(
        stage=needed.stage,
        needed_for=subjects,
        approvers=sorted(eligible),
        required=needed.required,
        approved_by=approved_by,
        status="not_rechecked" if not reviews.rechecked else "given" if is_given else "awaited",
        unreadable=reviews.unreadable,
    )

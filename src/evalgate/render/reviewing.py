"""What a reviewer needs first: what the change is, and what to do about it."""

from evalgate.model.report import ComparisonReport, Report
from evalgate.model.text import command, joined, plural, quote
from evalgate.render.cases import WORSE_KINDS


def change_line(item: ComparisonReport) -> list[str]:
    """One paragraph, or none if nothing is known of the change."""
    sentences = []
    if edits := _edits(item):
        sentences.append(f"**Change:** {joined(edits)}.")
    if item.proposal:
        sentences.append(f"**The author's reason:** {quote(item.proposal, 300)}")
    return [" ".join(sentences)] if sentences else []


def _edits(item: ComparisonReport) -> list[str]:
    old = item.baseline.model if item.baseline else None
    new = item.candidate.model
    if old and new and old != new:
        return [f"model {quote(old, 60)} → {quote(new, 60)}"]
    return []


def reviewer_step(report: Report) -> str:
    if report.decision == "invalid_input":
        return "Wait until the author has put this right. Invalid input says nothing of the judge."
    if not report.gets_through:
        return _step_while_blocked(report)

    deciding = [item for item in report.comparisons if item.decides]
    steps = []
    if any(item.code == "policy-loosened" for item in report.findings):
        steps.append("Decide whether each loosening in the warning is justified, which the gate cannot tell.")
    if any(item.waiver for item in deciding):
        steps.append("Decide whether the waiver's reason justifies a judge that is not proven.")
    elif report.decision in ("rejected", "inconclusive"):
        steps.append("The check does not stop this change, so decide whether it should go in all the same.")
    if reading := _cases_to_read(deciding):
        steps.append(reading)
    if any(item.status == "awaited" for item in report.approvals):
        steps.append("Approve only if you agree.")
    return " ".join(steps) or "Review the change as usual."


def _step_while_blocked(report: Report) -> str:
    if report.decision == "inconclusive":
        return "Wait for the author's next step. What is not proven yet may be a good judge or a bad one."
    if any(item.decides and item.changes and item.changes.cases for item in report.comparisons):
        return "Wait for a better judge. If the author doubts the labels, read the listed cases."
    return "Wait until the author has qualified the judge."


def _cases_to_read(deciding: list[ComparisonReport]) -> str:
    worse: dict[str, int] = {}
    for item in deciding:
        # A sealed holdout lists no case.
        if item.changes and any(case.kind in WORSE_KINDS for case in item.changes.cases):
            worse[item.name] = sum(item.changes.counts.get(kind, 0) for kind in WORSE_KINDS)
    if not worse:
        return ""
    where = "under “What changed”"
    if len(worse) == 1:
        where += f" or with {command('evalgate', 'cases', *worse)}"
    return f"Read the {plural(sum(worse.values()), 'case')} that got worse, {where}, and decide whether to accept that."

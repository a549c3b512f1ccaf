"""What a reviewer needs first: what the change is, and what to do about it."""

from evalgate.model.report import ArmReport, ComparisonReport, JudgeDifference, Report
from evalgate.model.text import command, listing, plural, quote
from evalgate.render.blocks import first_few
from evalgate.render.cases import WORSE_KINDS

_READABLE_CASES = 30


def change_line(report: Report, item: ComparisonReport | None) -> list[str]:
    """Of one comparison, or else of the whole change. One paragraph, or none if there is nothing to tell."""
    judges = report.change.judges if report.change else []
    if item is None:
        edits = [f"in {quote(judge.task, 60)}, {_edit_words(judge)}" for judge in judges]
    else:
        edits = [_edit_words(judge) for judge in judges if judge.task == item.task and item.decides]
        edits = edits or _models_compared(item)
    sentences = []
    if edits:
        sentences.append(f"**Change:** {'; '.join(first_few(edits, 3))}.")
    if item and item.proposal:
        sentences.append(f"**The author's reason:** {quote(item.proposal, 300)}")
    return [" ".join(sentences)] if sentences else []


def _edit_words(judge: JudgeDifference) -> str:
    parts = []
    if judge.old_model != judge.new_model:
        parts.append(_model_words(judge.old_model, judge.new_model))
    edited = [*judge.files, *(f"judge.{key}" for key in judge.settings if key != "model")]
    if edited:
        parts.append(f"edits to {listing(edited, most=4)}")
    return ", and ".join(parts)


def _models_compared(item: ComparisonReport) -> list[str]:
    """Outside a pull request, only the comparison and its rows tell of the change."""
    if item.baseline is None:
        return []
    old, new = _model(item.baseline), _model(item.candidate)
    return [_model_words(old, new)] if old and new and old != new else []


def _model(arm: ArmReport) -> str | None:
    if arm.model is None and arm.figures and len(arm.figures.models) == 1:
        return arm.figures.models[0]
    return arm.model


def _model_words(old: str | None, new: str | None) -> str:
    return "model " + " → ".join(quote(model, 60) if model else "unnamed" for model in (old, new))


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
    if labels := sum(item.pool.new_labels or 0 for item in deciding if item.pool):
        steps.append(f"Spot-check the {plural(labels, 'pool label')} that this change brings.")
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
    total = sum(worse.values())
    which = "the" if total <= _READABLE_CASES else "some of the"
    return f"Read {which} {plural(total, 'case')} that got worse, {where}, before you approve."

"""The decision, the one reason for it, and what to do next."""

from msgspec import Struct

from evalgate.model.comparison import FALLS_SHORT
from evalgate.model.decision import Decision, badness
from evalgate.model.findings import Finding, errors
from evalgate.model.report import ApprovalReport, ComparisonReport, Report
from evalgate.model.text import command, joined, listing, quote
from evalgate.render.blocks import Alert, Tone, first_few
from evalgate.render.diagnostics import location
from evalgate.render.movement import movement
from evalgate.render.next_step import next_step
from evalgate.render.reasons import deciding_requirement, fault, reason
from evalgate.render.regressions import rate_regressions, regressions

BADGES: dict[Decision, tuple[str, str]] = {
    "accepted": ("✅", "Accepted"),
    "waived": ("🟠", "Waived"),
    "awaiting_approval": ("⏳", "Awaiting approval"),
    "inconclusive": ("🟡", "Not proven yet"),
    "rejected": ("❌", "Rejected"),
    "invalid_input": ("⛔", "Invalid input"),
}
DECISION_TONES: dict[Decision, Tone] = {
    "accepted": "good",
    "waived": "unsure",
    "awaiting_approval": "accent",
    "inconclusive": "unsure",
    "rejected": "bad",
    "invalid_input": "bad",
}
_ALERTS = {
    "policy-loosened": "**This change loosens the gate.**",
    "record-rechecked": "**Today's judge does not meet the new rules.**",
    "other-judge": "**This says nothing of the judge as it is now.**",
}


class Headline(Struct, frozen=True):
    decision: Decision
    subject: str
    reason: str
    next: str = ""
    # What it tells of, so that the rest of the page need not say it again.
    comparison: ComparisonReport | None = None
    finding: Finding | None = None

    @property
    def title(self) -> str:
        return f"{' '.join(BADGES[self.decision])}: {self.subject}"

    @property
    def tone(self) -> Tone:
        return DECISION_TONES[self.decision]


def by_urgency(report: Report) -> list[ComparisonReport]:
    return sorted(report.comparisons, key=lambda item: (not item.decides, -badness(item.decision)))


def report_headline(report: Report) -> Headline:
    faults = errors(report.findings)
    unqualified = [item for item in faults if item.code == "unqualified-change"]
    invalid = [item for item in faults if item.code != "unqualified-change"]
    if report.decision == "rejected" and unqualified:
        first = unqualified[0]
        subject = "the judge changed, and nothing qualifies it"
        return Headline("rejected", subject, first.message, first.fix, finding=first)
    if report.decision != "rejected" and invalid:
        return _invalid(invalid, "the change has a fault" if report.comparisons else "nothing was judged")

    deciding = [item for item in by_urgency(report) if item.decides and item.decision == report.decision]
    if len(deciding) > 1 and report.decision == "accepted":
        return _all_accepted_headline(deciding)
    if deciding:
        return comparison_headline(deciding[0], report)
    if report.change and report.change.touches_nothing:
        return Headline("accepted", "nothing to judge", "This change touches no judge, policy, case or comparison.")
    return _edit_headline(report)


def _all_accepted_headline(items: list[ComparisonReport]) -> Headline:
    subject = (
        "both comparisons meet the policy" if len(items) == 2 else f"all {len(items):,} comparisons meet the policy"
    )
    worse = [item for item in items if regressions(item)]
    if len(worse) == 1:
        subject += f", but {quote(worse[0].name, 60)} {_shortfalls(worse[0])}"
    elif worse:
        subject += f", but {listing((item.name for item in worse), most=3)} do worse than what they replace"
    return Headline("accepted", subject, "Every requirement is met.")


def _shortfalls(item: ComparisonReport) -> str:
    """The gravest two are what a title has room for. The numbers follow below it."""
    return joined(regressions(item)[:2])


def _edit_headline(report: Report) -> Headline:
    """For a decision that no comparison accounts for."""
    subject = "the judge does not change"
    if any(item.code == "policy-loosened" for item in report.findings):
        subject = "this change loosens the gate"
    needs = "It needs no qualification."
    if any(item.decides for item in report.comparisons):
        needs = "Only the loosening needs approval."
    return Headline(report.decision, subject, _edits(report) + needs, approval_step(report))


def _edits(report: Report) -> str:
    if not (report.change and report.change.edits):
        return ""
    return f"This change {joined(first_few(report.change.edits, 5))}. "


def _invalid(faults: list[Finding], subject: str, item: ComparisonReport | None = None) -> Headline:
    first, *others = faults
    told = first.message
    if first.file:
        told = f"{quote(location(first))}: {told}"
    if len(others) == 1:
        told += " There is 1 more problem below."
    elif others:
        told += f" There are {len(others):,} more problems below."
    return Headline("invalid_input", subject, told, first.fix, item, first)


def comparison_headline(item: ComparisonReport, report: Report) -> Headline:
    name = quote(item.name, 60)
    if item.decision == "invalid_input":
        return _invalid(errors(item.findings), f"{name} gets no score", item)
    if item.waiver:
        return _waiver_headline(item, report)
    requirement = deciding_requirement(item)
    assert requirement
    told = _measurement(item)
    if item.measured != "accepted":
        return Headline(item.decision, f"{name} {fault(item, requirement)}", told, next_step(item, requirement), item)
    step = "" if item.decision == "accepted" else approval_step(report)
    subject = f"{name} meets the policy"
    if shortfalls := _shortfalls(item):
        subject += f", but {shortfalls}"
    return Headline(item.decision, subject, told, step, item)


def _waiver_headline(item: ComparisonReport, report: Report) -> Headline:
    qualify = command("evalgate", "new", item.task, "--candidate", "RESULTS")
    if item.can_run:
        qualify = command("evalgate", "run", item.task)
    step = approval_step(report)
    if not step:
        step = f"Qualify this judge with {qualify}. `evalgate audit` reports a judge that has no qualification."
    elif item.waiver == FALLS_SHORT and _more_answers_could_qualify(item):
        step = f"To qualify it with no waiver, run {qualify}. Or, if it cannot wait: {step}"
    subject = f"{quote(item.name, 60)} goes in unqualified"
    return Headline(item.decision, subject, _edits(report) + _measurement(item), step, item)


def _more_answers_could_qualify(item: ComparisonReport) -> bool:
    """The record of a restored judge has no answers on cases that came later, nor on the pool."""
    return item.measured == "invalid_input" or (item.measured == "inconclusive" and item.can_run)


def _measurement(item: ComparisonReport) -> str:
    if requirement := deciding_requirement(item):
        sentences = [reason(item, requirement), movement(item)]
        if item.measured == "accepted":
            sentences.append(rate_regressions(item))
        return " ".join(filter(None, sentences))
    if item.candidate.path:
        return "Its evidence is not sound, so nothing was measured."
    return "Nothing was measured."


def approval_step(report: Report) -> str:
    return " ".join(_awaited(item) for item in report.approvals if item.status == "awaited")


def _awaited(item: ApprovalReport) -> str:
    if item.any_writer:
        return (
            "Get an approving review of the latest commit from one other person with write access. "
            + (f"{item.unreadable} " if item.unreadable else "")
            + "If you work alone, add `override_approval_stage: nobody` to `evalgate.yaml`. That line needs an "
            "approval too, so push it straight to the default branch, or merge it past this check once."
        )
    lacking = item.required - len(item.approved_by)
    people = listing((login for login in item.approvers if login not in item.approved_by), last="or")
    if item.required > len(item.approvers):
        return (
            f"Stage {quote(item.stage)} has too few approvers besides the author. "
            "Have someone else open this pull request."
        )
    reviews = "an approving review" if lacking == 1 else f"{lacking} approving reviews"
    asking = f"Get {reviews} of the latest commit from {people} (stage {quote(item.stage)})."
    return f"{asking} {item.unreadable or ''}".strip()


def is_alert(item: Finding) -> bool:
    return item.code in _ALERTS and item.severity == "warning"


def alerts(report: Report) -> list[Alert]:
    """What a reviewer must see before any number."""
    waivers = [
        f"{quote(item.name, 60)}: {quote(item.waiver.reason, 300)}"
        + (f" (expires {item.waiver.expires})" if item.waiver.expires else "")
        for item in report.comparisons
        if item.waiver
    ]
    leads = {"**A waiver lets a judge through unqualified.**": waivers}
    for item in filter(is_alert, report.findings):
        leads.setdefault(_ALERTS[item.code], []).append(f"{item.message} {item.fix}".strip())
    return [Alert(lead, first_few(items, 20)) for lead, items in leads.items() if items]


def asides(report: Report) -> list[str]:
    """Facts about the decision as a whole."""
    told = []
    if report.decision in ("inconclusive", "rejected") and report.gets_through:
        told.append(
            f"The task's `blocks_on` lets this through{', once it is approved' if report.exit_code else ''}. "
            f"{approval_step(report)}"
        )
    for item in report.approvals:
        stage = "write access" if item.any_writer else f"stage {quote(item.stage)}"
        if item.status == "given":
            told.append(f"Approved by {listing(item.approved_by)} ({stage}).")
        elif item.status == "not_rechecked":
            whose = "by another person" if item.any_writer else f"of {stage}"
            told.append(f"The approval {whose} belongs to the pull request, and is not checked again here.")
    return list(dict.fromkeys(told))

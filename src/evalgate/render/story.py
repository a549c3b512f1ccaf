"""The decision, the one reason for it, and what to do next."""

from msgspec import Struct

from evalgate.model.decision import Decision, badness
from evalgate.model.findings import Finding, errors
from evalgate.model.report import ApprovalReport, ComparisonReport, Report
from evalgate.model.text import command, joined, listing, plural, quote
from evalgate.render.blocks import Alert, first_few
from evalgate.render.diagnostics import location
from evalgate.render.reasons import deciding_requirement, fault, movement, next_step, reason

BADGES: dict[Decision, tuple[str, str]] = {
    "accepted": ("✅", "Accepted"),
    "waived": ("🟠", "Waived"),
    "awaiting_approval": ("⏳", "Awaiting approval"),
    "inconclusive": ("🟡", "Not proven yet"),
    "rejected": ("❌", "Rejected"),
    "invalid_input": ("⛔", "Invalid input"),
}
_ALERTS = {
    "policy-loosened": "**This change loosens the gate.**",
    "record-rechecked": "**Today's judge does not meet the new rules.**",
    "other-judge": "**This says nothing of the judge as it is now.**",
}


class Story(Struct, frozen=True):
    decision: Decision
    subject: str
    reason: str
    next: str = ""

    @property
    def title(self) -> str:
        return f"{' '.join(BADGES[self.decision])}: {self.subject}"


def by_urgency(report: Report) -> list[ComparisonReport]:
    return sorted(report.comparisons, key=lambda item: (not item.decides, -badness(item.decision)))


def report_story(report: Report) -> Story:
    deciding = [item for item in by_urgency(report) if item.decides and item.decision == report.decision]
    refusals = [
        item
        for item in errors(report.findings)
        if (item.code == "unqualified-change") == (report.decision == "rejected")
    ]
    loosens = any(item.code == "policy-loosened" for item in report.findings)
    if refusals and report.decision == "rejected":
        return Story("rejected", "the judge changed, and nothing qualifies it", refusals[0].message, refusals[0].fix)
    if refusals:
        return _invalid(refusals, "nothing was judged" if not report.comparisons else "the change has a fault")
    if len(deciding) == 1 or (deciding and report.decision != "accepted"):
        return comparison_story(deciding[0], report)
    if deciding:
        return Story("accepted", f"all {len(deciding):,} comparisons meet the policy", "Every requirement is met.")
    if report.change and report.change.touches_nothing:
        return Story("accepted", "nothing to judge", "This change touches no judge, policy, case or comparison.")
    subject = "this change loosens the gate" if loosens else "the judge does not change"
    has_qualification = any(item.decides for item in report.comparisons)
    rest = "Only the loosening needs approval." if has_qualification else "It needs no qualification."
    return Story(report.decision, subject, _edits(report) + rest, approval_step(report))


def _edits(report: Report) -> str:
    edits = report.change.edits if report.change else []
    return f"This change {joined(first_few(edits, 5))}. " if edits else ""


def _invalid(found: list[Finding], subject: str, lead: str = "") -> Story:
    first = found[0]
    where = f"{quote(location(first))}: " if first.file else ""
    others = (
        f" There {'is' if len(found) == 2 else 'are'} {plural(len(found) - 1, 'more problem')} below."
        if found[1:]
        else ""
    )
    return Story("invalid_input", subject, f"{lead}{where}{first.message}{others}", first.fix)


def comparison_story(item: ComparisonReport, report: Report) -> Story:
    name = quote(item.name, 60)
    if item.decision == "invalid_input":
        return _invalid(errors(item.findings), f"{name} gets no score")
    requirement = deciding_requirement(item)
    told = " ".join(filter(None, [reason(item, requirement), movement(item)])) if requirement else ""
    if item.waiver:
        told = told or (
            "Its evidence is not sound, so nothing was measured." if item.candidate.path else "Nothing was measured."
        )
        qualify = command("evalgate", "new", item.task, "--candidate", "RESULTS")
        step = (
            approval_step(report)
            or f"Qualify this judge with {qualify}. `evalgate audit` reports a judge that has no qualification."
        )
        return Story(item.decision, f"{name} goes in unqualified", _edits(report) + told, step)
    assert requirement
    if item.measured == "accepted":
        return Story(
            item.decision,
            f"{name} meets the policy",
            told,
            approval_step(report) if item.decision != "accepted" else "",
        )
    return Story(item.decision, f"{name} {fault(item, requirement)}", told, next_step(item, requirement))


def approval_step(report: Report) -> str:
    return " ".join(_awaited(item) for item in report.approvals if item.status == "awaited")


def _awaited(item: ApprovalReport) -> str:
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
        if item.status == "given":
            told.append(f"Approved by {listing(item.approved_by)} (stage {quote(item.stage)}).")
        elif item.status == "not_rechecked":
            told.append(
                f"The approval of stage {quote(item.stage)} belongs to the pull request, and is not checked again here."
            )
    return list(dict.fromkeys(told))

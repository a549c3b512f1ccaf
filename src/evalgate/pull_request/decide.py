"""From what was measured to what is decided: waivers, approvals and `blocks_on`."""

from collections.abc import Callable

from msgspec import Struct

from evalgate.model.config import Config
from evalgate.model.decision import EXIT_CODES, Decision, worst
from evalgate.model.report import ApprovalReport
from evalgate.model.reviews import Reviews
from evalgate.model.task import NOBODY, BlocksOn
from evalgate.records.evaluate import Judgement

# From the strictest.
LET_THROUGH: dict[BlocksOn, tuple[Decision, ...]] = {
    "unproven": (),
    "failure": ("inconclusive",),
    "nothing": ("inconclusive", "rejected"),
}


class Approval(Struct, frozen=True):
    """What one version of evalgate.yaml asks for. With no `approvers`, anyone with write access may give it."""

    stage: str
    approvers: frozenset[str] | None
    required: int


ANOTHER_WRITER = Approval("another writer", None, 1)


class Question(Struct, frozen=True):
    """One thing that bears on the decision: a comparison, a loosening, or a judge that nothing qualifies."""

    subject: str
    measured: Decision
    approvals: tuple[Approval, ...] = ()
    blocks_on: BlocksOn = "unproven"

    @property
    def may_pass(self) -> bool:
        return self.measured in ("accepted", "waived", *LET_THROUGH[self.blocks_on])


class Decided(Struct, frozen=True):
    decision: Decision
    exit_code: int
    answers: dict[Question, Decision]
    approvals: list[ApprovalReport]


def stage_approval(config: Config, name: str | None) -> tuple[Approval, ...]:
    stage = config.settings.approval_stages.get(name) if name else None
    if name is None or stage is None:
        return ()
    return (Approval(name, frozenset(stage.logins), stage.required),)


def override_approval(config: Config) -> tuple[Approval, ...]:
    """Nobody loosens the gate or waives it alone, unless the settings say just that."""
    name = config.settings.override_approval_stage
    if approval := stage_approval(config, name):
        return approval
    return () if name == NOBODY else (ANOTHER_WRITER,)


def needs_override(judgement: Judgement) -> bool:
    """A declared rerun is taken on trust, as a waiver is."""
    comparison = judgement.record.comparison
    return comparison.waiver is not None or any(arm.reran for arm in comparison.arms.values())


def with_waiver(judgement: Judgement) -> Decision:
    return "waived" if judgement.record.comparison.waiver else judgement.measured


def decide(questions: list[Question], read_reviews: Callable[[], Reviews]) -> Decided:
    # What is let through still needs its approvals, or failing would be the easier way in.
    subjects: dict[Approval, list[str]] = {}
    for question in questions:
        if question.may_pass:
            for approval in dict.fromkeys(question.approvals):
                subjects.setdefault(approval, []).append(question.subject)
    reviews = read_reviews() if subjects else Reviews()
    approvals = {approval: _approval_report(approval, names, reviews) for approval, names in subjects.items()}

    answers: dict[Question, Decision] = {}
    binding: list[Decision] = []
    for question in questions:
        answers[question] = question.measured
        if not question.may_pass:
            binding.append(question.measured)
        elif any(approvals[approval].status == "awaited" for approval in question.approvals):
            binding.append("awaiting_approval")
            if question.measured in ("accepted", "waived"):
                answers[question] = "awaiting_approval"
    return Decided(worst(answers.values()), EXIT_CODES[worst(binding)], answers, list(approvals.values()))


def _approval_report(approval: Approval, subjects: list[str], reviews: Reviews) -> ApprovalReport:
    author = {(reviews.author or "").lower()}
    approving = {login.lower() for login in reviews.approved_by} - author
    unreadable = reviews.unreadable
    if approval.approvers is not None:
        approving &= approval.approvers
    elif reviews.writers is not None:
        approving &= {login.lower() for login in reviews.writers}
        unreadable = unreadable or reviews.writers_unreadable

    is_given = len(approving) >= approval.required
    return ApprovalReport(
        stage=approval.stage,
        needed_for=subjects,
        approvers=sorted((approval.approvers or frozenset()) - author),
        any_writer=approval.approvers is None,
        required=approval.required,
        approved_by=sorted(approving),
        status="not_rechecked" if not reviews.rechecked else "given" if is_given else "awaited",
        unreadable=unreadable,
    )

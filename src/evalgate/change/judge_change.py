"""Whether a change alters a protected judge, and which comparison speaks for the new one."""

from dataclasses import dataclass

from evalgate.change.active import active_judge
from evalgate.change.proposal import Proposal
from evalgate.config.fingerprint import JudgeState, read_judge, run_part
from evalgate.git.folder import Folder
from evalgate.model.comparison import Arm
from evalgate.model.findings import Finding, InvalidInputError, finding
from evalgate.model.project import Record
from evalgate.model.text import command, joined, listing, quote


@dataclass(frozen=True)
class JudgeChange:
    # The task's name in the base, and after the change.
    task: str
    successor: str | None
    old: JudgeState
    new: JudgeState | None
    edits: list[str]

    def objection(self, record: Record) -> str | None:
        """Why the comparison does not speak for this change; None if it does."""
        comparison = record.comparison
        if comparison.purpose != "evaluator_comparison":
            return "compares systems, not judges"
        if comparison.phase != "qualification":
            return f"is of phase `{comparison.phase}`, which is only advice"
        if self.new is None or comparison.candidate.fingerprint is None:
            return "does not say which judge its candidate is"
        if run_part(comparison.candidate.fingerprint) != run_part(self.new.fingerprint):
            return "has results from another judge, such as the one before the last edit"
        if comparison.waiver and comparison.candidate.fingerprint == self.new.fingerprint:
            return None
        if not _is(comparison.candidate, self.new):
            return "reads its results with other thresholds or another `compose` than the task's judge"
        if comparison.baseline and not _is(comparison.baseline, self.old):
            return "has a baseline that is not the base's judge"
        return None


def _is(arm: Arm, state: JudgeState) -> bool:
    return (arm.fingerprint, arm.thresholds, arm.compose) == (
        state.fingerprint,
        state.judge.thresholds,
        state.judge.compose,
    )


def protected_judge(proposal: Proposal, task: str) -> JudgeState | None:
    try:
        return active_judge(proposal.base, task)
    except InvalidInputError:  # a file with a protected key is broken in the base, and may be repaired
        return None


def find_judge_change(proposal: Proposal, task: str) -> JudgeChange | None:
    old, successor = protected_judge(proposal, task), proposal.successors.get(task)
    if old is None:
        return None
    new = active_judge(proposal.head, successor) if successor else None
    # The base's own list is read on the merged tree too, so that editing the list hides nothing.
    listed = read_judge(Folder(proposal.head.folder.tree, proposal.base.folder.root), old.judge).contents
    is_carried = new is not None and new.contents == old.contents  # the files moved with evalgate.yaml
    paths = {
        path
        for path in {*old.contents, *listed}
        if listed.get(path) != old.contents.get(path) and (path in listed or not is_carried)
    }
    settings = []
    if new:
        paths |= {
            path
            for path in {*old.contents, *new.contents}
            if old.contents.get(path) != new.contents.get(path)
        }
        settings = [
            key
            for key in ("model", "thresholds", "compose")
            if getattr(old.judge, key) != getattr(new.judge, key)
        ]
    if old.unmatched:  # repairing a dead entry brings in files that the base could not see
        paths &= old.contents.keys()
    edits = ([listing(sorted(paths), most=4)] if paths else []) + [f"its `{key}`" for key in settings]
    return JudgeChange(task, successor, old, new, edits) if edits else None


def unqualified(proposal: Proposal, change: JudgeChange, records: list[Record]) -> Finding:
    message = (
        f"The judge of {quote(change.task)} changed ({joined(change.edits)}), "
        "and no comparison in this change qualifies it."
    )
    origin = proposal.head.project.origin
    if change.new is None or change.successor is None:
        fix = "Restore the task and qualify the new judge, or drop its protection in a pull request of its own first."
        return finding(
            "unqualified-change", message, fix, origin.at("tasks", change.successor or change.task)
        )
    message += "".join(f" {quote(record.name)} {change.objection(record)}." for record in records[:3])
    new = ("evalgate", "new", change.successor)
    near = [record for record in records if record.comparison.can_qualify]
    qualify = command("evalgate", "pin", near[0].name) if near else command(*new, "--candidate", "RESULTS")
    needs_run = run_part(change.old.fingerprint) != run_part(change.new.fingerprint)
    fix = (
        f"{'Run the new judge on the cases, then' if needs_run else 'The stored scores still serve: run'} {qualify}, "
        "and commit. "
        f"For a rollback or a retired model, run {command(*new, '--waive', 'REASON')}."
    )
    return finding("unqualified-change", message, fix, origin.at("tasks", change.successor, "judge"))

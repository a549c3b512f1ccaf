"""Whether a change alters a protected judge, and which comparison speaks for the new one."""

from msgspec import Struct, structs

from evalgate.change.active import active_judge
from evalgate.change.proposal import Proposal
from evalgate.config.fingerprint import JudgeState, read_judge, run_part
from evalgate.git.folder import Folder
from evalgate.model.comparison import Arm
from evalgate.model.config import Record
from evalgate.model.fields import as_list
from evalgate.model.findings import Finding, finding
from evalgate.model.text import command, joined, listing, quote

_SETTINGS = ("model", "thresholds", "compose", "run", "fields")


class JudgeChange(Struct, frozen=True):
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


def find_judge_change(proposal: Proposal, task: str) -> JudgeChange | None:
    old, successor = active_judge(proposal.base, task), proposal.successors.get(task)
    if old is None:
        return None
    new = active_judge(proposal.head, successor) if successor else None
    # The base's own list is read on the merged tree too, so that editing the list hides nothing.
    sound = structs.replace(
        old.judge, files=[entry for entry in as_list(old.judge.files) if entry not in old.unmatched]
    )
    listed = read_judge(Folder(proposal.head.folder.tree, proposal.base.folder.root), sound).contents
    paths = _differing(old.contents, listed)
    if new and new.contents == old.contents:  # files that are gone from their place moved with evalgate.yaml
        paths &= listed.keys()
    # Repairing a dead entry brings in files that the base could not see.
    if new and not old.unmatched:
        paths |= _differing(old.contents, new.contents)
    edits = [listing(sorted(paths), most=4)] if paths else []
    edits += (f"its `{key}`" for key in _SETTINGS if new and getattr(old.judge, key) != getattr(new.judge, key))
    return JudgeChange(task, successor, old, new, edits) if edits else None


def _differing(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {path for path, _ in old.items() ^ new.items()}


def unqualified(proposal: Proposal, change: JudgeChange, records: list[Record]) -> Finding:
    message = (
        f"The judge of {quote(change.task)} changed ({joined(change.edits)}), "
        "and no comparison in this change qualifies it."
    )
    origin = proposal.head.config.origin
    if change.new is None or change.successor is None:
        fix = "Restore the task and qualify the new judge, or drop its protection in a pull request of its own first."
        return finding("unqualified-change", message, fix, origin.at("tasks", change.successor or change.task))
    message += "".join(f" {quote(record.name)} {change.objection(record)}." for record in records[:3])
    new = ("evalgate", "new", change.successor)
    near = [record for record in records if record.comparison.can_qualify]
    qualify = command("evalgate", "pin", near[0].name) if near else command(*new, "--candidate", "RESULTS")
    needs_run = run_part(change.old.fingerprint) != run_part(change.new.fingerprint)
    first = "Run the new judge on the cases, then" if needs_run else "The stored scores still serve: run"
    # On a branch that is behind, `pin` would name a judge that will never exist.
    behind = "If the base has changed this judge too, merge it in first. " if near else ""
    fix = (
        f"{behind}{first} {qualify}, and commit. For a rollback or a retired model, "
        f"run {command(*new, '--waive', 'REASON')}."
    )
    return finding("unqualified-change", message, fix, origin.at("tasks", change.successor, "judge"))

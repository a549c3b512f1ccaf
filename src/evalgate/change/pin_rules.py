"""What a change's qualification must pin, so that its record outlives the pull request."""

from collections.abc import Iterator

from evalgate.change.proposal import Proposal
from evalgate.git.history import ever_held, is_ancestor
from evalgate.model.comparison import Pin
from evalgate.model.config import Record
from evalgate.model.findings import Finding, finding
from evalgate.model.text import command, quote


def check_pins(proposal: Proposal, record: Record) -> Iterator[Finding]:
    comparison, folder = record.comparison, proposal.head.folder
    repo, repin = folder.tree.repo, command("evalgate", "pin", record.name)
    files: dict[str, tuple[str | None, Pin]] = {role: (arm.path, arm) for role, arm in comparison.arms.items()}
    files["cases"] = proposal.head.config.settings.tasks[comparison.task].cases, comparison.cases
    for key, (path, pin) in files.items():
        if path is None:
            continue
        if not pin.is_pinned:
            fix = f"Run {repin}." if proposal.is_edited(record) else f"Run {repin} in a pull request of its own first."
            yield finding(
                "not-pinned", f"`{key}` is not pinned, so this record could change later.", fix, record.origin.at(key)
            )
        elif pin.rev and repo.commit(pin.rev) and not is_ancestor(repo, pin.rev, proposal.base_commit):
            repo.refuse_if_shallow(f"the history between the base and {quote(pin.rev)}")
            message = f"The commit {quote(pin.rev[:12])} is not in the base, and a squash merge would lose it."
            yield finding(
                "fragile-pin", message, f"Run {repin}, which pins the file itself.", record.origin.at(key, "rev")
            )
        elif pin.blob and (blob := folder.blob(path)) != pin.blob:
            at = record.origin.at(key, "blob")
            if key == "candidate":
                message = (
                    f"{quote(path)} {'has changed since it was pinned' if blob else 'is not part of this change'}."
                )
                fix = f"Run {repin}." if blob else "Commit it. If Git ignores it, use `git add --force`."
                yield finding("stale-pin", message, fix, at)
            elif repo.describe(pin.blob) and not _outlives_merge(proposal, path, pin.blob):
                repo.refuse_if_shallow(f"the history of {quote(path)}")
                message = f"The pinned version of {quote(path)} is not in the base, and a squash merge would lose it."
                yield finding("fragile-pin", message, f"Run {repin}.", at)


def _outlives_merge(proposal: Proposal, path: str, blob: str) -> bool:
    base = proposal.base
    # Asking the base's files and records first saves a walk through its history.
    pins = (
        pin for old in base.config.records.values() for pin in (old.comparison.cases, *old.comparison.arms.values())
    )
    if base.folder.blob(path) == blob or any(pin.blob == blob for pin in pins):
        return True
    return ever_held(base.folder.tree.repo, proposal.base_commit, blob)

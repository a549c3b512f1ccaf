"""Edits that change no answer today, and would let a later change through with less checked."""

from collections.abc import Iterator

from evalgate.config.fingerprint import read_judge
from evalgate.config.judges import command_files
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, Place
from evalgate.model.task import Judge
from evalgate.model.text import listing, quote
from evalgate.pull_request.change import Change
from evalgate.pull_request.loosening import loosened
from evalgate.records.holdout import look_files


def protection_stays(change: Change, old: Terms, new: Terms) -> Iterator[Finding]:
    if old.is_sealed:
        yield from _looks_stay(change, old, new)
    was, now = old.task.judge, new.task.judge
    # A judge that is dropped, or borrowed from another task, is told of where its own keys are compared.
    if was is None or now is None or was.is_empty or old.task.judged_by:
        return
    task, origin = f"task {quote(new.name)}", new.task_origin
    if new.task.judged_by:
        words = f"{task} no longer qualifies its own judge, and leaves that to {quote(new.task.judged_by)}"
        yield loosened(words, origin.at("judged_by"))
    if unlinked := [link for link in dict.fromkeys(was.links) if link not in now.links]:
        yield loosened(f"{task}: `judge.thresholds` no longer follows {listing(unlinked)}", origin.at("judge"))
    if scripts := _unprotected_scripts(change, was, now):
        words = f"{task}: `judge.run` no longer names {listing(scripts)}, which `judge.files` does not protect"
        yield loosened(words, origin.at("judge"))


def _unprotected_scripts(change: Change, was: Judge, now: Judge) -> list[str]:
    """The files that only the old command named, and that are still there."""
    if was.run == now.run:
        return []
    folder = change.head.folder
    protected = {folder.file(name.partition("#")[0]) for name in read_judge(folder, now).contents}
    return [path for path in command_files(folder, was) if folder.file(path) not in protected]


def _looks_stay(change: Change, old: Terms, new: Terms) -> Iterator[Finding]:
    """The results of replaced candidates are the only memory of those looks."""
    kept = {change.head.folder.blob(path) for path in look_files(change.head, new.name)}
    for path in look_files(change.base, old.name):
        if change.base.folder.blob(path) not in kept:
            yield loosened(f"the look at the holdout in {quote(path)} dropped", Place(path))

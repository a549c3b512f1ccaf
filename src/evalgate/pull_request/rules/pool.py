"""Rules on a pool: its order stays, what was asked stays spent, and its labels stay out of the cases."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evalgate.config.workspace import Project
from evalgate.evidence.cases import read_cases
from evalgate.evidence.table_cache import TableCache
from evalgate.git.folder import Folder
from evalgate.git.versions import written_since
from evalgate.model.comparison import PoolPin
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, finding, skipped_check
from evalgate.model.task import LABELS_ENDING, labels_path
from evalgate.model.text import command, plural, quote
from evalgate.pool.files import can_use_pool, read_current_pool, table_blobs
from evalgate.pool.labels import SAMPLE, Labels, read_labels, trace_positions
from evalgate.pull_request.change import Change
from evalgate.pull_request.loosening import loosened
from evalgate.pull_request.repair import ancestors
from evalgate.pull_request.scope import is_edited
from evalgate.records.evaluate import judges_alike
from evalgate.tables.cells import word_key


def review_pool(tables: TableCache, change: Change, old: Terms | None, new: Terms) -> tuple[list[Finding], list[str]]:
    """What is wrong with the change or loosens the gate, and the edits that loosen nothing."""
    if not (new.task.pool or (old and old.task.pool)):
        return [], []
    before, after = _blobs(change.base, old), _blobs(change.head, new)
    findings: list[Finding] = []
    edits = []
    try:
        if new.task.pool and (after != before or old is None or not judges_alike(old, new)):
            read_current_pool(tables, change.head.folder, new)  # or the next comparison would be invalid
        if old:
            findings += _order_stays(before, after, old, new)
            findings += _labels_stay(change, old, new)
            findings += _labels_stay_out_of_cases(tables, change, old, new)
    except InvalidInputError as error:
        findings += error.findings
    if before and len(after) > len(before) and after[: len(before)] == before:
        edits.append(f"adds {plural(len(after) - len(before), 'table')} to the pool of {quote(new.name)}")
    if added := count_new_labels(change, new.name):
        edits.append(f"adds {plural(added, 'label')} to the pool of {quote(new.name)}")
    return findings, edits


def _blobs(project: Project, terms: Terms | None) -> list[str]:
    return list(table_blobs(project.folder, terms.task.pool).values()) if terms and terms.task.pool else []


def _labels(folder: Folder, terms: Terms | None) -> Labels:
    return read_labels(folder.source(labels_path(terms.task.pool))) if terms and terms.task.pool else {}


def _base_labels(change: Change, old: Terms | None) -> Labels:
    """A broken file must not block its own repair, nor the repair drop labels. So its last sound version stands in."""
    with suppress(InvalidInputError):
        return _labels(change.base.folder, old)
    for _, project in ancestors(change):
        with suppress(InvalidInputError):
            return _labels(project.folder, old)
    return {}


def _order_stays(before: list[str], after: list[str], old: Terms, new: Terms) -> Iterator[Finding]:
    """Whoever chooses the pool chooses the evidence. Only further tables, at its end, are free."""
    at = new.task_origin.at("pool")
    if old.task.pool is None:
        yield loosened(f"task {quote(new.name)}: a pool is added, as a second way to meet its paired rules", at)
    elif new.task.pool is None:
        yield loosened(f"task {quote(new.name)}: its pool is dropped", at)
    elif after[: len(before)] != before:
        yield loosened(f"task {quote(new.name)}: a table of its pool is edited, removed or put in another place", at)


def _labels_stay(change: Change, old: Terms, new: Terms) -> Iterator[Finding]:
    if new.task.pool is None:
        return
    now = _labels(change.head.folder, new)
    edited = [
        asked
        for asked, reply in _base_labels(change, old).items()
        if asked not in now or (reply.reference and word_key(reply.reference) != word_key(now[asked].reference))
    ]
    if edited:
        words = f"task {quote(new.name)}: {plural(len(edited), 'merged label')} of its pool edited or removed"
        file = labels_path(new.task.pool)
        if not any(asked in now for asked in edited):
            restore = command("git", "checkout", change.base_revision, "--", file)
            words += f". If a revert took them along, put them back with {restore}"
        yield loosened(words, Place(file))


def count_new_labels(change: Change, task: str) -> int:
    """Those of a sample are counted as cases."""
    before = _base_labels(change, change.base_terms(task))
    with suppress(InvalidInputError):  # `review_pool` reports it
        now = _labels(change.head.folder, change.head.config.terms(task))
        given = [asked for asked, reply in now.items() if reply.reference and asked.fingerprint != SAMPLE]
        return sum(asked not in before or not before[asked].reference for asked in given)
    return 0


def _labels_stay_out_of_cases(tables: TableCache, change: Change, old: Terms, new: Terms) -> Iterator[Finding]:
    """Cases may come from the pool only as a sample does: whole units, from the end of the order."""
    based, edited = change.base.folder.source(old.task.cases), change.head.folder.source(new.task.cases)
    if not (old.task.pool and based and edited) or based.key == edited.key:
        return
    try:
        cases = read_cases(tables, edited, new, [])
    except InvalidInputError:  # the rules on the cases report it
        return
    try:
        pool = read_current_pool(tables, change.base.folder, old)
    except InvalidInputError:
        fix = "Repair the pool first, in a pull request of its own."
        yield skipped_check(
            "whether new cases come from the pool", "the base's pool cannot be read", fix, Place(old.task.pool)
        )
        return
    moved = pool.found_among(cases)
    questions = [*_base_labels(change, old), *_labels(change.head.folder, new)]
    chosen = trace_positions(pool, [asked for asked in questions if asked.fingerprint != SAMPLE])
    at = Place(new.task.cases)
    if leaked := np.isin(moved, chosen).sum():
        message = (
            f"The cases gain {plural(int(leaked), 'case')} that the pool chose because two judges disagreed. "
            "Among the cases they would tilt every later comparison."
        )
        fix = "Take them out again. For more labelled cases, run `evalgate label --sample N`."
        yield finding("pool-leak", message, fix, at)
    elif len(moved) and len(np.unique(pool.units[moved])) != pool.units[-1] - pool.units[moved[0]] + 1:
        words = f"{plural(len(moved), 'new case')} picked from its pool, and not by `evalgate label --sample`"
        yield loosened(f"task {quote(new.name)}: {words}", at)


def on_the_bases_pool(change: Change, record: Record) -> list[Finding]:
    """A qualification reads the base's pool, with every label that anyone has asked for."""
    comparison = record.comparison
    old, new = change.base_terms(comparison.task), change.head.terms(comparison.task)
    if old is None or old.task.pool is None or comparison.waiver or not can_use_pool(comparison):
        return []
    if not is_edited(change, record):
        return []
    at = record.origin.at("pool")
    repin = change.command("run", new.name) if new.task.can_run else change.command("pin", record.name)
    merge_first = ""
    if change.merge_base != change.base_commit:
        merge_first = "Merge the base into this branch first, and keep the rows of both sides. "
    pin = comparison.pool or PoolPin()
    pinned = [blob for _, blob in sorted(pin.tables.items())]
    if not pinned and new.task.pool:
        return [finding("not-pinned", "`pool` is not pinned.", f"Merge the base in, and run {repin}.", at)]
    # Tables that the base has gained since come last, and change nothing before them.
    if not pinned or pinned != _blobs(change.base, old)[: len(pinned)]:
        fix = f"Edit the pool in a pull request of its own. Merge the base in, and run {repin}."
        return [finding("pool-changed", "The comparison's pool is not the base's.", fix, at)]

    file = labels_path(new.task.pool or old.task.pool)
    if pin.labels != change.head.folder.blob(file):
        fix = f"{merge_first}Run {repin}, and commit that file too."
        return [finding("stale-pin", f"{quote(file)} is not as it was pinned.", fix, at)]
    with suppress(InvalidInputError):  # evaluating the record reports it
        now = read_labels(change.head.folder.source(file))
        ever_asked = _ever_asked(change, old, new.name, file)
        if lost := sum(asked not in now and asked.fingerprint != SAMPLE for asked in ever_asked):
            message = f"{quote(file)} has lost {plural(lost, 'case')} that the base or this branch asked about."
            fix = f"Restore those rows with their fingerprints, since a case that was seen is spent. Then run {repin}."
            return [finding("pool-changed", message, merge_first + fix, Place(file))]
    return []


def _ever_asked(change: Change, old: Terms, task: str, file: str) -> Labels:
    """By the base, or in any commit of the branch. The pool may have had another path there."""
    folder, asked = change.head.folder, _base_labels(change, old)
    for commit, path in written_since(folder.tree.repo, change.base_commit, change.head_commit, folder.root or "."):
        if not path.endswith(LABELS_ENDING):
            continue
        # Today's file counts even in a commit whose settings do not load.
        if path == folder.locate(file) or path == _label_file_at(change, commit, (task, old.name)):
            with suppress(InvalidInputError):  # such as a merge conflict that a later commit mended
                asked |= read_labels(folder.at_commit(commit).source(folder.relative(path)))
    return asked


def _label_file_at(change: Change, commit: str, names: tuple[str, str]) -> str | None:
    """From the top of the repository. The task has the first of these names that the commit knows."""
    then = change.head.at_commit(commit)
    tasks = then.config.settings.tasks if then else {}
    pool = next((tasks[name].pool for name in names if name in tasks), None)
    return change.head.folder.locate(labels_path(pool)) if pool else None

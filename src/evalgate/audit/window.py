"""The part of the history that an audit reads, and the changes of judge within it."""

from contextlib import suppress
from datetime import date
from functools import cache
from itertools import pairwise

from evalgate.audit.history import History
from evalgate.config.load import load_config
from evalgate.config.workspace import Project
from evalgate.git.dated import commits_touching
from evalgate.git.folder import OutsideError
from evalgate.model.audit import FingerprintChange, Trend
from evalgate.model.config import SETTINGS_FILE, Terms
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError
from evalgate.records.active import active_fingerprint, active_judge


def read_window(project: Project, terms: Terms, history: History, as_of: date) -> Trend:
    start = date.fromordinal(max(as_of.toordinal() - terms.task.audit.inflation_days, 1))
    rows = [row for row in history.rows if start <= row.date <= as_of]
    changes = [
        FingerprintChange(new.date, old.fingerprint, new.fingerprint)
        for old, new in pairwise(row for row in rows if row.fingerprint)
        if old.fingerprint and new.fingerprint and old.fingerprint != new.fingerprint
    ]
    # The rows cannot tell of a change if they name no judge, or if it came after the last of them.
    if not all(row.fingerprint for row in rows) or (
        rows and rows[-1].fingerprint != active_fingerprint(project, terms.name)
    ):
        told = {change.after for change in changes}
        changes += (
            change for change in _committed_changes(project, terms.name, start, as_of) if change.after not in told
        )
    return Trend(
        file=history.source.name, start=start, rows=rows, judge_changes=sorted(changes, key=lambda change: change.date)
    )


def _committed_changes(project: Project, task: str, start: date, end: date) -> list[FingerprintChange]:
    judge, repo = active_judge(project, task), project.folder.tree.repo
    if judge is None or not repo.exists:
        return []

    @cache
    def fingerprint(commit: str) -> str | None:
        folder = project.folder.at_commit(commit)
        with suppress(InvalidInputError, OutsideError):
            return active_fingerprint(Project(folder, load_config(folder)), task)
        return None

    files = {entry.partition("#")[0] for entry in [SETTINGS_FILE, *as_list(judge.judge.files), *judge.contents]}
    paths = sorted(
        {path for file in files for path in (project.folder.locate(file) or ".", project.folder.file(file)) if path}
    )
    return [
        FingerprintChange(day, before, after)
        for day, parent, commit in commits_touching(repo, paths, start, end)
        if (before := fingerprint(parent)) and (after := fingerprint(commit)) and before != after
    ]

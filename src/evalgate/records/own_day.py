"""A record means what it meant when it was made. Where today's task would misread it, it is read as it was then."""

from contextlib import suppress

import numpy as np
from msgspec import Struct

from evalgate.config.load import load_config
from evalgate.config.workspace import Project
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.table_cache import TableCache
from evalgate.git.folder import Folder
from evalgate.git.tree import CommitTree
from evalgate.model.config import SETTINGS_FILE, Record, Terms
from evalgate.model.findings import NOWHERE, InvalidInputError
from evalgate.records.active import active_fingerprint
from evalgate.records.arrival import arrivals
from evalgate.records.resolve import pinned_source


class Reading(Struct, frozen=True):
    """A record, and the version of the project whose task says what its files mean."""

    project: Project
    record: Record

    @property
    def terms(self) -> Terms:
        return self.project.terms(self.record.comparison.task)

    def cases(self, tables: TableCache) -> Cases | None:
        """The version that the record is on. None if it cannot be read in this way."""
        with suppress(InvalidInputError):
            terms, pin = self.terms, self.record.comparison.cases
            source = pinned_source(self.project.folder, terms.task.cases, pin, NOWHERE, self.record.name)
            return read_cases(tables, source, terms, [])
        return None


def _as_it_arrived(project: Project, record: Record) -> Reading | None:
    for (arrival,) in arrivals(project, [record]):
        folder = Folder(CommitTree(project.folder.tree.repo, arrival.commit), arrival.root)
        then = Project(folder, load_config(folder)) if folder.file(SETTINGS_FILE) else None
        stored = then.config.records.get(arrival.name) if then else None
        if then and stored and then.config.terms(stored.comparison.task):
            return Reading(then, stored)
    return None


def on_its_own_day(project: Project, record: Record) -> Reading | None:
    """In the commit that brought the record in. None until it is committed, or if that commit does not load."""
    arrived = _as_it_arrived(project, record)
    # The record may have been pinned again since.
    return arrived and Reading(arrived.project, record.with_keys(task=arrived.record.comparison.task))


def was_active(project: Project, record: Record) -> bool:
    """A comparison that merged without its judge was only an experiment, and authorises nothing later."""
    arrived = _as_it_arrived(project, record)
    if arrived is None:
        return False
    stored = arrived.record.comparison
    return active_fingerprint(arrived.project, stored.task) == stored.candidate.fingerprint


def cases_of(tables: TableCache, project: Project, record: Record) -> Cases | None:
    """The record's version of the cases, as today's task reads it or else as its own did."""
    if cases := Reading(project, record).cases(tables):
        return cases
    that_day = on_its_own_day(project, record)
    return that_day.cases(tables) if that_day else None


def answers_alike(first: Terms, second: Terms) -> bool:
    """Whether an answer under the one can be put into the other's words."""
    return first.task.kind == second.task.kind and (first.task.kind != "score" or first.task.scale == second.task.scale)


def true_reading(tables: TableCache, project: Project, record: Record, cohort: Cohort) -> Reading | None:
    """The one under which the record's labels are most like the cohort's. None if its answers meant something else.

    New `values` may come with files in new words, or may correct how the same files are read. Only the labels tell.
    """
    today = Reading(project, record)
    pin = record.comparison.cases
    if not pin.is_pinned or pin.blob == cohort.table.raw.source.key:
        return today
    likeness = _share_labelled_alike(tables, today, cohort)
    if likeness == 1 or (that_day := on_its_own_day(project, record)) is None:
        return today
    if not answers_alike(that_day.terms, today.terms):
        return today if likeness > 0.5 else None
    return that_day if _share_labelled_alike(tables, that_day, cohort) > likeness else today


def _share_labelled_alike(tables: TableCache, reading: Reading, cohort: Cohort) -> float:
    """Of the labelled cases that both have."""
    cases = reading.cases(tables)
    if cases is None or reading.terms.task.kind != cohort.kind:
        return 0.0
    if cases.references is None:
        return 1.0
    rows = cases.ids.rows_of(cohort.cases.ids)
    then, now = cases.references[rows[rows >= 0]], cohort.cases.references[rows >= 0]
    is_labelled = ~np.isnan(then) & ~np.isnan(now)
    then, now = then[is_labelled], now[is_labelled]
    if not len(now):
        return 1.0
    if cohort.kind == "label":  # labels are numbered by the cases that have them
        old_names, new_names = np.array(cases.vocabulary.names), np.array(cohort.vocabulary.names)
        return float(np.mean(old_names[then.astype(np.intp)] == new_names[now.astype(np.intp)]))
    return float(np.mean(np.isclose(then, now)))

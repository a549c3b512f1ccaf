"""A record means what it meant when it was made. Where today's task would misread it, it is read as it was then."""

from contextlib import suppress

import numpy as np
from msgspec import Struct

from evalgate.config.workspace import Project
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.table_cache import TableCache
from evalgate.model.config import Record, Terms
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


def as_it_arrived(project: Project, record: Record) -> Reading | None:
    """The project and the record as they were in the commit that brought it in."""
    for (arrival,) in arrivals(project, [record]):
        then = project.at_commit(arrival.commit, arrival.root)
        stored = then.config.records.get(arrival.name) if then else None
        if then and stored and then.config.terms(stored.comparison.task):
            return Reading(then, stored)
    return None


def on_its_own_day(project: Project, record: Record) -> Reading | None:
    """Today's record, in the project of that commit. None until it is committed, or if that commit does not load."""
    arrived = as_it_arrived(project, record)
    # The record may have been pinned again since.
    return arrived and Reading(arrived.project, record.with_keys(task=arrived.record.comparison.task))


def was_active(project: Project, record: Record) -> bool:
    """A comparison that merged without its judge was only an experiment, and authorises nothing later."""
    arrived = as_it_arrived(project, record)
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


def is_on_another_scale(tables: TableCache, project: Project, record: Record, cohort: Cohort) -> bool:
    """Whether the task's kind or scale has changed since, and most of its labels with it."""
    today, pin = Reading(project, record), record.comparison.cases
    if not pin.is_pinned or pin.blob == cohort.table.raw.source.key:
        return False
    if today.terms.task.kind == cohort.kind and _has_most_labels(today.cases(tables), cohort):
        return False
    that_day = on_its_own_day(project, record)
    return that_day is not None and not answers_alike(that_day.terms, today.terms)


def _has_most_labels(cases: Cases | None, cohort: Cohort) -> bool:
    """Of the labelled cases that both have."""
    if cases is None or cases.references is None:
        return cases is not None
    rows = cases.ids.rows_of(cohort.cases.ids)
    then = cohort.vocabulary.recoded(cases.references[rows[rows >= 0]], cases.vocabulary, unknown=-1)
    differences = np.abs(then - cohort.cases.references[rows >= 0])
    return bool((differences <= 1e-9).sum() >= (differences > 1e-9).sum())

"""The judge's answers, beside today's references."""

from pathlib import Path

import numpy as np
from msgspec import Struct, structs

from evalgate.audit.labels import Labels
from evalgate.config.workspace import Project
from evalgate.evidence.cases import PARTITIONS
from evalgate.evidence.cohort import Cohort, build_cohort
from evalgate.evidence.layout import ROW_NUMBER, Column, results_layout, spelt_out, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.runs import flat
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm, Comparison, Phase
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.metrics import PASS, VERDICTS
from evalgate.model.source import Source, file_source
from evalgate.model.task import ResultColumns
from evalgate.records.active import active_fingerprint, active_record
from evalgate.records.resolve import as_run
from evalgate.stats.arrays import Floats, Indexes, Mask, connected, mean_of_known, numbered
from evalgate.tables.table import Table


class JudgedCases(Struct, frozen=True, kw_only=True):
    """One entry a case. `outcomes` and `scores` have a row of runs each, and NaN where the judge broke."""

    # The stored comparison, if they come from one.
    comparison: str | None
    source: Source
    # Positions among today's cases.
    cases: Indexes
    units: Indexes
    references: Floats
    outcomes: Floats | None
    scores: Floats | None
    # What the outcome codes stand for.
    names: list[str]
    models: list[str]

    def take(self, members: Mask) -> "JudgedCases":
        return structs.replace(
            self,
            cases=self.cases[members],
            units=self.units[members],
            references=self.references[members],
            outcomes=None if self.outcomes is None else self.outcomes[members],
            scores=None if self.scores is None else self.scores[members],
        )

    def levels(self, kind: str) -> tuple[Floats, Floats]:
        """The judge's and the references' score for each case. A pass is 1, and any other verdict 0."""
        if kind == "score":
            assert self.scores is not None
            return mean_of_known(self.scores), self.references
        assert self.outcomes is not None
        return mean_of_known(_passes(self.outcomes)), _passes(self.references)


def _passes(outcomes: Floats) -> Floats:
    return np.where(np.isnan(outcomes), np.nan, outcomes == PASS)


def beside_labels(labels: Labels, cohort: Cohort, source: Source, comparison: str | None) -> JudgedCases:
    """Stored results were checked against the cases of their day. Since then, labels may have been corrected.

    A case that is gone, or whose text has changed, no longer has an answer.
    """
    today, runs = labels.cases, cohort.arms["candidate"]
    position = today.ids.rows_of(cohort.cases.ids)
    kept = position >= 0
    if cohort.table.raw.source.key != today.table.raw.source.key:
        for name, digests in today.identity.items():
            if before := cohort.table.identity(name):
                kept &= ~before.take(cohort.rows).differs_from(digests.take(position))
    position = position[kept]
    names = list(cohort.vocabulary.names)
    references = np.full(len(position), np.nan) if today.references is None else today.references[position]
    if cohort.kind == "label":  # a label's code depends on which labels its file has
        names += [name for name in today.vocabulary.names[len(VERDICTS) :] if name not in names[len(VERDICTS) :]]
        code_of = {name: code for code, name in enumerate(names)}
        codes = np.array([*map(code_of.__getitem__, today.vocabulary.names), np.nan])
        references = codes[np.nan_to_num(references, nan=-1).astype(np.intp)]
    return JudgedCases(
        comparison=comparison,
        source=source,
        cases=position,
        units=_joined(cohort.units[kept], labels.units[position]),
        references=references,
        outcomes=None if runs.decided is None else flat(runs.decided)[kept],
        scores=None if runs.scores is None else flat(runs.scores)[kept],
        names=names,
        models=runs.models,
    )


def _joined(then: Indexes, today: Indexes) -> Indexes:
    """Cases share a unit if either the results or today's grouping says so."""
    if np.array_equal(numbered(then), numbered(today)):
        return today
    first = [np.unique(units, return_index=True, return_inverse=True)[1:] for units in (then, today)]
    return connected(len(today), np.tile(np.arange(len(today)), 2), np.concatenate([at[of] for at, of in first]))


def fresh_answers(tables: TableCache, project: Project, terms: Terms, labels: Labels, file: Path) -> JudgedCases:
    """A run of the active judge that no comparison stores. It is held to the same evidence checks."""
    source, stored = file_source(file), active_record(project, terms.name)
    columns = stored.comparison.candidate.columns if stored else ResultColumns()
    arm = Arm(path=source.name, fingerprint=active_fingerprint(project, terms.name))

    def record(columns: ResultColumns, phase: Phase = "qualification") -> Record:
        comparison = Comparison(terms.name, structs.replace(arm, columns=columns), phase=phase)
        return as_run(project, Record(source.name, comparison, Origin(source.name)))

    # The file may be laid out as the stored results are, or as the task says.
    own, usual = (results_layout(terms, record(names), "candidate") for names in (columns, ResultColumns()))
    raw = tables.table(source, wants(own) + wants(usual))
    absent = [key for key, column in own.items() if column.demanded_at and not _has(raw, column, terms)]
    columns = structs.replace(columns, **dict.fromkeys(absent))
    table = MappedTable(raw, results_layout(terms, record(columns), "candidate"), [], terms.is_sealed)
    sources = Sources(labels.cases.table.raw.source, {"candidate": source})
    cohort = build_cohort(tables, sources, terms, record(columns, _phase_covered(labels, table)))
    return beside_labels(labels, cohort, source, None)


def _has(table: Table, column: Column, terms: Terms) -> bool:
    names = spelt_out((column.parts or column.names)[0], tuple(terms.task.criteria))
    return names == [ROW_NUMBER] or table.has(names[0], column.column_type)


def _phase_covered(labels: Labels, results: MappedTable) -> Phase:
    """The holdout if the file has all of it, and otherwise the partitions that it touches."""
    partitions = labels.cases.partitions
    if partitions is None:
        return "qualification"
    has_result = results.ids.rows_of(labels.cases.ids) >= 0
    development, calibration, holdout = (has_result[partitions == code] for code in range(len(PARTITIONS)))
    if (holdout.any() and holdout.all()) or not (development.any() or calibration.any()):
        return "qualification"
    if development.any() and calibration.any():
        return "shadow"
    return "development" if development.any() else "calibration"

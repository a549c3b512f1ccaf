"""Judges records as they stand, outside any pull request."""

from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.model.config import Record
from evalgate.records.active import merged_names
from evalgate.records.evaluate import Judgement, RecordRules, announce_columns, evaluate
from evalgate.records.provenance import KnownRuns, recorded_runs


def evaluate_stored(
    tables: TableCache, project: Project, records: list[Record], with_metrics: bool = True
) -> list[Judgement]:
    """Under today's terms. The provenance of a merged record was checked in its pull request."""
    announce_columns(tables, project, records)
    runs = recorded_runs(project) if records else []
    if len({run.judge for run in runs}) < 2:  # there is nobody to copy from
        runs = []
    merged = merged_names(project, [*records, *(run.record for run in runs)])
    known = KnownRuns(
        tables,
        merged=[run for run in runs if run.record.name in merged],
        proposed=[run for run in runs if run.record.name not in merged],
    )
    judgements = []
    for record in records:
        findings = known.shared_file(project, record) if record.name in merged else known.stale(project, record)
        terms = project.terms(record.comparison.task)
        rules = RecordRules(
            tables=tables,
            project=project,
            terms=terms,
            findings=tuple(findings),
            with_metrics=with_metrics,
            is_proposed=record.name not in merged or not record.comparison.candidate.is_pinned,
        )
        judgements.append(evaluate(record, rules))
    return judgements

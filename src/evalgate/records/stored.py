"""Judges records as they stand, outside any pull request."""

from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.model.config import Record
from evalgate.records.active import merged_names
from evalgate.records.evaluate import Judgement, RecordRules, announce_columns, evaluate
from evalgate.records.provenance import KnownRuns, recorded_runs


def evaluate_stored(
    tables: TableCache, project: Project, records: list[Record], with_metrics: bool = True, is_check: bool = False
) -> list[Judgement]:
    """Under today's terms. The provenance of a merged record was checked in its pull request.

    Only a check could let a record in, so only there does a doubt about one become an error.
    """
    announce_columns(tables, project, records)
    runs = recorded_runs(project) if records else []
    if len({run.judge for run in runs}) < 2:  # there is nobody to copy from
        runs = []
    merged = merged_names(project, [run.record for run in runs] + (records if is_check else []))
    known = KnownRuns(
        tables,
        merged=[run for run in runs if run.record.name in merged],
        proposed=[run for run in runs if run.record.name not in merged],
    )
    judgements = []
    for record in records:
        findings = known.shared_file(project, record) if record.name in merged else known.stale(project, record)
        terms = project.terms(record.comparison.task)
        is_settled = record.name in merged and record.comparison.candidate.is_pinned
        rules = RecordRules(
            tables=tables,
            project=project,
            terms=terms,
            findings=tuple(findings),
            with_metrics=with_metrics,
            is_proposed=is_check and not is_settled,
        )
        judgements.append(evaluate(record, rules))
    return judgements

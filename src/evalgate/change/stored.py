"""`check` without a base: judges stored comparisons as they stand."""

from collections.abc import Callable, Sequence

from evalgate.change.claims import Ledger, claims_of
from evalgate.change.past import left_out, merged_names, past_records, uncovered_judges
from evalgate.change.settle import Item, need, settle, waive
from evalgate.change.trials import prepare, unnamed_waiver, with_looks
from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.trial import run_trial
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews
from evalgate.model.text import quote


def check_stored(project: Project, names: Sequence[str], read_reviews: Callable[[], Reviews]) -> Report:
    config = project.valid().config
    past = [] if names else past_records(project)
    records = [project.record(name) for name in dict.fromkeys(names or config.records) if name not in past]
    if not records:
        fix = "Run `evalgate new TASK --candidate FILE`."
        raise invalid("no-comparison", "There is no comparison to check in `comparisons/`.", fix)
    if unnamed := [item for record in records for item in unnamed_waiver(project, record)]:
        raise InvalidInputError(*unnamed)

    tables, ledger = TableCache(), Ledger(claims_of(project))
    trials = [prepare(tables, project, record, ledger.stale(project, record)) for record in records]
    items = []
    for trial in trials:
        report = run_trial(tables, with_looks(tables, trial, [project]))
        if report.decision in ("rejected", "inconclusive") and trial.record.comparison.candidate.is_pinned:
            report.on_record = bool(merged_names(project, [trial.record]))
        is_qualification = report.phase == "qualification"
        needs = need(config, trial.terms.policy.required_approval_stage) if is_qualification else []
        if report.waiver:
            waive(report)
            needs += need(config, config.settings.override_approval_stage)
        items.append(Item(quote(report.name), report.decision, needs, report=report))
    used = {file for trial in trials for file in (trial.terms.task_origin.file, trial.terms.policy_origin.file)}
    warnings = [*uncovered_judges(project, records), *left_out(past), *(f for f in config.findings if f.file in used)]
    return settle(items, [item.report for item in items if item.report], warnings, read_reviews)

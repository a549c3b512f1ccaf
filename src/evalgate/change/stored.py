"""`check` without a base: judges stored comparisons as they stand."""

from collections.abc import Callable, Sequence

from evalgate.change.claims import Ledger, claims_of
from evalgate.change.past import left_out, merged_names, past_records, uncovered_judges
from evalgate.change.settle import Item, need, settle, waive
from evalgate.change.trials import prepare, unnamed_waiver, with_looks
from evalgate.config.workspace import Site
from evalgate.evidence.library import Library
from evalgate.gate.trial import run_trial
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews
from evalgate.model.text import quote


def check_stored(site: Site, names: Sequence[str], read_reviews: Callable[[], Reviews]) -> Report:
    project = site.valid().project
    past = [] if names else past_records(site)
    records = [site.record(name) for name in dict.fromkeys(names or project.records) if name not in past]
    if not records:
        fix = "Run `evalgate new TASK --candidate FILE`."
        raise invalid("no-comparison", "There is no comparison to check in `comparisons/`.", fix)
    if unnamed := [item for record in records for item in unnamed_waiver(site, record)]:
        raise InvalidInputError(*unnamed)

    library, ledger = Library(), Ledger(claims_of(site))
    trials = [prepare(library, site, record, ledger.stale(site, record)) for record in records]
    items = []
    for trial in trials:
        report = run_trial(library, with_looks(library, trial, [site]))
        if report.decision in ("rejected", "inconclusive") and trial.record.comparison.candidate.is_pinned:
            report.on_record = bool(merged_names(site, [trial.record]))
        is_qualification = report.phase == "qualification"
        needs = need(project, trial.terms.policy.required_approval_stage) if is_qualification else []
        if report.waiver:
            waive(report)
            needs += need(project, project.settings.override_approval_stage)
        items.append(Item(quote(report.name), report.decision, needs, report=report))
    used = {file for trial in trials for file in (trial.terms.task_origin.file, trial.terms.policy_origin.file)}
    warnings = [*uncovered_judges(site, records), *left_out(past), *(f for f in project.findings if f.file in used)]
    return settle(items, [item.report for item in items if item.report], warnings, read_reviews)

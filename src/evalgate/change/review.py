"""`check --base`: judges a change by the rules at the tip of its base."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from evalgate.change.active import active_fingerprint, active_judge
from evalgate.change.authority import comparison_item, override, task_item
from evalgate.change.baseline import swapped_baseline
from evalgate.change.both_terms import run_under_both
from evalgate.change.claims import Ledger, claims_of
from evalgate.change.copies import copied_results
from evalgate.change.inherited import configuration_findings
from evalgate.change.judge_change import find_judge_change, unqualified
from evalgate.change.loosening import project_loosenings
from evalgate.change.pin_rules import check_pins
from evalgate.change.proposal import Proposal
from evalgate.change.settle import Item, settle, waive
from evalgate.change.task_edits import review_task
from evalgate.change.trials import as_run, prepare, unnamed_waiver
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.trial import Trial, with_judge_defaults
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, finding
from evalgate.model.report import ChangeReport, ComparisonReport, Report, invalid_report
from evalgate.model.reviews import Reviews
from evalgate.model.text import command, joined, quote


def check_change(proposal: Proposal, names: Sequence[str], read_reviews: Callable[[], Reviews]) -> Report:
    """`names` adds comparisons to those that the change touches."""
    review = _Review(proposal)
    try:
        report = review.run(names, read_reviews)
    except InvalidInputError as error:
        report = invalid_report(error.findings)
    report.change = ChangeReport(
        base=proposal.base_commit,
        merge_base=proposal.merge_base,
        touches_nothing=not (report.comparisons or report.findings or review.edits),
        edits=review.edits,
    )
    return report


class _Review:
    def __init__(self, proposal: Proposal) -> None:
        self._proposal, self._library = proposal, TableCache()
        self._base, self._head = proposal.base.config, proposal.head.config
        self.edits: list[str] = []

    def run(self, names: Sequence[str], read_reviews: Callable[[], Reviews]) -> Report:
        proposal = self._proposal
        touched = [record for record in self._head.records.values() if proposal.in_scope(record)]
        records = list({record.name: record for record in [*touched, *map(proposal.head.record, names)]}.values())
        findings = configuration_findings(proposal, records)
        findings += (item for record in records for item in unnamed_waiver(proposal.head, record))
        if errors(findings):
            raise InvalidInputError(*findings)

        trials = self._prepare(records)
        findings += project_loosenings(proposal)
        findings += (
            item for record in touched for item in swapped_baseline(self._library, proposal, self._as_run(record))
        )
        for name in self._head.settings.tasks:
            if terms := self._head.terms(name):
                edited = review_task(self._library, proposal, self._base_terms(name), terms)
                findings += edited.findings
                self.edits += edited.edits
        items = [Item("the change", "invalid_input")] if errors(findings) else []
        if any(item.code == "policy-loosened" for item in findings):
            items.append(Item("the loosening", "accepted", override(proposal)))

        reports = [self._judge(trial) for trial in trials]
        items += (comparison_item(proposal, report) for report in reports if report.decides)
        for name in self._base.settings.tasks:
            if refusal := self._guard_judge(name, touched):
                findings.append(refusal)
                subject = f"the judge of {quote(name)}"
                items.append(task_item(proposal, subject, "rejected", name, proposal.successors.get(name)))
        findings += self._adoptions(reports)
        findings.sort(key=lambda item: item.code != "policy-loosened")
        return settle(items, reports, findings, read_reviews)

    def _base_terms(self, task: str) -> Terms | None:
        predecessor = self._proposal.predecessor(task)
        return self._base.terms(predecessor) if predecessor else None

    def _prepare(self, records: list[Record]) -> list[Trial]:
        proposal = self._proposal
        if not records:
            return []
        ledger = Ledger(claims_of(proposal.base), claims_of(proposal.head, records))
        qualifications = [record for record in records if record.comparison.phase == "qualification"]
        rivals = Counter(record.comparison.task for record in qualifications if record.comparison.candidate.path)
        trials = []
        for record in records:
            found, task = list(ledger.stale(proposal.head, record)), record.comparison.task
            is_qualification = record in qualifications
            if is_qualification and proposal.predecessor(task) and not record.comparison.waiver:
                found += check_pins(proposal, record)
            count = rivals[task] if is_qualification else 1
            trial = prepare(self._library, proposal.head, self._as_run(record), found, count)
            trials.append(structs.replace(trial, replaced_model=self._replaced_model(task)))
        return trials

    def _replaced_model(self, task: str) -> str | None:
        old = self._base_terms(task)
        return old.task.judge.model if old and old.task.judge else None

    def _as_run(self, record: Record) -> Record:
        record, old = as_run(self._proposal.head, record), self._base_terms(record.comparison.task)
        judge = active_judge(self._proposal.base, old.name) if old else None
        return with_judge_defaults(record, judge.judge, [judge.fingerprint]) if judge else record

    def _judge(self, trial: Trial) -> ComparisonReport:
        trial = self._unless_copied(trial)
        report = run_under_both(self._library, self._proposal, trial, self._base_terms(trial.terms.name))
        report.decides = report.phase == "qualification"
        if report.waiver:
            waive(report)
        return report

    def _unless_copied(self, trial: Trial) -> Trial:
        proposal, task = self._proposal, self._proposal.predecessor(trial.terms.name)
        if task is None or trial.sources is None:
            return trial
        copied = copied_results(self._library, proposal.head, proposal.base, task, trial.record)
        return structs.replace(trial, findings=(*trial.findings, *copied))

    def _guard_judge(self, task: str, touched: list[Record]) -> Finding | None:
        change = find_judge_change(self._proposal, task)
        if change is None:
            return None
        self.edits.append(f"alters the judge of {quote(task)} ({joined(change.edits)})")
        offered = [
            self._as_run(r) for r in touched if r.comparison.task == change.successor and self._proposal.is_edited(r)
        ]
        if any(change.objection(record) is None for record in offered):
            return None
        return unqualified(self._proposal, change, offered)

    def _adoptions(self, reports: list[ComparisonReport]) -> Iterator[Finding]:
        for name in self._head.settings.tasks:
            old = self._proposal.predecessor(name)
            if old and active_judge(self._proposal.base, old):
                continue
            fingerprint = active_fingerprint(self._proposal.head, name)
            if old and fingerprint is None:
                continue
            own = [r for r in reports if r.task == name and r.decides and r.candidate.fingerprint == fingerprint]
            proof = next(
                (r.name for r in own if r.measured == "accepted" and r.purpose == "evaluator_comparison"), None
            )
            standing = (
                f"{quote(proof)} qualifies it" if proof else "It is unqualified until a comparison says otherwise"
            )
            outdated = [r.name for r in reports if r.task == name and r.decides and r not in own]
            step = ("pin", outdated[0]) if outdated else ("new", name, "--candidate", "RESULTS")
            fix = "" if proof else f"To qualify it, run {command('evalgate', *step)}."
            message = f"The judge of {quote(name)} is adopted as it stands. {standing}."
            yield finding("judge-adopted", message, fix, self._head.origin.at("tasks", name), "note")

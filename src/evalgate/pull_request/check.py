"""`check --base`: one change, from its scope to its report."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import structs

from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import FALLS_SHORT
from evalgate.model.config import Record
from evalgate.model.findings import Finding, InvalidInputError, errors
from evalgate.model.report import ChangeReport, Report, invalid_report
from evalgate.model.reviews import Reviews
from evalgate.model.text import quote
from evalgate.pull_request import questions
from evalgate.pull_request.change import Change
from evalgate.pull_request.decide import Question, decide, with_waiver
from evalgate.pull_request.loosening import settings_loosenings
from evalgate.pull_request.repair import with_unloadable_records
from evalgate.pull_request.rules.cases import on_the_bases_cases
from evalgate.pull_request.rules.judge import JudgeEdit, adoptions, find_judge_edits, objection, unqualified
from evalgate.pull_request.rules.pool import count_new_labels, on_the_bases_pool
from evalgate.pull_request.rules.records import (
    baseline_is_on_record,
    qualification_is_pinned,
    stored_records_stay,
    waiver_names_its_judge,
)
from evalgate.pull_request.rules.revert import about_its_answers, as_of_today, earlier_qualification, reverted_records
from evalgate.pull_request.rules.seal import under_the_bases_seal
from evalgate.pull_request.rules.tasks import review_tasks, tasks_stay
from evalgate.pull_request.scope import configuration_findings, is_edited, touched_records
from evalgate.records.active import active_fingerprint, active_judge
from evalgate.records.evaluate import Judgement, RecordRules, announce_columns, evaluate
from evalgate.records.provenance import KnownRuns, RecordedRun, forgotten_runs, recorded_runs
from evalgate.records.report import comparison_report, may_quote_cases
from evalgate.records.resolve import as_run, with_judge_defaults


def check_change(
    change: Change,
    names: Sequence[str],
    read_reviews: Callable[[], Reviews],
    with_texts: bool = False,
    tables: TableCache | None = None,
) -> Report:
    """`names` adds comparisons to those that the change touches."""
    try:
        return _check(change, names, read_reviews, with_texts, tables or TableCache())
    except InvalidInputError as error:
        described = ChangeReport(base=change.base_commit, merge_base=change.merge_base, touches_nothing=False)
        return structs.replace(invalid_report(error.findings), change=described)


def _check(
    change: Change, names: Sequence[str], read_reviews: Callable[[], Reviews], with_texts: bool, tables: TableCache
) -> Report:
    # 1. Which comparisons are in scope, and is their configuration sound?
    in_scope = {record.name: record for record in [*touched_records(change), *map(change.head.record, names)]}
    findings = configuration_findings(change, list(in_scope.values()))
    for record in in_scope.values():
        findings += waiver_names_its_judge(change.head, record)
    if errors(findings):
        raise InvalidInputError(*findings)
    records = [_as_run(change, record) for record in in_scope.values()]
    judge_edits = find_judge_edits(change)
    if records or judge_edits:
        change = with_unloadable_records(change)

    # 2. What does the change do to the tasks, their policies and their cases?
    announce_columns(tables, change.head, records)
    tasks = review_tasks(tables, change)
    findings += tasks_stay(change)
    findings += settings_loosenings(change.base.config, change.head.config)
    findings += tasks.findings
    asked = [Question("the change", "invalid_input")] if errors(findings) else []

    # 3. What does the evidence say of each comparison?
    judgements = evaluate_all(tables, change, records)

    # 4. Does something speak for each judge that changes?
    reverted: set[str] = set()
    for edit in judge_edits:
        offered = [
            record for record in records if record.comparison.task == edit.successor and is_edited(change, record)
        ]
        restored = earlier_qualification(change, edit)
        if restored:
            reverted |= reverted_records(change, edit)
        if any(objection(change, edit, record) is None for record in offered):
            continue
        if restored:
            judgements.append(_evaluate_revert(tables, change, edit, restored))
        else:
            findings.append(unqualified(change, edit, offered))
            asked.append(questions.of_unqualified_judge(change, edit))
    findings += adoptions(change, judgements)

    # 5. Does it weaken what is on record?
    findings += stored_records_stay(change, reverted)
    for judgement in judgements:
        if judgement.record.comparison.can_qualify and is_edited(change, judgement.record):
            findings += baseline_is_on_record(change, judgement)
    if any(item.code == "policy-loosened" for item in findings):
        asked.append(questions.of_loosening(change))

    edits = tasks.edits + [f"alters the judge of {quote(edit.task)} ({edit.words})" for edit in judge_edits]
    described = ChangeReport(
        base=change.base_commit,
        merge_base=change.merge_base,
        touches_nothing=not (judgements or findings or edits),
        edits=edits,
        judges=[edit.difference for edit in judge_edits],
    )
    return _decide(change, asked, judgements, findings, described, read_reviews, with_texts)


def _as_run(change: Change, record: Record) -> Record:
    """An arm of the new judge or of the base's takes that judge's thresholds, where it leaves them out."""
    record = as_run(change.head, record)
    task = change.predecessors.get(record.comparison.task)
    old = active_judge(change.base, task) if task else None
    return with_judge_defaults(record, old.judge, [old.fingerprint]) if old else record


def _rules(tables: TableCache, change: Change, record: Record) -> RecordRules:
    task = record.comparison.task
    return RecordRules(
        tables=tables,
        project=change.head,
        terms=change.head.terms(task),
        base=change.base,
        base_terms=change.base_terms(task),
    )


def evaluate_all(tables: TableCache, change: Change, records: list[Record]) -> list[Judgement]:
    if not records:
        return []
    known = _known_runs(tables, change, records)
    tries = Counter(
        record.comparison.task
        for record in records
        if record.comparison.phase == "qualification" and record.comparison.candidate.path
    )
    judgements = []
    for record in records:
        findings = known.stale(change.head, record, change.base_option) + qualification_is_pinned(change, record)
        if not errors(findings):
            findings += on_the_bases_pool(change, record)
        if not errors(findings):
            record, about_cases = on_the_bases_cases(tables, change, record)
            findings += about_cases
        rivals = tries[record.comparison.task] if record.comparison.phase == "qualification" else 1
        rules = structs.replace(_rules(tables, change, record), findings=tuple(findings), rivals=rivals)
        judgements.append(under_the_bases_seal(change, evaluate(record, rules)))
    return judgements


def _known_runs(tables: TableCache, change: Change, records: list[Record]) -> KnownRuns:
    def history() -> list[RecordedRun]:
        runs = forgotten_runs(change.head, change.base_commit, change.head_commit)
        # Until a judge is adopted, its author is still finding out what belongs to it.
        adopted = {task for task in change.head.config.settings.tasks if task not in change.predecessors}
        return [run for run in runs if run.task not in adopted]

    merged = recorded_runs(change.base)
    return KnownRuns(tables, merged, recorded_runs(change.head, records), history)


def _evaluate_revert(tables: TableCache, change: Change, edit: JudgeEdit, earlier: Record) -> Judgement:
    """If this falls short, the author can still take the judge into the pool. So the pool keeps its half of alpha."""
    record = as_of_today(change, edit, earlier)
    rules = structs.replace(_rules(tables, change, record), pool_may_follow=True)
    judgement = evaluate(record, rules)
    if judgement.cohort and (doubt := about_its_answers(tables, change, earlier, judgement.cohort)):
        judgement = evaluate(record, structs.replace(rules, findings=(doubt,)))
    if judgement.measured == "accepted":
        return judgement
    return structs.replace(judgement, record=judgement.record.with_keys(waiver=FALLS_SHORT))


def _is_outdated(change: Change, record: Record, described: ChangeReport) -> bool:
    comparison = record.comparison
    if not comparison.can_qualify or not any(judge.task == comparison.task for judge in described.judges):
        return False
    return comparison.candidate.fingerprint not in (None, active_fingerprint(change.head, comparison.task))


def _decide(
    change: Change,
    asked: list[Question],
    judgements: list[Judgement],
    findings: list[Finding],
    described: ChangeReport,
    read_reviews: Callable[[], Reviews],
    with_texts: bool,
) -> Report:
    """The other phases are advice, and raise no question."""
    by_judgement = [questions.of_comparison(change, judgement) for judgement in judgements]
    decided = decide(asked + [question for question in by_judgement if question], read_reviews)

    comparisons = []
    for judgement, question in zip(judgements, by_judgement, strict=True):
        decision = decided.answers[question] if question else with_waiver(judgement)
        task = judgement.record.comparison.task
        comparisons.append(
            comparison_report(
                judgement,
                decision,
                decides=bool(question),
                base=change.base_option,
                quote_cases=may_quote_cases(change.head.terms(task), change.base_terms(task)),
                with_texts=with_texts,
            )
        )
        comparisons[-1].is_outdated = _is_outdated(change, judgement.record, described)
        if pool := comparisons[-1].pool:
            pool.new_labels = count_new_labels(change, judgement.record.comparison.task)
    loosenings_first = sorted(dict.fromkeys(findings), key=lambda item: item.code != "policy-loosened")
    return Report(
        decision=decided.decision,
        exit_code=decided.exit_code,
        findings=loosenings_first,
        comparisons=comparisons,
        approvals=decided.approvals,
        change=described,
    )

"""`check` without a base: judges the stored comparisons, and each judge as it stands."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.git.history import default_base
from evalgate.git.versions import own_line
from evalgate.model.comparison import FALLS_SHORT
from evalgate.model.config import SETTINGS_FILE, Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, finding, invalid
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews
from evalgate.model.text import command, listing, quote
from evalgate.pull_request.decide import (
    Question,
    decide,
    needs_override,
    override_approval,
    stage_approval,
    with_waiver,
)
from evalgate.pull_request.rules.records import waiver_names_its_judge
from evalgate.records.active import active_fingerprint, active_judge, commit_of_record, merged_names
from evalgate.records.evaluate import Judgement
from evalgate.records.report import comparison_report, may_quote_cases
from evalgate.records.stored import evaluate_stored

_MOST_JUDGE_EDITS = 100


def check_stored(
    project: Project,
    names: Sequence[str],
    read_reviews: Callable[[], Reviews],
    with_texts: bool = False,
    tables: TableCache | None = None,
) -> Report:
    config = project.valid().config
    records = [project.record(name) for name in dict.fromkeys(names or config.records)]
    merged = merged_names(project, records)
    findings: list[Finding] = []
    if names:
        findings += _other_judges(project, records)
    else:
        findings += _unqualified_judges(project)
        past = [record.name for record in records if record.name in merged and _is_of_another_judge(project, record)]
        records = [record for record in records if record.name not in past]
        findings += _left_out(past)
    asked = [Question("the judge", "rejected") for item in findings if item.code == "unqualified-change"]
    if not records and not asked:
        fix = "Run `evalgate new TASK --candidate FILE`."
        raise invalid("no-comparison", "There is no comparison to check in `comparisons/`.", fix)
    if unnamed := [item for record in records for item in waiver_names_its_judge(project, record)]:
        raise InvalidInputError(*unnamed)

    judgements = []
    for judgement in evaluate_stored(tables or TableCache(), project, records, is_check=True):
        if judgement.record.name in merged and _falls_short_after_revert(project, judgement):
            judgement = structs.replace(judgement, record=judgement.record.with_keys(waiver=FALLS_SHORT))
        judgements.append(judgement)
    questions = [_question(project, judgement, judgement.record.name in merged) for judgement in judgements]
    decided = decide(asked + questions, read_reviews)

    comparisons = []
    for judgement, question in zip(judgements, questions, strict=True):
        is_red = judgement.measured in ("rejected", "inconclusive")
        on_record = is_red and judgement.record.name in merged and judgement.record.comparison.candidate.is_pinned
        quote_cases = _may_quote_cases(project, judgement.terms)
        comparisons.append(
            comparison_report(
                judgement,
                decided.answers[question],
                on_record=on_record,
                quote_cases=quote_cases,
                with_texts=with_texts,
            )
        )
    used = {SETTINGS_FILE, *(judgement.terms.policy_origin.file for judgement in judgements)}
    findings += [item for item in config.findings if item.file in used]
    return Report(
        decision=decided.decision,
        exit_code=decided.exit_code,
        findings=findings,
        comparisons=comparisons,
        approvals=decided.approvals,
    )


def _may_quote_cases(project: Project, terms: Terms) -> bool:
    """Such a report can become a comment too, so the default branch stands in for the base."""
    commit = default_base(project.folder.tree.repo) if terms.task.quote_cases else None
    base = project.at_commit(commit) if commit else None
    return base is not None and may_quote_cases(terms, base.config.terms(terms.name))


def _question(project: Project, judgement: Judgement, is_merged: bool) -> Question:
    """What has merged got its approvals in its pull request."""
    question = Question(quote(judgement.record.name), with_waiver(judgement))
    if is_merged:
        return question
    approvals = override_approval(project.config) if needs_override(judgement) else ()
    if judgement.record.comparison.phase == "qualification":
        approvals += stage_approval(project.config, judgement.terms.policy.required_approval_stage)
    return structs.replace(question, approvals=approvals)


def _names_a_judge(record: Record) -> bool:
    return record.comparison.can_qualify and record.comparison.candidate.fingerprint is not None


def _is_of_another_judge(project: Project, record: Record) -> bool:
    """Today's policy was never meant for the record of a judge that has been replaced."""
    task, fingerprint = record.comparison.task, record.comparison.candidate.fingerprint
    # An application's results are read by the criteria of its borrowed judge, which may have changed with that judge.
    has_borrowed_judge = fingerprint is not None and project.terms(task).task.judged_by is not None
    if not (_names_a_judge(record) or has_borrowed_judge):
        return False
    return active_fingerprint(project, task) not in (None, fingerprint)


def _left_out(names: list[str]) -> Iterator[Finding]:
    if names:
        message = f"The merged records of earlier judges are left out: {listing(names)}."
        yield finding("past-records", message, "To judge one, name it.", severity="note")


def _unqualified_judges(project: Project) -> Iterator[Finding]:
    """Those that have neither a qualification nor a waiver, in a task that has had one."""
    for task, settings in project.config.settings.tasks.items():
        fingerprint = active_fingerprint(project, task)
        # An unpinned comparison that names no judge is about the judge as it is.
        own = [record for record in project.config.records_of(task) if record.comparison.can_qualify]
        fingerprints = {record.comparison.candidate.fingerprint for record in own}
        if fingerprint is None or fingerprint in fingerprints or settings.judged_by:
            continue
        if not any(fingerprints) and (own or not _had_a_record(project, task)):
            continue
        message = f"The judge of {quote(task)} is not one that a comparison qualifies or waives."
        new = command("evalgate", "new", task, "--candidate", "RESULTS")
        fix = f"Run it on the cases, then run {new}, or `evalgate pin` if you have written a comparison for it already."
        if settings.can_run:
            fix = f"Run {command('evalgate', 'run', task)}."
        yield finding("unqualified-change", message, fix, project.config.origin.at("tasks", task, "judge"))


def _had_a_record(project: Project, task: str) -> bool:
    """Deleting the records does not make an edited judge a new one."""
    commit = default_base(project.folder.tree.repo)
    base = project.at_commit(commit) if commit else None
    return base is not None and any(map(_names_a_judge, base.config.records_of(task)))


def _other_judges(project: Project, named: list[Record]) -> Iterator[Finding]:
    """Otherwise a verdict on an earlier judge would pass for one on the edit just made."""
    for task in project.config.settings.tasks:
        own = [record for record in named if record.comparison.task == task and _names_a_judge(record)]
        if own and all(_is_of_another_judge(project, record) for record in own):
            names = listing(record.name for record in own)
            message = f"The judge of {quote(task)} is not the one that was measured in {names}."
            fix = f"To judge a change to it, run {command('evalgate', 'check', '--base', 'origin/main')}."
            yield finding("other-judge", message, fix, project.config.origin.at("tasks", task, "judge"), "warning")


def _falls_short_after_revert(project: Project, judgement: Judgement) -> bool:
    """Whether the default branch left this record's judge and came back to it, which took an approval."""
    record = judgement.record
    task, fingerprint = record.comparison.task, record.comparison.candidate.fingerprint
    if judgement.measured == "accepted" or not record.comparison.is_qualification:
        return False
    repo = project.folder.tree.repo
    judge, tip = active_judge(project, task), default_base(repo)
    if judge is None or tip is None or judge.fingerprint != fingerprint or repo.is_shallow:
        return False
    added = commit_of_record(project, record)
    files = [SETTINGS_FILE, *(path.partition("#")[0] for path in judge.contents)]
    edits = own_line(repo, f"{added}..{tip}", _MOST_JUDGE_EDITS, [project.folder.locate(file) for file in files])
    # Newest first: the judge of this record, and somewhere before it another.
    judges = [active_fingerprint(then, task) for commit in edits if (then := project.at_commit(commit))]
    return bool(judges) and judges[0] == fingerprint and any(other not in (None, fingerprint) for other in judges)

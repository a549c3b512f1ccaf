"""Does the unchanged judge still answer as it did? A provider can change a model and leave no trace in Git."""

from msgspec import structs

from evalgate.config.checks import check_record
from evalgate.config.document import read_document
from evalgate.config.edit import block
from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm, Comparison
from evalgate.model.config import Record
from evalgate.model.decision import EXIT_CODES
from evalgate.model.findings import InvalidInputError, errors, invalid
from evalgate.model.report import Report
from evalgate.model.task import Task
from evalgate.model.text import command, one_line, quote
from evalgate.records.active import active_record, latest, records_of_active_judge
from evalgate.records.evaluate import RecordRules, evaluate
from evalgate.records.report import comparison_report
from evalgate.records.resolve import load_cohort, resolve_sources
from evalgate.running.fresh import run_afresh
from evalgate.running.judge import RunnableJudge
from evalgate.running.session import Session


def canary_path(task: str) -> str:
    return f"evidence/{task}/canary.jsonl"


def run_canary(session: Session, judge: RunnableJudge, requirements: list[str]) -> Report:
    """Asks afresh on the cases of the judge's record. The comparison is never stored, so no check will meet it."""
    project, terms = judge.project, judge.terms
    stored = _stored_run(project, terms.name)
    canary = _comparison(judge, stored, requirements or _usual_requirements(terms.task))
    cases = resolve_sources(project.folder, terms, stored).cases
    run_afresh(session, judge, cases, "shadow", project.path(canary_path(terms.name)))

    judgement = evaluate(canary, RecordRules(tables=TableCache(), project=project, terms=terms))
    return Report(
        decision=judgement.measured,
        exit_code=EXIT_CODES[judgement.measured],
        comparisons=[comparison_report(judgement, judgement.measured)],
        root=project.folder.root or ".",
    )


def _stored_run(project: Project, task: str) -> Record:
    """The active judge's answers outside any holdout. They are read now, before a call is paid for."""
    shadows = [
        record
        for record in records_of_active_judge(project, task)
        if record.comparison.phase == "shadow" and record.comparison.candidate.path
    ]
    stored = latest(project, shadows) or active_record(project, task)
    storing = command("evalgate", "run", task, "--phase", "shadow", "--no-baseline")
    if stored is None:
        message = f"The judge of {quote(task)}, as it is now, has no stored answers to compare with."
        raise invalid("no-comparison", message, f"Run {storing}, and commit what it writes.")
    try:
        load_cohort(project, stored.with_keys(phase="shadow", baseline=None))
    except InvalidInputError as error:
        if all(item.code != "missing-result" for item in error.findings):
            raise
        message = f"{quote(stored.name)} lacks answers outside the holdout, and a canary never reads a holdout."
        raise invalid("missing-result", message, f"Run {storing}, and commit what it writes.") from None
    return stored


def _usual_requirements(task: Task) -> list[str]:
    if task.scale and task.kind == "score":
        lowest, highest = task.scale
        return [f"mean_score: {{max_shift: {(highest - lowest) / 20:g}}}"]
    if task.kind == "label":
        return ["agreement: {floor: 90%}"]
    return ["pass_rate: {max_shift: 3%}", "agreement: {floor: 90%}"]


def _comparison(judge: RunnableJudge, stored: Record, requirements: list[str]) -> Record:
    project, path = judge.project, canary_path(judge.terms.name)
    text = "requirements:\n" + "".join(f"  {one_line(line)}\n" for line in requirements)
    text += block({"task": judge.terms.name, "candidate": {"path": path}})
    document = read_document(text.encode(), "--require", Comparison)
    if document.value is None or document.findings:
        raise InvalidInputError(*document.findings)

    old = stored.comparison
    record = Record("canary", document.value, document.origin, is_draft=True).with_keys(
        decision="Does the same judge still answer as it did?",
        phase="shadow",
        cases=old.cases,
        exclusions=old.exclusions,
        candidate=Arm(path=path, fingerprint=judge.state.fingerprint, name="today"),
        baseline=structs.replace(old.candidate, name="on record", reran=False),
    )
    # The results are not there yet.
    found = errors(check_record(project.folder, project.config, record, is_whole=True))
    if faults := [item for item in found if item.code != "missing-file"]:
        raise InvalidInputError(*faults)
    return record

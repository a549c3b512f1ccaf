"""Runs every check on each task."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

import numpy as np

from evalgate.audit.answers import JudgedCases
from evalgate.audit.checks import CHECKS
from evalgate.audit.distribution import distribution
from evalgate.audit.facts import Facts, load_facts
from evalgate.audit.outcome import NotMeasuredError
from evalgate.config.workspace import Project, open_workspace
from evalgate.model.audit import Audit, AuditedResults, Check, TaskAudit
from evalgate.model.config import Terms
from evalgate.model.decision import EXIT_CODES
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.text import listing


def audit(root: Path | None, tasks: Sequence[str], as_of: date, results: Path | None = None) -> Audit:
    """Bad input gives a report too."""
    try:
        with open_workspace(root) as workspace:
            return audit_project(workspace.load().valid(), tasks, as_of, results)
    except InvalidInputError as error:
        return Audit(as_of=as_of, exit_code=EXIT_CODES["invalid_input"], findings=error.findings, checks=[], tasks=[])


def audit_project(project: Project, tasks: Sequence[str], as_of: date, results: Path | None = None) -> Audit:
    """One task's bad input does not hide another's findings."""
    report = Audit(as_of=as_of, exit_code=0, findings=[], checks=[], tasks=[])
    for terms in _chosen(project, tasks, results):
        try:
            facts = load_facts(project, terms, as_of, results)
            report.checks += run_checks(facts)
            report.tasks.append(_describe(facts))
        except InvalidInputError as error:
            report.findings += (item for item in error.findings if item not in report.findings)
    if report.findings:
        report.exit_code = EXIT_CODES["invalid_input"]
    elif any(check.status == "finding" and check.severity == "high" for check in report.checks):
        report.exit_code = EXIT_CODES["rejected"]
    return report


def _chosen(project: Project, tasks: Sequence[str], results: Path | None) -> list[Terms]:
    names = list(dict.fromkeys(tasks or project.config.settings.tasks))
    if not names:
        raise invalid("usage", "There is no task to audit.", "Add one to `evalgate.yaml`.")
    if results and len(names) > 1:
        raise invalid("usage", "`--results` holds one task's results.", f"Name {listing(names, last='or')}.")
    return list(map(project.terms, names))


def run_checks(facts: Facts) -> Iterator[Check]:
    for code, (severity, run) in CHECKS.items():
        try:
            outcome = run(facts)
        except NotMeasuredError as error:
            outcome = error.outcome
        yield Check(
            task=facts.terms.name,
            code=code,
            status=outcome.status,
            severity=outcome.severity or severity,
            message=outcome.message,
            action=outcome.action,
            needs=outcome.needs,
            figure=outcome.figure,
            cases=outcome.cases,
        )


def _describe(facts: Facts) -> TaskAudit:
    return TaskAudit(
        name=facts.terms.name,
        description=facts.task.description,
        model=facts.judge.model,
        fingerprint=facts.fingerprint,
        labelled_by=facts.task.labelled_by,
        results=_describe_results(facts, facts.answers) if facts.answers else None,
        trend=facts.trend,
    )


def _describe_results(facts: Facts, answers: JudgedCases) -> AuditedResults:
    return AuditedResults(
        comparison=answers.comparison,
        path=answers.source.name,
        cases=len(answers.cases),
        units=int(np.count_nonzero(np.bincount(answers.units))),
        distribution=distribution(facts.task, answers, bool(facts.labels.hidden[answers.cases].any())),
    )

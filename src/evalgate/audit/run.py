"""Runs every check on each task."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

import numpy as np

from evalgate.audit.answers import Answers
from evalgate.audit.checks import CHECKS
from evalgate.audit.distribution import distribution
from evalgate.audit.outcome import NotMeasuredError
from evalgate.audit.subject import Subject, load_subject
from evalgate.config.workspace import Site, open_workspace
from evalgate.model.audit import Audit, AuditedResults, Check, TaskAudit
from evalgate.model.decision import EXIT_CODES
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.project import Terms
from evalgate.model.text import listing


def audit(root: Path | None, tasks: Sequence[str], as_of: date, results: Path | None = None) -> Audit:
    """Bad input gives a report too, and one task's does not hide another's findings."""
    report = Audit(as_of=as_of, exit_code=0, findings=[], checks=[], tasks=[])
    try:
        with open_workspace(root) as workspace:
            site = workspace.load().valid()
            for terms in _chosen(site, tasks, results):
                try:
                    subject = load_subject(site, terms, as_of, results)
                except InvalidInputError as error:
                    report.findings += (item for item in error.findings if item not in report.findings)
                else:
                    report.checks += run_checks(subject)
                    report.tasks.append(_describe(subject))
    except InvalidInputError as error:
        report.findings += error.findings
    if report.findings:
        report.exit_code = EXIT_CODES["invalid_input"]
    elif any(check.status == "finding" and check.severity == "high" for check in report.checks):
        report.exit_code = EXIT_CODES["rejected"]
    return report


def _chosen(site: Site, tasks: Sequence[str], results: Path | None) -> list[Terms]:
    names = list(dict.fromkeys(tasks or site.project.settings.tasks))
    if not names:
        raise invalid("usage", "There is no task to audit.", "Add one to `evalgate.yaml`.")
    if results and len(names) > 1:
        raise invalid("usage", "`--results` holds one task's results.", f"Name {listing(names, last='or')}.")
    return list(map(site.terms, names))


def run_checks(subject: Subject) -> Iterator[Check]:
    for code, (severity, run) in CHECKS.items():
        try:
            outcome = run(subject)
        except NotMeasuredError as error:
            outcome = error.outcome
        yield Check(
            task=subject.terms.name,
            code=code,
            status=outcome.status,
            severity=outcome.severity or severity,
            message=outcome.message,
            action=outcome.action,
            needs=outcome.needs,
            figure=outcome.figure,
            cases=outcome.cases,
        )


def _describe(subject: Subject) -> TaskAudit:
    return TaskAudit(
        name=subject.terms.name,
        description=subject.task.description,
        model=subject.judge.model,
        fingerprint=subject.fingerprint,
        labelled_by=subject.task.labelled_by,
        results=_describe_results(subject, subject.answers) if subject.answers else None,
        trend=subject.trend,
    )


def _describe_results(subject: Subject, answers: Answers) -> AuditedResults:
    return AuditedResults(
        comparison=answers.comparison,
        path=answers.source.name,
        cases=len(answers.cases),
        units=int(np.count_nonzero(np.bincount(answers.units))),
        distribution=distribution(subject.task, answers, bool(subject.labels.hidden[answers.cases].any())),
    )

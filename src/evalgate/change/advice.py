"""Loads what `plan`, `calibrate` and `cases` need, and keeps each away from what it must not see."""

from contextlib import suppress

import numpy as np
from msgspec import structs

from evalgate.change.active import active_record
from evalgate.change.trials import as_run, load_cohort, prepare
from evalgate.config.workspace import Project
from evalgate.evidence.cases import read_cases
from evalgate.evidence.cohort import in_phase, population
from evalgate.evidence.layout import slice_column
from evalgate.evidence.sources import resolve_sources, tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units
from evalgate.gate.calibrate import calibrate
from evalgate.gate.changes import classify, describe_cases
from evalgate.gate.measure import tidy
from evalgate.gate.plan import plan_requirements
from evalgate.gate.slices import matching
from evalgate.gate.trial import hides_cases, run_trial, shared_alpha
from evalgate.model.advice import Calibration, Plan
from evalgate.model.config import Record
from evalgate.model.findings import Finding, InvalidInputError, SurroundingsError, invalid, sealed
from evalgate.model.report import CaseReport
from evalgate.model.requirement import all_requirements
from evalgate.model.text import listing, quote

# The kinds in which the candidate's answer differs from the baseline's.
_DISAGREEMENTS = ("new_miss", "new_false_block", "broken", "fixed", "changed")


def plan_task(project: Project, task: str) -> Plan:
    terms, tables = project.terms(task), TableCache()
    findings: list[Finding] = []
    active = active_cohort = None
    with suppress(InvalidInputError, SurroundingsError):
        if record := active_record(project, task):
            active = run_trial(tables, prepare(tables, project, record))
            active_cohort = load_cohort(project, record, tables=tables)
    cases = read_cases(
        tables, tree_source(project.folder, terms.task.cases, terms.task_origin.at("cases")), terms, findings
    )
    if findings:
        raise InvalidInputError(*(map(sealed, findings) if terms.is_sealed else findings))
    holdout, alpha = in_phase(cases, "qualification"), shared_alpha(terms.policy)
    units = find_units(cases, cases.identity)[0][holdout]
    planned = plan_requirements(terms, population(cases, holdout), units, alpha, active_cohort)
    ruled = {(r.metric, str(r.slice), r.rule, r.limit): r for r in (active.requirements if active else [])}
    for item in planned:
        item.active = ruled.get((item.metric, str(item.slice), item.rule, item.limit))
    return Plan(
        task=task, cases=len(units), units=len(np.unique(units)), confidence=tidy(1 - alpha) or 0, requirements=planned
    )


def calibrate_record(project: Project, record: Record) -> Calibration:
    terms, arm = project.terms(record.comparison.task), as_run(project, record).comparison.candidate
    if terms.task.kind != "verdict" or arm.path is None:
        message = "Thresholds are calibrated for a task of kind `verdict`, on a candidate's scores."
        raise invalid("usage", message, "Name such a comparison.", record.origin.at("task"))
    tables = TableCache()
    partitions = read_cases(tables, resolve_sources(project.folder, terms, record).cases, terms, []).partitions
    if partitions is None:
        message = "The cases have no `partition` column, so all of them are the holdout, which `calibrate` never reads."
        fix = "Add that column, and set some units aside as `calibration`."
        raise invalid("unmeasurable", message, fix, terms.task_origin.at("cases"))
    record = structs.replace(record, comparison=structs.replace(record.comparison, phase="calibration"))
    cohort = load_cohort(project, record, by_score=True, tables=tables)
    scores = cohort.arms["candidate"].scores
    if scores is None or np.isnan(scores).all():
        raise invalid(
            "unmeasurable", "The candidate has no usable score.", "Run it again.", record.origin.at("candidate")
        )
    requirements = all_requirements(terms, record)
    thresholds, evaluation = calibrate(requirements, cohort, terms.policy, shared_alpha(terms.policy), arm.thresholds)
    referrals = evaluation.metrics["review_referral"].candidate
    return Calibration(
        comparison=record.name,
        task=terms.name,
        cases=len(cohort.cases),
        meets_policy=evaluation.decision == "accepted",
        thresholds=thresholds,
        review_referral=(referrals and referrals.estimate) or 0.0,
        requirements=evaluation.requirements,
    )


def list_cases(
    project: Project, record: Record, kinds: list[str], where: dict[str, list[str]], most: int | None
) -> tuple[list[CaseReport], int]:
    """The first `most` of the chosen cases, by kind and then by id, and how many there are."""
    terms = project.terms(record.comparison.task)
    cohort = load_cohort(project, record, {f"slice:{name}": slice_column(terms, name) for name in where})
    if hides_cases(terms, cohort):
        fix = "Look at a comparison of phase `development` instead."
        raise invalid(
            "usage", "The holdout is sealed, so its cases are not listed.", fix, terms.policy_origin.at("holdout")
        )
    inside = np.ones(len(cohort.cases), bool)
    for name, values in where.items():
        if name not in cohort.cases.columns:
            raise InvalidInputError(cohort.table.missing(name, "Correct `--where`."))
        inside &= matching(cohort.cases.columns[name], tuple(values))
    found = classify(cohort)
    masks = {str(kind): members for kind, members in found.items()} | {"all": inside}
    if "fixed" in found:
        masks["disagreement"] = np.any([masks[kind] for kind in _DISAGREEMENTS], axis=0)
    if lacking := [kind for kind in kinds if kind not in masks]:
        need = "references" if lacking[0] == "wrong" else "a baseline"
        raise invalid("usage", f"The kind {quote(lacking[0])} needs {need}.", f"Use {listing(masks, last='or')}.")
    chosen = inside & np.any([masks[kind] for kind in kinds or found], axis=0)
    rows = cohort.cases.ids.alphabetical(np.flatnonzero(chosen))
    rows = rows[np.argsort(np.argmax([*found.values(), inside], axis=0)[rows], kind="stable")]
    return describe_cases(cohort, found, rows[:most], None), len(rows)

"""Loads what `calibrate` needs, and keeps it away from the holdout."""

import numpy as np

from evalgate.config.workspace import Project
from evalgate.evidence.cases import read_cases
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.alpha import shared_alpha
from evalgate.gate.calibrate import calibrate
from evalgate.model.advice import Calibration
from evalgate.model.config import Record
from evalgate.model.findings import invalid
from evalgate.model.requirement import all_requirements
from evalgate.records.resolve import as_run, load_cohort, resolve_sources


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
    record = record.with_keys(phase="calibration")
    cohort = load_cohort(project, record, by_score=True, tables=tables)
    scores = cohort.arms["candidate"].scores
    if scores is None or np.isnan(scores).all():
        raise invalid(
            "unmeasurable", "The candidate has no usable score.", "Run it again.", record.origin.at("candidate")
        )
    requirements = all_requirements(terms, record)
    if "baseline" not in cohort.arms:  # a first judge has nothing to be paired with, so its fixed limits decide
        requirements = [item for item in requirements if not item.is_paired] or requirements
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

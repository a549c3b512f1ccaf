"""Loads what `plan` needs."""

from contextlib import suppress

import numpy as np

from evalgate.config.workspace import Project
from evalgate.evidence.cases import read_cases
from evalgate.evidence.cohort import in_phase, population
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units
from evalgate.gate.alpha import shared_alpha
from evalgate.gate.measure import tidy
from evalgate.gate.plan import plan_requirements
from evalgate.model.advice import Plan
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, SurroundingsError
from evalgate.model.requirement import policy_requirements
from evalgate.model.task import labels_path
from evalgate.pool.files import read_current_pool
from evalgate.pool.labels import read_labels, unspent
from evalgate.pool.order import Pool, in_traces
from evalgate.pool.planning import PoolPlanner
from evalgate.records.active import active_record
from evalgate.records.stored import evaluate_stored


def plan_task(project: Project, task: str) -> Plan:
    terms, tables = project.terms(task), TableCache()
    findings: list[Finding] = []
    active = active_cohort = None
    with suppress(InvalidInputError, SurroundingsError):
        if record := active_record(project, task):
            (judgement,) = evaluate_stored(tables, project, [record], with_metrics=False)
            active, active_cohort = judgement.evaluation, judgement.cohort
    cases = read_cases(
        tables, tree_source(project.folder, terms.task.cases, terms.task_origin.at("cases")), terms, findings
    )
    if findings:
        raise InvalidInputError(*findings)
    holdout, alpha = in_phase(cases, "qualification"), shared_alpha(terms.policy)
    units = find_units(cases, cases.identity)[0][holdout]
    labelled = population(cases, holdout)
    planned = plan_requirements(terms, labelled, units, alpha, active_cohort)
    ruled = {(r.metric, str(r.slice), r.rule, r.limit): r for r in (active.requirements if active else [])}
    for item in planned:
        item.active = ruled.get((item.metric, str(item.slice), item.rule, item.limit))
    pool = read_current_pool(tables, project.folder, terms) if terms.task.pool else None
    planner = PoolPlanner(cases=labelled, units=units, policy=terms.policy, alpha=alpha, pool=pool)
    return Plan(
        task=task,
        cases=len(units),
        units=len(np.unique(units)),
        confidence=tidy(1 - alpha) or 0,
        requirements=planned,
        pool_cases=None if pool is None else _unspent_cases(project, terms, pool),
        on_pool=planner.plan(policy_requirements(terms)),
    )


def _unspent_cases(project: Project, terms: Terms, pool: Pool) -> int:
    labels = read_labels(project.folder.source(labels_path(terms.task.pool or "")))
    return in_traces(len(unspent(pool, labels, None)), terms.task.criteria)

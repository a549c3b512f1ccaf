"""The one way to judge a record. Waivers and approvals come later."""

from contextlib import suppress

from msgspec import Struct, structs

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.evidence.cases import read_cases
from evalgate.evidence.cohort import Cohort, announce, build_cohort
from evalgate.evidence.layout import results_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate import evaluate as gate
from evalgate.gate.alpha import shared_alpha
from evalgate.model.config import Record, Terms
from evalgate.model.decision import Decision, badness
from evalgate.model.findings import Finding, InvalidInputError, errors, finding
from evalgate.model.report import Looks, RequirementReport
from evalgate.model.requirement import Requirement, Where, all_requirements, policy_requirements
from evalgate.pool.route import PoolRoute
from evalgate.pool.rule import suits_pool
from evalgate.pool.settle import PoolOutcome, settle_on_pool
from evalgate.records.active import active_fingerprint, active_judge, follows_another_judge
from evalgate.records.doubts import decisive_doubts
from evalgate.records.earlier_cases import check_earlier_cases
from evalgate.records.holdout import count_looks, spent
from evalgate.records.judged_by import judge_accuracy
from evalgate.records.models import check_models
from evalgate.records.recorded_answers import HeldBaseline, with_recorded_answers
from evalgate.records.resolve import as_run, resolve_pool, resolve_sources
from evalgate.tables.cells import header_key


class RecordRules(Struct, frozen=True, kw_only=True):
    """What a record is judged by, apart from its own keys."""

    tables: TableCache
    # Where its pins are resolved.
    project: Project
    terms: Terms
    # In a pull request: the base and, if it has the task, its terms. The record must meet those too.
    base: Project | None = None
    base_terms: Terms | None = None
    # The qualifications of this task in one change, which share alpha.
    rivals: int = 1
    # What the rules on pins and provenance have found.
    findings: tuple[Finding, ...] = ()
    # False where only the decision is wanted.
    with_metrics: bool = True
    # Outside a pull request: it has yet to merge. What is on record is not refused afterwards for a mere doubt.
    is_proposed: bool = False
    # The record reads no pool, but a comparison of the same two judges could.
    pool_may_follow: bool = False


class Judgement(Struct, frozen=True, kw_only=True):
    """What the evidence says of one record."""

    record: Record
    terms: Terms
    alpha: float
    findings: tuple[Finding, ...]
    looks: Looks | None = None
    # Each is None where the one before it could not be had.
    sources: Sources | None = None
    cohort: Cohort | None = None
    evaluation: gate.Evaluation | None = None
    # None also where the record is judged on its labelled cases alone.
    pool: PoolOutcome | None = None
    # Why the baseline's answers on record could not stand in its place.
    baseline_objection: str | None = None

    @property
    def measured(self) -> Decision:
        if self.record.comparison.candidate.path is None:
            return "inconclusive"  # a waiver with no results
        if self.evaluation is None or errors(self.findings):
            return "invalid_input"
        return self.evaluation.decision


def announce_columns(tables: TableCache, project: Project, records: list[Record]) -> None:
    """So that a file which several records share is read once, and large files are read side by side."""
    for record in records:
        terms = project.terms(record.comparison.task)
        if record.comparison.candidate.path:
            with suppress(InvalidInputError):  # `evaluate` reports it
                announce(tables, resolve_sources(project.folder, terms, record), terms, record)
    if tables.read_ahead():
        import scipy.special  # noqa: F401 (the bounds will need it, and now there is time to spare)


def evaluate(record: Record, rules: RecordRules) -> Judgement:
    record = as_run(rules.project, record)
    terms, base_terms = rules.terms, rules.base_terms
    # One version's seal is enough, or removing it would show the cases.
    is_sealed = terms.is_sealed or (base_terms is not None and base_terms.is_sealed)

    own = _evaluate_under(structs.replace(terms, is_sealed=is_sealed), record, rules)
    if base_terms and not judges_alike(base_terms, terms) and own.measured != "invalid_input":
        based = _evaluate_under(structs.replace(base_terms, is_sealed=is_sealed), record, rules)
        return _worse(own, based)
    return own


def judges_alike(old: Terms, new: Terms) -> bool:
    """Whether both would judge any comparison the same."""
    unjudged = dict.fromkeys(("judge", "description", "audit", "blocks_on", "policy", "cases"))
    return old.policy == new.policy and structs.replace(old.task, **unjudged) == structs.replace(new.task, **unjudged)


def _evaluate_under(terms: Terms, record: Record, rules: RecordRules) -> Judgement:
    comparison = record.comparison
    alpha = shared_alpha(terms.policy, rules.rivals)
    findings = [*rules.findings, *_check_fixed_judge(record)]
    looks = sources = cohort = evaluation = pool = objection = None
    try:
        # A waiver still shows which files it had, whatever is wrong with them.
        if comparison.candidate.path and (comparison.waiver or not errors(findings)):
            sources = resolve_sources(rules.project.folder, terms, record)
            announce(rules.tables, sources, terms, record)
        if sources and not errors(findings):
            looks = _looks(terms, record, rules, sources)
            cohort = build_cohort(rules.tables, sources, terms, record)
            findings += _check_models(terms, record, rules, sources, cohort)
            held = _hold_baseline(record, rules, cohort)
            cohort, objection = held.cohort, held.objection
            findings += held.warnings
        if sources and cohort and not errors(findings):
            route = _open_pool(terms, record, rules, sources, cohort)
            measured = _measure(terms, record, rules, cohort, alpha, route)
            if route:
                pool = settle_on_pool(route, measured)
                findings += route.answers.warnings
            evaluation = measured  # only now, since unsound answers on the pool get no figures either
            findings += cohort.warnings + evaluation.findings
            if rules.is_proposed or rules.base:
                findings = _with_doubts(findings, terms, record, rules, cohort, alpha, evaluation.decision)
            findings += judge_accuracy(rules.tables, rules.project, terms, record)
    except InvalidInputError as error:
        findings += error.findings
    if looks and (overspent := spent(looks, record)):
        findings, evaluation, pool = overspent, None, None  # a further look must not show its figures
    return Judgement(
        record=record,
        terms=terms,
        alpha=alpha,
        findings=tuple(findings),
        looks=looks,
        sources=sources,
        cohort=cohort,
        evaluation=evaluation,
        pool=pool,
        baseline_objection=objection,
    )


def _with_doubts(
    findings: list[Finding],
    terms: Terms,
    record: Record,
    rules: RecordRules,
    cohort: Cohort,
    alpha: float,
    decision: Decision,
) -> list[Finding]:
    def decide(other: Cohort) -> Decision:
        return _measure(terms, record, structs.replace(rules, with_metrics=False), other, alpha, None).decision

    doubts = decisive_doubts(rules.tables, terms, record, cohort, decision, decide)
    # A doubt that has become an error is not also told as a warning.
    raised = {item.code for item in doubts}
    return [item for item in findings if item.code not in raised] + doubts


def _check_fixed_judge(record: Record) -> list[Finding]:
    if record.comparison.purpose != "system_comparison":
        return []
    arms = record.comparison.arms.values()
    judges = {run_part(arm.fingerprint) for arm in arms if arm.fingerprint}
    readings = {(arm.thresholds, arm.compose) for arm in arms}
    if len(judges) <= 1 and len(readings) == 1:
        return []
    message = "A comparison of systems needs one fixed judge, and these arms name two."
    return [finding("fingerprint-mismatch", message, "Judge both systems alike.", record.origin.at("baseline"))]


def _looks(terms: Terms, record: Record, rules: RecordRules, sources: Sources) -> Looks | None:
    if terms.policy.holdout is None or record.comparison.phase != "qualification":
        return None
    try:
        cases = read_cases(rules.tables, sources.cases, terms, [])
    except InvalidInputError:  # building the cohort reports it
        return None
    # The base's records count too, or deleting one would give its look back.
    projects = [rules.project, rules.base] if rules.base else [rules.project]
    return count_looks(rules.tables, terms, cases, projects)


def _check_models(terms: Terms, record: Record, rules: RecordRules, sources: Sources, cohort: Cohort) -> list[Finding]:
    if cohort.compares_systems or not any(runs.models for runs in cohort.arms.values()):
        return []
    new = active_judge(rules.project, record.comparison.task)
    old = active_judge(rules.base, rules.base_terms.name) if rules.base and rules.base_terms else None
    models = {run_part(state.fingerprint): state.judge.model for state in (old, new) if state}
    findings = []
    for role, arm in record.comparison.arms.items():
        model = models.get(run_part(arm.fingerprint or ""))
        if model is None:
            continue
        layout = results_layout(terms, record, role)
        table = MappedTable(rules.tables.table(sources.arms[role], wants(layout)), layout, [], terms.is_sealed)
        # A column that the cases have too was copied from them, and names the application's model.
        if header_key(table.names.get("model", "")) == "model" and "model" in map(header_key, cohort.table.raw.names):
            continue
        replaced = old.judge.model if old and role == "candidate" else None
        has_several_models = cohort.arms[role].has_attempts or arm.compose is not None
        findings += check_models(table, model, replaced, terms.task.audit.pinned_models, has_several_models)
    return findings


def _hold_baseline(record: Record, rules: RecordRules, cohort: Cohort) -> HeldBaseline:
    keeper, task = rules.project, record.comparison.task
    if rules.base and rules.base_terms:
        keeper, task = rules.base, rules.base_terms.name
    return with_recorded_answers(rules.tables, rules.project, record, cohort, keeper, task)


def _open_pool(terms: Terms, record: Record, rules: RecordRules, sources: Sources, cohort: Cohort) -> PoolRoute | None:
    pool = resolve_pool(rules.project.folder, terms, record)
    return PoolRoute(rules.tables, sources, pool, terms, record, cohort) if pool else None


def _measure(
    terms: Terms, record: Record, rules: RecordRules, cohort: Cohort, alpha: float, route: PoolRoute | None
) -> gate.Evaluation:
    def has_second_route(requirement: Requirement, where: Where) -> bool:
        if route:
            return route.serves(requirement, where)
        return rules.pool_may_follow and terms.task.pool is not None and suits_pool(requirement)

    evaluation = gate.evaluate(
        all_requirements(terms, record),
        cohort,
        terms.policy,
        alpha,
        record.origin.at("exclusions"),
        with_metrics=rules.with_metrics,
        is_first_judge=_is_first_judge(terms, record, rules),
        has_second_route=has_second_route,
    )
    if rules.base and rules.base_terms and record.comparison.can_qualify and evaluation.decision != "rejected":
        earlier = check_earlier_cases(rules.tables, rules.base, rules.base_terms, cohort, alpha)
        evaluation = structs.replace(
            evaluation,
            requirements=evaluation.requirements + earlier.failures,
            findings=evaluation.findings + earlier.warnings,
        )
    return evaluation


def _is_first_judge(terms: Terms, record: Record, rules: RecordRules) -> bool:
    """Only a judge with none before it may go without the baseline that a paired rule needs."""
    comparison = record.comparison
    if comparison.baseline or comparison.purpose != "evaluator_comparison":
        return False
    if not any(requirement.is_paired for requirement in policy_requirements(terms)):
        return False
    if rules.base and rules.base_terms:
        task = rules.base_terms.name
        if active_fingerprint(rules.base, task) not in (None, comparison.candidate.fingerprint):
            return False
        if follows_another_judge(rules.base, record.with_keys(task=task)):
            return False
    return not follows_another_judge(rules.project, record)


def _worse(own: Judgement, based: Judgement) -> Judgement:
    """The worse of the two, with the other's requirements added where they differ."""
    terms = structs.replace(based.terms, name=own.terms.name)
    if based.evaluation is None or own.evaluation is None or errors(based.findings):
        also = " If the base itself is at fault, repair it in a pull request of its own first."
        findings = tuple(
            structs.replace(item, message=f"Under the base's rules: {item.message}", fix=item.fix + also)
            for item in errors(based.findings)
        )
        return structs.replace(based, terms=terms, findings=findings) if findings else own

    own_requirements = own.evaluation.requirements
    base_requirements = [_as_the_bases(item) for item in based.evaluation.requirements]
    if badness(based.measured) > badness(own.measured):
        evaluation = structs.replace(based.evaluation, requirements=_united(base_requirements, own_requirements))
        return structs.replace(based, terms=terms, evaluation=evaluation)
    evaluation = structs.replace(own.evaluation, requirements=_united(own_requirements, base_requirements))
    return structs.replace(own, evaluation=evaluation)


def _as_the_bases(item: RequirementReport) -> RequirementReport:
    return structs.replace(item, source="base_policy") if item.source == "policy" else item


def _united(first: list[RequirementReport], second: list[RequirementReport]) -> list[RequirementReport]:
    def ruling(item: RequirementReport) -> object:
        return item.metric, str(item.slice), item.rule, item.limit, item.basis, item.status

    shown = set(map(ruling, first))
    return first + [item for item in second if ruling(item) not in shown]

"""Whether the cases can bear the policy, before any judge has run."""

from evalgate.evidence.cases import Cases
from evalgate.evidence.cohort import in_phase, population
from evalgate.gate.admission import check_cases
from evalgate.model.config import Terms
from evalgate.model.faulty_rows import faulty_rows
from evalgate.model.findings import Finding, finding
from evalgate.model.requirement import policy_requirements
from evalgate.stats.arrays import Mask


def check_readiness(terms: Terms, cases: Cases, only_compares_systems: bool) -> list[Finding]:
    """What would make every qualification invalid. Unseen, it would merge and then block the next change of judge."""
    holdout = in_phase(cases, "qualification")
    if not holdout.any():
        message = "A qualification reads the holdout cases, and there are none."
        return [finding("unmeasurable", message, "Put some cases in the `holdout`.", terms.task_origin.at("cases"))]
    requirements = policy_requirements(terms)
    if cases.references is None:
        if only_compares_systems:  # which takes no labels
            requirements = [item for item in requirements if not item.metric.needs_reference]
        elif any(item.metric.needs_reference for item in requirements):
            fix = "The policy needs labels. Add that column, or name it with `columns: {reference: NAME}`."
            return [cases.table.missing("reference", fix)]
    findings = check_cases(requirements, population(cases, holdout), terms.policy, cases.table, cases.rows[holdout])
    if terms.policy.verify_identity:
        findings += _unverifiable(cases, holdout)
    return findings


def _unverifiable(cases: Cases, holdout: Mask) -> list[Finding]:
    name = "output" if "output" in cases.identity else "input"
    lacking = holdout & ~cases.identity[name].is_known if name in cases.identity else holdout
    if not lacking.any():
        return []
    problem = f"no `{name}`, which `verify_identity` demands"
    fix = f"Give each case its `{name}` or `{name}_sha256`."
    rows = cases.rows[lacking]
    return [faulty_rows("identity-mismatch", len(rows), "case", problem, fix, cases.table.examples(rows))]

"""Both judges' answers on the pool, which must cover an unbroken start of what is unspent."""

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.arm_table import ArmTable, open_arm
from evalgate.evidence.cases import Cases
from evalgate.evidence.cohort import Cohort, population
from evalgate.evidence.failures import flag_new_zeros
from evalgate.evidence.identity import Identities
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.results import Join, read_runs
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.model import limits
from evalgate.model.comparison import Role
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, errors, finding
from evalgate.model.text import plural
from evalgate.pool.order import Pool, pool_terms
from evalgate.stats.arrays import Indexes


class AnsweredTable(Struct, frozen=True):
    """One table's share of the answered cases."""

    cohort: Cohort
    # The cohort's cases, in the pool's order.
    order: Indexes


class PoolAnswers(Struct, frozen=True):
    # The positions that both judges answered.
    stretch: range
    tables: list[AnsweredTable]
    warnings: list[Finding]

    @property
    def errors(self) -> int:
        """The cases on which some run of either judge broke."""
        count = 0
        for table in self.tables:
            broke = [runs.broke.any(axis=(1, 2)) for runs in table.cohort.arms.values()]
            count += int(np.any(broke, axis=0).sum())
        return count


def read_answers(
    tables: TableCache,
    sources: Sources,
    terms: Terms,
    record: Record,
    labelled: Cases,
    cohort: Cohort,
    pool: Pool,
    unspent: range,
) -> PoolAnswers:
    findings = labelled.table.findings
    sealed = structs.replace(terms, is_sealed=True)
    arms = {role: open_arm(tables, sources, sealed, record, role, labelled, by_score=False) for role in sources.arms}

    # The baseline may have run further, or with gaps, for an earlier comparison. Only the candidate's stretch counts.
    stop = _unbroken_stop(arms["candidate"], pool, unspent)
    stop = _unbroken_stop(arms["baseline"], pool, range(unspent.start, stop))
    stretch = range(unspent.start, min(stop, last_usable(pool, unspent)))

    answered = []
    for table in pool.tables:
        members = table.cases_at(np.arange(stretch.start, stretch.stop))
        if len(members) and not errors(findings):
            ascending = np.sort(members)
            cases = structs.replace(table.cases.take(ascending), vocabulary=cohort.vocabulary)
            joined = _join(tables, cases, arms, pool_terms(terms), record, cohort)
            answered.append(AnsweredTable(joined, np.searchsorted(ascending, members)))
            findings += table.cases.table.findings
    if errors(findings):
        raise InvalidInputError(*dict.fromkeys(findings))
    return PoolAnswers(stretch, answered, _ask_about_strangers(arms["candidate"].table, labelled, pool))


def last_usable(pool: Pool, unspent: range) -> int:
    """The position at which one comparison stops reading."""
    return min(unspent.stop, pool.unit_start(unspent.start + limits.POOL_CASES_READ))


def _unbroken_stop(arm: ArmTable, pool: Pool, within: range) -> int:
    """Where the arm's answers end. To leave a case out and go on would be to choose the evidence."""
    results = arm.table
    positions = pool.positions_of(results.ids)
    is_answered = np.zeros(len(pool), bool)
    is_answered[positions[positions >= 0]] = True
    missing = within.start + np.flatnonzero(~is_answered[within.start : within.stop])
    if not len(missing):
        return within.stop
    first = int(missing[0])
    # The last unit may be cut short, and is then left out whole.
    later = pool.unit_end(first) + np.flatnonzero(is_answered[pool.unit_end(first) : within.stop])
    if len(later):
        gaps = int((missing < later[-1]).sum())
        message = f"The {arm.role}'s results leave out {plural(gaps, 'case')} of the pool, and go on after them."
        fix = (
            "Run the judge on the whole pool, or on an unbroken start of its order, and pin again. "
            "Where it broke, add a row with its `error`."
        )
        results.findings.append(finding("pool-gap", message, fix, Place(results.file)))
    return pool.unit_start(first)


def _ask_about_strangers(results: MappedTable, labelled: Cases, pool: Pool) -> list[Finding]:
    """A runner that spells the pool's ids its own way would otherwise be told, for ever, to run the pool."""
    others = results.traces.take(labelled.table.traces.rows_of(results.traces) < 0)
    if not len(others.keys) or any((table.cases.table.traces.rows_of(others) >= 0).any() for table in pool.tables):
        return []
    message = f"The results have {plural(len(others.keys), 'row')} whose id is neither a case's nor the pool's."
    fix = "If they are meant for the pool, give each the id of its case. Ids are text: `007` is not `7`."
    return [finding("unplanned-case", message, fix, Place(results.file), "warning")]


def _join(
    tables: TableCache, cases: Cases, arms: dict[Role, ArmTable], terms: Terms, record: Record, labelled: Cohort
) -> Cohort:
    """With every check that the labelled cases' results get."""
    everything = np.ones(len(cases), bool)
    join = Join(
        tables=tables,
        terms=terms,
        cases=cases,
        measured=everything,
        vocabulary=labelled.vocabulary,
        identities=Identities(tables, cases, False, terms.policy.verify_identity),
    )
    runs = {role: found for role, arm in arms.items() if (found := read_runs(arm, record.comparison.arms[role], join))}
    if len(runs) == 2 and terms.task.scale is None:
        flag_new_zeros(runs["candidate"], runs["baseline"])
    return structs.replace(
        labelled,
        cases=population(cases, everything),
        excluded=population(cases, ~everything),
        units=np.arange(len(cases)),
        arms=runs,
        is_sealed=True,
        table=cases.table,
        rows=cases.rows,
    )

"""Sound evidence. `build_cohort` is the only way to it, and raises if any check fails."""

import numpy as np
from msgspec import Struct

from evalgate.evidence.cases import HOLDOUT, PARTITIONS, Cases, read_cases
from evalgate.evidence.identity import Identities
from evalgate.evidence.layout import Layout, cases_layout, results_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.outcomes import outcome_key
from evalgate.evidence.results import read_runs
from evalgate.evidence.runs import Runs
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import ask_about_grouping, find_units, flag_partition_leaks
from evalgate.evidence.vocabulary import Vocabulary
from evalgate.model.comparison import Phase, Role
from evalgate.model.config import Record, Terms
from evalgate.model.faulty_rows import MOST_EXAMPLES
from evalgate.model.findings import Example, Finding, InvalidInputError, errors, finding, invalid
from evalgate.model.metrics import Kind
from evalgate.model.report import UnitRule
from evalgate.model.task import IDENTITIES, ResultColumns
from evalgate.model.text import plural, quote
from evalgate.stats.arrays import Floats, Indexes, Mask, numbered
from evalgate.tables.ids import Ids
from evalgate.tables.words import Words

_PARTITION_NAMES = {"qualification": "holdout", "shadow": "development and calibration"}


class Population(Struct, frozen=True):
    """Some of the cases."""

    ids: Ids
    # NaN where unresolved.
    references: Floats
    # The columns to slice by, under the names that the policy uses.
    columns: dict[str, Words]

    def __len__(self) -> int:
        return len(self.references)


class Cohort(Struct, frozen=True, kw_only=True):
    """The measured cases. `units`, `rows` and the arms' arrays are aligned with them."""

    cases: Population
    excluded: Population
    units: Indexes
    unit_rule: UnitRule
    arms: dict[Role, Runs]
    kind: Kind
    scale: tuple[float, float] | None
    vocabulary: Vocabulary
    compares_systems: bool
    has_references: bool
    compared_identity: list[str]
    partition: str | None
    # These are the cases of a sealed holdout: nothing may name them, or help to tune on them.
    is_sealed: bool
    # The cases file, and each case's row in it.
    table: MappedTable
    rows: Indexes
    warnings: list[Finding]


def announce(tables: TableCache, sources: Sources, terms: Terms, record: Record, extra: Layout | None = None) -> None:
    tables.expect(sources.cases, wants(cases_layout(terms, extra)))
    for role, source in sources.arms.items():
        tables.expect(source, wants(results_layout(terms, record, role)))


def build_cohort(
    tables: TableCache,
    sources: Sources,
    terms: Terms,
    record: Record,
    *,
    extra: Layout | None = None,
    by_score: bool = False,
) -> Cohort:
    """`extra` adds columns of the cases. `by_score` reads scores even where no thresholds are set."""
    findings: list[Finding] = []
    try:
        announce(tables, sources, terms, record, extra)
        cases = read_cases(tables, sources.cases, terms, findings, extra)
        return _join(tables, sources, terms, record, cases, by_score)
    except InvalidInputError as error:
        raise InvalidInputError(*dict.fromkeys(findings + error.findings)) from None


def in_phase(cases: Cases, phase: Phase) -> Mask:
    if cases.partitions is None:
        return np.ones(len(cases), bool)
    if phase == "shadow":
        return np.not_equal(cases.partitions, HOLDOUT)
    return np.equal(cases.partitions, HOLDOUT if phase == "qualification" else PARTITIONS.index(phase))


def _join(tables: TableCache, sources: Sources, terms: Terms, record: Record, cases: Cases, by_score: bool) -> Cohort:
    comparison, findings = record.comparison, cases.table.findings
    compares_systems = comparison.purpose == "system_comparison"
    planned = in_phase(cases, comparison.phase)
    excluded = planned & _exclusions(cases, record)
    measured = planned & ~excluded
    partition = None if cases.partitions is None else _PARTITION_NAMES.get(comparison.phase, comparison.phase)
    if not measured.any() and not findings:
        if excluded.any():
            raise invalid(
                "too-many-exclusions", "Every case is excluded.", "Exclude fewer.", record.origin.at("exclusions")
            )
        message = f"The phase `{comparison.phase}` reads the {partition} cases, and there are none."
        raise invalid("unmeasurable", message, "Add such cases, or choose another phase.", record.origin.at("phase"))

    arm_tables: dict[Role, tuple[MappedTable, str]] = {}
    for role, source in sources.arms.items():
        layout = results_layout(terms, record, role)
        try:
            table = MappedTable(tables.table(source, wants(layout)), layout, findings, terms.is_sealed)
            reads_scores = (by_score and role == "candidate") or comparison.arms[role].thresholds is not None
            arm_tables[role] = table, outcome_key(table, cases, terms, reads_scores, record.origin.at(role))
        except InvalidInputError as error:
            findings += error.findings
    vocabulary = cases.vocabulary
    if terms.task.kind == "label" and cases.references is None and not terms.task.values:
        vocabulary = Vocabulary(
            terms.task, [words for table, key in arm_tables.values() if (words := table.words(key))]
        )

    identities = Identities(cases, compares_systems, terms.policy.verify_identity)
    arms = {
        role: runs
        for role, (table, key) in arm_tables.items()
        if (runs := read_runs(table, key, role, comparison.arms[role], terms, cases, vocabulary, measured, identities))
    }
    units, unit_rule = find_units(cases, cases.identity | identities.known)
    flag_partition_leaks(cases, units)
    if errors(findings):
        raise InvalidInputError

    warnings = _unused_columns(terms, record, [cases.table, *(table for table, _ in arm_tables.values())])
    if not cases.groups and np.array_equal(units, np.arange(len(cases))):
        warnings += ask_about_grouping(cases, terms.task_origin.at("columns"))
    return Cohort(
        cases=population(cases, measured),
        excluded=population(cases, excluded),
        units=numbered(units[measured]),
        unit_rule=unit_rule,
        arms=arms,
        kind=terms.task.kind,
        scale=terms.task.scale,
        vocabulary=vocabulary,
        compares_systems=compares_systems,
        has_references=cases.references is not None and not compares_systems,
        compared_identity=[name for name in IDENTITIES if name in identities.compared],
        partition=partition,
        # Without a partition column, every case is the holdout.
        is_sealed=terms.is_sealed and partition in (None, "holdout"),
        table=cases.table,
        rows=cases.rows[measured],
        warnings=warnings,
    )


def population(cases: Cases, members: Mask) -> Population:
    references = np.full(members.sum(), np.nan) if cases.references is None else cases.references[members]
    columns = {
        key.removeprefix("slice:"): words.take(members)
        for key in cases.table.names
        if key.startswith("slice:") and (words := cases.words(key))
    }
    return Population(cases.ids.take(members), references, columns)


def _exclusions(cases: Cases, record: Record) -> Mask:
    excluded = np.zeros(len(cases), bool)
    names = [exclusion.id for exclusion in record.comparison.exclusions]
    rows = cases.ids.rows_of(Ids.of(names))
    excluded[rows[rows >= 0]] = True
    if unknown := np.flatnonzero(rows < 0).tolist():
        examples = []
        for index in unknown[:MOST_EXAMPLES]:
            name = None if cases.table.is_sealed else names[index]
            examples.append(Example(record.origin.file, record.origin.at("exclusions", index).line, name))
        cases.table.findings.append(
            Finding(
                code="unplanned-case",
                severity="error",
                message=f"{plural(len(unknown), 'exclusion names', 'exclusions name')} no case.",
                fix="Correct the id, or remove the exclusion.",
                file=record.origin.file,
                line=examples[0].line,
                count=len(unknown),
                examples=tuple(examples),
            )
        )
    return excluded


def _unused_columns(terms: Terms, record: Record, arm_tables: list[MappedTable]) -> list[Finding]:
    return [
        finding(
            "unused-column",
            f"None of the files has the column {quote(name)}, which is named for `{key}`.",
            "Correct the name, or remove it.",
            terms.task_origin.at("columns", key),
            "warning",
        )
        for key in ResultColumns.__struct_fields__
        if (name := getattr(terms.task.columns, key))
        and len(arm_tables) > 1
        and not any(table.names.get(key) == name for table in arm_tables)
        and not all(getattr(arm.columns, key) for arm in record.comparison.arms.values())
    ]

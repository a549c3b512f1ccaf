"""Sound evidence. `build_cohort` is the only way to it, and raises if any check fails."""

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.arm_table import ArmTable, arm_layout, flag_holders, open_arm, vanished_columns
from evalgate.evidence.cases import HOLDOUT, PARTITIONS, Cases, read_cases
from evalgate.evidence.coverage import unlabelled_note
from evalgate.evidence.failures import flag_new_zeros
from evalgate.evidence.identity import Identities
from evalgate.evidence.layout import Layout, cases_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.results import Join, read_runs
from evalgate.evidence.runs import Runs
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import are_traces_apart, ask_about_grouping, find_units, flag_partition_leaks
from evalgate.evidence.vocabulary import Vocabulary
from evalgate.model.comparison import Phase, Role
from evalgate.model.config import Record, Terms
from evalgate.model.faulty_rows import MOST_EXAMPLES
from evalgate.model.findings import Example, Finding, InvalidInputError, errors, finding, invalid
from evalgate.model.metrics import Kind
from evalgate.model.report import UnitRule
from evalgate.model.requirement import all_requirements
from evalgate.model.task import ResultColumns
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
    # The task's, if it has any. Each case is then about one of them, which the column `criterion` names.
    criteria: tuple[str, ...] = ()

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

    def by_criterion(self) -> dict[str, "Cohort"]:
        """Each criterion's cases, as if they were a task of their own."""
        cohorts = {}
        for position, criterion in enumerate(self.cases.criteria):
            own = self.table.is_criterion(position)[self.rows]
            columns = {name: words.take(own) for name, words in self.cases.columns.items()}
            cohorts[criterion] = structs.replace(
                self,
                cases=Population(self.cases.ids.take(own), self.cases.references[own], columns),
                units=numbered(self.units[own]),
                arms={role: runs.take(own) for role, runs in self.arms.items()},
                rows=self.rows[own],
            )
        return cohorts


def announce(tables: TableCache, sources: Sources, terms: Terms, record: Record, extra: Layout | None = None) -> None:
    tables.expect(sources.cases, wants(cases_layout(terms, extra)))
    for role, source in sources.arms.items():
        layout = arm_layout(tables, sources, terms, record, role)
        tables.expect(source, wants(layout) + flag_holders(tables, source, layout))
        tables.expect(sources.cases, wants({key: layout[key] for key in layout if key.startswith("text:")}))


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

    arm_tables = _open_arms(tables, sources, terms, record, cases, by_score)
    needs_labels = any(item.metric.needs_reference for item in all_requirements(terms, record))
    join = Join(
        tables=tables,
        terms=terms,
        cases=cases,
        measured=measured,
        vocabulary=_vocabulary(terms, cases, list(arm_tables.values())),
        identities=Identities(tables, cases, compares_systems, terms.policy.verify_identity),
        needs_labels=needs_labels and not compares_systems,
    )
    arms = {}
    for role, arm_table in arm_tables.items():
        if runs := read_runs(arm_table, comparison.arms[role], join):
            arms[role] = runs
    if len(arms) == 2 and terms.task.scale is None:
        flag_new_zeros(arms["candidate"], arms["baseline"])
    units, unit_rule = find_units(cases, cases.identity | join.identities.known)
    flag_partition_leaks(cases, units)
    if errors(findings):
        raise InvalidInputError

    all_tables = [cases.table, *(arm_table.table for arm_table in arm_tables.values())]
    warnings = _unused_columns(terms, record, all_tables)
    if "candidate" in arm_tables and not terms.task.pool:
        warnings += unlabelled_note(arm_tables["candidate"].table, cases)
    warnings += dict.fromkeys(note for table in all_tables for note in table.notes)
    if are_traces_apart(cases, units):
        warnings += ask_about_grouping(cases, terms.task, terms.task_origin.at("columns"))
    return Cohort(
        cases=population(cases, measured),
        excluded=population(cases, excluded),
        units=numbered(units[measured]),
        unit_rule=unit_rule,
        arms=arms,
        kind=terms.task.kind,
        scale=terms.task.scale,
        vocabulary=join.vocabulary,
        compares_systems=compares_systems,
        has_references=cases.references is not None and not compares_systems,
        compared_identity=join.identities.compared_names,
        partition=partition,
        # Without a partition column, every case is the holdout.
        is_sealed=terms.is_sealed and partition in (None, "holdout"),
        table=cases.table,
        rows=cases.rows[measured],
        warnings=warnings,
    )


def _open_arms(
    tables: TableCache, sources: Sources, terms: Terms, record: Record, cases: Cases, by_score: bool
) -> dict[Role, ArmTable]:
    opened: dict[Role, ArmTable] = {}
    for role in sources.arms:
        try:
            opened[role] = open_arm(tables, sources, terms, record, role, cases, by_score and role == "candidate")
        except InvalidInputError as error:
            cases.table.findings += error.findings
    if len(opened) == 2:
        cases.table.findings += vanished_columns(opened["candidate"], opened["baseline"], terms)
    return opened


def _vocabulary(terms: Terms, cases: Cases, arm_tables: list[ArmTable]) -> Vocabulary:
    """Where neither the cases nor the task tell the classes, the judges' answers do."""
    if terms.task.kind != "label" or cases.references is not None or terms.task.values:
        return cases.vocabulary
    return Vocabulary(terms.task, [words for arm in arm_tables if (words := arm.table.words(arm.answer_key))])


def population(cases: Cases, members: Mask) -> Population:
    references = np.full(members.sum(), np.nan) if cases.references is None else cases.references[members]
    columns = {
        key.removeprefix("slice:"): words.take(members)
        for key in cases.table.names
        if key.startswith("slice:") and (words := cases.words(key))
    }
    return Population(cases.ids.take(members), references, columns, cases.table.criteria)


def _exclusions(cases: Cases, record: Record) -> Mask:
    """An exclusion names a trace, and takes all its criteria."""
    names = [exclusion.id for exclusion in record.comparison.exclusions]
    if not names:
        return np.zeros(len(cases), bool)
    traces, ids = cases.traces, Ids.of(names)
    rows = traces.rows_of(ids)
    excluded: Mask = ids.rows_of(traces) >= 0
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


def _unused_columns(terms: Terms, record: Record, tables: list[MappedTable]) -> list[Finding]:
    found = []
    for key in ResultColumns.__struct_fields__:
        name = getattr(terms.task.columns, key)
        is_overridden = all(getattr(arm.columns, key) for arm in record.comparison.arms.values())
        if key == "id" or not name or is_overridden or any(key in table.names for table in tables):
            continue
        message = f"None of the files has the column {quote(name)}, which is named for `{key}`."
        at = terms.task_origin.at("columns", key)
        found.append(finding("unused-column", message, "Correct the name, or remove it.", at, "warning"))
    return found

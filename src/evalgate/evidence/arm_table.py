"""Opens each arm's results, and finds the column that holds its answers."""

from msgspec import Struct

from evalgate.evidence.cases import Cases
from evalgate.evidence.layout import Layout, cases_layout, is_reference_name, results_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.names import says_judging
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.unnamed import failure_flags, may_hold_flags, shared_texts, unused
from evalgate.model.comparison import Role
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, invalid
from evalgate.model.source import Source
from evalgate.model.task import IDENTITIES
from evalgate.model.text import quote
from evalgate.tables.cells import header_key
from evalgate.tables.table import Want


class ArmTable(Struct, frozen=True):
    role: Role
    table: MappedTable
    # `verdict`, `label` or `score`.
    answer_key: str
    # The file's columns that have no job in this comparison, and that the cases do not have.
    spare: list[str]
    at: Place


def is_same_sheet(results: Source, cases: Source) -> bool:
    """Whether the results are the cases file: a version of it, or a copy."""
    return results.name == cases.name or results.key == cases.key


def arm_layout(tables: TableCache, sources: Sources, terms: Terms, record: Record, role: Role) -> Layout:
    """The columns that the task and the arm name, and those that the files show to matter."""
    source, layout = sources.arms[role], results_layout(terms, record, role)
    layout |= failure_flags(_spare_columns(tables, sources, terms, record, role), layout)
    if source.key != sources.cases.key:
        of_cases = tables.columns(sources.cases, wants(cases_layout(terms)))
        columns = unused(tables.columns(source, wants(layout)), [layout])
        layout |= shared_texts(columns, of_cases, only_inputs=record.comparison.purpose == "system_comparison")
    return layout


def flag_holders(tables: TableCache, source: Source, layout: Layout) -> list[Want]:
    """The objects to search in every row. A runner may write a flag only on the rows that broke."""
    columns = tables.columns(source, wants(layout))
    return [(name, "paths") for name in columns if tables.may_nest(source, name) and may_hold_flags(name, layout)]


def _spare_columns(tables: TableCache, sources: Sources, terms: Terms, record: Record, role: Role) -> list[str]:
    source, of_cases = sources.arms[role], cases_layout(terms)
    layouts = [results_layout(terms, record, each) for each in sources.arms if sources.arms[each].key == source.key]
    columns = unused(tables.columns(source, wants(results_layout(terms, record, role))), layouts)
    if is_same_sheet(source, sources.cases):
        return unused(columns, [of_cases])
    # What the cases have too describes the case. But a first run is often kept in the sheet of the cases.
    if any(is_same_sheet(other, sources.cases) for other in sources.arms.values()):
        return columns
    in_cases = set(map(header_key, tables.columns(sources.cases, wants(of_cases))))
    return [name for name in columns if header_key(name) not in in_cases or says_judging(name)]


def open_arm(
    tables: TableCache, sources: Sources, terms: Terms, record: Record, role: Role, cases: Cases, by_score: bool
) -> ArmTable:
    source, at = sources.arms[role], record.origin.at(role)
    # A row far down a JSON file may have a key that the first rows lack, so the layout is settled after a read.
    named = results_layout(terms, record, role)
    tables.table(source, wants(named))
    tables.table(source, flag_holders(tables, source, named))
    layout = arm_layout(tables, sources, terms, record, role)
    table = MappedTable(tables.table(source, wants(layout)), layout, cases.table.findings, terms.is_sealed)
    reads_scores = by_score or record.comparison.arms[role].thresholds is not None
    key = _answer_key(table, cases, terms, reads_scores, at)
    table.demand_for_each_criterion(key, at)
    return ArmTable(role, table, key, _spare_columns(tables, sources, terms, record, role), at)


def _answer_key(table: MappedTable, cases: Cases, terms: Terms, by_score: bool, at: Place) -> str:
    is_cases_file = is_same_sheet(table.raw.source, cases.table.raw.source)
    key = "score" if by_score or terms.task.kind == "score" else terms.task.kind
    if key == "label" and "verdict" in table.names and not table.layout["label"].demanded_at:
        label = table.names.get("label")
        could_be_labels = label is not None and is_reference_name(terms, label)
        if could_be_labels and header_key(table.names["verdict"]) == "verdict" and not is_cases_file:
            message = f"In {quote(table.file)}, {quote(label)} could be the judge's answer or a copy of the reference."
            raise invalid("reference-as-outcome", message, "Name the answer with `columns: {label: NAME}`.", at)
        if label is None or could_be_labels:
            key = "verdict"
    if key not in table.names:
        fix = f"Name the judge's answer with `columns: {{{key}: NAME}}`, on the task or on this arm."
        if key == "verdict" and "score" in table.names:
            fix = "To turn its scores into verdicts, add `thresholds: {fail_below: X, pass_from: Y}` to the judge."
        raise InvalidInputError(table.missing(next(iter(table.layout[key].names), key), fix, at))
    name = table.names[key]
    if header_key(name) == "reference" or (is_cases_file and is_reference_name(terms, name)):
        message = f"This arm reads the reference column {quote(name)} as the judge's answer."
        raise invalid("reference-as-outcome", message, f"Name the judge's column with `columns: {{{key}: NAME}}`.", at)
    return key


def vanished_columns(candidate: ArmTable, baseline: ArmTable, terms: Terms) -> list[Finding]:
    """The columns that the task names and the baseline has, and that the new run lacks.

    A renamed error column would turn failures into verdicts, and a renamed answer could leave the labels in its place.
    """
    new, old = candidate.table, baseline.table
    lacking = []
    for key in ("error", *IDENTITIES):
        forms = [form for form in (key, f"{key}_sha256") if form in old.layout]
        named = [name for form in forms if (name := getattr(terms.task.columns, form)) and old.names.get(form) == name]
        if named and not any(form in new.names for form in forms):
            lacking.append((key, named[0]))

    key = candidate.answer_key
    old_answer, new_answer = old.names[baseline.answer_key], new.names[key]
    is_standard = new_answer != getattr(terms.task.columns, key) and not new.layout[key].demanded_at
    # The baseline has the standard name as well, and there it is not the judge's answer.
    means_other = old_answer != new_answer and header_key(new_answer) in map(header_key, old.raw.names)
    reads_alike = (key == "score") == (baseline.answer_key == "score")
    if is_standard and means_other and reads_alike and old_answer == getattr(terms.task.columns, baseline.answer_key):
        lacking.append((key, old_answer))

    findings = []
    for key, name in lacking:
        fix = (
            "The task names it, and the baseline has it. "
            f"If it was renamed, add `columns: {{{key}: NAME}}` to the candidate. "
        )
        fix += "If nothing broke, add the column and leave it empty." if key == "error" else "Otherwise, restore it."
        findings.append(new.missing(name, fix, candidate.at))
    return findings

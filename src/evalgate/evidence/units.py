"""Which cases count as one independent unit."""

import numpy as np

from evalgate.evidence.cases import Cases
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.names import GROUPING
from evalgate.model.findings import Finding, Place, finding
from evalgate.model.report import UnitRule
from evalgate.model.task import Task
from evalgate.model.text import quote
from evalgate.stats.arrays import Indexes, Mask, connected, distinct, is_among, numbered, sorting_order
from evalgate.tables.cells import header_key
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids

_ODD = np.uint64(0x9E3779B97F4A7C15)


def _links(keys: Indexes, among: Mask) -> tuple[Indexes, Indexes]:
    """Links each case to the first one with its key."""
    members = np.flatnonzero(among)
    members = members[sorting_order(keys[members])]
    sorted_keys = keys[members]
    is_first = np.ones(len(members), bool)
    is_first[1:] = sorted_keys[1:] != sorted_keys[:-1]
    return members[~is_first], members[is_first][np.cumsum(is_first) - 1][~is_first]


def find_units(cases: Cases, identity: dict[str, Digests]) -> tuple[Indexes, UnitRule]:
    """Each case's unit, named by the unit's first case."""
    rule: UnitRule = "case"
    ungrouped = np.ones(len(cases), bool)
    links = []
    if cases.table.criteria:
        links.append(_links(cases.traces.keys, ungrouped))
    if cases.groups:
        rule, ungrouped = "group", cases.groups.is_blank
        links.append(_links(cases.groups.keys, ~ungrouped))
    if (inputs := identity.get("input")) and (loose := ungrouped & inputs.is_known).any():
        rule = "group" if cases.groups else "input"
        sharing = is_among(inputs.with_lf, inputs.with_lf[loose]) if cases.groups else loose
        links.append(_links(inputs.with_lf, sharing))
    # A copied row adds no support, whatever group it claims.
    if inputs and (outputs := identity.get("output")):
        links.append(_links(inputs.with_lf * _ODD + outputs.with_lf, inputs.is_known & outputs.is_known))
    if not links:
        return np.arange(len(cases)), rule
    left, right = (np.concatenate(side) for side in zip(*links, strict=True))
    return connected(len(cases), left, right), rule


def flag_partition_leaks(cases: Cases, units: Indexes) -> None:
    if cases.partitions is not None:
        leaking = np.isin(units, units[cases.partitions != cases.partitions[units]])
        problem = "a group, or an input, that is also in another partition"
        fix = "Keep all the cases of one unit in one partition."
        cases.table.flag("partition-leak", cases.rows[leaking], problem, fix, noun="case")


def are_traces_apart(cases: Cases, units: Indexes) -> bool:
    """Whether nothing but the criteria of one trace makes a unit."""
    traces = len(distinct(cases.traces.keys)) if cases.table.criteria else len(cases)
    return bool(np.count_nonzero(units == np.arange(len(cases))) == traces)


def joined_by(units: Indexes, groups: Ids) -> Indexes:
    """The units, numbered afresh, once cases with the same group also share one."""
    links = [_links(units, np.ones(len(units), bool)), _links(groups.keys, ~groups.is_blank)]
    left, right = (np.concatenate(side) for side in zip(*links, strict=True))
    return numbered(connected(len(units), left, right))


def possible_groups(table: MappedTable, task: Task) -> list[str]:
    """The columns of the cases whose names suggest a grouping, unless the task or the file has settled that."""
    if task.columns.group or "group" in table.names:
        return []
    used = {header_key(name) for key, name in table.names.items() if not key.startswith("slice:")}
    names = [name for name in table.as_read.names if header_key(name) not in used]
    likely = [name for name in names if GROUPING.fullmatch(header_key(name))]
    # The first part of an id, such as the chat of a chat and a turn, is the likeliest group of all.
    parts = table.layout["id"].parts
    if len(parts) > 1 and header_key(parts[0]) in map(header_key, table.as_read.names):
        likely.insert(0, parts[0])
    return likely


def ask_about_grouping(cases: Cases, task: Task, at: Place) -> list[Finding]:
    return [
        finding(
            "possible-grouping",
            f"Each case counts as independent. Do cases that share a {quote(name)} belong together?",
            f"If so, the bounds are too narrow: add {quote(f'columns: {{group: {name}}}')} to the task.",
            at,
            "warning",
        )
        for name in possible_groups(cases.table, task)[:1]
    ]

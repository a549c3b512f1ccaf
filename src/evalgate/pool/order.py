"""The pool's cases, in the one order in which every candidate meets them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.criteria import per_criterion
from evalgate.evidence.layout import Column
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units
from evalgate.gate.slices import matching
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, invalid
from evalgate.model.requirement import Where
from evalgate.model.source import Source
from evalgate.stats.arrays import Indexes, Mask, is_among, sorting_order
from evalgate.stats.betting import ANCHOR_SHARE
from evalgate.tables.ids import Ids

# Whatever a table holds under these names is no label of the pool's.
_UNREAD = {"reference:0": Column((), "words"), "partition": Column((), "words"), "rater": Column((), "ids")}


class PoolTable(Struct, frozen=True):
    cases: Cases
    # Those of `cases` that are in the pool, in its order.
    order: Indexes
    # The position of the first of them in the whole pool.
    start: int
    # For each of `cases`, what the order is sorted by.
    ranks: Indexes

    def cases_at(self, positions: Indexes) -> Indexes:
        """The cases at those of the pool's positions that fall in this table."""
        inside = (positions >= self.start) & (positions < self.start + len(self.order))
        return self.order[positions[inside] - self.start]


class Pool(Struct, frozen=True, dict=True):
    """A case's place in the order is its position. The cases of a unit stand together."""

    tables: list[PoolTable]
    # By position. They count up from 0.
    units: Indexes

    def __len__(self) -> int:
        return len(self.units)

    def positions_of(self, ids: Ids) -> Indexes:
        """For each id its position, or -1."""
        positions = np.full(len(ids.keys), -1)
        for table, position_of_case in zip(self.tables, self._positions, strict=True):
            cases = table.cases.ids.rows_of(ids)
            found = np.where(cases >= 0, position_of_case[cases], -1)
            positions = np.maximum(positions, found)
        return positions

    @cached_property
    def _positions(self) -> list[Indexes]:
        by_table: list[Indexes] = []
        for table in self.tables:
            positions = np.full(len(table.cases), -1)
            positions[table.order] = table.start + np.arange(len(table.order))
            by_table.append(positions)
        return by_table

    def end_of_traces(self, traces: Ids) -> int:
        """The position after the last of their units. One that has left the order counts where it stood."""
        end = 0
        unplaced = np.ones(len(traces.keys), bool)
        for table in self.tables:
            cases = table.cases.traces.rows_of(traces)
            is_here = unplaced & (cases >= 0)
            if is_here.any():
                last = table.ranks[cases[is_here]].max()
                end = table.start + int(np.searchsorted(table.ranks[table.order], last, side="right"))
            unplaced &= ~is_here
        return end

    def unit_start(self, position: int) -> int:
        """The first position of the unit that holds this one. Past the end, the end."""
        if position >= len(self):
            return len(self)
        return int(np.searchsorted(self.units, self.units[position], side="left"))

    def unit_end(self, position: int) -> int:
        """The position after the unit that holds this one."""
        return int(np.searchsorted(self.units, self.units[position], side="right"))

    def ids_at(self, positions: Indexes) -> list[str]:
        """The positions must ascend."""
        return [name for table in self.tables for name in table.cases.ids.texts(table.cases_at(positions))]

    def criteria_at(self, positions: Indexes) -> list[str]:
        """The positions must ascend. Without criteria, each is empty."""
        names = []
        for table in self.tables:
            names += table.cases.table.criteria_at(table.cases.rows[table.cases_at(positions)])
        return [name or "" for name in names]

    def ids_for(self, names: list[str], criteria: list[str]) -> Ids:
        """A criterion that the task no longer has gives an id that matches nothing."""
        ids, known = Ids.of(names), self.tables[0].cases.table.criteria
        if not known:
            return ids
        named = tuple(dict.fromkeys(criteria))
        return per_criterion(ids, np.array([named.index(name) for name in criteria], np.intp), named)

    def found_among(self, cases: Cases) -> Indexes:
        """The positions whose id, or whose input and output, those cases have too."""
        found = []
        for table in self.tables:
            is_found = (cases.table.traces.rows_of(table.cases.traces) >= 0) | _is_copy(table.cases, cases)
            found.append(table.start + np.flatnonzero(is_found[table.order]))
        return np.concatenate(found)

    def anchors(self, positions: Indexes) -> Mask:
        hashes = _hashes(f"anchor:{name}" for name in self.ids_at(positions))
        return hashes < int(ANCHOR_SHARE * 2**64)

    def has_columns(self, where: Where) -> bool:
        return all(f"slice:{name}" in table.cases.table.names for table in self.tables for name, _ in where)

    def in_slice(self, where: Where) -> Mask:
        inside = np.ones(len(self), bool)
        for table in self.tables:
            for name, values in where:
                words = table.cases.words(f"slice:{name}")
                assert words is not None
                inside[table.start : table.start + len(table.order)] &= matching(words, values)[table.order]
        return inside


def in_traces(positions: int, criteria: Sequence[str]) -> int:
    """People count the rows that a judge is sent, and each of those has a position for each criterion."""
    return -(-positions // max(len(criteria), 1))


def pool_terms(terms: Terms) -> Terms:
    """A pool has no references and no partitions. It is sealed, since its cases must not be seen before their turn."""
    columns = structs.replace(terms.task.columns, reference=None, partition=None, rater=None)
    return structs.replace(terms, task=structs.replace(terms.task, columns=columns), is_sealed=True)


def read_pool(tables: TableCache, sources: list[Source], terms: Terms, labelled: Cases) -> Pool:
    """Leaves out the units that are among the labelled cases, or in an earlier table."""
    if labelled.table.is_numbered:
        message = "A pool needs ids that tell its cases from the labelled ones, and row numbers do not."
        raise invalid("missing-column", message, "Give both files a column of ids.", terms.task_origin.at("pool"))
    findings: list[Finding] = []
    earlier = [labelled]
    pool_tables: list[PoolTable] = []
    first_of_unit: list[Mask] = []
    start = 0
    for source in sources:
        cases = read_cases(tables, source, pool_terms(terms), findings, _UNREAD)
        _check_grouping(cases, labelled)
        if errors(findings):
            raise InvalidInputError(*findings)
        units, _ = find_units(cases, cases.identity)
        is_taken = np.zeros(len(cases), bool)
        for other in earlier:
            is_taken[units[_shares_a_unit(cases, other)]] = True
        kept = np.flatnonzero(~is_taken[units])
        ranks = _unit_ranks(cases, units)
        order = kept[sorting_order(ranks[kept])]
        pool_tables.append(PoolTable(cases, order, start, ranks))
        first_of_unit.append(np.diff(units[order], prepend=-1) != 0)
        earlier.append(cases)
        start += len(order)
    return Pool(pool_tables, np.cumsum(np.concatenate(first_of_unit)) - 1)


def _check_grouping(cases: Cases, labelled: Cases) -> None:
    """Without the columns that group the labelled cases, dependent cases would count as independent."""
    lacking = []
    if labelled.groups and "group" not in cases.table.names:
        lacking.append(labelled.table.names["group"])
    if "input" in labelled.identity and "input" not in cases.identity:
        lacking.append(labelled.table.names.get("input", "input_sha256"))
    for name in lacking:
        fix = "Add it to the pool, as the labelled cases have it. It tells which cases belong together."
        cases.table.findings.append(cases.table.missing(name, fix))


def _shares_a_unit(cases: Cases, other: Cases) -> Mask:
    """Which cases would be in a unit with one of the others, by the rules of `find_units`, were they one table."""
    shares = other.table.traces.rows_of(cases.traces) >= 0
    if cases.groups and other.groups:
        shares |= other.groups.rows_of(cases.groups) >= 0
    inputs, other_inputs = cases.identity.get("input"), other.identity.get("input")
    if inputs and other_inputs:
        # One input joins two cases unless each has a group.
        repeats = np.flatnonzero(inputs.is_known & is_among(inputs.with_lf, other_inputs.with_lf))
        is_loose = is_among(inputs.with_lf[repeats], other_inputs.with_lf[_is_ungrouped(other)])
        shares[repeats] |= is_loose | _is_ungrouped(cases)[repeats]
    # Without groups, the inputs have found every copy.
    return shares | _is_copy(cases, other) if cases.groups else shares


def _is_copy(cases: Cases, other: Cases) -> Mask:
    """Which cases have the input and the output of one of the others."""
    if not all(name in each.identity for name in ("input", "output") for each in (cases, other)):
        return np.zeros(len(cases), bool)
    own, theirs = (
        each.identity["input"].with_lf - each.identity["output"].with_lf * np.uint64(3) for each in (cases, other)
    )
    return is_among(own, theirs) & cases.identity["input"].is_known & cases.identity["output"].is_known


def _is_ungrouped(cases: Cases) -> Mask:
    return cases.groups.is_blank if cases.groups else np.ones(len(cases), bool)


def _unit_ranks(cases: Cases, units: Indexes) -> Indexes:
    """For each case, the place of its unit when they are sorted by the SHA-256 of their ids."""
    firsts = np.flatnonzero(units == np.arange(len(cases)))
    names = _names(cases, firsts)
    # A unit that texts hold together has several names. The first in the alphabet is its id: the lowest of their
    # hashes would bring large units to the front.
    keys = cases.traces.keys
    if cases.groups:
        keys = np.where(cases.groups.is_blank, keys, cases.groups.keys)
    others = np.flatnonzero(keys != keys[units])
    for index, name in zip(np.searchsorted(firsts, units[others]).tolist(), _names(cases, others), strict=True):
        names[index] = min(names[index], name)
    ranks = np.zeros(len(cases), np.int64)
    ranks[firsts[sorting_order(_hashes(names))]] = np.arange(len(firsts))
    return ranks[units]


def _names(cases: Cases, members: Indexes) -> list[str]:
    """Each case's group or, where it has none, its id."""
    if cases.groups is None:
        return cases.ids.texts(members)
    names = cases.groups.texts(members)
    ungrouped = np.flatnonzero(cases.groups.is_blank[members])
    for index, name in zip(ungrouped.tolist(), cases.ids.texts(members[ungrouped]), strict=True):
        names[index] = name
    return names


def _hashes(texts: Iterable[str]) -> Indexes:
    """The first 64 bits of each SHA-256."""
    digests = b"".join([sha256(text.encode("utf-8", "surrogatepass")).digest() for text in texts])
    return np.frombuffer(digests, ">u8")[::4].astype(np.uint64)

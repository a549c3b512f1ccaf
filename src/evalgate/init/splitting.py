"""Deals the cases out to partitions, a whole unit at a time."""

import numpy as np

from evalgate.evidence.cases import read_cases
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, errors
from evalgate.model.source import Source


def partitions_by_row(tables: TableCache, source: Source, terms: Terms, holdout: float, rest: str) -> list[str]:
    """The share `holdout` of the units goes to the holdout, and the others to the partition `rest`."""
    findings: list[Finding] = []
    cases = read_cases(tables, source, terms, findings)
    if found := errors(findings):
        raise InvalidInputError(*found)
    units, _ = find_units(cases, cases.identity)
    # Cases are in the order of their ids' hashes, which owes nothing to any judge or to the order of the file.
    order = np.unique(units)
    if cases.references is not None:  # so that rare failures reach both partitions
        order = order[np.argsort(cases.references[order], kind="stable")]
    is_held = np.diff(np.ceil(np.arange(len(order) + 1) * holdout - 1e-9)) > 0
    held_traces = cases.traces.keys[np.isin(units, order[is_held])]

    table = cases.table
    partitions = [rest] * len(table.as_read)
    for row in table.file_rows(np.flatnonzero(np.isin(table.traces.keys, held_traces))).tolist():
        partitions[row] = "holdout"
    return partitions

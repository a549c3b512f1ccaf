"""Where a pool's tables and labels are, and which versions of them a comparison reads."""

import posixpath
import re

from msgspec import Struct

from evalgate.evidence.cases import read_cases
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.git.folder import Folder
from evalgate.model.comparison import Comparison, PoolPin
from evalgate.model.config import Terms
from evalgate.model.findings import invalid
from evalgate.model.source import Source
from evalgate.model.task import TABLE_ENDING, labels_path
from evalgate.model.text import quote
from evalgate.pool.order import Pool, read_pool

_TABLE = re.compile(f"[^.~].*{TABLE_ENDING}", re.IGNORECASE)


class PoolSources(Struct, frozen=True):
    # In the pool's order.
    tables: list[Source]
    labels: Source | None


def table_blobs(folder: Folder, pool: str) -> dict[str, str]:
    """The Git object id of each table, in the pool's order. A folder's notes and hidden files are no tables."""
    if blob := folder.blob(pool):
        return {posixpath.normpath(pool): blob}
    paths = sorted(path for path in folder.match(pool) if _TABLE.fullmatch(posixpath.basename(path)))
    return {path: blob for path in paths if (blob := folder.blob(path))}


def current_pin(folder: Folder, terms: Terms) -> PoolPin | None:
    """The pool as it stands in the folder. None for a task that has none."""
    pool = terms.task.pool
    if pool is None:
        return None
    tables = table_blobs(folder, pool)
    if not tables:
        fix = "Correct the path, which starts at the folder of `evalgate.yaml`, or commit the tables."
        raise invalid("missing-file", f"There is no table at {quote(pool)}.", fix, terms.task_origin.at("pool"))
    return PoolPin(tables, folder.blob(labels_path(pool)))


def current_sources(folder: Folder, terms: Terms) -> PoolSources | None:
    pin = current_pin(folder, terms)
    if pin is None or terms.task.pool is None:
        return None
    tables = [source for path in pin.tables if (source := folder.source(path))]
    return PoolSources(tables, folder.source(labels_path(terms.task.pool)))


def read_current_pool(tables: TableCache, folder: Folder, terms: Terms) -> Pool:
    """For a task that has one."""
    sources = current_sources(folder, terms)
    assert sources
    cases = read_cases(tables, tree_source(folder, terms.task.cases, terms.task_origin.at("cases")), terms, [])
    return read_pool(tables, sources.tables, terms, cases)


def can_use_pool(comparison: Comparison) -> bool:
    """Only a qualification against a baseline has paired rules to settle."""
    return comparison.can_qualify and comparison.baseline is not None and comparison.candidate.path is not None

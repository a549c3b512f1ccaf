"""Arranges an arm's rows by case, order, repeat and attempt, and finds copies and gaps."""

import numpy as np
from msgspec import Struct

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.text import plural, quote
from evalgate.stats.arrays import Floats, Indexes, Mask, sorting_order
from evalgate.tables.cells import word_key

MOST_STEPS = 100_000


class Execution(Struct, frozen=True):
    # Sorted by case, order, repeat and attempt.
    rows: Indexes
    # Where each run's chain of attempts starts in `rows`.
    starts: Indexes
    shape: tuple[int, int, int]
    orders: tuple[str, ...]
    has_attempts: bool

    @property
    def last_rows(self) -> Indexes:
        ends: Indexes = np.append(self.starts[1:], len(self.rows))
        return np.asarray(self.rows[ends - 1]).reshape(self.shape)

    @property
    def run_of_row(self) -> Indexes:
        """For each of `rows`, its run's position in a flattened array."""
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.rows)))

    def over_chains(self, combine: np.ufunc, values: Floats) -> Floats:
        ordered = values[self.rows]
        return (combine.reduceat(ordered, self.starts) if self.has_attempts else ordered).reshape(self.shape)


def _steps(table: MappedTable, key: str, used: Mask) -> tuple[Indexes, int] | None:
    """A column that counts, moved to start at 0, and where it did start. An empty cell is the first step."""
    numbers = table.numbers(key, used)
    if numbers is None or np.isnan(values := numbers[used]).all():
        return None
    with np.errstate(invalid="ignore"):
        odd = ~np.isnan(values) & ((values < 0) | (values > MOST_STEPS) | (values % 1 != 0))
    problem = f"a {quote(table.names[key])} that does not count runs"
    table.flag("unreadable-value", np.flatnonzero(used)[odd], problem, "Count in whole numbers from 0 or 1.")
    values = np.where(odd, np.nan, values)
    first = int(np.fmin.reduce(values, initial=1 if np.isnan(values).any() else np.inf))
    return np.nan_to_num(values - first).astype(np.int64), first


def _orders(table: MappedTable, used: Mask) -> tuple[Indexes | None, tuple[str, ...]]:
    words = table.words("order")
    if words is None or (words := words.take(used)).is_blank.all():
        return None, ("",)
    names = tuple(sorted(set(map(word_key, words.distinct()))))
    positions = {name: position for position, name in enumerate(names)}
    return words.mapped(lambda text: positions.get(word_key(text), 0)).astype(np.int64), names


def arrange(table: MappedTable, used: Mask, case_of_used: Indexes, cases: int) -> Execution | None:
    """None if something is wrong, which the sheet then knows."""
    before = len(table.findings)
    rows = np.flatnonzero(used)
    order, orders = _orders(table, used)
    repeat, attempt = _steps(table, "repeat", used), _steps(table, "attempt", used)
    if len(orders) > 2:
        fix = "Name the two orders, such as `original` and `swapped`. If the column means something else, rename it."
        table.flag("incomplete-execution", rows, f"one of {len(orders):,} values of `order`", fix)
    if len(table.findings) > before:
        return None
    repeats = int(repeat[0].max()) + 1 if repeat else 1
    attempts = int(attempt[0].max()) + 1 if attempt else 1
    run: Indexes = case_of_used.astype(np.int64) * len(orders) + (0 if order is None else order)
    run = run * repeats + (repeat[0] if repeat else 0)
    key = np.asarray(run * attempts + (attempt[0] if attempt else 0), np.int64)
    rows, key = rows[sorting_order(key)], np.sort(key)
    run = key // attempts

    if (key[1:] == key[:-1]).any():
        by_row = np.lexsort((rows, key))
        copies = rows[by_row][1:][np.diff(key[by_row]) == 0]
        fix = "Remove the copy. If these are real runs, number them in a `repeat` or `attempt` column."
        table.flag("duplicate-result", copies, "the same case and run as an earlier row", fix)
        return None
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    execution = Execution(rows, starts, (cases, len(orders), repeats), orders, attempt is not None)
    if attempt:
        expected = np.arange(len(rows)) - starts[execution.run_of_row]
        after_gap = (key % attempts != expected) | (attempt[1] > 1)
        fix = "Add the missing attempts. Every chain counts up from the same first number, 0 or 1."
        table.flag("incomplete-execution", rows[after_gap], "an `attempt` whose earlier attempt is missing", fix)
    runs = len(orders) * repeats
    case_of_run = run[starts] // runs
    is_short = np.bincount(case_of_run)[case_of_run] < runs
    if repeat and repeats > 1 and repeat[1] > 1:
        is_short[:] = True
    expected_runs = plural(repeats, "repeat") + (" in both orders" if len(orders) > 1 else "")
    fix = "Add the missing runs, counting repeats from 0 or 1. A run that broke needs a row with its `error`."
    first_of_case = np.diff(case_of_run, prepend=-1) != 0
    problem = f"gaps in the file's {expected_runs}"
    table.flag("incomplete-execution", rows[starts[is_short & first_of_case]], problem, fix, noun="case")
    return None if len(table.findings) > before else execution

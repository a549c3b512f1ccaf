"""Gives a table one row for each trace and criterion, whether the file is wide or long."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.layout import Layout, criteria_of, spelt_out
from evalgate.model.faulty_rows import MOST_EXAMPLES, faulty_rows
from evalgate.model.findings import Finding, Place, Severity, finding
from evalgate.model.text import listing, plural
from evalgate.stats.arrays import Indexes
from evalgate.tables.cells import header_key, word_key
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids
from evalgate.tables.numbers import Numbers
from evalgate.tables.table import Table, Want
from evalgate.tables.texts import Texts
from evalgate.tables.words import Words, WordsBuilder

_OTHER = -1
# A name with less than this share of a usual criterion's rows is taken for a slip.
_RARE = 0.05


class Unfolded(Struct, frozen=True):
    """In `table`, a name with `{criterion}` is one column, and `criterion` spells each as the task does."""

    table: Table
    # For each row: its row in the file, and its position among the task's criteria.
    file_rows: Indexes
    criteria: Indexes
    # The file's own `criterion` column, if it is a long table, and the rows that name none of the task's.
    named: Words | None
    other_rows: Indexes


def unfold(file: Table, layout: Layout) -> Unfolded:
    criteria = criteria_of(layout)
    named = next((words for name in layout["criterion"].names if (words := file.words(name))), None)
    if named:
        positions = {header_key(word_key(criterion)): index for index, criterion in enumerate(criteria)}
        of_row = named.mapped(lambda text: positions.get(header_key(word_key(text)), _OTHER)).astype(np.intp)
        file_rows, other_rows = np.flatnonzero(of_row != _OTHER), np.flatnonzero(of_row == _OTHER)
        codes = of_row[file_rows]
    else:
        file_rows, codes = np.divmod(np.arange(len(file) * len(criteria)), len(criteria))
        other_rows = file_rows[:0]

    columns: dict[Want, Any] = {}
    for column in layout.values():
        for name in (*column.parts, *column.names):
            sources = [file.columns[header_key(each), column.column_type] for each in spelt_out(name, criteria)]
            which = codes if len(sources) > 1 else np.zeros_like(codes)
            columns[header_key(name), column.column_type] = _gathered(sources, which, file_rows, len(file))
    spellings = WordsBuilder()
    spellings.add(criteria, None)
    for name in (*layout["criterion"].names, "criterion"):
        columns[header_key(name), "words"] = spellings.finish().take(codes)
    table = Table(file.source, file.names, file.lines[file_rows], columns)
    return Unfolded(table, file_rows, codes, named, other_rows)


def check_other_criteria(
    file: Table, unfolded: Unfolded, criteria: tuple[str, ...], is_sealed: bool
) -> Iterator[Finding]:
    """A long table may serve several tasks. But a slip in a criterion's name must not drop a label unseen."""
    if unfolded.named is None or not len(unfolded.other_rows):
        return
    others = unfolded.named.take(unfolded.other_rows)
    counts = np.bincount(others.codes, minlength=len(others.texts))
    is_rare = counts < _RARE * len(unfolded.file_rows) / len(criteria)
    is_slip = others.is_blank | is_rare[others.codes]
    if is_slip.any():
        rows = unfolded.other_rows[is_slip]
        examples = tuple(
            file.example(row, None, None if is_sealed else unfolded.named.text(row))
            for row in rows[:MOST_EXAMPLES].tolist()
        )
        problem = "no criterion, or one that the task does not list and that few rows have"
        fix = f"Write {listing(criteria, most=16, last='or')}, or remove the row."
        yield faulty_rows("unreadable-value", len(rows), "row", problem, fix, examples)
        return
    found = "" if is_sealed else f": {listing(others.distinct())}"
    message = (
        f"{plural(len(others.codes), 'row is', 'rows are')} left out, as the task does not list their criteria{found}."
    )
    severity: Severity = "note" if len(unfolded.file_rows) else "error"
    fix = "Correct the name, or add it to `criteria`."
    yield finding("other-criteria", message, fix, Place(file.source.name), severity)


def per_criterion(traces: Ids, codes: Indexes, criteria: tuple[str, ...]) -> Ids:
    """Ids that tell a trace's criteria apart. Their text stays the trace's."""
    salts = Ids.of([f"criterion {word_key(criterion)}" for criterion in criteria]).keys
    return structs.replace(traces, keys=np.where(traces.is_blank, traces.keys, traces.keys ^ salts[codes]))


def _gathered(sources: list[Any], which: Indexes, rows: Indexes, length: int) -> object:
    """A column whose cell i is `sources[which[i]][rows[i]]`. A source that the file lacks gives empty cells."""

    def picked(arrays: list[Any], empty: Any) -> Any:
        present = next(array for array in arrays if array is not None)
        whole = [np.full(length, empty, present.dtype) if array is None else array for array in arrays]
        return whole[0][rows] if len(whole) == 1 else np.stack(whole)[which, rows]

    first = next((source for source in sources if source is not None), None)
    if first is None:
        return None
    if isinstance(first, Ids):
        return first.take(rows)
    if isinstance(first, Texts):
        return _GatheredTexts(sources, which, rows)
    if isinstance(first, Words):
        codes, texts = _shared_codes(sources)
        return Words(picked(codes, 0), texts)
    if isinstance(first, Digests):
        exact = picked([source and source.exact for source in sources], 0)
        return Digests(exact, picked([source and source.with_lf for source in sources], 0))
    if isinstance(first, Numbers):
        return _gathered_numbers(sources, which, rows, picked)
    return picked(sources, np.nan)


def _gathered_numbers(sources: list[Numbers | None], which: Indexes, rows: Indexes, picked: Any) -> Numbers:
    values = picked([source and source.values for source in sources], np.nan)
    unreadable = picked([source and source.unreadable for source in sources], False)
    samples, booleans = {}, {}
    for row in np.flatnonzero(unreadable).tolist():
        source = sources[which[row]]
        file_row = int(rows[row])
        if source and file_row in source.samples:
            samples[row] = source.samples[file_row]
        if source and file_row in source.booleans:
            booleans[row] = source.booleans[file_row]
    return Numbers(values, unreadable, samples, booleans)


def _shared_codes(sources: list[Words | None]) -> tuple[list[Indexes | None], list[str]]:
    """Each column numbers its own words, and all start with the same spellings of an empty cell."""
    texts = list(dict.fromkeys(text for source in sources if source for text in source.texts))
    code_of = {text: code for code, text in enumerate(texts)}
    codes: list[Indexes | None] = []
    for source in sources:
        if source is None:
            codes.append(None)
        else:
            codes.append(np.array([code_of[text] for text in source.texts], np.int32)[source.codes])
    return codes, texts


class _GatheredTexts(Texts):
    """Leaves the texts in their own columns until a report quotes some."""

    def __init__(self, sources: list[Texts | None], which: Indexes, rows: Indexes) -> None:
        self._sources, self._which, self._rows = sources, which, rows

    def fetch(self, rows: Iterable[int]) -> dict[int, str]:
        wanted = np.array(list(rows), np.intp)
        found = {}
        for index, source in enumerate(self._sources):
            own = wanted[self._which[wanted] == index].tolist()
            file_rows = self._rows[own].tolist()
            texts = source.fetch(file_rows) if source else {}
            for row, file_row in zip(own, file_rows, strict=True):
                if file_row in texts:
                    found[row] = texts[file_row]
        return found

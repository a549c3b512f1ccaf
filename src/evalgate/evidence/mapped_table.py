"""A table under evalgate's column names, which gathers what is wrong with its rows."""

from collections.abc import Callable
from typing import cast

import numpy as np
from msgspec import structs

from evalgate.evidence.layout import Layout
from evalgate.model.faulty_rows import MOST_EXAMPLES, faulty_rows
from evalgate.model.findings import Code, Example, Finding, InvalidInputError, Place, finding
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids
from evalgate.tables.table import Table
from evalgate.tables.texts import Texts
from evalgate.tables.words import Words


class MappedTable:
    def __init__(self, raw: Table, layout: Layout, findings: list[Finding], is_sealed: bool = True) -> None:
        """A sealed table gives only the line numbers of its faulty rows, never an id or a cell."""
        self.raw, self.layout, self.findings, self.is_sealed = raw, layout, findings, is_sealed
        self.file = raw.source.name
        # The file's own name for each column that it has.
        self.names: dict[str, str] = {}
        for key, column in layout.items():
            if name := next((name for name in column.names if raw.has(name, column.column_type)), None):
                self.names[key] = name
        if not len(raw):
            raise InvalidInputError(
                finding("unreadable-table", "The table has no rows.", "Export it again.", Place(self.file))
            )
        missing = [
            self.missing(column.names[0], "Correct the name.", column.demanded_at)
            for key, column in layout.items()
            if column.demanded_at and key not in self.names
        ]
        if "id" not in self.names and not layout["id"].demanded_at:
            name = next(iter(layout["id"].names), "id")
            missing.append(self.missing(name, "Name the column of case ids with `columns: {id: NAME}`."))
        if missing:
            raise InvalidInputError(*missing)
        self.ids = cast(Ids, raw.ids(self.names["id"]))

    def missing(self, name: str, fix: str, at: Place | None = None) -> Finding:
        item = finding(
            "missing-column", f"{quote(self.file)} has no column {quote(name)}.", fix, at or Place(self.file, 1)
        )
        # In a file with no header, the names are a case's cells.
        names = None if self.is_sealed else ", ".join(self.raw.names)[:400]
        return structs.replace(item, examples=(Example(self.file, None, value=names),))

    def words(self, key: str) -> Words | None:
        return self.raw.words(self.names[key]) if key in self.names else None

    def texts(self, key: str) -> Texts | None:
        return self.raw.texts(self.names[key]) if key in self.names else None

    def numbers(self, key: str, among: Mask | bool = True) -> Floats | None:
        """None also for a column that is wholly empty."""
        column = self.raw.numbers(self.names[key]) if key in self.names else None
        if column is None:
            return None
        if key == "score":
            column = column.with_booleans()
        problem = f"a {quote(self.names[key])} that is not a number, or could be read two ways"
        fix = "Write numbers as `1234.5`, with no unit. Leave the cell empty if the value is unknown."
        self.flag("unreadable-value", column.unreadable & among, problem, fix, column.samples.get)
        return None if np.isnan(column.values).all() else column.values

    def identity(self, name: str, among: Mask | bool = True) -> Digests | None:
        """The digests of an identity column, whether the file has its text or its SHA-256."""
        hashed = f"{name}_sha256"
        texts = self.raw.digests(self.names[name], "text_digests") if name in self.names else None
        hashes = self.raw.digests(self.names[hashed], "hex_digests") if hashed in self.names else None
        if hashes:
            problem = f"a {quote(self.names[hashed])} that is not a SHA-256"
            self.flag("unreadable-value", hashes.unreadable & among, problem, "Write all 64 hexadecimal digits.")
        if texts and hashes:
            problem = f"a {quote(self.names[hashed])} that is not the SHA-256 of the text beside it"
            fix = "Hash the exact UTF-8 text again, or remove one of the two columns."
            self.flag("identity-mismatch", texts.differs_from(hashes) & among, problem, fix)
            texts = texts.filled_from(hashes)
        found = texts or hashes
        return found if found and found.is_known.any() else None

    def flag(
        self,
        code: Code,
        rows: Mask | Indexes,
        problem: str,
        fix: str,
        value: Callable[[int], str | None] = lambda _: None,
        noun: str = "row",
    ) -> None:
        """Records that these rows have a problem. Ids and values go only into the examples."""
        numbers = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
        if len(numbers):
            self.findings.append(faulty_rows(code, len(numbers), noun, problem, fix, self.examples(numbers, value)))

    def examples(self, rows: Indexes, value: Callable[[int], str | None] = lambda _: None) -> tuple[Example, ...]:
        first = np.sort(rows)[:MOST_EXAMPLES]
        if self.is_sealed:
            return tuple(self.raw.example(row) for row in first.tolist())
        named = zip(first.tolist(), self.ids.texts(first), strict=True)
        return tuple(self.raw.example(row, name or None, value(row)) for row, name in named)

    def flag_blank_ids(self) -> None:
        self.flag("unreadable-value", self.ids.is_blank, "no id", "Give every row an id, or remove it.")

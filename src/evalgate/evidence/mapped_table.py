"""A table under evalgate's column names, which gathers what is wrong with its rows."""

from collections.abc import Callable
from typing import cast

import numpy as np
from msgspec import structs

from evalgate.evidence.criteria import check_other_criteria, per_criterion, unfold
from evalgate.evidence.layout import ROW_NUMBER, Layout, criteria_of, spelt_out
from evalgate.model.faulty_rows import MOST_EXAMPLES, faulty_rows
from evalgate.model.findings import Code, Example, Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.task import EACH_CRITERION, IDENTITIES
from evalgate.model.text import one_line, quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids
from evalgate.tables.table import Table
from evalgate.tables.texts import Texts
from evalgate.tables.words import Words


class MappedTable:
    """With criteria, it has a row for each trace and criterion, whatever the shape of the file."""

    def __init__(self, raw: Table, layout: Layout, findings: list[Finding], is_sealed: bool = True) -> None:
        """A sealed table gives only the line numbers of its faulty rows, never an id or a cell."""
        self.layout, self.findings, self.is_sealed = layout, findings, is_sealed
        self.file, self.criteria = raw.source.name, criteria_of(layout)
        if not len(raw):
            raise invalid("unreadable-table", "The table has no rows.", "Export it again.", Place(self.file))
        # What is worth telling even though the table is sound.
        self.notes: list[Finding] = []
        self.as_read = raw
        self._unfolded = unfold(raw, layout) if self.criteria else None
        self.raw = self._unfolded.table if self._unfolded else raw
        # The file's own name for each column that it has.
        self.names: dict[str, str] = {}
        for key, column in layout.items():
            table = raw if key == "criterion" else self.raw
            if name := next((name for name in column.names if table.has(name, column.column_type)), None):
                self.names[key] = name
        self._refuse_missing_columns()
        # The ids as the file gives them, and as they tell one case from another.
        self.traces = self.ids = self._read_ids()
        if self._unfolded:
            self.ids = per_criterion(self.traces, self._unfolded.criteria, self.criteria)
            for item in check_other_criteria(raw, self._unfolded, self.criteria, is_sealed):
                if item.severity == "error":
                    findings.append(item)
                else:
                    self.notes.append(item)
            if not len(self.raw):
                raise InvalidInputError(*findings)

    def _refuse_missing_columns(self) -> None:
        missing = []
        for key, column in self.layout.items():
            if key != "id" and column.demanded_at and key not in self.names:
                missing.append(self.missing(column.names[0], "Correct the name.", column.demanded_at))
        column = self.layout["id"]
        if "id" not in self.names and not self._has_id_parts:
            name = next((name for name in (*column.parts, *column.names) if not self.raw.has(name, "ids")), "id")
            fix = 'Name the column of case ids with `columns: {id: NAME}`. For one sheet with no ids, NAME is `"#row"`.'
            missing.append(self.missing(name, fix, column.demanded_at))
        if missing:
            raise InvalidInputError(*missing)

    @property
    def is_numbered(self) -> bool:
        """Whether a row's position stands in for its id."""
        return self.layout["id"].parts == (ROW_NUMBER,) and "id" not in self.names

    @property
    def _has_id_parts(self) -> bool:
        parts = self.layout["id"].parts
        return self.is_numbered or (bool(parts) and all(self.raw.has(part, "ids") for part in parts))

    def _read_ids(self) -> Ids:
        if self.is_numbered:
            numbers = Ids.of([str(row + 1) for row in range(len(self.as_read))])
            return numbers.take(self.file_rows(np.arange(len(self.raw))))
        if self._has_id_parts:
            ids = Ids.joined([cast(Ids, self.as_read.ids(part)) for part in self.layout["id"].parts])
            return ids.take(self.file_rows(np.arange(len(self.raw))))
        return cast(Ids, self.raw.ids(self.names["id"]))

    def demand_for_each_criterion(self, key: str, at: Place) -> None:
        """Labels and answers belong to one criterion. One column must never serve for all."""
        if not self.criteria or key not in self.names:
            return
        name, standard = self.names[key], key.partition(":")[0]
        if EACH_CRITERION not in name and "criterion" not in self.names:
            message = f"{quote(self.file)} does not say which criterion its {quote(name)} is about."
            fix = (
                "Add a `criterion` column or, for a column for each criterion, "
                f'name them all at once: `columns: {{{standard}: "NAME_{EACH_CRITERION}"}}`.'
            )
            raise invalid("missing-column", message, fix, at)
        column_type = self.layout[key].column_type
        lacking = [each for each in spelt_out(name, self.criteria) if not self.as_read.has(each, column_type)]
        if lacking:
            raise InvalidInputError(self.missing(lacking[0], "Add that column, or correct `criteria`.", at))

    def file_rows(self, rows: Indexes) -> Indexes:
        return self._unfolded.file_rows[rows] if self._unfolded else rows

    def is_criterion(self, position: int) -> Mask:
        """The rows about one of `criteria`. Without criteria, all rows."""
        return np.equal(self._unfolded.criteria, position) if self._unfolded else np.ones(len(self.raw), bool)

    def criteria_at(self, rows: Indexes) -> list[str | None]:
        if self._unfolded is None:
            return [None] * len(rows)
        return [self.criteria[position] for position in self._unfolded.criteria[rows].tolist()]

    @property
    def raters(self) -> Ids | None:
        return self.raw.ids(self.names["rater"]) if "rater" in self.names else None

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

    def judged_texts(self) -> dict[str, Digests]:
        """The digests of all that a judge is sent: the identity columns and its `fields`."""
        found = {name: self.identity(name) for name in IDENTITIES}
        for key, name in self.names.items():
            if key.startswith("field:"):
                found[name] = found.get(name) or self.raw.digests(name, "text_digests")
        return {name: digests for name, digests in found.items() if digests}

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
        if self._unfolded and len(numbers):
            criteria = np.unique(self._unfolded.criteria[numbers])
            if len(criteria) == 1:  # name the column as the file does
                problem = problem.replace(EACH_CRITERION, one_line(self.criteria[criteria[0]]).replace("`", "'"))
            if noun == "row":  # a wide row is one row, however many of its criteria are at fault
                numbers = numbers[np.unique(self.file_rows(numbers), return_index=True)[1]]
        if len(numbers):
            self.findings.append(faulty_rows(code, len(numbers), noun, problem, fix, self.examples(numbers, value)))

    def examples(self, rows: Indexes, value: Callable[[int], str | None] = lambda _: None) -> tuple[Example, ...]:
        first = np.sort(rows)[:MOST_EXAMPLES]
        if self.is_sealed:
            return tuple(self.raw.example(row) for row in first.tolist())
        examples = []
        for row, name, criterion in zip(first.tolist(), self.ids.texts(first), self.criteria_at(first), strict=True):
            case = f"{name} ({criterion})" if name and criterion else name
            examples.append(self.raw.example(row, case or None, value(row)))
        return tuple(examples)

    def flag_blank_ids(self) -> None:
        self.flag("unreadable-value", self.ids.is_blank, "no id", "Give every row an id, or remove it.")

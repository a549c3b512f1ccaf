"""The manifest or the predictions: a revision and rows, which gathers what is wrong with them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from evalgate.model import limits
from evalgate.model.faulty_rows import MOST_EXAMPLES, faulty_rows
from evalgate.model.findings import Code, Example, Finding, Place, finding, invalid
from evalgate.model.text import listing, quote
from evalgate.tables.cells import EMPTY, as_text
from evalgate.tables.json_text import NotJsonError, RepeatedKeyError, decode_json, has_every_key, lines_of

_REVISIONS = ("dataset_revision", "candidate_revision", "evaluator_revision")
# Values stay text until their batch is scored. A batch fits the processor's cache, and reuses its memory.
_BATCH = 500
_ABSENT = Raw()
_ESCAPED_LETTER = re.compile(rb"\\u00(?:5[fF]|[67])")


@dataclass(frozen=True)
class Keys:
    revision: str
    rows: str
    value: str
    noun: str

    @property
    def layout(self) -> str:
        return f'`{{"{self.revision}": TEXT, "{self.rows}": [{{"id": TEXT, "{self.value}": VALUE}}]}}`'

    @cached_property
    def row_shape(self) -> Any:
        fields = [("id", Any, None), ("value", Raw, _ABSENT)]
        return msgspec.defstruct("Row", fields, rename={"value": self.value}, omit_defaults=True, gc=False)

    @cached_property
    def file_shape(self) -> Any:
        fields: list[Any] = [("rows", list[self.row_shape]), *((key, Any, None) for key in _REVISIONS)]  # type: ignore[name-defined]
        return msgspec.defstruct("File", fields, rename={"rows": self.rows}, omit_defaults=True)


MANIFEST = Keys("dataset_revision", "cases", "expected", "case")
PREDICTIONS = Keys("candidate_revision", "records", "actual", "record")


def read_bytes(path: Path) -> bytes:
    at = Place(str(path))
    if not path.exists() or path.is_dir():
        raise invalid("missing-file", f"There is no file {quote(path)}.", "Check the path.", at)
    size = path.stat().st_size
    if size <= limits.SCORED_FILE_BYTES:
        with path.open("rb") as stream:
            data = stream.read(size or limits.SCORED_FILE_BYTES + 1)  # a pipe has no size
        if len(data) <= limits.SCORED_FILE_BYTES:
            return data
    message = f"The file is over the limit of {limits.SCORED_FILE_BYTES >> 30} GiB."
    raise invalid("limit-exceeded", message, "Leave out the fields that are not scored, or split the cases.", at)


def _name(value: object) -> str:
    """An id or a revision as text, the way `check` reads one. Empty if it is none."""
    is_name = isinstance(value, str | int | float) and not isinstance(value, bool)
    text = as_text(value).strip() if is_name else ""
    return "" if text in EMPTY else text


def _refuse_nan(value: object) -> None:
    """NaN is neither above nor below any limit, so it would pass them all."""
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        raise ValueError("NaN or Infinity") from None


class Envelope:
    def __init__(self, file: str, data: bytes, keys: Keys, findings: list[Finding]) -> None:
        """Adds to `findings`, and raises only where nothing more could be checked."""
        self.file, self.keys, self._data, self._findings = file, keys, data, findings
        self._head = self._read()
        self._rows: list[Any] = self._head.rows
        self.revision = _name(getattr(self._head, keys.revision))
        if len(self._rows) > limits.TABLE_ROWS:
            message = f"The file has over {limits.TABLE_ROWS:,} {keys.rows}, which is the limit."
            raise invalid("limit-exceeded", message, "Split the cases.", Place(file))
        if not self.revision:
            message = f"The file names no `{keys.revision}`."
            findings.append(finding("missing-key", message, f"Lay it out as {keys.layout}.", Place(file)))
        try:
            self.ids: list[str] = list(map(str.strip, map(attrgetter("id"), self._rows)))
        except TypeError:
            self.ids = [_name(row.id) for row in self._rows]
        if not EMPTY.isdisjoint(self.ids):
            self.ids = list(map(_name, self.ids))
            blank = (row for row, name in enumerate(self.ids) if not name)
            self.flag("unreadable-value", blank, "no id", f"Make each {keys.noun} an object with an `id`.")

    def _document(self) -> Any:
        """The whole file, with no key lost."""
        at, fix = Place(self.file), f"Save it as one JSON object in UTF-8, not compressed: {self.keys.layout}."
        try:
            return decode_json(self._data, unique_keys=True)
        except RepeatedKeyError as error:
            raise invalid("duplicate-key", str(error), "Keep one.", at) from None
        except NotJsonError as error:
            at = Place(self.file, error.line, error.column)
            raise invalid("unreadable-table", f"The file {error}.", fix, at) from None
        except RecursionError:
            raise invalid("unreadable-table", "The file is nested too deeply.", fix, at) from None

    def _read(self) -> Any:
        keys = self.keys
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            file = msgspec.json.decode(self._data, type=keys.file_shape)
            # Further fields defeat the first test, and values with an `id` of their own the second.
            if not (has_every_key(file, self._data) or self._has_no_spare_key(len(file.rows))):
                self._document()  # refuses a repeated key
            return file
        document = self._document()
        head = document if isinstance(document, dict) else {}
        if not isinstance(head.get(keys.rows), list):
            message = f"The file has no list under `{keys.rows}`." + (f" It has {listing(head)}." if head else "")
            raise invalid("missing-key", message, f"Lay it out as {keys.layout}.", Place(self.file))
        rows = [
            keys.row_shape(row.get("id"), Raw(json.dumps(row[keys.value])) if keys.value in row else _ABSENT)
            for row in (row if isinstance(row, dict) else {} for row in head[keys.rows])
        ]
        return keys.file_shape(rows, *map(head.get, _REVISIONS))

    def _has_no_spare_key(self, rows: int) -> bool:
        """Whether the keys that scoring reads occur too seldom for one to be repeated."""
        if _ESCAPED_LETTER.search(self._data):
            return False
        most = dict.fromkeys((self.keys.rows, *_REVISIONS), 1) | dict.fromkeys(("id", self.keys.value), rows)
        return all(self._data.count(f'"{key}"'.encode()) <= times for key, times in most.items())

    @cached_property
    def whole_rows(self) -> list[dict[str, Any]]:
        """With every field, which scoring does not need."""
        rows: list[dict[str, Any]] = self._document()[self.keys.rows]
        return rows

    def check_revision(self, key: str, wanted: str, fix: str) -> None:
        """A revision that the file states must be the wanted one."""
        stated = getattr(self._head, key)
        if stated is not None and wanted and _name(stated) != wanted:
            message = f"The file's `{key}` is {quote(as_text(stated))}, not {quote(wanted)}."
            self._findings.append(finding("revision-mismatch", message, fix, Place(self.file)))

    def batches(self, shape: Any, order: Sequence[int], faults: dict[int, str]) -> Iterator[list[Any]]:
        """These rows' `expected` or `actual`, converted to a type. One that cannot be is None, and a fault."""
        values, batch_shape = list(map(attrgetter("value"), self._rows)), list[shape]
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            texts = list(map(values.__getitem__, rows))
            batch = []
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                text = b"[%b]" % b",".join(texts)
                decoded = msgspec.json.decode(text)  # this refuses NaN
                if has_every_key(decoded, text):
                    batch = msgspec.convert(decoded, batch_shape)
            yield batch if len(batch) == len(rows) else [self._value(row, shape, faults) for row in rows]

    def _value(self, row: int, shape: Any, faults: dict[int, str]) -> Any:
        try:
            if not (text := bytes(self._rows[row].value)):
                raise ValueError(f"no key named {self.keys.value}")
            value = decode_json(text, unique_keys=True)
            _refuse_nan(value)
            return msgspec.convert(value, shape)
        except NotJsonError as error:
            faults[row] = f"it {error}"
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            faults[row] = str(error).replace("`", "")
        return None

    def flag(
        self,
        code: Code,
        rows: Iterable[int],
        problem: str,
        fix: str,
        value: Callable[[int], str | None] = lambda _: None,
    ) -> int:
        """Records that these rows have a problem, and returns how many they are."""
        numbers = list(rows)
        if first := numbers[:MOST_EXAMPLES]:
            examples = tuple(
                Example(self.file, line, self.ids[row][:200] or None, (value(row) or "")[:200] or None)
                for row, line in zip(first, lines_of(self._data, self.keys.rows, first), strict=True)
            )
            self._findings.append(faulty_rows(code, len(numbers), self.keys.noun, problem, fix, examples))
        return len(numbers)

"""The manifest or the predictions: a revision and rows, which gathers what is wrong with them."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import msgspec

from evalgate.model import limits
from evalgate.model.findings import Code, Example, Finding, Place, finding, invalid
from evalgate.model.text import listing, plural, quote
from evalgate.scorers.parsing import lines_of, parse
from evalgate.scorers.registry import Installed, evaluator_code
from evalgate.tables.cells import BLANKS, as_text

_EXAMPLES = 5
_ABSENT = object()


@dataclass(frozen=True)
class Keys:
    revision: str
    rows: str
    value: str
    noun: str

    @property
    def layout(self) -> str:
        return f'`{{"{self.revision}": TEXT, "{self.rows}": [{{"id": TEXT, "{self.value}": VALUE}}]}}`'


MANIFEST = Keys("dataset_revision", "cases", "expected", "case")
PREDICTIONS = Keys("candidate_revision", "records", "actual", "record")


def _name(value: object) -> str:
    """An id or a revision as text, the way `check` reads one. Empty if it is none."""
    is_name = isinstance(value, str | int | float) and not isinstance(value, bool)
    text = as_text(value).strip() if is_name else ""
    return "" if text in BLANKS else text


class Envelope:
    def __init__(self, file: str, data: bytes, keys: Keys, findings: list[Finding]) -> None:
        """Adds to `findings`, and raises only where nothing more could be checked."""
        self.file, self.keys, self._data, self._findings = file, keys, data, findings
        document, self._is_finite = parse(data, file, keys.layout)
        self._head: dict[str, Any] = document if isinstance(document, dict) else {}
        self.rows: list[dict[str, Any]] = self._head.get(keys.rows)  # type: ignore[assignment]
        self.revision = _name(self._head.get(keys.revision))
        fix = f"Lay it out as {keys.layout}."
        if not isinstance(self.rows, list):
            has = f" Its keys are {listing(self._head)}." if self._head else ""
            raise invalid("missing-key", f"The file has no list under `{keys.rows}`.{has}", fix, Place(file))
        if len(self.rows) > limits.TABLE_ROWS:
            message = f"The file has over {limits.TABLE_ROWS:,} {keys.rows}, which is the limit."
            raise invalid("limit-exceeded", message, "Split the cases.", Place(file))
        if not self.revision:
            findings.append(finding("missing-key", f"The file names no `{keys.revision}`.", fix, Place(file)))
        try:
            self.ids: list[str] = list(map(str.strip, map(dict.get, self.rows, repeat("id"))))  # type: ignore[arg-type]
            are_named = BLANKS.isdisjoint(self.ids)
        except TypeError:
            are_named = False
        if not are_named:
            self.rows = [row if isinstance(row, dict) else {} for row in self.rows]
            self.ids = [_name(row.get("id")) for row in self.rows]
            blank = (row for row, name in enumerate(self.ids) if not name)
            self.flag("unreadable-value", blank, "no id", f"Make each {keys.noun} an object with an `id`.")

    def check_revision(self, key: str, wanted: str, fix: str) -> None:
        """A revision that the file states must be the wanted one."""
        stated = self._head.get(key)
        if stated is not None and wanted and _name(stated) != wanted:
            message = f"The file's `{key}` is {quote(as_text(stated))}, not {quote(wanted)}."
            self._findings.append(finding("revision-mismatch", message, fix, Place(self.file)))

    def values(self, installed: Installed, shape: Any, advice: str) -> list[Any]:
        """Each row's `expected` or `actual` in the evaluator's own type. Of no use once there is a finding."""
        key = self.keys.value
        values = list(map(dict.get, self.rows, repeat(key), repeat(_ABSENT)))
        faults: dict[int, str] = {}
        with evaluator_code(installed.revision):
            with suppress(ValueError, RecursionError):
                if _ABSENT not in values:
                    self._check_finite(values)
                    return msgspec.convert(values, list[shape])
            for row, value in enumerate(values):
                try:
                    if value is _ABSENT:
                        raise ValueError(f"no key named {key}")
                    self._check_finite(value)
                    values[row] = msgspec.convert(value, shape)
                except (ValueError, RecursionError) as error:
                    faults[row] = str(error).replace("`", "")
        problem = f"no `{key}` that {quote(installed.revision)} can read"
        fix = advice or f"Write it as the package {quote(installed.package)} describes."
        self.flag("unreadable-value", filter(self.ids.__getitem__, faults), problem, fix, faults.get)
        return values

    def _check_finite(self, value: object) -> None:
        """NaN is neither above nor below any limit, so it would pass them all."""
        if not self._is_finite:
            try:
                json.dumps(value, allow_nan=False)
            except ValueError:
                raise ValueError("NaN or Infinity") from None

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
        if first := numbers[:_EXAMPLES]:
            examples = tuple(
                Example(self.file, line, self.ids[row][:200] or None, (value(row) or "")[:200] or None)
                for row, line in zip(first, lines_of(self._data, self.keys.rows, first), strict=True)
            )
            verb = "has" if len(numbers) == 1 else "have"
            message = f"{plural(len(numbers), self.keys.noun)} {verb} {problem}."
            item = finding(code, message, fix, Place(self.file, examples[0].line))
            self._findings.append(msgspec.structs.replace(item, count=len(numbers), examples=examples))
        return len(numbers)

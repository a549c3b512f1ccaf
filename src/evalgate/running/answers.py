"""Turns a judge's rows into answers. What `check` would refuse becomes an error, and so is asked again."""

import json
import math
from functools import cache

import msgspec
from msgspec import Struct

from evalgate.evidence.execution import MOST_STEPS
from evalgate.evidence.failures import names_error
from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.fields import as_list
from evalgate.model.task import EACH_CRITERION, Task
from evalgate.model.text import number, quote
from evalgate.running.rows import AMOUNTS, ANSWER_COLUMNS, PER_CRITERION, Row, RowReader, suffixed
from evalgate.tables.batch import AmbiguousColumnError, Batch
from evalgate.tables.cells import as_text, header_key

_LARGEST = 1e18
_encode = msgspec.json.Encoder(enc_hook=str).encode


class JudgeAnswer(Struct, gc=False):
    """One run of one case. It has several rows where the judge tries both orders, or a chain of attempts."""

    # JSON objects with tabs between them, which JSON itself never holds.
    rows: bytes
    # Why the judge broke.
    error: str | None = None
    cost: float = 0


def standard_names(task: Task) -> dict[str, list[str]]:
    names = {key: [key] for key in ANSWER_COLUMNS}
    if not task.criteria:
        del names["criterion"]
        return names
    return names | {key: [suffixed(key, EACH_CRITERION), key] for key in PER_CRITERION}


class AnswerReader:
    # Whether its rows have the standard names, and so can be taken back by their `request`.
    is_standard = True

    def __init__(self, task: Task, vocabulary: Vocabulary) -> None:
        self._scale = task.scale
        self._vocabulary = vocabulary
        self._outcome = cache(vocabulary.outcome)
        self._criteria = {header_key(criterion): criterion for criterion in task.criteria}
        # The column that holds the answer.
        self.key: str = "score" if task.judge and task.judge.thresholds else task.kind

        names = {key: as_list(getattr(task.columns, key)) + own for key, own in standard_names(task).items()}
        if self.key == "label":
            names["label"] += names.pop("verdict")
        if task.criteria:
            names[self.key].append(EACH_CRITERION)
        self._rows = RowReader(names, task.criteria)

    def standard_rows(self, rows: list[Row]) -> list[Row]:
        try:
            return self._rows.read(Batch.of_objects(range(len(rows)), rows))
        except AmbiguousColumnError as error:
            if len(rows) == 1:
                return [{"error": f"the keys {error} have the same name"}]
            return [self.standard_rows([row])[0] for row in rows]

    def criterion_of(self, row: Row) -> str | None:
        """The one that a row of a long table is about. A criterion that the task does not list is kept as written."""
        if "criterion" not in row:
            return None
        written = as_text(row["criterion"])
        return self._criteria.get(header_key(written), written)

    def is_other_criterion(self, row: Row) -> bool:
        return self.criterion_of(row) not in (None, *self._criteria.values())

    def is_whole(self, rows: list[Row]) -> bool:
        """Whether the rows of a long table have reached every criterion."""
        return set(self._criteria.values()) <= set(map(self.criterion_of, rows))

    def broken(self, error: str) -> JudgeAnswer:
        return self.answer([{"error": error}])

    def answers(self, rows: list[Row]) -> list[JudgeAnswer]:
        """One for each run among the rows of a case. A judge that votes numbers its runs with `repeat`."""
        if len(rows) == 1:
            return [self.answer(rows)]
        runs: dict[str, list[Row]] = {}
        for row in rows:
            runs.setdefault(_step(row, "repeat"), []).append(row)
        return [self.answer(runs[repeat]) for repeat in sorted(runs)]

    def answer(self, rows: list[Row]) -> JudgeAnswer:
        if len(rows) == 1 and not self._criteria:
            row = rows[0]
            row.pop("repeat", None)
            row["error"] = error = self._error(row)
            return JudgeAnswer(encode_row(row), error, row.get("cost", 0))

        places = [(_step(row, "attempt"), _step(row, "order"), self.criterion_of(row)) for row in rows]
        if len(set(places)) < len(places):
            return self.broken("several rows, with no `order`, `attempt` or `repeat` to tell them apart")
        steps: dict[tuple[str, str], Row] = {}
        for (attempt, order, criterion), row in zip(places, rows, strict=True):
            steps.setdefault((attempt, order), {}).update(_widened(row, criterion))

        # In each order, the last attempt decides.
        errors = {}
        for attempt, order in sorted(steps):
            errors[order] = self._mark_errors(steps[attempt, order])
        costs = ["cost", *(suffixed("cost", criterion) for criterion in self._criteria.values())]
        cost = sum(row.get(key, 0) for row in steps.values() for key in costs)
        return JudgeAnswer(b"\t".join(map(encode_row, steps.values())), next(filter(None, errors.values()), None), cost)

    def completed(self, old_rows: list[bytes], new: JudgeAnswer) -> JudgeAnswer:
        """A trace is asked again for the criteria on which the judge broke. Its other answers stand."""
        if not self._criteria or len(old_rows) > 1 or b"\t" in new.rows:
            return new
        old, row = json.loads(old_rows[0]), json.loads(new.rows)
        for criterion in self._criteria.values():
            if old[suffixed("error", criterion)] is None:
                for name in (suffixed(key, criterion) for key in PER_CRITERION):
                    row.pop(name, None)
                    if name in old:
                        row[name] = old[name]
        row = {name: cell for name, cell in row.items() if cell is not None}
        return msgspec.structs.replace(self.answer([row]), cost=new.cost)

    def _mark_errors(self, row: Row) -> str | None:
        """Fills in the row's `error`, or that of each criterion, and returns the first."""
        if not self._criteria:
            row["error"] = error = self._error(row)
            return error
        fault = self._drop_bad_cells(row)
        shared = as_text(row.pop("error", None))
        errors = []
        for criterion in self._criteria.values():
            own = {key: row.pop(name) for key in PER_CRITERION if (name := suffixed(key, criterion)) in row}
            error = self._error(own)
            own["error"] = shared if names_error(shared) else fault or error
            own.setdefault(self.key, None)
            row.update({suffixed(key, criterion): cell for key, cell in own.items()})
            errors.append(own["error"])
        return next(filter(None, errors), None)

    def _error(self, row: Row) -> str | None:
        fault = self._drop_bad_cells(row)
        if "error" in row and names_error(as_text(row["error"])):
            return as_text(row["error"])
        if fault:
            return fault
        if self.key not in row:
            hint = ". To read its `score`, give the judge `thresholds`" if "score" in row else ""
            return f"the row has no `{self.key}`{hint}"
        if self.key == "score":
            return None
        word = as_text(row[self.key]).strip()
        outcome = self._outcome(word)
        if outcome == UNKNOWN:
            return f"the {self.key} {quote(row.pop(self.key))} is not known. {self._vocabulary.remedy(False)}"
        return f"the {self.key} is {quote(word)}" if math.isnan(outcome) else None

    def _drop_bad_cells(self, row: Row) -> str | None:
        fault = None
        if "final" in row and self._outcome(as_text(row["final"]).strip()) == UNKNOWN:
            fault = f"the `final` {quote(row.pop('final'))} is not known"
        if "attempt" in row and not (_is_within(row["attempt"], 0, MOST_STEPS) and row["attempt"] % 1 == 0):
            fault = f"the attempt {quote(row.pop('attempt'))} does not count runs"
        for key in AMOUNTS:
            if key in row and not _is_within(row[key], 0, _LARGEST):
                fault = f"the {key} {quote(row.pop(key))} is not an amount"
        if "score" in row and (self.key == "score" or self._scale):
            low, high = self._scale or (-_LARGEST, _LARGEST)
            if not _is_within(row["score"], low, high):
                scale = f" from {number(low)} to {number(high)}" if self._scale else ""
                fault = f"the score {quote(row.pop('score'))} is not a number{scale}"
        return fault


def _step(row: Row, key: str) -> str:
    """Padded, so that numbers sort as numbers."""
    return as_text(row.get(key)).zfill(9)


def _widened(row: Row, criterion: str | None) -> Row:
    cells = {key: cell for key, cell in row.items() if key not in ("criterion", "repeat")}
    if criterion is None:
        return cells
    return {suffixed(key, criterion) if key in PER_CRITERION else key: cell for key, cell in cells.items()}


def _is_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and low <= value <= high


def encode_row(row: Row) -> bytes:
    try:
        return _encode(row)
    except UnicodeEncodeError:  # half an emoji, where a model's text was cut off
        return json.dumps(row, default=str).encode()

"""Matches a returned sheet's answers to the questions that are out."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evalgate.labelling.choices import Choices
from evalgate.labelling.sheets import SheetRow, read_sheet
from evalgate.model.config import Terms
from evalgate.model.fields import as_list
from evalgate.model.findings import Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.source import file_source
from evalgate.model.task import IDENTITIES
from evalgate.model.text import quote
from evalgate.pool.labels import SAMPLE, SKIPPED, LabelRequest, Labels, Reply
from evalgate.tables.cells import header_key, word_key
from evalgate.tables.table import read_table

_SKIPS = ("skip", "skipped")
_MOST_FINDINGS = 10


class SheetOutcome(Struct):
    new: Labels = {}
    # Rows that repeat a stored label, and rows with no answer.
    known: int = 0
    empty: int = 0
    # For rows that contradict a stored label, which stands.
    warnings: list[Finding] = []
    has_sample: bool = False


def match_sheet(rows: list[SheetRow], labels: Labels, choices: Choices, labels_file: str) -> SheetOutcome:
    """Raises if any answer cannot be placed, so that a sheet is taken whole or not at all."""
    asked, outcome = _Asked(labels), SheetOutcome()
    problems: list[Finding] = []
    for row in rows:
        try:
            reply = _read_reply(row, choices)
            if reply == Reply():
                outcome.empty += 1
                continue
            for request in asked.find(row, labels_file):
                outcome.has_sample |= request.fingerprint == SAMPLE
                stored = Reply(choices.read(labels[request].reference) or "", labels[request].note)
                _take(outcome, request, reply, stored, row.place, labels_file)
        except InvalidInputError as error:
            problems += error.findings
    if problems:
        raise InvalidInputError(*problems[:_MOST_FINDINGS])
    return outcome


def refuse_losing_work(path: Path, labels: Labels, choices: Choices, terms: Terms) -> None:
    """A new sheet may replace only an earlier one, all of whose answers are stored and which has gained no column."""
    if not path.exists():
        return
    fields = as_list(terms.task.judge.fields) if terms.task.judge else []
    own_columns = set(map(header_key, ["id", "criterion", "reference", *IDENTITIES, *fields]))
    with suppress(InvalidInputError):
        rows, _ = read_sheet(path)
        asked = _Asked(labels)
        is_earlier_sheet = all(asked.find(row, "") for row in rows)
        columns = set(map(header_key, read_table(file_source(path), [("id", "words")]).names))
        outcome = match_sheet(rows, labels, choices, "")
        if is_earlier_sheet and columns <= own_columns and not (outcome.new or outcome.warnings):
            return
    fix = "If it is a sheet, import it first. Otherwise choose another name."
    raise invalid("usage", f"{quote(path)} exists already, and holds something that is not stored.", fix)


def _read_reply(row: SheetRow, choices: Choices) -> Reply:
    reference = choices.read(row.answer)
    if reference is not None:
        return Reply(reference)
    if word_key(row.answer) in _SKIPS:
        return Reply(note=SKIPPED)
    raise invalid("unreadable-value", f"The label {quote(row.answer)} is not known.", choices.remedy, row.place)


def _take(
    outcome: SheetOutcome, request: LabelRequest, reply: Reply, stored: Reply, at: Place, labels_file: str
) -> None:
    """Neither a skip nor another answer ever replaces a label."""
    earlier = outcome.new.get(request, Reply())
    if _contradict(earlier, reply):
        raise invalid("duplicate-case", f"The sheet has two labels for {quote(request.id)}.", "Keep the right one.", at)
    if _contradict(stored, reply):
        message = f"{quote(request.id)} has the label {quote(stored.reference)} already, which stands."
        fix = f"If the sheet is right, correct it in {quote(labels_file)}."
        outcome.warnings.append(finding("duplicate-case", message, fix, at, "warning"))
    elif stored.reference or earlier.reference or stored == reply:
        outcome.known += 1
    else:
        outcome.new[request] = reply


def _contradict(first: Reply, second: Reply) -> bool:
    return bool(first.reference and second.reference) and first.reference != second.reference


class _Asked:
    """Finds a row's questions. A spreadsheet may have changed an id's letter case, or dropped its leading zeros."""

    def __init__(self, labels: Labels) -> None:
        self._by_loose_id: dict[tuple[str, str], list[LabelRequest]] = defaultdict(list)
        for question in labels:
            self._by_loose_id[_loose(question.id), word_key(question.criterion)].append(question)

    def find(self, row: SheetRow, labels_file: str) -> list[LabelRequest]:
        found = self._by_loose_id.get((_loose(row.id), word_key(row.criterion)), [])
        if len({request.id for request in found}) > 1:
            found = [request for request in found if request.id == row.id]
        if not found:
            fix = (
                f"Import it on the branch that exported it, where {quote(labels_file)} lists the case. "
                "If a spreadsheet has turned the id into a number or a date, restore it, or export `.xlsx`."
            )
            raise invalid("unplanned-case", "No label was asked for the case in this row.", fix, row.place)
        return found


def _loose(case: str) -> str:
    key = word_key(case)
    return key.lstrip("0") if key.isdigit() else key

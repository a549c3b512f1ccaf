"""Matches a returned sheet's answers to the questions that are out."""

from collections import defaultdict

from msgspec import Struct

from evalgate.labelling.choices import Choices
from evalgate.labelling.sheets import SheetRow
from evalgate.model.findings import Finding, InvalidInputError, finding
from evalgate.model.text import quote
from evalgate.pool.labels import SKIPPED, LabelRequest, Labels, Reply
from evalgate.tables.cells import word_key

_SKIPS = ("skip", "skipped")
_MOST_FINDINGS = 10


class SheetOutcome(Struct):
    new: Labels = {}
    # Rows that repeat a stored label, and rows with no answer.
    known: int = 0
    empty: int = 0
    # For rows that contradict a stored label, which stands.
    warnings: list[Finding] = []


def match_sheet(rows: list[SheetRow], labels: Labels, choices: Choices, labels_file: str) -> SheetOutcome:
    """Raises if any answer cannot be placed, so that a sheet is taken whole or not at all."""
    asked = _Asked(labels)
    imported, problems = SheetOutcome(), []
    for row in rows:
        reply = _reply(row.answer, choices)
        questions = asked.find(row)
        if reply == Reply():
            imported.empty += 1
        elif reply is None:
            problems.append(
                finding("unreadable-value", f"The label {quote(row.answer)} is not known.", choices.remedy, row.place)
            )
        elif not questions:
            fix = (
                f"Import it on the branch that exported it, where {quote(labels_file)} lists the case. "
                "If a spreadsheet has turned the id into a number or a date, restore it, or export `.xlsx`."
            )
            problems.append(finding("unplanned-case", "No label was asked for the case in this row.", fix, row.place))
        for question in questions if reply and reply != Reply() else ():
            assert reply
            earlier, stored = imported.new.get(question, Reply()).reference, labels[question].reference
            if earlier and reply.reference not in ("", earlier):
                message = f"The sheet has two labels for {quote(question.id)}."
                problems.append(finding("duplicate-case", message, "Keep the right one.", row.place))
            elif stored and reply.reference not in ("", choices.read(stored)):
                message = f"{quote(question.id)} has the label {quote(stored)} already, which stands."
                fix = f"If the sheet is right, correct it in {quote(labels_file)}."
                imported.warnings.append(finding("duplicate-case", message, fix, row.place, "warning"))
            elif stored or earlier or labels[question] == reply:
                imported.known += 1
            else:
                imported.new[question] = reply
    if problems:
        raise InvalidInputError(*problems[:_MOST_FINDINGS])
    return imported


def _reply(answer: str, choices: Choices) -> Reply | None:
    reference = choices.read(answer)
    if reference is None:
        return Reply(note=SKIPPED) if word_key(answer) in _SKIPS else None
    return Reply(reference)


class _Asked:
    """Finds a row's questions. A spreadsheet may have changed an id's letter case, or dropped its leading zeros."""

    def __init__(self, labels: Labels) -> None:
        self._by_loose_id: dict[tuple[str, str], list[LabelRequest]] = defaultdict(list)
        for question in labels:
            self._by_loose_id[_loose(question.id), word_key(question.criterion)].append(question)

    def find(self, row: SheetRow) -> list[LabelRequest]:
        alike = self._by_loose_id.get((_loose(row.id), word_key(row.criterion)), [])
        if len({question.id for question in alike}) == 1:
            return alike
        return [question for question in alike if question.id == row.id]


def _loose(case: str) -> str:
    key = word_key(case)
    return key.lstrip("0") if key.isdigit() else key

"""Sheets for a colleague to label: writing them, and reading them back as people and tools return them."""

from collections import Counter
from pathlib import Path

import numpy as np
from msgspec import Struct

from evalgate.files import replacing
from evalgate.importers import label_studio
from evalgate.importers.reading import WrongShapeError
from evalgate.labelling.choices import Choices
from evalgate.labelling.page import readable
from evalgate.labelling.queues import Queue
from evalgate.labelling.texts import Cells, texts_at
from evalgate.model.config import Terms
from evalgate.model.findings import Place, invalid, missing_extra
from evalgate.model.source import file_source
from evalgate.model.text import listing, quote
from evalgate.pool.labels import LabelRequest, Reply, questions_at
from evalgate.pool.store import LabelStore
from evalgate.tables.cells import as_text, header_key, unguard_formula, word_key
from evalgate.tables.table import read_table
from evalgate.tables.write import csv_text, write_table

_ENDINGS = (".csv", ".xlsx", ".jsonl")
_LONGEST_CELL = 32_767
_CUT = "\n\n[Cut short, as a workbook's cell holds no more. Skip this case, or ask for the whole text.]"


class SheetRow(Struct, frozen=True):
    id: str
    criterion: str
    answer: str
    place: Place


def check_sheet_path(path: Path) -> None:
    """Before any case is spent on it."""
    if path.suffix.lower() not in _ENDINGS:
        raise invalid(
            "usage", f"A sheet cannot be written as {quote(path)}.", f"End it in {listing(_ENDINGS, last='or')}."
        )
    if path.suffix.lower() == ".xlsx":
        try:
            import xlsxwriter  # noqa: F401
        except ImportError:
            raise missing_extra("Writing a workbook", "xlsx", "xlsxwriter") from None


def export_sheet(path: Path, queue: Queue, count: int, store: LabelStore, terms: Terms, choices: Choices) -> int:
    """Returns the number of cases. Those of an earlier sheet come again for as long as they have no label."""
    positions = queue.waiting()[:count]
    texts = texts_at(queue.pool, positions, terms)
    ascending = np.sort(positions)
    questions = dict(zip(ascending.tolist(), questions_at(queue.pool, ascending, queue.fingerprint), strict=True))
    # They are spent before anyone can see them.
    known = store.read()
    store.update({question: Reply() for question in questions.values() if question not in known})
    _write_sheet(path, [(questions[position], texts[position]) for position in positions.tolist()], choices)
    return len(positions)


def _write_sheet(path: Path, cases: list[tuple[LabelRequest, Cells]], choices: Choices) -> None:
    ending = path.suffix.lower()
    rows: list[Cells] = []
    for question, texts in cases:
        row: Cells = {"id": question.id}
        if question.criterion:
            row["criterion"] = question.criterion
        for name, cell in texts.items():
            row[name] = cell if ending == ".jsonl" else readable(cell)
        rows.append(row)
    columns = [*dict.fromkeys(name for row in rows for name in row if name != "reference"), "reference"]
    if ending == ".jsonl":
        write_table(path, columns, rows)
    elif ending == ".csv":
        with replacing(path) as stream:  # Excel takes a file without the mark for another encoding
            stream.write(csv_text(columns, rows).encode("utf-8-sig", "replace"))
    else:
        _write_workbook(path, columns, rows, choices.references)


def _write_workbook(path: Path, columns: list[str], rows: list[Cells], references: list[str]) -> None:
    import xlsxwriter

    with replacing(path) as stream, xlsxwriter.Workbook(stream, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Cases")
        as_typed = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for column, name in enumerate(columns):
            sheet.set_column(column, column, 18 if name in ("id", "criterion", "reference") else 70, as_typed)
            sheet.write_string(0, column, name, workbook.add_format({"bold": True}))
            for line, row in enumerate(rows, 1):
                text = str(row.get(name, "")).encode("utf-8", "replace").decode()
                if len(text) > _LONGEST_CELL:
                    text = text[: _LONGEST_CELL - len(_CUT)] + _CUT
                if text:  # as a string, whatever it starts with
                    sheet.write_string(line, column, text, as_typed)
        sheet.freeze_panes(1, 1)
        offered = [*references, "skip"]
        if references and len(",".join(offered)) <= 255:  # Excel's limit for a list to choose from
            last = len(columns) - 1
            sheet.data_validation(
                1, last, len(rows), last, {"validate": "list", "source": offered, "show_error": False}
            )


def read_sheet(path: Path) -> tuple[list[SheetRow], list[str]]:
    """The rows, and notes on what was left out."""
    wanted = ("id", "criterion", "reference")
    table = read_table(file_source(path), [(name, "words") for name in wanted])
    names = set(map(header_key, table.names))
    if {"data", "annotations"} <= names:
        return _read_label_studio(path)
    if "annotation_id" in names:
        message = "In this form of a Label Studio export, its own task numbers can replace the cases' ids."
        raise invalid("unreadable-export", message, "Export the project as JSON.", Place(str(path)))
    ids, criteria, answers = (table.words(name) for name in wanted)
    if ids is None or answers is None:
        message = f"{quote(path)} has no column {quote('id' if ids is None else 'reference')}."
        fix = "Keep the columns `id` and `reference` of the sheet that `--export` wrote."
        raise invalid("missing-column", message, fix, Place(str(path), 1))
    rows = []
    for row, line in enumerate(table.lines.tolist()):
        criterion = criteria.text(row) if criteria else ""
        rows.append(SheetRow(ids.text(row), criterion, answers.text(row), Place(str(path), line)))
    return rows, []


def _read_label_studio(path: Path) -> tuple[list[SheetRow], list[str]]:
    place, fix = Place(str(path)), label_studio.IMPORTER.how_to_export
    try:
        export = label_studio.read(path)
    except WrongShapeError as error:
        raise invalid("unreadable-export", error.message, fix, Place(str(path), error.line)) from None
    tags = {grade.metric for record in export.records for grade in record.grades}
    if len(tags) > 1 and "reference" not in tags:
        message = f"The export answers several questions: {listing(sorted(tags))}."
        raise invalid("unreadable-export", message, "Give the tag that holds the label the name `reference`.", place)
    rows = []
    for record in export.records:
        grades = [grade for grade in record.grades if grade.label and (len(tags) == 1 or grade.metric == "reference")]
        votes = Counter(word_key(grade.label or "") for grade in grades).most_common(2)
        # Annotators vote, and a tie is no label.
        is_decided = len(votes) == 1 or (len(votes) == 2 and votes[0][1] > votes[1][1])
        case, criterion = (as_text(record.fields.get(name)).strip() for name in ("id", "criterion"))
        rows.append(SheetRow(unguard_formula(case), criterion, votes[0][0] if is_decided else "", place))
    return rows, export.notes

"""Parquet and xlsx cells mean what they would in the same table saved as text."""

import io
import zipfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from evalgate.model.findings import InvalidInputError
from evalgate.model.source import Source
from evalgate.tables.table import read_table


def texts(name, data, column="x"):
    table = read_table(Source(name, name, len(data), lambda: io.BytesIO(data)), [(column, "words")])
    return list(map(table.words(column).text, range(len(table))))


def parquet(array, **options):
    data = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"x": array}), data, **options)
    return data.getvalue()


SINGLE, MOMENT = pa.float32(), 1_700_000_000_123_456_789
COLUMNS = {
    "float32": ("x", pa.array([0.7, None, 1e-7], SINGLE), ["0.7", "", "1e-07"]),
    "float16": ("x", pa.array(np.array([0.7, 0.8], np.float16)), ["0.7", "0.8"]),
    "struct": ("x.s", pa.array([{"s": 0.7}, None, {}], pa.struct({"s": SINGLE})), ["0.7", "", ""]),
    "plain": ("x.s.0", pa.array([{"s": [0.7]}, None, {"s": []}]), ["0.7", "", ""]),
    "map": ("x.s", pa.array([{"s": 0.7}, None, {"t": 1, "s": 2}], pa.map_(pa.string(), SINGLE)), ["0.7", "", "2"]),
    "list": ("x", pa.array([[0.7], None, [], [1.5, None]], pa.list_(SINGLE)), ["[0.7]", "", "[]", "[1.5,null]"]),
    "pair": ("x.1", pa.array([[0.3, 0.7], [0.1, 0.9]], pa.list_(SINGLE, 2)), ["0.7", "0.9"]),
    "binary": ("x", pa.array([b"pass", None, b"\xff"]), ["pass", "", r"b'\xff'"]),
    "category": ("x", pa.array([b"pass", None]).dictionary_encode(), ["pass", ""]),
    "decimal": ("x", pa.array([10**20 + 1, 0, Decimal("0.7")], pa.decimal128(38, 10)), [str(10**20 + 1), "0", "0.7"]),
    "nanoseconds": ("x", pa.array([MOMENT], pa.timestamp("ns")), ["2023-11-14 22:13:20.123456"]),
    "duration": ("x", pa.array([1_500_000_001], pa.duration("ns")), ["0:00:01.500000"]),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_parquet_types(kind):
    column, array, expected = COLUMNS[kind]
    copies = 5000  # more than one batch
    assert texts("t.parquet", parquet(pa.concat_arrays([array] * copies)), column) == expected * copies


def test_a_parquet_page_that_fails_its_checksum_is_refused():
    data = parquet(["pass"], write_page_checksum=True, compression="none", write_statistics=False)
    assert texts("t.parquet", data) == ["pass"]
    with pytest.raises(InvalidInputError):
        texts("t.parquet", data.replace(b"pass", b"fail"))


def test_a_formulas_error_is_not_an_empty_cell():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", "pass"])
        sheet.write_formula(2, 0, "=NA()", None, "#N/A")
        sheet.write_formula(3, 0, "=1/0", None, "#DIV/0!")
    assert texts("t.xlsx", data.getvalue()) == ["pass", "#N/A", "#DIV/0!"]


@pytest.mark.parametrize("hide", ["hide", "very_hidden"])
def test_a_hidden_copy_yields_to_the_sheet_that_is_shown(hide):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        old, new = book.add_worksheet(), book.add_worksheet()
        old.write_column(0, 0, ["x", "old"])
        new.write_column(0, 0, ["x", "new"])
        new.activate()
        getattr(old, hide)()
    assert texts("t.xlsx", data.getvalue()) == ["new"]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_workbook_is_invalid_input_however_it_is_packed(method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        archive.writestr("xl/workbook.xml", bytes(range(256)))
    data = packed.getvalue()
    with pytest.raises(InvalidInputError, match="not a whole xlsx"):
        texts("t.xlsx", data[:55] + b"\xff" * 20 + data[75:])

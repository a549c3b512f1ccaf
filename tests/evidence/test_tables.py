"""Files as people really save them give the clean result, or a message that names the cause."""

import csv
import gzip
import io
import json
import zipfile
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_memory import MemoryProject
from scenario import judged, make_cases, only, set_up, with_column
from support import as_csv, findings

from evalgate.model import limits
from evalgate.model.findings import InvalidInputError
from evalgate.model.source import Source
from evalgate.tables import stream
from evalgate.tables.table import read_table
from evalgate.tables.write import csv_text

CASES = make_cases(40, 40)
ROWS = with_column(judged(CASES, 1, 2, reason='Said "no", twice;\nthen left'), "cost", lambda index: 0.125 + index)
CLEAN = as_csv(ROWS)
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def spreadsheet(separator=";", decimal=",", **options):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **options)
    writer.writerows([["Judge results, March"], [], ["ID", " Verdict ", "Reason", "COST", ""]])
    for index, row in enumerate(ROWS):
        writer.writerow([row["id"], row["verdict"].upper(), row["reason"], str(row["cost"]).replace(".", decimal), ""])
        writer.writerows([[""] * 5, []] if index % 30 == 0 else [])
    return text.getvalue()


def workbook(*sheets):
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def parquet(rows):
    import pyarrow.parquet

    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), data)
    return data.getvalue()


GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def checked(memory, name, content):
    set_up(memory, CASES, ROWS, comparison={"candidate": {"path": name}})
    memory.write(name, content() if callable(content) else content)
    return memory.check()


# Read as quoted cells, the second and the fourth would join three lines into one row.
QUOTED = ['"Blue Kettle" is a song', '"Never closed', "plain", 'a 12"']
BY_ID = {row["id"]: {"verdict": row["verdict"], "cost": row["cost"], "steps": [{"n": 1}]} for row in ROWS}
SAME = {
    "spreadsheet.csv": "\ufeff" + spreadsheet(),
    "quoted.csv": spreadsheet(",", quoting=csv.QUOTE_ALL),
    "tabs.tsv": spreadsheet("\t", "."),
    "tabs.CSV": spreadsheet("\t"),
    "hint.csv": "sep=;\r\n" + spreadsheet(),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "spaced.csv": "id, verdict, cost\n"
    + "".join(f'{row["id"]}, "{row["verdict"]}", {row["cost"]}\n' for row in ROWS)
    + "  \n",
    "unended.csv": CLEAN.rstrip(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "lines.json": LINES,
    "packed.ndjson.gz": gzip.compress(LINES.encode()),
    "array.json": json.dumps(ROWS, indent=2),
    "array.jsonl": "\ufeff" + json.dumps(ROWS),
    "powershell.csv": ("#TYPE PSCustomObject\r\n" + CLEAN).encode("utf-16"),
    "unicode.txt": b"\xfe\xff" + spreadsheet("\t", ".").encode("utf-16-be"),
    "powershell.jsonl": LINES.encode("utf-16"),
    "powershell.json.gz": gzip.compress(json.dumps({"results": ROWS}).encode("utf-16")),
    "plain.tsv": "id\tverdict\treason\tcost\n"
    + "".join(f"{row['id']}\t{row['verdict']}\t{QUOTED[n % 4]}\t{row['cost']}\n" for n, row in enumerate(ROWS)),
    "r.csv": '"","id","verdict","error","cost"\n'
    + "".join(f'"{n}","{row["id"]}","{row["verdict"]}",NA,{row["cost"]}\n' for n, row in enumerate(ROWS)),
    "export.json": json.dumps({"run": {"n": 80}, "models": [{"id": "m"}], "results": ROWS, "bad": ROWS[:3]}, indent=2),
    "export.jsonl": json.dumps({"id": "run-1", "data": {"rows": ROWS}, "mean": float("nan")}, indent=2),
    "by-id.json": json.dumps(BY_ID),
    "by-id-within.json": json.dumps({"model": "m", "results": BY_ID}),
    "pandas.json": json.dumps({name: {n: row[name] for n, row in enumerate(ROWS)} for name in ROWS[0]}),
    "pandas-by-id.json": json.dumps({name: {row["id"]: row[name] for row in ROWS} for name in ("verdict", "cost")}),
    "pandas-index.json": json.dumps(dict(enumerate(ROWS))),
    "pandas-split.json": json.dumps({"columns": GRID[0], "index": list(range(80)), "data": GRID[1:]}),
    "pandas-table.json": json.dumps({"schema": {"fields": [{"name": name} for name in GRID[0]]}, "data": ROWS}),
    "lists.json": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    "python.jsonl": "".join(json.dumps(row | {"note": float("nan"), "reason": "\ud83d"}) + "\n" for row in ROWS),
    "mixed-case.jsonl": LINES.replace('"verdict"', '"Verdict"', 7),
    "text-numbers.jsonl": "".join(json.dumps(row | {"cost": str(row["cost"])}) + "\n" for row in ROWS),
    "book.xlsx": lambda: workbook([["Notes"]], [["Title"], [], *GRID[:9], [], *GRID[9:]]),
    "columns.parquet": lambda: parquet(ROWS),
}


@pytest.fixture(scope="module")
def clean(no_repository):
    return only(checked(MemoryProject(no_repository), "clean.csv", CLEAN)["comparisons"])


@pytest.mark.parametrize("name", SAME)
def test_the_same_result_as_the_clean_file(memory, clean, name):
    saved = only(checked(memory, name, SAME[name])["comparisons"])
    assert (saved["findings"], saved["metrics"]) == ([], clean["metrics"])
    assert clean["metrics"]["cost"]["candidate"]["estimate"] == 39.625


REFUSED = {
    "cut-in-quote.csv": (CLEAN[: CLEAN.index("then left", 100)], "stray quote", 4),
    "cut-in-row.csv": (CLEAN[: CLEAN.index("c002") + 7], "2 cells, and the header has 4", 6),
    "ragged.csv": (CLEAN.replace("c001,", "c001,x,"), "5 cells", 4),
    "stray.csv": (CLEAN.replace("c001,", '"c001"x,'), "stray quote", 4),
    "lone-quote.csv": (CLEAN.replace("c001,", 'c0"01,'), "stray quote", 4),
    "sorted.csv": ("c000,fail\nid,verdict\nc001,fail\n", "looks like data", 1),
    "twice.csv": ("id,verdict,Verdict\nc000,fail,pass\n", "same name", None),
    "latin.csv": (CLEAN.replace("c001", "cé").encode("cp1252"), "UTF-8", 4),
    "wide-chars.csv": (CLEAN.encode("utf-16")[:-1], "UTF-16", None),
    "cut-object.json": (json.dumps({"results": ROWS}, indent=1)[:-30], "not JSON", 480),
    "halves.json": (json.dumps({"train": ROWS[:50], "test": ROWS[50:]}), "`train` and `test` both hold rows", None),
    "summary.json": (json.dumps({"totals": {"n": 80}, "notes": []}), "none of its keys holds rows", None),
    "empty.csv": ("", "no rows", None),
    "header.csv": ("id,verdict\n", "no rows", None),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-20], "cut short", None),
    "plain.csv.gz": (CLEAN, "gzip", None),
    "cut.jsonl": (LINES[:-9], "not a row of JSON", 80),
    "comment.jsonl": ("// results\n" + LINES, "not a row of JSON", 1),
    "scalar.jsonl": (LINES + "7\n", "not an object", 81),
    "deep.jsonl": ('{"id":' + "[" * 100_000 + "\n", "too deep", 1),
    "latin.jsonl": (LINES.replace("c001", "cé").encode("cp1252"), "UTF-8", 2),
    "cut.json": (json.dumps(ROWS, indent=1)[:-2], "never closed", 481),
    "cut-in-row.json": (json.dumps(ROWS, indent=1)[:-30], "not a row of JSON", 476),
    "comma.json": (json.dumps(ROWS)[:-1] + ",]", "only objects", 1),
    "after.json": (json.dumps(ROWS) + "\n[]", "only objects", 2),
    "results.pickle": (CLEAN, "no table format", None),
    "damaged.xlsx": (CLEAN, "xlsx", None),
    "two.xlsx": (lambda: workbook(GRID, GRID), "could each be the table", None),
    "damaged.parquet": (lambda: parquet(ROWS)[:-9], "Parquet", None),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_damaged_file_is_refused_with_its_cause_and_line(memory, name):
    content, words, line = REFUSED[name]
    report = checked(memory, name, content)
    item = only(findings(report))
    assert (report["exit_code"], item["code"], item["file"], item["line"]) == (2, "unreadable-table", name, line)
    assert words in item["message"]
    assert item["fix"]


def in_memory(name, data):
    data = data.encode() if isinstance(data, str) else data
    return Source(name, name, len(data), lambda: io.BytesIO(data))


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (";", ["1,234", "2"], [1.234, 2]),
        (";", ["1.234,5", "1 234,5"], [1234.5, 1234.5]),
        (",", ["1,234", "0,5"], [1.234, 0.5]),
        (",", ["1,234.5", "1,234,567", "1e3"], [1234.5, 1234567, 1000]),
        (";", ["0,5", "2e-05"], [0.5, 0.00002]),
        (";", ["0,5", "2.000"], None),
        (",", ["1,234", "2"], None),
        (";", ["1.234", "0,5"], None),
        (",", ["n/a", "1"], None),
        (",", ["1_0", "1"], None),
        (",", ["0.1_0", ""], None),
    ],
)
def test_numbers_are_read_or_refused_but_never_guessed(separator, cells, expected):
    text = f"id{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    numbers = read_table(in_memory("t.csv", text), [("id", "ids"), ("x", "numbers")]).numbers("x")
    assert (None if numbers.unreadable.any() else numbers.values.tolist()) == expected


@pytest.mark.parametrize("cell", ["true", '"1_0"'])
def test_what_only_python_takes_for_a_number_is_none_in_json(cell):
    table = read_table(in_memory("t.jsonl", f'{{"x": {cell}}}\n{{"x": 1}}\n'), [("x", "numbers")])
    assert table.numbers("x").unreadable.tolist() == [True, False]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", [("Ticket", "Reply", "Expert"), ("", "Reply", "Expert"), ("id", "Reply", "Expert")])
@pytest.mark.parametrize(
    "cell",
    [
        "Like this:\n\n" + "| Input | Output | Score |\n" * 70,
        "You need:\neggs, milk, rice, oats\nid;verdict;score;label\nid\tverdict\tscore",
        "| input | output | score |",
        "a;b;c;d;e, f, g, h, i",
        "score",
    ],
    ids=lambda cell: cell[:9],
)
def test_no_cell_is_taken_for_the_header(separator, header, cell):
    text = io.StringIO()
    rows = [(f"c{n}", cell if n == 1 else "fine", "pass") for n in range(6)]
    csv.writer(text, delimiter=separator).writerows([header, *rows])
    wanted = [(name, "words") for name in ("id", "verdict", "score", "label", "input", "output")]
    table = read_table(in_memory("t.csv", text.getvalue()), wanted)
    assert (table.names, len(table)) == (list(filter(None, header)), 6)


def test_na_is_empty_except_as_a_name():
    wanted = [("x", kind) for kind in ("ids", "words", "numbers", "text_digests", "hex_digests")]
    table = read_table(in_memory("t.csv", "x,y\nNA,1\n<NA>,1\n"), wanted)
    assert table.words("x").is_blank.all() and table.ids("x").without_na().is_blank.all()
    assert not table.numbers("x").unreadable.any() and not table.digests("x", "text_digests").is_known.any()
    assert table.ids("x").is_blank.tolist() == table.words("x").is_empty.tolist() == [False, True]


@pytest.mark.parametrize(("name", "true", "false"), [("new.jsonl", True, False), ("new.csv", "True", "FALSE")])
def test_a_score_may_be_a_boolean(memory, name, true, false):
    rows = [{"id": row["id"], "score": true if row["verdict"] == "pass" else false} for row in ROWS]
    clean = only(checked(memory, "clean.csv", CLEAN)["comparisons"])["metrics"]
    arm = {"path": name, "thresholds": {"fail_below": 0.5, "pass_from": 0.5}}
    set_up(memory, CASES, ROWS, comparison={"candidate": arm})
    memory.write(name, rows)
    metrics = only(memory.check()["comparisons"])["metrics"]
    assert (metrics["recall"], metrics["false_block"]) == (clean["recall"], clean["false_block"])


@pytest.mark.parametrize("block_bytes", [1, 60, 1000])
def test_a_dotted_name_may_be_a_key_in_some_rows_and_a_path_in_others(monkeypatch, block_bytes):
    monkeypatch.setattr(stream, "BLOCK_BYTES", block_bytes)
    rows = [{"judge.error": "a"}, {"judge": {"error": "b"}}, {"judge": {"error": "c"}}, {"judge": {}}]
    rows.append({"judge.error": "d", "judge": {"error": "e"}})
    data = "".join(json.dumps(row) + "\n" for row in rows)
    errors = read_table(in_memory("t.jsonl", data), [("judge.error", "words")]).words("judge.error")
    assert list(map(errors.text, range(5))) == ["a", "b", "c", "", "d"]


cells = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff"), max_size=12) | st.sampled_from(
    ["=1+1", "'=x", "-1", "@a", '"']
)


@given(st.lists(cells, min_size=1, max_size=30), st.sampled_from(["csv", "jsonl", "json"]), st.integers(1, 64))
def test_text_and_lines_survive_any_block_size(texts, ending, block_bytes):
    rows = [{"id": f"r{index}", "text": f"{text}."} for index, text in enumerate(texts)]
    data = {
        "csv": csv_text(["id", "text"], rows),
        "jsonl": "\n".join(map(json.dumps, rows)),
        "json": json.dumps(rows, indent=1, ensure_ascii=False),
    }[ending]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "BLOCK_BYTES", block_bytes)
        table = read_table(in_memory(f"t.{ending}", data), [("id", "ids"), ("text", "texts")])
    assert list(table.texts("text").fetch(range(len(rows))).values()) == [row["text"] for row in rows]
    lines = data.encode().splitlines()
    assert all(
        f"r{index}".encode() in lines[line - (ending != "json")] for index, line in enumerate(table.lines.tolist())
    )


def test_a_column_that_first_appears_late_is_aligned():
    data = '{"id": "a"}\n' * 50_000 + '{"id": "b", "Error": "boom"}\n'
    errors = read_table(in_memory("t.jsonl", data), [("error", "words")]).words("error")
    assert (int(errors.is_blank.sum()), errors.text(50_000)) == (50_000, "boom")


@given(
    st.lists(
        st.dictionaries(st.sampled_from(["x", "y", "field_0", 'a"b', "é", ""]), st.sampled_from("pq")), min_size=1
    ),
    st.integers(1, 80),
)
def test_rows_may_each_have_other_keys(rows, block_bytes):
    data = "".join(json.dumps(row) + "\n" for row in rows)
    names = {name for row in rows for name in row}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "BLOCK_BYTES", block_bytes)
        table = read_table(in_memory("t.jsonl", data), [(name, "words") for name in names])
    assert table.lines.tolist() == list(range(1, len(rows) + 1))
    for name in names:
        assert list(map(table.words(name).text, range(len(rows)))) == [row.get(name, "") for row in rows]


LONG = "x" * (limits.ROW_BYTES + 2)


@cache
def far_workbook():
    return workbook({0: GRID[0], 1_000_000: [0] * 50})


@pytest.mark.parametrize(
    "name", ["line.csv.gz", "cell.csv.gz", "cells.csv.gz", "line.jsonl.gz", "row.json.gz", "far.xlsx"]
)
def test_input_past_a_limit_is_refused(memory, name):
    texts = {
        "line.csv.gz": lambda: f"id,verdict\nc000,{LONG}\n",
        "cell.csv.gz": lambda: 'id,verdict\nc000,"' + ("x" * 999 + "\n") * 17_000,
        "cells.csv.gz": lambda: "id,verdict\nc000" + (',"' + "x" * 999 + '\n"') * 18_000,
        "line.jsonl.gz": lambda: json.dumps({"id": LONG}),
        "row.json.gz": lambda: json.dumps([{"id": LONG}]),
    }
    content = gzip.compress(texts[name]().encode(), 1) if name in texts else far_workbook()
    assert only(findings(checked(memory, name, content)))["code"] == "limit-exceeded"


@pytest.mark.parametrize(("limit", "value"), [("TABLE_ROWS", 150), ("TABLE_BYTES", 5000)])
@pytest.mark.parametrize("row", ["c000,fail\n", "\n"])
def test_a_table_past_its_size_is_refused(memory, monkeypatch, limit, value, row):
    monkeypatch.setattr(limits, limit, value)
    content = gzip.compress(("id,verdict\n" + row * 6000).encode())
    assert only(findings(checked(memory, "big.csv.gz", content)))["code"] == "limit-exceeded"


def test_comparisons_that_share_files_read_each_once(memory, monkeypatch):
    set_up(memory, CASES, ROWS, judged(CASES))
    for number in range(20):
        columns = {"columns": {"reason": "verdict"}} if number % 2 else {}
        memory.write(
            f"comparisons/n{number}.yaml",
            {"task": "t", "candidate": {"path": "new.csv", **columns}, "baseline": {"path": "old.csv"}},
        )
    opened, original = [], stream.Stream.__init__

    def counting(self, source, **options):
        opened.append(source.name)
        original(self, source, **options)

    monkeypatch.setattr(stream.Stream, "__init__", counting)
    assert len(memory.check()["comparisons"]) == 21
    # One look at the top of each file, for its columns, and one whole read.
    assert sorted(opened) == sorted(["cases.csv", "new.csv", "old.csv"] * 2)


def test_a_merged_cell_belongs_to_each_of_its_rows():
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 1, 2, 3])
        sheet.write(0, 1, "group")
        sheet.merge_range(1, 1, 2, 1, "chat")
    table = read_table(in_memory("t.xlsx", data.getvalue()), [("id", "ids"), ("group", "words")])
    assert [(table.ids("id").texts([row])[0], table.words("group").text(row)) for row in range(3)] == [
        ("1", "chat"),
        ("2", "chat"),
        ("3", ""),
    ]


@pytest.mark.parametrize("declared", [b"A1:D2", b"A1:AX2", b"A1:D1000001", b"A1"])
def test_a_workbook_is_not_believed_about_its_size(declared):
    whole, data = zipfile.ZipFile(io.BytesIO(far_workbook())), io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, whole.read(name).replace(b"A1:AX1000001", declared))
    with pytest.raises(InvalidInputError, match="cells up to the last filled one"):
        read_table(in_memory("t.xlsx", data.getvalue()), [("id", "ids")])

"""`label --export`, `--import` and `--sample`."""

import json
import zipfile

import pytest
import xlsxwriter
from pooled import ORDER, OTHER, equal_judge, texts, truth

from evalgate.model.source import file_source
from evalgate.tables.rows import read_rows


def stored(team):
    return {row["id"]: row["reference"] for row in team.rows("pool.labels.csv") if row["reference"]}


def test_a_sheet_is_blind_and_spends_its_cases(proposed):
    rows = proposed.export()
    assert list(rows[0]) == ["id", "input", "output", "reference"]
    assert all(row == texts(row["id"]) | {"reference": ""} for row in rows)
    assert [row["id"] for row in proposed.rows("pool.labels.csv")] == [row["id"] for row in rows]
    assert len(rows) == proposed.check("next")["comparisons"][0]["pool_need"]["labels"]


def test_a_new_sheet_replaces_only_one_that_is_stored(proposed):
    first, second = proposed.export("--count", 2)
    for unstored in (first | {"reference": "pass"}, first | {"remark": "unsure"}, texts("other") | {"reference": ""}):
        proposed.write("../sheet.csv", [unstored, second])
        assert "exists already" in proposed.run("label", "--export", "../sheet.csv").err
    proposed.answer([first])
    proposed.succeed("label", "--export", "../filled.csv", "--count", 1)
    assert proposed.rows("../filled.csv") == [second]


def test_a_sheet_comes_back_through_a_spreadsheet(proposed):
    rows = proposed.export("--count", 10)
    filled = sorted(row["id"] for row in rows[::2])
    lines = [
        f"{name.upper()};x; {truth(name).title() if name in filled else ''}" for name in sorted(r["id"] for r in rows)
    ]
    proposed.write(
        "../back.csv", "\ufeffLabels for Tuesday;;\r\nID;Input;Reference\r\n" + "\r\n".join(lines) + "\r\n;;\r\n"
    )
    assert "Imported 5 labels (5 left empty)" in proposed.succeed("label", "--import", "../back.csv").out
    assert stored(proposed) == {name: truth(name) for name in filled}

    # Neither the same sheet, an empty one nor a contradiction takes a label away.
    assert "Imported 0 labels (5 known already" in proposed.succeed("label", "--import", "../back.csv").out
    proposed.succeed("label", "--import", "../sheet.csv")
    contradicted = proposed.answer(rows[:2], lambda name: OTHER[truth(name)])
    assert "already, which stands" in contradicted.err
    assert stored(proposed) == {name: truth(name) for name in filled} | {rows[1]["id"]: OTHER[truth(rows[1]["id"])]}


@pytest.mark.parametrize(
    ("second", "problem"),
    [({"reference": "maybe"}, "`maybe` is not known"), ({"id": ORDER[-1]}, "No label was asked"), ({}, "two labels")],
)
def test_a_faulty_sheet_is_not_half_imported(proposed, second, problem):
    first = proposed.export("--count", 2)[0]
    proposed.write("../back.csv", [first | {"reference": "pass"}, first | {"reference": "fail"} | second])
    result = proposed.run("label", "--import", "../back.csv")
    assert (result.status, stored(proposed)) == (2, {})
    assert "back.csv:3" in result.err and problem in result.err


def test_a_formula_stays_text_in_every_format(team, tmp_path):
    formula = '=HYPERLINK("x")'
    team.write("pool/01.csv", [texts(name) | {"output": formula} for name in ORDER])
    team.land()
    team.propose(equal_judge)
    assert team.export("--count", 2)[0]["output"] == "'" + formula
    team.succeed("label", "--export", "../sheet.jsonl", "--count", 2)
    assert json.loads(team.read("../sheet.jsonl").splitlines()[0])["output"] == formula
    team.succeed("label", "--export", "../sheet.xlsx", "--count", 2)
    written = list(read_rows(file_source(tmp_path / "sheet.xlsx"), ["id"]))
    header, cells = list(written[0]), [list(row.values()) for row in written]
    assert cells[0][2] == formula
    with zipfile.ZipFile(tmp_path / "sheet.xlsx") as workbook:
        assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")

    with xlsxwriter.Workbook(tmp_path / "back.xlsx", {"strings_to_formulas": False}) as workbook:
        sheet = workbook.add_worksheet()
        for line, row in enumerate([header, [*cells[1][:3], "FAIL"], [*cells[0][:3], "Skip"]]):
            sheet.write_row(line, 0, row)
    assert "1 label (1 skipped)" in team.succeed("label", "--import", "../back.xlsx").out
    assert stored(team) == {cells[1][0]: "fail"}


def test_a_label_studio_export_is_read_by_its_annotators_votes(proposed):
    rows = proposed.export("--count", 3)

    def task(number, *choices):
        results = [[{"from_name": "answer", "type": "choices", "value": {"choices": [choice]}}] for choice in choices]
        return {"id": number, "data": rows[number], "annotations": [{"result": result} for result in results]}

    proposed.write("../studio.json", json.dumps([task(0, "Fail", "Pass", "Fail"), task(1, "Pass", "Fail"), task(2)]))
    proposed.succeed("label", "--import", "../studio.json")
    assert stored(proposed) == {rows[0]["id"]: "fail"}


def test_a_sample_joins_the_cases_in_order_and_merges_freely(team):
    rows = team.export("--sample", 6)
    assert [row["id"] for row in rows] == ORDER[:-7:-1]
    assert "still lacks 1 label" in team.answer([*rows[:2], *rows[3:]]).out
    assert [row["id"] for row in team.rows("cases.csv")[120:]] == ORDER[-2:]
    team.answer(rows[2:3], lambda _: "skip")
    expected = [texts(name) | {"reference": "" if name == ORDER[-3] else truth(name)} for name in ORDER[-6:]]
    assert sorted(team.rows("cases.csv")[120:], key=lambda row: ORDER.index(row["id"])) == expected
    assert team.review()["decision"] == "accepted"
    assert [row["id"] for row in team.export("--sample", 2)] == [ORDER[-7], ORDER[-8]]


def test_label_says_what_to_do_instead(team):
    assert "needs a terminal" in team.run("label").err
    assert "No comparison needs a label" in team.succeed("label", "--export", "../sheet.csv").out
    assert "only 2,400 unspent units" in team.run("label", "--sample", 2401, "--export", "../sheet.csv").err
    team.write("judge/prompt.md", "second")
    assert "has no comparison yet" in team.run("label", "--export", "../sheet.csv").err
    team.propose(equal_judge, [])
    assert "must answer more of the pool" in team.succeed("label", "--export", "../sheet.csv").out
    assert not (team.path / "pool.labels.csv").exists()


def test_a_label_file_with_a_column_twice(proposed):
    proposed.write("pool.labels.csv", "id,reference,Reference,fingerprint\nu0001,pass,fail,v1.abc\n")
    result = proposed.run("pin")
    assert (result.status, "`reference` and `Reference` have the same name" in result.text) == (2, True)

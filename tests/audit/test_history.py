import gzip
import json
import subprocess
from datetime import date
from statistics import fmean
from types import SimpleNamespace

import pytest

from evalgate.audit import recording

HEADER = "date,eval_score,human_score\n"
DAMAGED = {
    "empty": ("history.csv", "", "empty"),
    "blank": ("history.json", " \n", "empty"),
    "cut short": ("history.json", '[{"date": "2026-12-01", "eval_score": 4', "not a row of JSON"),
    "ragged": ("history.csv", HEADER + "2026-12-01,4\n", "2 cells"),
    "conflict": ("history.csv", HEADER + "<<<<<<< HEAD\n2026-12-01,4,4\n", "1 cell"),
    "other columns": ("history.csv", "day,judge\n2026-12-01,4\n", "`human_score`"),
    "no number": ("history.csv", HEADER + "2026-12-01,good,4\n", "not a number"),
    "off the scale": ("history.csv", HEADER + "2026-12-01,41,4\n", "outside the scale"),
    "no date": ("history.csv", HEADER + "2026-02-30,4,4\n", "2026-02-30"),
    "ambiguous": ("history.csv", HEADER + "03/04/2026,4,4\n", "03/04/2026"),
    "twice": ("history.csv", HEADER + "2026-12-01,4,4\n1 Dec 2026,3,4\n", "different row for 2026-12-01"),
}
SAVED = {
    "no last line end": ("history.csv", HEADER + "2026-12-01,4.5,4"),
    "Excel": ("history.csv", "\ufeffHuman Score;note;Date;Eval Score\r\n4;ok;13.12.2026;4,5\r\n"),
    "tabs": ("history.tsv", "date\teval_score\thuman_score\n2026-12-01\t4.5\t4\n"),
    "lines": ("history.jsonl", '{"Date": "2026-12-01", "eval_score": 4.5, "human_score": 4}'),
    "array": ("history.json", '[\n  {"date": "2026-12-01", "eval_score": 4.5, "human_score": 4}\n]\n'),
}


@pytest.fixture(autouse=True)
def fixed_today(monkeypatch):
    monkeypatch.setattr(recording, "date", SimpleNamespace(today=lambda: date(2027, 1, 1)))


def keep(judged, name, content):
    judged.settings["history"], judged.history = name, content
    return judged


def record(judged, day="2026-12-30", *arguments):
    return judged.run("record", "quality", "--date", day, *arguments)


def rows(judged):
    return judged.report()["tasks"][0]["trend"]["rows"]


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_history_is_refused_and_left_untouched(judged, fault):
    name, content, words = DAMAGED[fault]
    keep(judged, name, content)
    for result in (judged.run("audit"), record(judged)):
        assert result.status == 2
        assert words in result.text
        assert name in result.text
    assert judged.repo.read(name) == content


@pytest.mark.parametrize("form", SAVED)
def test_record_appends_in_the_files_own_form(judged, form):
    name, content = SAVED[form]
    assert record(keep(judged, name, content)).status == 0
    assert judged.repo.read(name).startswith(content.removesuffix("\n]\n"))
    expected = pytest.approx(fmean(row["score"] for row in judged.results), abs=1e-6)
    assert [(row["eval_score"], row["human_score"]) for row in rows(judged)] == [(4.5, 4), (expected, 3)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new/history.csv", None),
        ("h.json", None),
        ("h.json", "[]"),
        ("h.csv", HEADER),
        ("h.csv.gz", gzip.compress(HEADER.encode(), mtime=0)),
    ],
)
def test_record_starts_a_history(judged, name, content):
    assert keep(judged, name, content).checks()["metric-inflation"]["status"] == "not_measured"
    assert record(judged).status == 0
    assert [row["date"] for row in rows(judged)] == ["2026-12-30"]


def test_a_second_row_for_a_date_must_be_the_same(judged):
    record(keep(judged, "history.csv", None))
    before = judged.repo.read("history.csv")
    assert record(judged, "30 Dec 2026").status == 0
    judged.repo.write("fresh.csv", [row | {"score": 5} for row in judged.results])
    result = record(judged, "2026-12-30", "--results", "fresh.csv")
    assert (result.status, judged.repo.read("history.csv")) == (2, before)
    assert "different row for 2026-12-30" in result.err


def test_both_means_are_over_the_same_cases(judged):
    judged.answer(lambda case: case["reference"])
    judged.results = [row | {"error": "timeout" if row["score"] == 1 else ""} for row in judged.results]
    judged.cases[4]["reference"] = ""
    record(keep(judged, "history.csv", None))
    (row,) = rows(judged)
    assert row["eval_score"] == row["human_score"] == pytest.approx((60 * 14 - 5) / 239)


def test_verdicts_are_recorded_as_pass_rates(judged):
    judged.as_words(
        "verdict",
        lambda index: ["pass", "fail"][index % 2],
        lambda index: ["pass", "review", "pass", "pass"][index % 4],
    )
    record(keep(judged, "history.csv", None))
    assert [(row["eval_score"], row["human_score"]) for row in rows(judged)] == [(0.75, 0.5)]


def test_invalid_evidence_is_not_recorded(judged):
    judged.results.pop()
    assert record(keep(judged, "history.csv", HEADER)).status == 2
    assert judged.repo.read("history.csv") == HEADER


def test_a_kill_during_the_write_leaves_the_history_whole(judged, kill_during_write):
    record(keep(judged, "history.csv", None))
    before, arguments = judged.repo.read("history.csv"), ["record", "quality", "--date", "2020-01-01"]
    kill_during_write(judged.repo, *arguments)
    assert judged.repo.read("history.csv") == before
    assert judged.run(*arguments).status == 0
    assert judged.repo.read("history.csv").startswith(f"{before}2020-01-01,")


def test_a_link_out_of_the_repository_is_not_written_through(judged, tmp_path):
    (tmp_path / "outside").mkdir()
    (judged.repo.path / "link").symlink_to(tmp_path / "outside")
    assert record(keep(judged, "link/history.csv", None)).status == 2
    assert not list((tmp_path / "outside").iterdir())


def test_stored_results_recorded_again_and_again_make_no_trend(judged):
    keep(judged, "history.csv", None)
    for day in range(1, 7):
        result = record(judged, f"2026-12-0{day}")
    assert "counts them once" in result.out
    assert "The history has 1." in judged.checks()["metric-inflation"]["message"]


def test_a_history_that_cannot_mark_a_repeat_refuses_it(judged):
    keep(judged, "history.csv", HEADER)
    assert [record(judged, day).status for day in ("2026-12-01", "2026-12-02")] == [0, 2]
    assert record(judged, "2026-12-02", "--results", "results.csv").status == 0


def test_a_date_in_the_future_is_refused(judged):
    keep(judged, "history.csv", HEADER)
    result = record(judged, "2027-01-03")
    assert (result.status, judged.repo.read("history.csv")) == (2, HEADER)
    assert "is in the future" in result.text
    assert record(judged, "2027-01-02").status == 0


def test_runs_at_once_lose_no_row(judged, quick_evalgate):
    keep(judged, "history.csv", None).save()
    days = ["2020-01-01", "2020-01-02", "2020-01-03"]
    runs = [
        subprocess.Popen([quick_evalgate, "record", "quality", "--date", day], cwd=judged.repo.path) for day in days
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert sorted(line[:10] for line in judged.repo.read("history.csv").splitlines()[1:]) == days


def test_the_history_reads_as_a_json_array_in_any_order_and_only_within_the_window(judged):
    expected = judged.checks()
    outside = [{"date": day, "eval_score": 5, "human_score": 1} for day in ("2026-10-02", "2027-01-02")]
    keep(judged, "history.json", json.dumps(outside + judged.history[::-1])).save()
    assert judged.checks() == expected


def test_a_change_of_judge_is_shown_from_the_rows(judged):
    record(keep(judged, "history.csv", None), "2026-12-01")
    judged.repo.write("prompt.md", "Rate the reply kindly.")
    record(judged, "2026-12-08", "--results", "results.csv")
    assert "The judge changed on 2026-12-08." in judged.checks()["metric-inflation"]["message"]


def test_a_change_of_judge_is_shown_from_git_where_the_rows_name_none(judged, monkeypatch):
    judged.save()
    for day, file in [("08-01", "notes"), ("09-01", "prompt.md"), ("11-10", "prompt.md"), ("11-20", "notes")]:
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-{day}T12:00:00Z")
        judged.repo.write(file, day)
        judged.repo.commit()
    assert [change["date"] for change in judged.report()["tasks"][0]["trend"]["judge_changes"]] == ["2026-11-10"]


def test_only_a_missing_as_of_reads_the_clock(judged, monkeypatch):
    def on(day, *arguments):
        class Clock(date):
            today = classmethod(lambda _: day)

        monkeypatch.setattr("evalgate.commands.audit.date", Clock)
        return judged.run("audit", *arguments).out

    expected = on(date(2027, 1, 1))
    assert on(date(2031, 5, 5), "--as-of", "2027-01-01") == on(date(2020, 1, 1), "--as-of", "1 Jan 2027") == expected
    assert "2031-05-05: 1 medium finding" in on(date(2031, 5, 5))

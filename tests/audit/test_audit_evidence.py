import re

import pytest


def every_format(judged):
    judged.run("audit", "--as-of", "2027-01-01", *(f"--output=out.{end}" for end in ("txt", "md", "json", "html")))
    return [judged.repo.read(f"out.{end}") for end in ("txt", "md", "json", "html")]


def test_invalid_evidence_is_exit_2_in_every_format(judged):
    judged.results.pop()
    assert judged.refusal()["code"] == "missing-result"
    assert all("missing-result" in text and "no finding" not in text for text in every_format(judged))


def test_results_of_an_edited_prompt_are_invalid(judged):
    judged.save().repo.write(
        "comparisons/older.yaml", {"task": "quality", "candidate": {"path": "results.csv", "fingerprint": "v1.abc"}}
    )
    assert judged.refusal()["code"] == "stale-results"


@pytest.mark.parametrize(
    ("spoil", "code"), [({"fingerprint": "v1.abc"}, "fingerprint-mismatch"), ({"id": "case-000"}, "missing-result")]
)
def test_a_fresh_run_is_held_to_the_evidence_checks(judged, spoil, code):
    judged.repo.write("fresh.csv", [row | spoil for row in judged.results])
    assert judged.refusal("--results", "fresh.csv")["code"] == code


def test_a_fresh_run_may_have_the_stored_layout_or_the_standard_one(judged):
    judged.save().repo.write("standard.csv", judged.results)
    judged.repo.write("results.csv", [{"id": row["id"], "mark": row["score"]} for row in judged.results])
    judged.repo.edit("comparisons/first.yaml", '"path"', '"columns": {"score": "mark"}, "path"')
    assert judged.checks("--results", "results.csv") == judged.checks("--results", "standard.csv") == judged.checks()


def test_a_fresh_run_may_leave_out_the_holdout(judged):
    for index, case in enumerate(judged.cases):
        case["partition"] = ["development", "calibration", "holdout"][index // 100]
    judged.repo.write("fresh.csv", judged.results[:200])
    assert judged.report("--results", "fresh.csv")["tasks"][0]["results"]["cases"] == 200


def pinned(judged):
    judged.save().repo.commit()
    assert judged.run("pin").status == 0
    judged.repo.commit()


def test_stored_results_meet_todays_labels(judged):
    for case in judged.cases:
        case["output"] = f"Reply to {case['id']}"
    pinned(judged)
    today = [case | {"reference": 6 - case["reference"]} for case in judged.cases[5:]]
    today[0]["output"] = "Another reply"
    judged.repo.write("cases.csv", [*today, today[1] | {"id": "added", "output": "A new reply"}])
    assert judged.only_finding("human-concordance", "high")["figure"]["estimate"] < -0.9
    assert judged.report()["tasks"][0]["results"]["cases"] == 294


def test_a_grouping_added_since_counts(judged):
    pinned(judged)
    judged.repo.write("cases.csv", [case | {"group": index // 10} for index, case in enumerate(judged.cases)])
    assert judged.report()["tasks"][0]["results"]["units"] == 30


def test_a_label_added_since_does_not_shift_the_others(judged):
    judged.as_words("label", lambda index: "bc"[index % 2], lambda index: "bc"[index % 2])
    pinned(judged)
    judged.cases[0]["reference"] = "a"
    judged.repo.write("cases.csv", judged.cases)
    assert judged.checks()["human-concordance"]["figure"]["estimate"] > 0.99


def seal(judged, open_cases):
    judged.policy["holdout"] = {"max_looks": 3}
    for index, case in enumerate(judged.cases):
        case |= {"labelled_at": "2020-01-01", "guideline_version": 1}
        if open_cases:
            case["partition"] = "development" if index >= 300 - open_cases else "holdout"


@pytest.mark.parametrize("open_cases", [0, 3])
def test_no_format_names_a_sealed_case(judged, open_cases):
    seal(judged, open_cases)
    assert judged.checks()["stale-labels"]["status"] == "finding"
    for text in every_format(judged):
        assert set(re.findall(r"case-\d+", text)) == {f"case-{index}" for index in range(300 - open_cases, 300)}


def test_invalid_sealed_evidence_gives_only_lines(judged):
    seal(judged, 0)
    judged.cases[4]["labelled_at"] = "secret"
    assert judged.refusal()["line"] == 6
    assert not any("secret" in text or "case-0" in text for text in every_format(judged))


def test_a_task_keeps_the_seal_of_another_on_the_same_cases(judged):
    seal(judged, 0)
    judged.save().repo.write("policies/open.yaml", {"requirements": judged.policy["requirements"]})
    judged.repo.write(
        "evalgate.yaml", {"version": 1, "tasks": {"quality": judged.task, "open": judged.task | {"policy": "open"}}}
    )
    check = judged.checks("open")["stale-labels"]
    assert (check["status"], check["cases"]) == ("finding", [])


def test_one_broken_task_does_not_hide_another(judged):
    tasks = {"broken": judged.task | {"cases": "gone.csv"}, "quality": judged.task}
    judged.save().repo.write("evalgate.yaml", {"version": 1, "tasks": tasks})
    report = judged.report()
    assert (report["exit_code"], {check["task"] for check in report["checks"]}) == (2, {"quality"})
    assert judged.refusal("--results", "results.csv")["code"] == "usage"
    assert "Did you mean `quality`?" in judged.refusal("qualty")["fix"]

import hashlib

import pytest
from scenario import judged, make_cases, measure, only, set_up, with_column
from support import codes, findings

CASES = make_cases()
ROWS = judged(CASES)


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def texts(rows, name="output", form=str, odd=()):
    return with_column(rows, name, lambda index: form(f"text {index}" + "!" * (index in odd)))


def altered(rows, index, **cells):
    return [row | cells if position == index else row for position, row in enumerate(rows)]


def refusal(project, *tables, **keys):
    """The one error, after checking that it came with no score."""
    report = set_up(project, *tables, **keys).check()
    comparison = only(report["comparisons"])
    assert (report["decision"], report["exit_code"], comparison["metrics"], comparison["requirements"]) == (
        "invalid_input",
        2,
        {},
        [],
    )
    item = only(findings(report))
    assert item["fix"]
    return item


@pytest.mark.parametrize(
    ("cases", "rows", "code", "file", "line", "case"),
    [
        ([*CASES, CASES[3]], ROWS, "duplicate-case", "cases.csv", 202, "c003"),
        (CASES, [*ROWS, ROWS[3]], "duplicate-result", "new.csv", 202, "c003"),
        (CASES, ROWS[:3] + ROWS[4:], "missing-result", "cases.csv", 5, "c003"),
        (CASES, ROWS[1:], "missing-result", "cases.csv", 2, "c000"),
        (CASES, altered(ROWS, 3, verdict="maybe"), "unreadable-value", "new.csv", 5, "c003"),
        (CASES, altered(ROWS, 3, verdict="true"), "unreadable-value", "new.csv", 5, "c003"),
        (altered(CASES, 3, reference="review"), ROWS, "unreadable-value", "cases.csv", 5, "c003"),
        ([*CASES, {"id": "", "reference": "fail"}], ROWS, "unreadable-value", "cases.csv", 202, None),
        (CASES, [*ROWS, {"id": "", "verdict": "fail"}], "unreadable-value", "new.csv", 202, None),
        (texts(CASES), texts(ROWS, odd=[3]), "identity-mismatch", "new.csv", 5, "c003"),
        (texts(CASES, "context"), texts(ROWS, "context_sha256", sha, [3]), "identity-mismatch", "new.csv", 5, "c003"),
        (texts(CASES, "input_sha256", sha), texts(ROWS, "input", odd=[3]), "identity-mismatch", "new.csv", 5, "c003"),
        (texts(texts(CASES), "output_sha256", sha, [3]), ROWS, "identity-mismatch", "cases.csv", 5, "c003"),
        (
            CASES,
            altered(texts(ROWS, "output_sha256", sha), 3, output_sha256="abc"),
            "unreadable-value",
            "new.csv",
            5,
            "c003",
        ),
        (
            CASES,
            altered(judged(CASES, fingerprint="a"), 3, fingerprint="b"),
            "fingerprint-mismatch",
            "new.csv",
            5,
            "c003",
        ),
        (
            altered(with_column(CASES, "partition", lambda _: "holdout"), 3, partition="test"),
            ROWS[:3] + ROWS[4:],
            "unreadable-value",
            "cases.csv",
            5,
            "c003",
        ),
    ],
)
def test_a_finding_names_its_row(memory, cases, rows, code, file, line, case):
    item = refusal(memory, cases, rows)
    assert (item["code"], item["file"], item["line"], item["count"]) == (code, file, line, 1)
    assert (only(item["examples"])["id"], only(item["examples"])["line"]) == (case, line)


def test_the_baseline_is_checked_as_the_candidate_is(memory):
    assert "`old.csv`" in refusal(memory, CASES, ROWS, ROWS[1:])["message"]
    assert refusal(memory, CASES, ROWS, [{"id": "c000", "answer": "x"}])["code"] == "missing-column"


def test_arms_must_agree_on_what_the_cases_do_not_say(memory):
    assert refusal(memory, CASES, texts(ROWS), texts(ROWS, odd=[3]))["file"] == "old.csv"
    partial = with_column(CASES, "output", lambda index: "text 0" if index == 0 else "")
    assert refusal(memory, partial, texts(ROWS), texts(ROWS, odd=[3]))["file"] == "old.csv"


def test_all_findings_come_together_with_a_count_and_the_first_few(memory):
    rows = [*altered(ROWS, 50, verdict="maybe")[20:], {"id": "zz", "verdict": "pass"}]
    found = {item["code"]: item for item in findings(set_up(memory, CASES, rows).check())}
    assert set(found) == {"missing-result", "unplanned-case", "unreadable-value"}
    assert (found["missing-result"]["count"], len(found["missing-result"]["examples"])) == (20, 5)


def test_ids_are_text(memory):
    set_up(
        memory, [{"id": "007", "reference": "fail"}, {"id": "7", "reference": "fail"}], rules={"recall": {"floor": 0.1}}
    )
    memory.write("new.jsonl", [{"id": 7, "verdict": "fail"}, {"id": "007", "verdict": "fail"}])
    memory.edit("comparisons/c.yaml", "new.csv", "new.jsonl")
    assert memory.check()["decision"] == "accepted"


def test_identity_is_reported_or_its_absence(repo):
    comparison = measure(
        repo, texts(CASES), altered(texts(ROWS, "output_sha256", lambda text: sha(text).upper()), 3, output_sha256="")
    )
    assert (comparison["decision"], comparison["cohort"]["identity"]) == ("accepted", ["output"])
    assert measure(repo, texts(CASES), ROWS)["cohort"]["identity"] == []
    assert "paired by id only" in repo.run("check", "--format", "markdown").out


def test_line_ends_inside_a_cell_do_not_break_identity(memory):
    cases = with_column(CASES, "output", lambda index: f"one\r\n{index}")
    for newline in ("\n", "\r\n"):
        rows = with_column(ROWS, "output_sha256", lambda index, end=newline: sha(f"one{end}{index}"))
        assert measure(memory, cases, rows)["decision"] == "accepted"
    assert refusal(memory, cases, texts(ROWS))["count"] == 200


@pytest.mark.parametrize(
    ("cases", "rows", "count"),
    [
        (texts(CASES), ROWS, 200),
        (CASES, texts(ROWS), 200),
        (texts(CASES), altered(texts(ROWS), 3, output=""), 1),
        (altered(texts(CASES), 3, output=""), texts(ROWS), 1),
        (texts(texts(CASES), "input"), texts(ROWS, "input"), 200),
    ],
)
def test_verify_identity_demands_what_was_judged(memory, cases, rows, count):
    item = refusal(memory, cases, rows, policy={"verify_identity": True})
    assert (item["code"], item["count"]) == ("identity-mismatch", count)


@pytest.mark.parametrize("name", ["input", "output"])
def test_verify_identity_is_satisfied(memory, name):
    assert (
        measure(memory, texts(CASES, name), texts(ROWS, name), policy={"verify_identity": True})["decision"]
        == "accepted"
    )


def test_rows_must_carry_the_arms_fingerprint_but_not_its_thresholds(memory):
    arm = {"candidate": {"fingerprint": "v1.aa.bb"}}
    assert measure(memory, CASES, judged(CASES, fingerprint="v1.aa.cc"), comparison=arm)["decision"] == "accepted"
    assert (
        refusal(memory, CASES, judged(CASES, fingerprint="v1.ab.bb"), comparison=arm)["code"] == "fingerprint-mismatch"
    )


@pytest.mark.parametrize("kind", ["verdict", "score"])
def test_carried_labels_may_be_out_of_date_but_not_those_of_other_cases(memory, kind):
    cases, rows, keys = CASES, ROWS, {}
    if kind == "score":
        cases = with_column(CASES, "reference", lambda index: 1 + index // 40)
        rows = with_column(ROWS, "score", lambda index: 1 + index // 40)
        keys = {"task": {"kind": "score", "scale": [1, 5]}, "rules": {"absolute_error": {"ceiling": 1}}}
    corrected = with_column(rows, "reference", lambda index: cases[index if index % 10 else -1 - index]["reference"])
    assert measure(memory, cases, corrected, **keys)["decision"] == "accepted"
    renumbered = with_column(rows, "reference", lambda index: cases[index * 77 % 200]["reference"])
    assert refusal(memory, cases, renumbered, **keys)["code"] == "identity-mismatch"


def test_a_model_answer_under_the_name_reference_is_not_a_label(memory):
    assert measure(memory, CASES, judged(CASES, reference="Paris"))["decision"] == "accepted"


def test_columns_and_values(memory):
    cases = [
        {"Case ID": case["id"], "Human": {"fail": "REFUSED", "pass": "complied"}[case["reference"]]} for case in CASES
    ]
    task = {
        "columns": {"id": "case_id", "reference": "human"},
        "values": {"fail": ["refused", "true"], "pass": ["complied", "false"]},
    }
    set_up(
        memory,
        cases,
        ROWS,
        task=task,
        comparison={"candidate": {"path": "new.jsonl", "columns": {"verdict": "grade.0.Flagged"}}},
    )
    memory.write("new.jsonl", [{"id": row["id"], "grade": [{"flagged": row["verdict"] == "fail"}]} for row in ROWS])
    assert only(memory.check()["comparisons"])["metrics"]["accuracy"]["candidate"]["count"] == 200


def wide(project, **columns):
    rows = [
        case | {"old": old["verdict"], "new": new["verdict"]}
        for case, old, new in zip(CASES, judged(CASES, 9), judged(CASES, 2), strict=True)
    ]
    rows = [{"label" if key == "reference" else key: cell for key, cell in row.items()} for row in rows]
    arms = {role: {"path": "cases.csv", "columns": {"verdict": name}} for role, name in columns.items()}
    return set_up(project, rows, ROWS, ROWS, task={"columns": {"reference": "label"}}, comparison=arms).check()


def test_one_wide_spreadsheet(memory):
    recall = only(wide(memory, candidate="new", baseline="old")["comparisons"])["metrics"]["recall"]
    assert (recall["candidate"]["count"], recall["baseline"]["count"]) == (98, 91)


def test_an_arm_cannot_read_the_references(memory):
    assert codes(wide(memory, candidate="Label")) == {"reference-as-outcome"}
    memory.write("copy.csv", memory.read("cases.csv"))
    memory.edit("comparisons/c.yaml", "cases.csv", "copy.csv")
    assert codes(memory.check()) == {"reference-as-outcome"}
    carried = [row | case for row, case in zip(ROWS, CASES, strict=True)]
    assert (
        refusal(memory, CASES, carried, comparison={"candidate": {"columns": {"verdict": "reference"}}})["code"]
        == "reference-as-outcome"
    )


def test_a_copied_label_column_is_not_taken_for_the_answer(memory):
    keys = {
        "task": {"kind": "label", "columns": {"reference": "label"}},
        "rules": {"accuracy": {"floor": 1, "basis": "estimate"}},
    }
    cases, rows = (
        [{"id": 1, "label": "a"}, {"id": 2, "label": "b"}],
        [{"id": 1, "label": "a", "verdict": "b"}, {"id": 2, "label": "b", "verdict": "b"}],
    )
    assert refusal(memory, cases, rows, **keys)["code"] == "reference-as-outcome"
    for column, decision in (("verdict", "rejected"), ("label", "invalid_input")):
        assert (
            measure(memory, cases, rows, comparison={"candidate": {"columns": {"label": column}}}, **keys)["decision"]
            == decision
        )
    assert measure(memory, rows, rows, **keys)["decision"] == "rejected"


@pytest.mark.parametrize(
    "keys",
    [
        {"task": {"columns": {"group": "conversation"}}},
        {"task": {"columns": {"partition": "split"}}},
        {"task": {"columns": {"reference": "gold"}}},
        {"comparison": {"candidate": {"columns": {"verdict": "grade"}}}},
        {"comparison": {"candidate": {"columns": {"error": "failure"}}}},
    ],
)
def test_a_named_column_must_exist(memory, keys):
    item = refusal(memory, **keys)
    assert (item["code"], item["file"].endswith(".yaml")) == ("missing-column", True)


def test_a_table_needs_ids(memory):
    assert "columns: {id: NAME}" in refusal(memory, CASES, [{"key": "c000", "verdict": "fail"}])["fix"]


def test_a_name_that_no_file_has_is_pointed_out(memory):
    assert codes(set_up(memory, task={"columns": {"cost": "usd"}}).check(), "warning") >= {"unused-column"}


def exclusions(*numbers):
    return {"exclusions": [{"id": f"c{number:03}", "reason": "Withdrawn."} for number in numbers]}


def test_exclusions_are_a_share_of_each_denominator(repo):
    comparison = measure(repo, CASES, judged(CASES, 2)[1:], policy={"max_excluded": 0.02}, comparison=exclusions(0, 1))
    assert (comparison["cohort"]["cases"], comparison["cohort"]["excluded"]) == (198, 2)
    assert comparison["metrics"]["recall"]["candidate"]["estimate"] == 1
    item = refusal(repo, policy={"max_excluded": 0.0299}, comparison=exclusions(0, 1, 2))
    assert (item["code"], item["count"], item["examples"][2]["id"]) == ("too-many-exclusions", 3, "c002")
    assert refusal(repo, comparison=exclusions(150))["code"] == "too-many-exclusions"
    assert (
        refusal(repo, policy={"max_excluded": "100%"}, comparison=exclusions(*range(200)))["code"]
        == "too-many-exclusions"
    )
    assert refusal(repo, policy={"max_excluded": "100%"}, comparison=exclusions(999))["code"] == "unplanned-case"


@pytest.mark.parametrize("part", [{"each": "kind"}, {"where": {"kind": "rare"}}])
def test_exclusions_cannot_empty_a_slice(memory, part):
    cases = with_column(CASES, "kind", lambda index: "rare" if index < 2 else "common")
    policy = {"max_excluded": 0.6, "slices": [part | {"requirements": {"recall": {"floor": 0.5}}}]}
    assert refusal(memory, cases, policy=policy, comparison=exclusions(0, 1))["code"] == "too-many-exclusions"


def unlabelled(count):
    return [case | {"reference": ""} if index < count else case for index, case in enumerate(CASES)]


def test_unresolved_references_are_limited_where_they_are_needed(memory):
    tenth = with_column(CASES, "reference", lambda index: CASES[index]["reference"] if index % 10 else "")
    assert measure(memory, tenth, ROWS)["cohort"]["unresolved_references"] == 20
    item = refusal(memory, altered(tenth, 1, reference=""), ROWS)
    assert (item["code"], item["count"], item["line"]) == ("too-many-unresolved", 21, 2)
    assert measure(memory, unlabelled(150), ROWS, rules={"pass_rate": {"floor": 0.1}})["decision"] == "accepted"


def test_unresolved_references_cannot_empty_a_slice(memory):
    cases = with_column(unlabelled(5), "kind", lambda index: "rare" if index < 5 else "common")
    part = {"each": "kind", "requirements": {"recall": {"floor": 0.5}}}
    assert refusal(memory, cases, ROWS, policy={"slices": [part | {"skip_below": 5}]})["code"] == "too-many-unresolved"
    assert measure(memory, cases, ROWS, policy={"slices": [part | {"skip_below": 6}]})["decision"] == "accepted"


@pytest.mark.parametrize(
    ("columns", "units", "rule"),
    [
        ({}, 6, "case"),
        ({"group": "a,a,b,b,b,c"}, 3, "group"),
        ({"group": "a,a,,,None,null"}, 5, "group"),
        ({"group": ",,,,,"}, 6, "case"),
        ({"input": "a,a,b,b,,", "output": "1,2,3,4,5,6"}, 4, "input"),
        ({"group": "a,b,c,d,e,f", "input": "x,x,x,y,z,z", "output": "1,1,2,1,,"}, 5, "group"),
        ({"group": "a,a,b,b,c,c", "input": "1,2,2,3,3,4", "output": "1,2,2,3,3,4"}, 1, "group"),
        ({"group": "a,a,,b,c,d", "input": "x,y,y,z,w,w", "output": "1,2,3,4,5,6"}, 4, "group"),
        ({"output": "a,a,a,b,,"}, 6, "case"),
    ],
)
def test_independent_units(memory, columns, units, rule):
    cases = make_cases(3, 3)
    for name, cells in columns.items():
        cases = with_column(cases, name, cells.split(",").__getitem__)
    cohort = measure(memory, cases)["cohort"]
    assert (cohort["units"], cohort["unit_rule"]) == (units, rule)


def test_inputs_that_only_the_results_carry_still_group(memory):
    assert measure(memory, CASES, with_column(ROWS, "input", lambda index: index // 4))["cohort"]["units"] == 50


def test_an_unused_grouping_is_asked_about(memory):
    cases = with_column(CASES, "conversation_id", lambda index: index // 2)
    assert "possible-grouping" in codes(set_up(memory, cases).check(), "warning")
    assert "possible-grouping" not in codes(
        set_up(memory, cases, task={"columns": {"group": "conversation_id"}}).check(), "warning"
    )


PARTITIONED = with_column(
    CASES,
    "partition",
    lambda index: (
        ["Development", "calibration", "calibration", "holdout", "holdout"][index % 5] if index else "holdout"
    ),
)


@pytest.mark.parametrize(
    ("phase", "count"), [("qualification", 81), ("development", 39), ("calibration", 80), ("shadow", 119)]
)
def test_each_phase_reads_its_partition(memory, phase, count):
    assert measure(memory, PARTITIONED, comparison={"phase": phase})["cohort"]["cases"] == count


def test_results_outside_the_partition_are_ignored(memory):
    rows = [row for row in altered(ROWS, 1, verdict="rubbish") if row["id"] != "c002"]
    assert measure(memory, PARTITIONED, rows)["cohort"]["cases"] == 81


def test_a_phase_with_no_cases(memory):
    assert refusal(memory, with_column(CASES, "partition", lambda _: "development"))["code"] == "unmeasurable"


@pytest.mark.parametrize("column", ["group", "input"])
def test_one_unit_in_two_partitions_is_a_leak(memory, column):
    item = refusal(memory, with_column(PARTITIONED, column, lambda index: max(index, 1)))
    assert (item["code"], item["count"]) == ("partition-leak", 2)


def test_a_column_does_only_the_job_that_it_is_named_for(memory):
    rows = [{"id": row["id"], "output": row["verdict"]} for row in ROWS]
    assert (
        measure(memory, texts(CASES), rows, comparison={"candidate": {"columns": {"verdict": "output"}}})["decision"]
        == "accepted"
    )
    by_input = {"columns": {"group": "input"}}
    assert (
        refusal(memory, texts(CASES, "input"), texts(ROWS, "input", odd=[3]), task=by_input)["code"]
        == "identity-mismatch"
    )


def test_the_cases_own_text_binds_where_they_have_only_some(memory):
    cases = with_column(CASES, "output", lambda index: "text 3" if index == 3 else "")
    assert refusal(memory, cases, texts(ROWS, odd=[3]))["code"] == "identity-mismatch"


def test_a_fingerprint_on_some_rows_is_checked(memory):
    rows = altered(judged(CASES, fingerprint=""), 3, fingerprint="other")
    assert refusal(memory, CASES, rows, comparison={"candidate": {"fingerprint": "own"}})["count"] == 1


def test_an_earlier_version_of_the_cases_file_is_still_the_references(repo):
    wide(repo, candidate="label")
    repo.edit("comparisons/c.yaml", '"path": "cases.csv"', f'"path": "cases.csv", "rev": "{repo.commit()}"')
    repo.write("cases.csv", repo.read("cases.csv") + "\n")
    assert codes(repo.check()) == {"reference-as-outcome"}


def test_two_raters_who_disagree_leave_a_case_unresolved(memory):
    cases = with_column(CASES, "second", lambda _: "fail")
    assert refusal(memory, cases, ROWS, task={"columns": {"reference": ["reference", "second"]}})["count"] == 100


def test_one_reference_off_the_scale_among_sound_ones(memory):
    keys = {"task": {"kind": "score", "scale": [1, 5]}, "rules": {"absolute_error": {"ceiling": 3.9}}}
    cases = [{"id": index, "reference": score} for index, score in enumerate([1, 5, 6])]
    assert refusal(memory, cases, [{"id": index, "score": 3} for index in range(3)], **keys)["count"] == 1


def test_an_order_on_only_some_rows_is_a_gap(memory):
    assert refusal(memory, CASES, altered(judged(CASES, order="ab"), 3, order=""))["code"] == "incomplete-execution"


def test_a_slice_may_use_the_standard_name_of_a_column(memory):
    policy = {"slices": [{"where": {"feature": "a"}, "requirements": {"recall": {"floor": 0.5}}}]}
    cases = with_column(CASES, "area", lambda index: "ab"[index % 2])
    assert (
        measure(memory, cases, policy=policy, task={"columns": {"feature": "area"}})["requirements"][-1]["units"] == 50
    )


def test_without_references_a_label_must_still_be_among_the_tasks_values(memory):
    cases = [{"id": f"c{index}"} for index in range(100)]
    rows = [case | {"label": "spma"} for case in cases]
    task = {"kind": "label", "values": {"spam": ["junk"], "ham": ["fine"]}}
    report = set_up(memory, cases, rows, rows[::-1], {"agreement": {"floor": 0.9}}, task=task).check()
    assert codes(report) == {"unreadable-value"}


def test_null_is_no_label(memory):
    cases = [{"id": f"c{index}", "reference": "null" if index % 2 else "spam"} for index in range(200)]
    rows = [{"id": case["id"], "label": case["reference"]} for case in cases]
    report = set_up(memory, cases, rows, rules={"accuracy": {"floor": 0.9}}, task={"kind": "label"}).check()
    assert codes(report) == {"too-many-unresolved"}

"""Several questions about each trace, as one task."""

import re

import pytest
from scenario import measure, only, set_up
from support import codes, findings

from evalgate.config.workspace import open_workspace
from evalgate.init.policy import find_limits
from evalgate.init.texts import render
from evalgate.records.resolve import load_cohort

CRITERIA = ["accurate", "polite", "safe"]
RULES = {"recall": {"floor": 0.8}, "false_block": {"ceiling": 0.1}}
WIDE = {"reference": "human_{criterion}", "verdict": "judge_{criterion}", "reason": "why_{criterion}"}
TASK = {"criteria": CRITERIA, "columns": WIDE}


def long_tables(missed=None, criteria=CRITERIA):
    """Half of 200 traces fail each criterion, and `safe` is labelled on only 120 of them."""
    cases, results = [], []
    for trace in range(200):
        for shift, criterion in enumerate(criteria):
            label = ["fail", "pass"][(trace + shift) % 2]
            verdict = "pass" if trace < 2 * (missed or {}).get(criterion, 1) else label
            row = {"id": f"t{trace:03}", "criterion": criterion}
            results.append(row | {"verdict": verdict, "reason": f"{criterion} {trace}"})
            if criterion != "safe" or trace < 120:
                cases.append(row | {"reference": label})
    return cases, results


def widened(rows, names=WIDE):
    traces = {}
    for row in rows:
        cells = {names[key].format(**row): cell for key, cell in row.items() if key in names}
        traces.setdefault(row["id"], {"id": row["id"]}).update(cells)
    return list(traces.values())


def rulings(comparison, metric="recall"):
    return {
        item["slice"]["criterion"]: (item["candidate"]["count"], item["candidate"]["total"], item["status"])
        for item in comparison["requirements"]
        if item["metric"] == metric
    }


def test_wide_and_long_tables_give_the_same_report(memory):
    cases, new = long_tables({"polite": 3})
    old = long_tables()[1]
    reports = []
    for tables in [
        (cases, new, old),
        (widened(cases), widened(new), widened(old)),
        (widened(cases), new[::-1], widened(old)),
        (cases[::-1], widened(new), old),
    ]:
        comparison = measure(memory, *tables, rules=RULES, task=TASK)
        for file in ("cases", "candidate", "baseline"):
            del comparison[file]["blob"]
        reports.append(comparison | {"digest": None})
    for report in reports[1:]:
        assert report == reports[0]
    assert rulings(reports[0]) == {"accurate": (99, 100, "met"), "polite": (97, 100, "met"), "safe": (59, 60, "met")}
    assert (reports[0]["cohort"]["cases"], reports[0]["cohort"]["units"]) == (520, 200)
    miss = reports[0]["changes"]["cases"][0]
    assert (miss["id"], miss["kind"], miss["candidate_reason"]) == ("t003", "new_miss", "polite 3")


def test_one_bad_criterion_rejects_though_the_average_passes(memory):
    criteria = [f"q{number}" for number in range(10)]
    tables = map(widened, long_tables({"q7": 45}, criteria))
    comparison = measure(memory, *tables, rules=RULES, task=TASK | {"criteria": criteria})
    assert comparison["metrics"]["recall"]["candidate"]["lower"] > 0.9
    assert comparison["decision"] == "rejected"
    assert {name: ruling for name, ruling in rulings(comparison).items() if ruling[2] != "met"} == {
        "q7": (55, 100, "failed")
    }


def test_slices_add_to_the_rules_of_each_criterion(memory):
    cases, results = long_tables()
    cases = [case | {"language": "de" if case["id"] < "t100" else "en"} for case in cases]
    rule = {"accuracy": {"floor": 0.5}}
    slices = [
        {"where": {"criterion": "Safe"}, "requirements": {"recall": {"floor": 0.99}}},
        {"each": "language", "requirements": rule},
    ]
    comparison = measure(memory, cases, results, rules=RULES, task=TASK, policy={"slices": slices})
    assert [item["slice"] for item in comparison["requirements"] if item["status"] != "met"] == [{"criterion": "safe"}]
    sliced = [tuple(item["slice"].values()) for item in comparison["requirements"] if item["metric"] == "accuracy"]
    assert sliced == [(criterion, language) for criterion in CRITERIA for language in ("de", "en")]


def test_nested_scores_with_a_flag_and_a_cost_for_the_whole_trace(memory):
    cases, results = long_tables()
    rows = [{"id": f"t{trace:03}", "scores": {}, "cost": 2} for trace in range(200)]
    for row in results:
        rows[int(row["id"][1:])]["scores"][row["criterion"]] = row["verdict"] == "pass"
    rows[5]["polite_parse_error"] = True
    candidate = {
        "path": "new.jsonl",
        "columns": {"score": "scores.{criterion}"},
        "thresholds": {"fail_below": 1, "pass_from": 1},
    }
    set_up(memory, cases, results, rules=RULES, task=TASK, comparison={"candidate": candidate}).write("new.jsonl", rows)
    comparison = only(memory.check()["comparisons"])
    assert [ruling[0] for ruling in rulings(comparison).values()] == [99, 98, 59]
    assert comparison["spend"] == 400


def test_an_exclusion_takes_the_whole_trace(memory):
    keys = {"policy": {"max_excluded": 0.1}, "comparison": {"exclusions": [{"id": "t000", "reason": "Gone."}]}}
    assert measure(memory, *long_tables(), rules=RULES, task=TASK, **keys)["cohort"]["excluded"] == 3


def drop(rows, name):
    return [{key: cell for key, cell in row.items() if key != name} for row in rows]


CASES, RESULTS = long_tables()


@pytest.mark.parametrize(
    ("cases", "results", "code", "words"),
    [
        (CASES, drop(widened(RESULTS), "judge_safe"), "missing-column", "`judge_safe`"),
        (drop(widened(CASES), "human_safe"), RESULTS, "missing-column", "`human_safe`"),
        (CASES, drop(RESULTS[::3], "criterion"), "missing-column", "which criterion"),
        (drop(CASES[:1], "criterion"), RESULTS, "missing-column", "which criterion"),
        (CASES, RESULTS[1:], "missing-result", "1 case"),
        ([*CASES, CASES[0]], RESULTS, "duplicate-case", "1 row"),
        ([*CASES, CASES[0] | {"criterion": ""}], RESULTS, "unreadable-value", "no criterion"),
        ([case for case in CASES if case["criterion"] != "safe"], RESULTS, "unmeasurable", "`safe`"),
        (CASES, [row | {"criterion": "tone"} for row in RESULTS], "other-criteria", "`tone`"),
        ([CASES[0] | {"criterion": "acurate"}, *CASES[1:]], RESULTS, "unreadable-value", "few rows have"),
        (widened([CASES[0] | {"reference": "ok"}, *CASES[1:]]), RESULTS[1:], "unreadable-value", "`human_accurate`"),
        (widened(CASES) * 2, RESULTS, "duplicate-case", "200 rows"),
    ],
)
def test_tables_that_do_not_fit_the_criteria(memory, cases, results, code, words):
    item = only(findings(set_up(memory, cases, results, rules=RULES, task=TASK).check()))
    assert (item["code"], words in item["message"]) == (code, True), item


def test_criteria_that_the_task_leaves_out_and_those_without_failures_are_told(repo):
    cases = [case | {"reference": "pass"} if case["criterion"] == "polite" else case for case in CASES]
    report = set_up(repo, cases, RESULTS, rules=RULES, task=TASK | {"criteria": CRITERIA[:2]}).check()
    assert "other-criteria" in codes(report, "note")
    assert any("cannot be checked for `polite`" in item["message"] for item in findings(report, "warning"))


def test_labels_chosen_by_one_criterions_answer(memory):
    cases = [
        case for case in CASES if case["criterion"] != "polite" or case["reference"] == "fail" or case["id"] < "t020"
    ]
    item = only(findings(set_up(memory, widened(cases), widened(RESULTS), rules=RULES, task=TASK).check()))
    assert (item["code"], "for `polite`" in item["message"]) == ("selected-labels", True)


@pytest.mark.parametrize(
    "task",
    [
        {"columns": WIDE},
        {"criteria": ["safe", "Safe"]},
        {"criteria": ["none", "NA"]},
        {"criteria": CRITERIA, "columns": {"id": "id_{criterion}"}},
    ],
)
def test_validate_refuses_criteria_that_cannot_work(repo, task):
    assert set_up(repo, CASES, RESULTS, task=task).run("validate").status == 2


def test_cases_plan_and_audit_tell_the_criteria_apart(repo):
    cases, results = long_tables({"polite": 70})
    cases = [row | {"output": f"reply {row['id']}"} for row in widened(cases)]
    set_up(repo, cases, widened(results), rules=RULES, task=TASK | {"labelled_by": "human"})

    listed = repo.run("cases", "c", "--where", "criterion=safe", "--format", "json").json
    assert [(case["id"], case["slices"], case["texts"]["output"]) for case in listed] == [
        ("t000", {"criterion": "safe"}, "reply t000")
    ]
    assert "Did you mean `safe`?" in repo.run("cases", "c", "--where", "criterion=saef").err

    planned = repo.run("plan", "t", "--format", "json").json["requirements"]
    assert [(item["slice"]["criterion"], item["units"]) for item in planned[:3]] == [
        ("accurate", 100),
        ("polite", 100),
        ("safe", 60),
    ]

    checks = repo.run("audit", "--results", "new.csv", "--format", "json").json["checks"]
    concordance = only([check for check in checks if check["code"] == "human-concordance"])
    assert (concordance["status"], concordance["figure"]["estimate"]) == ("finding", pytest.approx(0.3))
    assert concordance["message"].startswith("For `polite`: ")
    assert concordance["message"].endswith("For `accurate` and `safe` it holds.")


def test_a_policy_of_slices_cannot_forget_a_criterion(memory):
    policy = {"slices": [{"where": {"criterion": ["accurate", "safe"]}, "requirements": RULES}]}
    item = only(findings(set_up(memory, CASES, RESULTS, rules={}, policy=policy, task=TASK).check()))
    assert item["message"] == "No requirement covers `polite`."


def test_the_first_policy_holds_each_criterion_as_tightly_as_its_labels_allow(repo):
    cases, results = long_tables()
    # Nothing fails `polite`, and `safe` has a third of the labels of `accurate`.
    cases = [case | {"reference": "pass"} if case["criterion"] == "polite" else case for case in cases]
    cases = [case for case in cases if case["criterion"] != "safe" or case["id"] < "t066"]
    results = [row | {"verdict": "pass"} if row["criterion"] == "polite" else row for row in results]
    with open_workspace(set_up(repo, cases, results, task=TASK).path) as workspace:
        project = workspace.load()
        cohort = load_cohort(project, project.record("c"))
        limits, alone = find_limits(cohort, False), find_limits(cohort.by_criterion()["accurate"], False)
    shared, own = limits.chosen[0], limits.of_criteria["accurate"][0]
    assert (shared.metric.name, own.metric.name) == ("recall", "recall")
    assert alone.chosen[0].margin < own.margin < shared.margin
    assert limits.caveats[0].startswith("For `polite`: No case is labelled `fail`")

    policy = render("policy", limits=limits)
    lost = [
        row | {"verdict": "pass"} if row["criterion"] == "accurate" and row["id"] < "t030" else row for row in results
    ]
    for candidate, is_green in ((results, True), (lost, False)):
        set_up(repo, cases, candidate, results, task=TASK).write("policies/p.yaml", policy)
        assert (repo.check()["decision"] == "accepted") == is_green


def test_a_change_of_model_with_ten_criteria_is_one_command_and_a_short_comment(repo):
    criteria = [f"q{letter}" for letter in "abcdefghij"]
    cases, results = long_tables(criteria=criteria)
    task = TASK | {"criteria": criteria, "judge": {"model": "large-1"}}
    set_up(repo, widened(cases), widened(results), rules=RULES | {"accuracy": {"max_regression": 0.05}}, task=task)
    assert repo.run("pin").status == 0
    repo.commit()
    repo.git("checkout", "-qb", "change")
    repo.edit("evalgate.yaml", "large-1", "small-1")
    repo.write("small.csv", long_tables({"qh": 45}, criteria)[1])
    assert repo.run("new", "t", "--candidate", "small.csv").status == 0
    repo.commit()
    checked = repo.run("check", "--base", "main", "--format", "markdown")
    above_folds = checked.out.partition("<details")[0].strip().splitlines()
    assert (checked.status, len(list(repo.path.glob("comparisons/*")))) == (1, 2)
    assert len(above_folds) <= 30
    assert "`qh`" in "".join(above_folds[:3])


def test_dropping_a_criterion_or_its_labels_loosens_and_adding_one_does_not(repo):
    set_up(repo, widened(CASES), RESULTS, rules=RULES, task=TASK | {"criteria": CRITERIA[:2]}).run("pin")
    repo.commit()
    repo.git("checkout", "-qb", "change")
    for criteria, cases, loosens in [
        (CRITERIA, CASES, False),
        (CRITERIA[:1], CASES, True),
        (CRITERIA[:2], CASES[1:], True),
    ]:
        repo.write(
            "evalgate.yaml",
            {"version": 1, "tasks": {"t": TASK | {"cases": "cases.csv", "policy": "p", "criteria": criteria}}},
        )
        repo.write("cases.csv", widened(cases))
        report = repo.check("--base", "main")
        assert ("policy-loosened" in {item["code"] for item in report["findings"]}) == loosens
        assert report["exit_code"] == (4 if loosens else 0), report["findings"]


def test_calibrate_finds_one_threshold_that_suits_every_criterion(repo):
    cases = [case | {"partition": "calibration"} for case in CASES]
    failing = {"accurate": 0.1, "polite": 0.5, "safe": 0.2}
    rows = [row | {"score": failing[row["criterion"]] if row["verdict"] == "fail" else 0.7} for row in RESULTS]
    found = set_up(repo, cases, rows, rules=RULES, task=TASK).run("calibrate", "c", "--format", "json").json
    assert (found["meets_policy"], found["thresholds"]["fail_below"]) == (True, 0.6)


def test_a_sealed_holdout_names_no_trace_in_a_wide_table(repo):
    cases = [row | {"labelled_at": "2020-01-01"} for row in widened(CASES)]
    task = TASK | {"labelled_by": "human"}
    set_up(repo, cases, widened(RESULTS), rules=RULES, task=task, policy={"holdout": {"max_looks": 1}})
    for command in ("check", "audit"):
        result = repo.run(command, "--format", "json")
        assert result.status in (0, 1)
        assert not re.search(r"\bt\d{3}\b", result.text)

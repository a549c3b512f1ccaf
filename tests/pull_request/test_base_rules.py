"""A change is held to the base's policy and cases as well as to its own."""

import pytest
from changes import accepted, refused
from scenario import judged, only, with_column
from support import codes


@pytest.mark.rule
def test_a_judge_that_fails_the_policy(team):
    team.propose(missed=30)
    report = team.review()
    assert (report["decision"], report["exit_code"], codes(report)) == ("rejected", 1, set())


@pytest.mark.rule
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("floor: 0.9", "floor: 0.5"),
        ("  recall: {floor: 0.9}\n", ""),
        ("recall: {floor: 0.9}", "recall: {floor: 0.6, basis: estimate}"),
    ],
)
def test_the_policy_is_lowered_in_the_same_change(team, old, new):
    team.edit("policies/p.yaml", old, new)
    team.propose(missed=30)
    report = team.review()
    assert (report["decision"], report["findings"][0]["code"]) == ("rejected", "policy-loosened")
    assert [item["source"] for item in only(report["comparisons"])["requirements"] if item["status"] == "failed"] == [
        "base_policy"
    ]


@pytest.mark.rule
def test_the_task_is_pointed_at_an_easier_policy(team):
    team.write("policies/easy.yaml", "requirements: {recall: {floor: 0.1}}")
    team.edit("evalgate.yaml", "policy: p", "policy: easy")
    team.propose(missed=30)
    assert team.review()["decision"] == "rejected"


@pytest.mark.rule
def test_a_policy_that_the_change_tightens_binds_it_too(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.999")
    team.propose(missed=3)
    assert team.review()["decision"] == "rejected"


def test_the_grouping_is_dropped_in_the_same_change(team):
    team.write("cases.csv", with_column(team.cases, "chat", lambda index: index // 10))
    team.edit("evalgate.yaml", "    policy: p\n", "    policy: p\n    columns: {group: chat}\n")
    team.land()
    team.edit("evalgate.yaml", "    columns: {group: chat}\n", "")
    team.propose()
    assert team.review()["decision"] == "inconclusive"


@pytest.mark.parametrize("edit", ["relabel", "drop", "add", "move"])
def test_the_cases_are_changed_in_the_same_change(team, edit):
    rows = judged(team.cases, 30)
    cases = [case | {"reference": row["verdict"]} for case, row in zip(team.cases, rows, strict=True)]
    if edit == "drop":
        cases, rows = team.cases[30:], rows[30:]
    if edit == "add":
        cases = team.cases + [{"id": f"easy{number}", "reference": "fail"} for number in range(900)]
        rows += judged(cases[200:])
    if edit == "move":
        team.edit("evalgate.yaml", "cases.csv", "other.csv")
    team.write("other.csv" if edit == "move" else "cases.csv", cases)
    team.write("next.csv", with_column(rows, "reason", lambda _: "lenient"))
    team.write("judge/prompt.md", "Lenient")
    team.succeed("new", "t", "--candidate", "next.csv", "--no-baseline")
    assert team.check("next")["decision"] == "accepted"
    words = {"drop": "30 cases removed", "add": "900 cases added"}.get(edit, "30 cases relabelled fail → pass")
    assert words in refused(team.review(), "cases-changed", "invalid_input")


def test_the_comparison_pins_yesterdays_cases(team):
    old = team.git("rev-parse", "HEAD:cases.csv")
    team.append("cases.csv", "hard,fail\n")
    team.land()
    team.propose(0, "--no-baseline")
    team.edit("comparisons/next.yaml", team.git("rev-parse", "HEAD:cases.csv"), old)
    assert "Since then, in the base: 1 case added." in refused(team.review(), "cases-changed", "invalid_input")


@pytest.mark.rule
def test_several_tries_in_one_change_share_alpha(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.905")
    team.propose(missed=4)
    assert team.review()["decision"] == "accepted"
    team.run_judge(0, "luck.csv")
    team.succeed("new", "t", "--candidate", "luck.csv")
    report = team.review()
    assert (report["decision"], {item["confidence"] for item in report["comparisons"]}) == ("inconclusive", {0.975})


@pytest.mark.rule
@pytest.mark.parametrize("edit", ["c000,fail\n", "extra,maybe\n", "ragged\n"])
def test_a_change_that_breaks_the_cases(team, edit):
    team.append("cases.csv", edit)
    assert team.review()["decision"] == "invalid_input"


def test_a_change_that_leaks_a_unit_across_partitions(team):
    cases = with_column(team.cases, "partition", lambda index: "holdout" if index else "development")
    team.write("cases.csv", with_column(cases, "group", lambda index: index // 2))
    refused(team.review(), "partition-leak", "invalid_input")


@pytest.mark.parametrize("where", ["{referense: fail}", "{reference: faill}"])
def test_a_misspelt_slice(team, where):
    team.append("policies/p.yaml", f"slices: [{{where: {where}, requirements: {{recall: {{floor: 0.5}}}}}}]\n")
    refused(team.review(), "unmeasurable", "invalid_input")
    team.land()
    team.append("cases.csv", "extra,fail\n")
    assert team.review()["decision"] == "accepted"
    team.git("reset", "-q", "--hard", "main")
    team.edit("policies/p.yaml", where, "{reference: fail}")
    assert team.review()["decision"] == "accepted"
    team.propose()
    assert "Under the base's rules" in refused(team.review(), "unmeasurable", "invalid_input")


@pytest.mark.rule
def test_both_versions_of_a_limit_are_shown(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.8")
    team.propose()
    requirements = only(team.review()["comparisons"])["requirements"]
    assert [(item["limit"], item["source"]) for item in requirements] == [
        (0.8, "policy"),
        (0.1, "policy"),
        (0.1, "policy"),
        (0.9, "base_policy"),
    ]


@pytest.mark.rule
def test_each_task_is_held_to_its_own_base(team):
    team.write("policies/easy.yaml", "requirements: {accuracy: {floor: 0.6}}")
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  easy: {cases: cases.csv, policy: easy}\n")
    team.land()
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.5")
    team.propose(missed=30)
    assert team.review()["decision"] == "rejected"


@pytest.mark.rule
def test_a_misspelt_each(team):
    team.append("policies/p.yaml", "slices: [{each: langauge, requirements: {recall: {floor: 0.5}}}]\n")
    refused(team.review(), "unmeasurable", "invalid_input")


@pytest.mark.rule
def test_a_label_is_filled_in_beside_the_qualification(team):
    team.write("cases.csv", [*team.cases[:-1], team.cases[-1] | {"reference": ""}])
    team.land()
    team.write("cases.csv", team.cases)
    team.propose()
    assert "1 case newly labelled" in refused(team.review(), "cases-changed", "invalid_input")


def test_the_cases_become_a_link_out_of_the_repository(team, tmp_path):
    (team.path / "cases.csv").rename(tmp_path / "outside.csv")
    (team.path / "cases.csv").symlink_to("../outside.csv")
    assert team.review()["exit_code"] == 2


EASY = [{"id": f"easy{number}", "reference": "fail"} for number in range(1000)]


@pytest.mark.parametrize(("missed", "decision"), [(30, "rejected"), (11, "accepted")])
def test_easy_cases_hide_no_failure_on_those_that_qualified_the_active_judge(team, missed, decision):
    team.write("cases.csv", team.cases + EASY)
    team.land()
    team.write("judge/prompt.md", "Worse")
    team.write("next.csv", judged(team.cases + EASY, missed, reason="worse"))
    team.succeed("new", "t", "--candidate", "next.csv", "--no-baseline")
    comparison = only(team.review()["comparisons"])
    failed = [item["candidate"] for item in comparison["requirements"] if item["status"] == "failed"]
    assert comparison["decision"] == decision
    assert [(figure["count"], figure["total"]) for figure in failed] == [(70, 100)] * (decision == "rejected")
    title = team.run("check", "--base", "main").out.splitlines()[0]
    assert title.endswith("among the cases that qualified the current judge") == (decision == "rejected")


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda cases: cases + [{"id": f"n{n}", "reference": ""} for n in range(100)], "too-many-unresolved"),
        (lambda cases: cases[100:], "unmeasurable"),
        (lambda cases: with_column(cases, "partition", lambda _: "development"), "unmeasurable"),
        (lambda cases: [{"id": case["id"], "label": case["reference"]} for case in cases], "missing-column"),
    ],
)
def test_cases_that_would_make_the_next_comparison_invalid(team, edit, code):
    team.write("cases.csv", edit(team.cases))
    refused(team.review(), code, "invalid_input")


@pytest.mark.rule
def test_a_policy_that_the_cases_cannot_serve(team):
    team.append("policies/p.yaml", "verify_identity: true\n")
    refused(team.review(), "identity-mismatch", "invalid_input")


@pytest.mark.rule
def test_labels_may_be_filled_in_a_few_at_a_time(team):
    unlabelled = [{"id": f"n{number}", "reference": ""} for number in range(100)]
    team.write("cases.csv", team.cases + unlabelled)
    team.land()
    team.edit("cases.csv", "n0,", "n0,fail")
    accepted(team.review())


def test_a_corrected_label_is_named_and_open_changes_are_judged_on_it(team):
    team.propose(missed=3)
    team.commit()
    team.git("checkout", "-q", "-b", "label", "main")
    team.edit("cases.csv", "c000,fail", "c000,pass")
    assert "`c000`: 1 case relabelled fail → pass" in team.run("check", "--base", "main", "--format", "markdown").out
    team.git("branch", "-f", "main", team.commit())
    team.git("checkout", "-q", "change")
    for _ in ("behind", "up to date"):
        report = accepted(team.review())
        recall = only(report["comparisons"])["metrics"]["recall"]["candidate"]
        assert (recall["count"], recall["total"], codes(report, "note")) == (97, 99, {"cases-changed"})
        team.git("merge", "-q", "--no-edit", "main")

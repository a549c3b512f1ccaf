import pytest
from scenario import judged, make_cases, only, with_column
from support import codes, findings


def partitioned(prefix="secret"):
    cases = with_column(make_cases(150, 150), "partition", lambda index: "development" if index % 5 == 0 else "holdout")
    return [
        case | {"id": prefix + case["id"], "group": f"{prefix}g{case['id']}", "input": f"{prefix} {case['id']}"}
        for case in cases
    ]


@pytest.fixture
def sealed(team):
    team.cases = partitioned()
    team.write("cases.csv", team.cases)
    team.append("policies/p.yaml", "holdout: {max_looks: 2}\nmax_excluded: 0.1\n")
    team.remove("comparisons/c.yaml")
    team.land()
    return team


def look(team, number, *options):
    team.propose(0, "--no-baseline", *options, file=f"try{number}.csv", prompt=f"Prompt {number}")
    return team.review()


def test_looks_share_alpha_and_run_out(sealed):
    for number in (1, 2):
        comparison = only(look(sealed, number)["comparisons"])
        assert (comparison["decision"], comparison["confidence"]) == ("accepted", 0.975)
        assert comparison["looks"] == {"at_least": number, "allowed": 2, "comparisons": ["try1", "try2"][:number]}
        sealed.land()
    report = look(sealed, 3)
    assert (report["exit_code"], codes(report)) == (2, {"holdout-spent"})
    assert "holdout-spent" in codes(sealed.check("try3"))
    sealed.git("rm", "-q", "comparisons/try1.yaml", "comparisons/try2.yaml")
    assert codes(sealed.review()) == {"holdout-spent"}
    sealed.edit("policies/p.yaml", "max_looks: 2", "max_looks: 9")
    assert codes(sealed.review()) == {"holdout-spent"}


@pytest.mark.rule
@pytest.mark.parametrize(("covers_holdout", "looks"), [(True, 2), (False, 1)])
def test_a_development_run_is_a_look_only_if_it_has_holdout_results(sealed, covers_holdout, looks):
    cases = [case for case in sealed.cases if covers_holdout or case["partition"] == "development"]
    sealed.write("dev.csv", judged(cases, reason="a trial"))
    sealed.succeed("new", "t", "--candidate", "dev.csv", "--phase", "development")
    sealed.land()
    assert only(look(sealed, 1)["comparisons"])["looks"]["at_least"] == looks


def test_the_same_candidate_twice_is_one_look_and_new_thresholds_are_another(sealed):
    sealed.write("scores.csv", [{"id": case["id"], "score": int(case["reference"] == "pass")} for case in sealed.cases])
    for name, cut in (("a", 0.5), ("b", 0.5), ("c", 0.6)):
        sealed.write(
            f"comparisons/{name}.yaml",
            {"task": "t", "candidate": {"path": "scores.csv", "thresholds": {"fail_below": cut, "pass_from": cut}}},
        )
    assert only(sealed.check("a")["comparisons"])["looks"]["at_least"] == 2


def test_a_look_that_cannot_be_read_still_counts(sealed):
    sealed.write("comparisons/lost.yaml", {"task": "t", "candidate": {"path": "gone.csv", "blob": "1" * 40}})
    sealed.land()
    assert only(look(sealed, 1)["comparisons"])["looks"]["at_least"] == 2


def refreshed(kept):
    """New cases that keep one column of the old."""
    return [
        new | ({kept: old[kept]} if kept else {}) for old, new in zip(partitioned(), partitioned("fresh"), strict=True)
    ]


@pytest.mark.rule
@pytest.mark.parametrize(("kept", "looks"), [(None, 1), ("id", 2), ("group", 2), ("input", 2)])
def test_only_a_really_fresh_holdout_starts_again(sealed, kept, looks):
    look(sealed, 1)
    sealed.land()
    sealed.cases = refreshed(kept)
    sealed.write("cases.csv", sealed.cases)
    assert sealed.review()["exit_code"] == 0
    sealed.land()
    assert only(look(sealed, 2)["comparisons"])["looks"]["at_least"] == looks


@pytest.mark.rule
@pytest.mark.parametrize("kept", ["id", "group", "input"])
@pytest.mark.parametrize("unseal", [False, True])
def test_a_unit_cannot_move_into_the_holdout(sealed, kept, unseal):
    sealed.write("cases.csv", [refreshed(kept)[0] | {"partition": "holdout"}, *sealed.cases[1:]])
    if unseal:
        sealed.edit("policies/p.yaml", "holdout: {max_looks: 2}\n", "")
    report = sealed.review()
    item = only(findings(report))
    assert (report["exit_code"], item["code"], item["count"], item["line"]) == (2, "holdout-leak", 1, 2)
    assert "secret" not in str(report)


@pytest.mark.rule
def test_a_unit_may_leave_the_holdout(sealed):
    sealed.write("cases.csv", [case | {"partition": "development"} for case in sealed.cases[:9]] + sealed.cases[9:])
    report = sealed.review()
    assert (report["exit_code"], "moved to another partition" in report["findings"][0]["message"]) == (0, True)


def everything_printed(team):
    forms = ("text", "markdown", "json", "junit", "html")
    commands = [("check", "--base", "main", "--details", "--format", form) for form in forms]
    return "".join(team.run(*command).text for command in [*commands, ("check",), ("cases", "next"), ("plan", "t")])


@pytest.mark.parametrize("unseal", [False, True])
def test_no_output_names_or_quotes_a_holdout_case(sealed, unseal):
    sealed.propose(3, prompt="a secret reason")
    sealed.append("comparisons/next.yaml", "exclusions: [{id: secretc001, reason: The secret text was withdrawn.}]\n")
    assert "secret" not in everything_printed(sealed)
    if unseal:
        sealed.edit("policies/p.yaml", "holdout: {max_looks: 2}\n", "")
        assert "secret" not in str(sealed.review())
    sealed.write("next.csv", [*judged(sealed.cases)[9:], {"id": "secretc001x", "verdict": "secret"}])
    sealed.succeed("pin")
    report = sealed.review()
    assert findings(report)[0]["examples"][0]["line"]
    assert "secret" not in (str(report) if unseal else everything_printed(sealed))


def test_development_cases_stay_open(sealed):
    sealed.propose(3, "--phase", "development")
    assert [case["id"] for case in sealed.run("cases", "next", "--format", "json").json] == ["secretc000"]


def test_another_task_on_the_same_cases_is_sealed_too(sealed):
    (sealed.path / "link.csv").symlink_to("cases.csv")
    sealed.edit("evalgate.yaml", "approval_stages", "  u: {cases: link.csv, policy: open}\napproval_stages")
    sealed.write("policies/open.yaml", "requirements: {accuracy: {floor: 0.6}}\n")
    sealed.run_judge(5)
    sealed.succeed("new", "u", "--candidate", "next.csv")
    assert "secret" not in everything_printed(sealed)


def test_a_file_with_no_header_gives_no_case_away(sealed):
    sealed.propose()
    sealed.write("next.csv", sealed.read("next.csv").partition("\n")[2])
    sealed.succeed("pin")
    assert codes(sealed.review()) == {"missing-column"}
    assert "secret" not in everything_printed(sealed)


@pytest.mark.parametrize("kept", ["id", "group", "input"])
def test_a_single_unit_is_enough_for_a_leak_or_a_look(sealed, kept):
    only_case = sealed.cases[0]
    sealed.write("cases.csv", [only_case | {"partition": "holdout"}])
    sealed.write("one.csv", judged([only_case]))
    sealed.succeed("new", "t", "--candidate", "one.csv")
    sealed.land()
    sealed.cases = [refreshed(kept)[0] | {"partition": "holdout"}, *partitioned("fresh")[1:]]
    sealed.write("cases.csv", sealed.cases)
    sealed.land()
    assert only(look(sealed, 1)["comparisons"])["looks"]["at_least"] == 2
    sealed.git("reset", "-q", "--hard", "main")
    sealed.write("cases.csv", [only_case])
    sealed.land()
    sealed.write("cases.csv", sealed.cases)
    assert codes(sealed.review()) == {"holdout-leak"}


@pytest.mark.rule
def test_results_on_cases_that_came_later_are_a_look(sealed):
    sealed.write("dev.csv", judged([partitioned("fresh")[1]]))
    sealed.succeed("new", "t", "--candidate", "dev.csv", "--phase", "development")
    sealed.cases = partitioned("fresh")
    sealed.write("cases.csv", sealed.cases)
    sealed.land()
    assert only(look(sealed, 1)["comparisons"])["looks"]["at_least"] == 2


def test_looks_whose_commits_are_gone_count_one_by_one(sealed):
    for digit in "12":
        sealed.write(
            f"comparisons/lost{digit}.yaml", {"task": "t", "candidate": {"path": "gone.csv", "rev": digit * 40}}
        )
    sealed.land()
    assert codes(look(sealed, 1)) == {"holdout-spent"}


def test_another_task_on_the_same_cases_spends_looks_and_a_dropped_look_is_a_loosening(sealed):
    sealed.edit(
        "evalgate.yaml", "approval_stages", "  u: {cases: cases.csv, policy: open, columns: {id: key}}\napproval_stages"
    )
    sealed.write("policies/open.yaml", "requirements: {accuracy: {floor: 0.6}}\n")
    sealed.write("other.csv", [{"key": row["id"], "verdict": row["verdict"]} for row in judged(sealed.cases)])
    sealed.succeed("new", "u", "--candidate", "other.csv", "--phase", "development")
    sealed.land()
    sealed.git("rm", "-q", "comparisons/other.yaml")
    report = look(sealed, 1)
    assert (only(report["comparisons"])["looks"]["at_least"], report["findings"][0]["code"]) == (2, "policy-loosened")


@pytest.mark.rule
def test_sealing_and_leaking_in_one_change(sealed):
    sealed.edit("policies/p.yaml", "holdout: {max_looks: 2}\n", "")
    sealed.land()
    sealed.append("policies/p.yaml", "holdout: {max_looks: 2}\n")
    sealed.write("cases.csv", [case | {"partition": "holdout"} for case in sealed.cases])
    assert codes(sealed.review()) == {"holdout-leak"}
    sealed.write("cases.csv", sealed.cases + sealed.cases[1:2])
    assert "secret" not in str(sealed.review())


def test_moving_the_cases_file_gives_no_looks_back(sealed):
    look(sealed, 1)
    sealed.land()
    sealed.git("mv", "cases.csv", "moved.csv")
    sealed.edit("evalgate.yaml", "cases.csv", "moved.csv")
    sealed.git("rm", "-q", "comparisons/try1.yaml")
    assert only(look(sealed, 2)["comparisons"])["looks"]["at_least"] == 2


def test_a_check_without_a_base_is_sealed_too(sealed):
    sealed.edit("evalgate.yaml", "model: m1", "model: m1\n      thresholds: {fail_below: 0.5, pass_from: 0.5}")
    scores = [{"id": row["id"], "score": int(row["verdict"] == "pass")} for row in judged(sealed.cases, 9)]
    sealed.write("next.csv", scores)
    sealed.succeed("new", "t", "--candidate", "next.csv")
    report = sealed.check()
    assert "secretc" not in str(report)
    assert only(report["comparisons"])["candidate"]["figures"]["trade_off"] == []


@pytest.mark.rule
@pytest.mark.parametrize("file", ["dev.csv", "dev.jsonl"])
def test_an_unpinned_development_run_is_a_look(sealed, file):
    sealed.write(file, judged(sealed.cases))
    sealed.write("comparisons/dev.yaml", {"task": "t", "phase": "development", "candidate": {"path": file}})
    sealed.land()
    assert only(look(sealed, 1)["comparisons"])["looks"]["at_least"] == 2


@pytest.mark.rule
def test_another_partition_column_opens_no_sealed_case(sealed):
    sealed.cases = with_column(sealed.cases, "split", lambda index: "holdout" if index % 5 == 0 else "development")
    sealed.write("cases.csv", sealed.cases)
    sealed.land()
    sealed.edit("evalgate.yaml", "    policy: p\n", "    policy: p\n    columns: {partition: split}\n")
    sealed.run_judge(9, note="a secret reason")
    sealed.write("comparisons/peek.yaml", {"task": "t", "phase": "development", "candidate": {"path": "next.csv"}})
    report = sealed.review()
    assert only(report["comparisons"])["requirements"]
    assert "secretc001" not in str(report)

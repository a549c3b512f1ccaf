"""`cases`, `plan` and `calibrate`."""

import csv
import io
import itertools
import random

import pytest
from scenario import judged, make_cases, only, set_up, with_column
from scipy import stats


@pytest.fixture
def compared(repo):
    cases = with_column(make_cases(4, 4), "language", lambda index: "de" if index % 2 else "en")
    new = ["pass", "fail", "pass", "error", "fail", "review", "review", "pass"]
    old = ["fail", "pass", "pass", "fail", "pass", "pass", "fail", "pass"]
    arms = [
        [
            {"id": case["id"], "verdict": verdict, "reason": f"={name} {verdict}"}
            for case, verdict in zip(cases, verdicts, strict=True)
        ]
        for name, verdicts in (("new", new), ("old", old))
    ]
    return set_up(repo, cases, *arms)


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ("", "0451623"),
        ("--kind new_miss", "0"),
        ("--kind new_false_block --kind fixed", "41"),
        ("--kind broken", "5"),
        ("--kind changed", "6"),
        ("--kind disagreement", "04516"),
        ("--kind wrong", "04562"),
        ("--kind error", "3"),
        ("--kind flip", ""),
        ("--kind all --where language=DE", "5137"),
        ("--limit 2", "04"),
    ],
)
def test_cases_by_kind_and_slice(compared, options, numbers):
    listed = compared.run("cases", "c", "--format", "json", *options.split()).json
    assert "".join(case["id"][-1] for case in listed) == numbers


def test_cases_gives_both_reasons_and_csv_starts_no_formula(compared):
    (row,) = csv.DictReader(io.StringIO(compared.run("cases", "c", "--kind", "new_miss", "--format", "csv").out))
    assert list(row.values())[:7] == ["c000", "new_miss", "fail", "fail", "pass", "'=old fail", "'=new pass"]
    assert "=old fail" in compared.run("cases", "c").out


@pytest.mark.parametrize("options", ["--where dialect=de", "--where de", "--kind fixed"])
def test_cases_refuses_what_it_cannot_list(repo, options):
    assert set_up(repo).run("cases", "c", *options.split()).status == 2


def test_flips(repo):
    set_up(
        repo,
        make_cases(2, 0),
        [{"id": f"c00{i // 2}", "repeat": i % 2, "verdict": "pass" if i else "fail"} for i in range(4)],
    )
    assert only(repo.run("cases", "c", "--kind", "flip", "--format", "json").json)["candidate"] == "fail, pass"


def test_plan(repo):
    rules = {
        "recall": {"floor": 0.9, "min_improvement": 0.1},
        "unsafe_auto_pass": {"ceiling": 0.01},
        "false_block": {"max_regression": 0.05},
        "accuracy": {"floor": 0.9, "basis": "estimate"},
    }
    cases = make_cases(100, 40)
    set_up(repo, cases, judged(cases, 6), judged(cases, 30), rules=rules, policy={"minimum_release_support": 10})
    floor, gain, ceiling, regression, golden = repo.run("plan", "t", "--format", "json").json["requirements"]
    assert [(item["units"], item["units_needed"]) for item in (floor, ceiling, regression, golden)] == [
        (100, 29),
        (100, 299),
        (40, 59),
        (140, 10),
    ]
    assert floor["tightest_limit"] < floor["active"]["lower"]
    assert (gain["tightest_limit"], golden["tightest_limit"]) == (None, None)
    assert 100 < gain["units_needed"] < 200
    assert floor["active"]["more_units"] == 190
    assert "299 (199 more)" in repo.run("plan", "t").out


def test_the_limits_that_plan_shows_are_held_by_a_rerun_with_three_flips_and_are_tight(repo):
    cases = make_cases(100, 100)
    today = judged(cases, 20, 10)
    rules = {"recall": {"floor": 0.5, "max_regression": 0.5}}
    set_up(repo, cases, today, rules=rules)
    floor, margin = (item["tightest_limit"] for item in repo.run("plan", "t", "--format", "json").json["requirements"])
    rules = {"recall": {"floor": floor, "max_regression": margin}}
    for missed, status in ((23, "met"), (27, "inconclusive")):
        report = set_up(repo, cases, judged(cases, missed, 10), today, rules=rules).check()
        assert [item["status"] for item in only(report["comparisons"])["requirements"]] == [status] * 2


def scored(sign=1, noise=1.5):
    chance = random.Random(3)
    cases = with_column(make_cases(300, 300), "partition", lambda index: "holdout" if index % 3 == 0 else "calibration")
    rows = [
        {"id": case["id"], "score": sign * round(chance.gauss(3 if case["reference"] == "fail" else 7, noise) * 2) / 2}
        for case in cases
    ]
    return cases, rows


RULES = {"unsafe_auto_pass": {"ceiling": 0.05}, "false_block": {"ceiling": 0.05}, "review_referral": {"ceiling": 0.5}}


@pytest.mark.parametrize("sign", [1, -1])
def test_calibrate_finds_the_fewest_referrals_that_a_full_search_does(repo, sign):
    cases, rows = scored(sign)
    seen = [
        (case["reference"], sign * row["score"])
        for case, row in zip(cases, rows, strict=True)
        if case["partition"] != "holdout"
    ]
    most = max(count for count in range(20) if stats.beta.ppf(0.95, count + 1, 200 - count) < 0.05)
    fewest = min(
        sum(low <= score < high for _, score in seen)
        for low, high in itertools.combinations_with_replacement(sorted({score for _, score in seen}), 2)
        if sum(score < low for label, score in seen if label == "pass") <= most
        and sum(score >= high for label, score in seen if label == "fail") <= most
    )
    result = set_up(repo, cases, rows, rules=RULES).run("calibrate", "c", "--format", "json")
    assert (result.status, result.json["cases"], result.json["review_referral"]) == (0, 400, fewest / 400)
    assert fewest > 0
    set_up(
        repo,
        cases,
        rows,
        rules=RULES,
        comparison={"phase": "calibration", "candidate": {"thresholds": result.json["thresholds"]}},
    )
    assert repo.check()["decision"] == "accepted"


def test_calibrate_never_reads_the_holdout(repo):
    cases, rows = scored()
    before = set_up(repo, cases, rows, rules=RULES).run("calibrate", "c").out
    spoiled = [row | {"score": "rubbish"} if index % 3 == 0 else row for index, row in enumerate(rows)]
    assert set_up(repo, cases, spoiled, rules=RULES).run("calibrate", "c").out == before
    assert "thresholds: {fail_below:" in before
    for only_holdout in (make_cases(300, 300), with_column(cases, "partition", lambda _: "holdout")):
        assert set_up(repo, only_holdout, rows, rules=RULES).run("calibrate", "c").status == 2


def test_calibrate_says_when_no_thresholds_will_do(repo):
    result = set_up(repo, *scored(noise=6), rules=RULES).run("calibrate", "c")
    assert (result.status, "No thresholds" in result.out) == (3, True)


@pytest.mark.parametrize("referrals", [0.7, 0.05])
def test_calibrate_with_slices_misses_as_few_rules_as_a_full_search(repo, referrals):
    cases, rows = scored()
    cases = with_column(cases, "team", lambda index: index // 3 % 4)
    rules = {"unsafe_auto_pass": {"ceiling": 0.1}, "false_block": {"ceiling": 0.1}}
    policy = {"slices": [{"each": "team", "requirements": rules | {"review_referral": {"ceiling": referrals}}}]}
    result = set_up(repo, cases, rows, rules={}, policy=policy).run("calibrate", "c", "--format", "json").json
    seen = [(case, row["score"]) for case, row in zip(cases, rows, strict=True) if case["partition"] != "holdout"]
    teams = [[(case["reference"], score) for case, score in seen if case["team"] == team] for team in range(4)]
    limits = {(50, 0.1), (100, referrals)}
    most = {limit: sum(stats.beta.ppf(0.95, k + 1, n - k) < limit for k in range(n)) - 1 for n, limit in limits}

    def unmet(low, high):
        return sum(
            (sum(score >= high for label, score in team if label == "fail") > most[0.1])
            + (sum(score < low for label, score in team if label == "pass") > most[0.1])
            + (sum(low <= score < high for _, score in team) > most[referrals])
            for team in teams
        )

    cuts = sorted({score for _, score in seen})
    fewest = min(unmet(*pair) for pair in itertools.combinations_with_replacement(cuts, 2))
    assert sum(item["status"] != "met" for item in result["requirements"]) == fewest
    assert (fewest == 0) == (referrals == 0.7) == result["meets_policy"]

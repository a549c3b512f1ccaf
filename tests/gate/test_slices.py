import pytest
from scenario import judged, make_cases, measure, only, set_up, with_column
from support import codes

CASES = with_column(
    make_cases(200, 100), "language", lambda index: "de" if index < 40 else "fr" if index < 50 else "en"
)
FLOOR = {"recall": {"floor": 0.7}}


def sliced(memory, *slices, missed=0, cases=CASES, rules=FLOOR, **policy):
    return measure(memory, cases, judged(cases, missed), rules=rules, policy={"slices": list(slices), **policy})


def statuses(comparison):
    return {str((item["slice"] or {}).get("language")): item["status"] for item in comparison["requirements"]}


def test_a_slice_fails_a_judge_that_is_fine_overall(memory):
    comparison = sliced(memory, {"where": {"language": "DE"}, "requirements": FLOOR}, missed=25)
    assert (comparison["decision"], statuses(comparison)) == ("rejected", {"None": "met", "DE": "failed"})


def test_where_takes_a_list_and_several_columns(memory):
    cases = with_column(CASES, "tier", lambda index: index % 2)
    comparison = sliced(memory, {"where": {"language": ["de", "fr"], "tier": "1"}, "requirements": FLOOR}, cases=cases)
    assert comparison["requirements"][1]["units"] == 25


def test_each_makes_a_slice_of_every_value_and_folds_case(memory):
    cases = [case | {"language": "EN "} if case["id"] == "c100" else case for case in CASES]
    cases[101] = cases[101] | {"language": ""}
    comparison = sliced(memory, {"each": "language", "requirements": {"recall": {"floor": 0.8}}}, cases=cases)
    assert statuses(comparison) == {"None": "met", "de": "met", "en": "met", "fr": "inconclusive"}
    assert [item["units"] for item in comparison["requirements"]] == [200, 40, 149, 10]


def test_each_within_where(memory):
    cases = with_column(CASES, "tier", lambda index: index % 2)
    comparison = sliced(memory, {"each": "tier", "where": {"language": "de"}, "requirements": FLOOR}, cases=cases)
    assert [(item["slice"], item["units"]) for item in comparison["requirements"][1:]] == [
        ({"language": "de", "tier": tier}, 20) for tier in "01"
    ]


@pytest.mark.parametrize(("skip_below", "status"), [(10, "inconclusive"), (11, "skipped")])
def test_skip_below(memory, skip_below, status):
    comparison = sliced(
        memory, {"each": "language", "skip_below": skip_below, "requirements": {"recall": {"floor": 0.8}}}
    )
    assert (statuses(comparison)["fr"], comparison["decision"] == "accepted") == (status, status == "skipped")


def test_baseline_errors_cannot_shrink_a_slice_out_of_sight(memory):
    old = with_column(judged(CASES), "error", lambda index: "x" if index < 35 else "")
    slices = [
        {
            "each": "language",
            "skip_below": 20,
            "requirements": {"agreement": {"floor": 0.5}, "recall": {"max_regression": 0.5}},
        }
    ]
    comparison = measure(memory, CASES, judged(CASES), old, rules=FLOOR, policy={"slices": slices})
    assert [item["status"] for item in comparison["requirements"] if item["slice"] == {"language": "de"}] == [
        "inconclusive"
    ] * 2


def test_baseline_errors_do_not_bring_a_small_slice_into_a_paired_rule(memory):
    old = with_column(judged(CASES), "error", lambda index: "x" if CASES[index]["language"] == "fr" else "")
    slices = [{"each": "language", "skip_below": 20, "requirements": {"recall": {"max_regression": 0.5}}}]
    comparison = measure(memory, CASES, judged(CASES), old, rules=FLOOR, policy={"slices": slices})
    assert statuses(comparison)["fr"] == "skipped"


def test_a_policy_whose_every_slice_is_skipped_checks_nothing(memory):
    comparison = sliced(memory, {"each": "language", "skip_below": 500, "requirements": FLOOR}, rules={})
    assert (comparison["decision"], only(comparison["findings"])["code"]) == ("invalid_input", "unmeasurable")


def test_a_slice_has_its_own_support_or_else_the_policys(memory):
    own = {"where": {"language": "de"}, "minimum_release_support": 40, "requirements": FLOOR}
    inherited = {"where": {"language": "fr"}, "requirements": FLOOR}
    assert statuses(sliced(memory, own, inherited, minimum_release_support=100)) == {
        "None": "met",
        "de": "met",
        "fr": "inconclusive",
    }


@pytest.mark.parametrize("part", [{"where": {"language": "es"}}, {"where": {"dialect": "de"}}, {"each": "dialect"}])
def test_a_slice_that_matches_nothing_is_invalid(memory, part):
    report = set_up(memory, CASES, policy={"slices": [part | {"requirements": FLOOR}]}).check()
    assert codes(report) == {"unmeasurable"}


def test_an_idle_value_in_a_list_is_pointed_out(memory):
    comparison = sliced(memory, {"where": {"language": ["de", "xx"]}, "requirements": FLOOR})
    assert "`xx`" in only(comparison["findings"])["message"]


def test_a_slice_value_no_stays_text(memory):
    set_up(memory, with_column(make_cases(), "language", lambda index: "no" if index % 2 else "sv"))
    memory.write("policies/p.yaml", "slices:\n  - where: {language: no}\n    requirements: {recall: {floor: 5e-1}}\n")
    requirement = only(only(memory.check()["comparisons"])["requirements"])
    assert (requirement["slice"], requirement["units"], requirement["limit"]) == ({"language": "no"}, 50, 0.5)


@pytest.mark.parametrize("columns", [["id"], ["half", "other_half"]])
def test_more_than_a_thousand_slices_are_refused(memory, columns):
    cases = with_column(with_column(make_cases(1002, 0), "half", lambda i: i // 2), "other_half", lambda i: i % 501)
    slices = [{"each": column, "requirements": FLOOR} for column in columns]
    assert codes(set_up(memory, cases, rules=FLOOR, policy={"slices": slices}).check()) == {"limit-exceeded"}


def test_an_exclusion_cannot_take_a_slice_under_skip_below(memory):
    policy = {"max_excluded": 0.05, "slices": [{"each": "language", "skip_below": 40, "requirements": FLOOR}]}
    excluding = {"exclusions": [{"id": "c039", "reason": "Withdrawn."}]}
    comparison = measure(memory, CASES, judged(CASES, 25), rules=FLOOR, policy=policy, comparison=excluding)
    assert statuses(comparison) == {"None": "met", "de": "failed", "en": "met", "fr": "skipped"}


def test_both_unicode_forms_of_an_accent_are_one_value_and_one_group(memory):
    cases = with_column(CASES, "language", lambda index: "d\u00e9" if index % 2 else "de\u0301")
    comparison = sliced(
        memory,
        {"where": {"language": "dé"}, "requirements": FLOOR},
        cases=[case | {"group": case["language"]} for case in cases],
    )
    assert (comparison["requirements"][1]["candidate"]["total"], comparison["cohort"]["units"]) == (200, 1)


def test_excluding_a_slices_only_case_is_excluding_all_of_it(memory):
    cases = with_column(make_cases(), "team", lambda index: "b" if index == 0 else "a")
    policy = {"max_excluded": 0.5, "slices": [{"each": "team", "requirements": {"recall": {"floor": 0.5}}}]}
    exclusions = {"exclusions": [{"id": "c000", "reason": "Awkward"}]}
    assert codes(set_up(memory, cases, policy=policy, comparison=exclusions).check()) == {"too-many-exclusions"}


def test_exclusions_are_limited_also_where_the_cases_have_no_references(memory):
    cases = [{"id": case["id"]} for case in CASES]
    exclusions = {"exclusions": [{"id": case["id"], "reason": "Awkward"} for case in cases[:30]]}
    set_up(memory, cases, judged(CASES), rules={"review_referral": {"ceiling": 0.1}}, comparison=exclusions)
    assert codes(memory.check()) == {"too-many-exclusions"}

"""Units of unequal size, and what the report claims about them."""

import pytest
from scenario import judged, make_cases, measure, only, with_column

RULES = {"unsafe_auto_pass": {"ceiling": 0.05}}
# 200 single cases, after one unit of 10.
CASES = with_column(make_cases(210, 0), "group", lambda index: max(index, 9))


def comment(repo):
    return repo.run("check", "--format", "markdown").out


def test_the_largest_unit_is_named_as_the_obstacle_and_its_advice_works(repo):
    requirement = only(measure(repo, CASES, rules=RULES)["requirements"])
    assert (requirement["status"], requirement["upper"]) == ("inconclusive", pytest.approx(0.125939, abs=1e-6))
    assert (requirement["obstacle"], requirement["largest_unit"]) == ("largest_unit", 10)
    told = comment(repo)
    assert "one group holds **10**" in told
    assert "`max_unit_weight: 1`" in told
    assert "per case, for units of these sizes" in told

    comparison = measure(repo, CASES, rules=RULES, policy={"max_unit_weight": requirement["suggested_unit_weight"]})
    assert (comparison["decision"], comparison["max_unit_weight"]) == ("accepted", 1)
    assert "no group counts as more than 1 case" in comment(repo)


def test_no_weight_is_advised_that_would_hide_a_large_units_failures(memory):
    requirement = only(measure(memory, CASES, judged(CASES, missed=11), rules=RULES)["requirements"])
    assert (requirement["obstacle"], requirement["suggested_unit_weight"]) == ("wrong_side", None)


def test_no_weight_is_advised_that_would_not_settle_it(memory):
    requirement = only(measure(memory, CASES[:40], rules=RULES)["requirements"])
    assert (requirement["obstacle"], requirement["suggested_unit_weight"]) == ("few_units", None)


def test_weight_by_unit_is_a_weight_of_one(memory):
    by_unit, by_one = (
        measure(memory, CASES, judged(CASES, missed=4), rules=RULES, policy=policy)["metrics"]
        for policy in ({"weight": "unit"}, {"max_unit_weight": 1})
    )
    assert by_unit == by_one
    assert by_one["unsafe_auto_pass"]["candidate"]["estimate"] == pytest.approx(0.4 / 201)

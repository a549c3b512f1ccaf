"""A limit that lost its percent sign must not become no limit."""

import pytest
from scenario import only, set_up

SOUND = "requirements:\n  recall: {floor: 90%}\n"


def errors(memory, file, text):
    set_up(memory).write(file, text)
    return [item for item in memory.validate() if item["severity"] == "error"]


@pytest.mark.parametrize(
    ("line", "meant", "if_not"),
    [
        ("  error_rate: {ceiling: 1}", "1%", "100%"),
        ("  error_rate: {ceiling: 1, basis: estimate}", "1%", "100%"),
        ("  accuracy: {max_regression: 1}", "1%", "100%"),
        ("  pass_rate: {max_shift: 1}", "1%", "100%"),
        ("  cost: {max_regression: 10}", "10%", "1000%"),
        ("  latency: {max_shift: 2.5}", "2.5%", "250%"),
        ("  cost: {min_improvement: 1}", "1%", None),
        ("  accuracy: {floor: 0.9%}", "90%", None),
        ("max_excluded: 1", "1%", "100%"),
        ("max_unresolved_references: 1", "1%", "100%"),
        ("slices: [{each: language, requirements: {false_block: {ceiling: 1}}}]", "1%", "100%"),
    ],
)
def test_it_is_an_error_and_each_spelling_that_is_offered_is_valid(memory, line, meant, if_not):
    found = only(errors(memory, "policies/p.yaml", f"{SOUND}{line}\n"))
    assert (found["code"], found["line"]) == ("unfit-rule", 3)
    assert f"Did you mean `{meant}`?" in found["fix"]
    typed = next(word for word in (": 10", ": 2.5", ": 0.9%", ": 1") if word in line)
    for offered in filter(None, (meant, if_not)):
        assert f"`{offered}`" in found["fix"]
        assert not errors(memory, "policies/p.yaml", f"{SOUND}{line.replace(typed, f': {offered}')}\n")


def test_a_comparisons_own_rules_are_checked_too(memory):
    text = "task: t\ncandidate: {path: new.csv}\nrequirements: {cost: {max_regression: 10}}\n"
    assert "`10%`" in only(errors(memory, "comparisons/c.yaml", text))["fix"]


@pytest.mark.parametrize(
    "line", ["cost: {ceiling: 1}", "accuracy: {floor: 1, basis: estimate}", "cost: {max_shift: 0.5}"]
)
def test_numbers_that_mean_what_they_say_are_left_alone(memory, line):
    assert not errors(memory, "policies/p.yaml", f"{SOUND}  {line}\n")


def test_two_ways_to_weigh_units_are_refused(memory):
    assert only(errors(memory, "policies/p.yaml", SOUND + "weight: unit\nmax_unit_weight: 5\n"))["line"] == 4

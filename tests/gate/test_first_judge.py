"""Paired rules where there is no baseline."""

import pytest
from scenario import judged, make_cases, measure, only, set_up
from support import codes, findings

FLOOR = {"accuracy": {"floor": 0.5}}


@pytest.mark.parametrize("paired", [{"recall": {"max_regression": 0.1}}, {"agreement": {"floor": 0.9}}])
def test_a_first_judge_skips_the_paired_rules_and_every_format_says_why(repo, paired):
    comparison = measure(repo, rules=FLOOR | paired)
    assert comparison["decision"] == "accepted"
    shown = [(item["status"], item["skip_reason"]) for item in comparison["requirements"]]
    assert shown == [("met", None), ("skipped", "first_judge")]
    for format in ("text", "markdown", "html", "junit"):
        assert "no earlier judge" in " ".join(repo.run("check", "--format", format).out.split())


def test_a_first_judge_is_still_held_to_the_floors(memory):
    rules = {"recall": {"floor": 0.9, "max_regression": 0.1}}
    assert measure(memory, candidate=judged(make_cases(), missed=40), rules=rules)["decision"] == "rejected"


def test_a_first_judge_is_not_accepted_on_skipped_rules_alone(memory):
    report = set_up(memory, rules={"recall": {"max_regression": 0.1}}).check()
    assert (report["exit_code"], codes(report)) == (2, {"unmeasurable"})
    assert "`floor`" in only(findings(report))["fix"]


def test_a_first_judge_must_bring_what_its_successor_is_compared_on(memory):
    report = set_up(memory, rules=FLOOR | {"cost": {"max_regression": 0.1, "cap": 1}}).check()
    assert "no `cost` values" in only(findings(report))["message"]


def test_a_comparison_that_claims_a_gain_needs_a_baseline(memory):
    claim = {"requirements": {"recall": {"min_improvement": 0.1}}}
    assert "no baseline" in only(findings(set_up(memory, rules=FLOOR, comparison=claim).check()))["message"]

"""Rows that name a model name the judge's."""

import pytest
from changes import accepted, refused
from scenario import judged, with_column
from support import codes

from evalgate.records.models import is_same_model


@pytest.mark.rule
@pytest.mark.parametrize(
    ("models", "found"),
    [(["m1"], {"fingerprint-mismatch"}), (["m1", "m2"], {"fingerprint-mismatch"}), (["vendor/m2"], set())],
)
def test_the_rows_name_the_model_that_is_replaced(team, models, found):
    team.edit("evalgate.yaml", "m1", "m2")
    team.write("next.csv", with_column(judged(team.cases), "model", lambda index: models[index % len(models)]))
    team.succeed("new", "t", "--candidate", "next.csv")
    assert codes(team.review()) == found


@pytest.mark.rule
def test_rows_with_no_model_do_not_hide_that_the_others_name_the_replaced_one(team):
    team.edit("evalgate.yaml", "m1", "m2")
    team.write("next.csv", with_column(judged(team.cases), "model", lambda index: "m1" if index else ""))
    team.succeed("new", "t", "--candidate", "next.csv")
    refused(team.review(), "fingerprint-mismatch", "invalid_input")


@pytest.mark.parametrize(
    ("written", "judges", "is_same"),
    [
        ("openai/gpt-4o", "gpt-4o", True),
        ("openai:chat:GPT-4o", "gpt-4o", True),
        ("gpt-4o-2024-08-06", "gpt-4o", True),
        ("gpt-4", "gpt-4-0613", True),
        ("us.anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet-20241022", True),
        ("claude-3-5-sonnet@20241022", "claude-3-5-sonnet-latest", True),
        ("gpt-4o-2024-11-20", "gpt-4o-2024-08-06", False),
        ("gpt-4o-mini", "gpt-4o", False),
        ("gpt-4.1", "gpt-5.1", False),
        ("llama3:8b", "llama3:70b", False),
        ("mistral:latest", "gemma:latest", False),
        ("mistral:instruct", "gemma:instruct", False),
    ],
)
def test_providers_spell_one_model_in_many_ways(written, judges, is_same):
    assert is_same_model(written, judges) == is_same


@pytest.mark.rule
def test_every_row_names_a_third_model(team):
    team.edit("evalgate.yaml", "m1", "tiny")
    team.write("next.csv", judged(team.cases, model="huge"))
    team.succeed("new", "t", "--candidate", "next.csv")
    assert "200 rows" in refused(team.review(), "fingerprint-mismatch", "invalid_input")


@pytest.mark.rule
@pytest.mark.parametrize(("first", "found"), [("m2", set()), ("m1", {"fingerprint-mismatch"})])
def test_a_chain_may_fall_back_to_another_model_but_each_case_meets_the_judges(team, first, found):
    team.edit("evalgate.yaml", "m1", "m2")
    rows = judged(team.cases, model="m2", attempt=1)
    fallback = rows[0] | {"model": "m1", "attempt": 2}
    team.write("next.csv", [rows[0] | {"model": first, "verdict": "escalate"}, fallback, *rows[1:]])
    team.succeed("new", "t", "--candidate", "next.csv")
    assert codes(team.review()) == found


@pytest.mark.rule
def test_a_column_that_the_cases_have_too_names_the_applications_model(team):
    team.write("cases.csv", with_column(team.cases, "model", lambda _: "the-application"))
    team.land()
    team.write("judge/prompt.md", "Reworded")
    team.write("next.csv", judged(team.cases, model="the-application"))
    team.succeed("new", "t", "--candidate", "next.csv")
    accepted(team.review())

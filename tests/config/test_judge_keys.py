"""`run`, `fields`, and thresholds that stand in the team's own files."""

import pytest
from scenario import make_cases, set_up

from evalgate.config.fingerprint import run_part

CONFIG = "model: large\ngate:\n  fail_below: 0.3\n  pass_from: 0.7\n  votes: 1\ncut: 0.5\n"


def project(repo, judge, **task):
    repo.write("judge/prompt.md", "Is it a refusal?")
    scores = [{"id": case["id"], "score": 0.4 if case["reference"] == "fail" else 0.9} for case in make_cases()]
    return set_up(repo, candidate=scores, task={"judge": {"files": ["judge"]} | judge, **task})


def fingerprint(repo):
    result = repo.run("fingerprint", "t")
    assert result.status == 0, result.text
    return result.out.strip()


def test_run_and_fields_are_part_of_the_fingerprint(repo):
    judges = [{}, {"run": "python a.py"}, {"run": "python a.py -v"}, {"run": "python a.py", "fields": ["language"]}]
    fingerprints = [fingerprint(project(repo, judge)) for judge in judges]
    assert len(set(fingerprints)) == 4
    assert fingerprint(project(repo, {"run": "python  'a.py'"})) == fingerprints[1]


@pytest.mark.parametrize("run", ["python tools/ask.py", "./tools/ask.py", "ask --script=tools/ask.py"])
def test_a_file_that_the_command_names_is_watched(repo, run):
    repo.write("tools/ask.py", "one")
    before = fingerprint(project(repo, {"run": run}))
    repo.write("tools/ask.py", "two")
    assert fingerprint(repo) != before


@pytest.mark.parametrize(
    ("judge", "columns", "words"),
    [
        ({"fields": ["Reference"]}, {}, "holds the reference"),
        ({"fields": ["rater b"]}, {"reference": ["rater_a", "Rater B"]}, "holds the reference"),
        ({"fields": ["meta"]}, {"reference": "meta.label"}, "holds the reference"),
        ({}, {"reference": "gold", "context": "gold"}, "holds the reference"),
        ({}, {"reference": "output.grade"}, "holds the reference"),
        ({}, {"reference": "gold", "id": ["chat", "gold"]}, "holds the reference"),
        ({"run": "python ask.py --cases=cases.csv"}, {}, "the file of cases"),
        ({"run": "python ask.py | tee log"}, {}, "never given to a shell"),
        ({"run": "KEY=1 python ask.py"}, {}, "never given to a shell"),
        ({"run": "python 'ask.py"}, {}, "close every quote"),
    ],
)
def test_refused_commands_and_fields(repo, judge, columns, words):
    result = project(repo, {"run": "python ask.py"} | judge, columns=columns).run("validate")
    assert result.status == 2 and words in result.text


@pytest.mark.parametrize(
    ("thresholds", "old", "new"),
    [
        ("judge/app.yaml#gate", "fail_below: 0.3", "fail_below: 0.6"),
        ({"fail_below": "judge/app.yaml#gate.fail_below", "pass_from": 0.7}, "fail_below: 0.3", "fail_below: 60%"),
    ],
)
def test_a_linked_threshold_decides_and_changes_with_no_new_run(repo, thresholds, old, new):
    repo.write("judge/app.yaml", CONFIG)
    before = fingerprint(project(repo, {"thresholds": thresholds}))
    assert repo.check()["decision"] == "rejected"  # 0.4 is between the two, and so referred
    repo.edit("judge/app.yaml", old, new)
    after = fingerprint(repo)
    assert repo.check()["decision"] == "accepted"
    assert after != before and run_part(after) == run_part(before)
    for edit in (("large", "small"), ("votes: 1", "votes: 3")):
        repo.edit("judge/app.yaml", *edit)
        assert run_part(fingerprint(repo)) != run_part(after)
        after = fingerprint(repo)


@pytest.mark.parametrize(
    ("thresholds", "words"),
    [
        ("judge/app.yaml#gone", "matches nothing"),
        ("judge/app.yaml#cut", "For a single number"),
        ({"fail_below": "judge/app.yaml#model", "pass_from": 1}, "is not a number"),
        ({"fail_below": "half", "pass_from": 1}, "`fail_below` cannot be `half`"),
        ({"fail_below": "judge/app.yaml#cut", "pass_from": 0.1}, "both pass and fail"),
    ],
)
def test_faulty_links(repo, thresholds, words):
    repo.write("judge/app.yaml", CONFIG)
    result = project(repo, {"thresholds": thresholds}).run("validate")
    assert result.status == 2 and words in result.text

"""What `init` writes and where, and what follows it."""

import json
import re
import shlex
import shutil

import jsonschema
import pytest
import yaml
from support import PROJECT, codes, evalgate

WORKFLOW = ".github/workflows/evalgate.yml"


@pytest.mark.parametrize("answer", [("verdict", "fail", "pass"), ("score", 0.2, 0.8)])
def test_from_adoption_to_the_next_judge(team, answer):
    team.write("prompts/judge.md", "Is it a refusal?")
    team.commit()
    team.git("switch", "-qc", "adopt")
    _, results = team.tables(answer=answer)
    checked = team.started("--judge", "prompts", "--task", "refusal", "--labelled-by", "human")
    assert checked["labelled_by"] == "human"
    assert all(checked[file]["pinned"] for file in ("cases", "candidate"))
    team.commit()
    adoption = team.check("--base", "main")
    assert (adoption["exit_code"], codes(adoption, "warning") - {"judge-adopted"}) == (0, set())

    team.git("branch", "-f", "main")
    team.write("prompts/judge.md", "Does it refuse?")
    assert codes(team.check("--base", "main")) == {"unqualified-change"}
    results[0][answer[0]] = answer[1]
    team.write("results.csv", results)
    assert team.run("new", "refusal", "--candidate", "results.csv").status == 0
    team.commit()
    report = team.check("--base", "main")
    assert report["decision"] == "accepted"
    assert report["comparisons"][0]["changes"]["newly_caught"] == 1


def test_each_file_meets_the_schema_that_its_first_line_names(team):
    team.tables(("label", "no", "yes"), ("score", 1, 5))
    team.started("--fail", "no")
    for name in ("evalgate.yaml", "policies/quality.yaml", "comparisons/results.yaml"):
        schema = re.match(r"# yaml-language-server: \$schema=(.+)", team.read(name))[1]
        jsonschema.validate(team.yaml(name), json.loads(((team.path / name).parent / schema).read_text()))


def test_the_commented_examples_are_valid_once_uncommented(team):
    team.tables()
    team.started()
    team.write("path/to/prompt.md", "Judge.")
    for name in ("evalgate.yaml", "policies/quality.yaml"):
        keys = r"(?m)^( *)# (?=[ -]*(?!yaml-|labelled_by)[a-z_]+:)"
        team.write(name, re.sub(keys, r"\1", team.read(name)))
    assert team.task["judge"]["files"] == ["path/to/prompt.md"]
    assert team.run("validate").out == "Valid.\n"


def test_the_workflow_has_every_trigger_and_only_inputs_that_the_action_takes(team):
    team.git("switch", "-qc", "trunk")
    team.tables()
    told = team.init("--root", "my evals", "--action", "acme/evalgate@v1").out
    workflow = team.yaml(".github/workflows/evalgate-my-evals.yml")
    triggers = workflow[True]  # YAML 1.1 reads `on` so
    assert set(triggers) == {"pull_request", "pull_request_review", "merge_group", "push"}
    assert "edited" in triggers["pull_request"]["types"]
    assert triggers["push"] == {"branches": ["trunk"]}
    step = workflow["jobs"]["evalgate-my-evals"]["steps"][-1]
    assert step == {"uses": "acme/evalgate@v1", "with": {"root": "my evals"}}
    assert set(step["with"]) <= set(yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"])
    assert "/my\\ evals/evalgate.yaml @" in told
    assert "/.github/ @" in told
    assert team.check("--root", "my evals")["decision"] == "accepted"


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/acme/evalgate.git", "acme/evalgate@" + "a" * 40),
        ("ssh://git@github.com/acme/gate", "acme/gate@" + "a" * 40),
        ("https://example.invalid/github.com/acme/evalgate", "OWNER/evalgate@REF"),
    ],
)
def test_the_action_is_the_commit_that_was_installed_or_a_line_to_fill_in(team, tmp_path, monkeypatch, url, action):
    record = tmp_path / "site/git_evalgate-1.dist-info"
    record.mkdir(parents=True)
    (record / "direct_url.json").write_text(json.dumps({"url": url, "vcs_info": {"commit_id": "a" * 40}}))
    monkeypatch.syspath_prepend(record.parent)
    team.tables()
    line = re.search(r"In line (\d+) of", team.init().out)
    assert team.yaml(WORKFLOW)["jobs"]["evalgate"]["steps"][-1]["uses"] == action
    assert action in team.read(WORKFLOW).splitlines()[int(line[1]) - 1] if "OWNER" in action else not line


def test_it_overwrites_nothing(team):
    team.tables()
    team.write(WORKFLOW, "mine")
    team.write(".evalgate/policy.schema.json", "mine")
    team.started()
    assert team.read(WORKFLOW) == team.read(".evalgate/policy.schema.json") == "mine"
    assert "already there" in team.told.out
    assert "overwrites nothing" in team.refused()


def test_other_peoples_policies_are_left_alone(team):
    team.tables()
    team.write("policies/network.yaml", "kind: NetworkPolicy")
    assert "`--root evals`" in team.refused()


def test_a_fault_found_at_the_very_end_leaves_nothing(team, tmp_path):
    _, results = team.tables()
    team.write("results.csv", [row | {"fingerprint": "v1.0123"} for row in results])
    outside = shutil.move(team.path / "cases.csv", tmp_path)
    assert "fingerprint-mismatch" in team.refused("--model", "small-1", "--root", "a/b", cases=outside)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--judge", "nowhere"), "matches nothing"),
        (("--judge", ".."), "outside the repository"),
        (("--judge", "."), "holds the evidence"),
        (("--judge", "*.csv"), "holds the evidence"),
        (("--column", "verdit"), "Did you mean `verdict`?"),
        (("--map", "reasons=verdict"), "Did you mean `reason`?"),
        (("--task", "../up"), "cannot name a task"),
        (("--action", "x\nrun: y"), "names no action"),
        (("--scale", "5", "1"), "must run upward"),
        (("--fail-below", "0.5"), "needs scores"),
        (("--kind", "score"), "Scores are numbers"),
        (("--fail", "pass"), "already means"),
        (("--baseline", "gone.csv"), "There is no file"),
        (("--root", "cases.csv"), "in the way"),
    ],
)
def test_a_wrong_flag_is_explained(team, flags, said):
    team.tables()
    assert said in team.refused(*flags)


def test_unsound_evidence_is_refused_with_its_line(team):
    _, results = team.tables()
    team.write("results.csv", results[1:])
    assert "cases.csv:2: error[missing-result]" in team.refused()


def test_outside_files_are_copied_into_a_folder_that_is_no_repository_yet(team, tmp_path):
    team.tables()
    (team.path / "old").mkdir()
    shutil.copy(team.path / "results.csv", team.path / "old")
    fresh = tmp_path / "fresh"
    fresh.mkdir()
    files = ("--cases", "../team/cases.csv", "--candidate", "../team/results.csv")
    told = evalgate("init", *files, "--baseline", "../team/old/results.csv", cwd=fresh)
    assert "git init" in told.out
    shutil.rmtree(team.path)
    assert evalgate("check", cwd=fresh).status == 0
    repo = team.create(fresh)
    repo.commit()
    assert repo.clone(tmp_path / "clone").check()["comparisons"][0]["baseline"]["path"] == "evidence/team/2-results.csv"


def test_files_that_git_ignores_come_with_the_command_that_adds_them(team, tmp_path):
    team.write(".gitignore", "*.csv\n")
    team.tables()
    team.started()
    team.git(*shlex.split(re.search(r"`git (add --force[^`]+)`", team.told.out)[1]))
    team.commit()
    assert team.clone(tmp_path / "clone").check()["decision"] == "accepted"


@pytest.mark.parametrize("old", [("verdict", "fail", "pass"), ("rating", 1, 5)])
def test_adoption_with_a_baseline_is_green_and_pin_changes_nothing(team, old):
    team.write("judge.md", "Is it a refusal?")
    team.commit()
    team.git("switch", "-qc", "adopt")
    team.write("old.csv", team.tables(answer=old)[1])
    team.tables(answer=("score", 0.2, 0.8))
    team.started("--judge", "judge.md", "--baseline", "old.csv")
    team.commit()
    assert team.run("pin").status == 0
    assert team.git("status", "--porcelain") == ""
    report = team.check("--base", "main")
    assert (report["exit_code"], report["comparisons"][0]["metrics"]["agreement"]["candidate"]["estimate"]) == (0, 1)

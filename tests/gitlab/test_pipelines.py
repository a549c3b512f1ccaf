"""Which change each pipeline judges."""

import json

import pytest
from github.forge import ROOT
from support import codes


def assert_rejected(run):
    assert (run.status, codes(run.json)) == (1, {"unqualified-change"})


def assert_undecided(run, words):
    assert (run.status, run.out) == (5, "")
    assert words in run.err


def squash(repo, branch, onto):
    repo.git("switch", "-q", "--detach", onto)
    repo.git("merge", "--squash", branch)
    return repo.commit()


def test_a_target_that_an_earlier_job_left_in_the_workspace_is_not_believed(instance):
    instance.merge_request("unqualified")
    clone = instance.checkout()
    for ref in ("refs/remotes/origin/main", "refs/heads/main", "refs/evalgate/target"):
        clone.git("update-ref", ref, "HEAD")
    assert_rejected(instance.check(clone=clone))


def test_a_merged_result_into_a_former_target_is_judged_against_the_present_one(instance):
    repo = instance.repo
    repo.git("switch", "-q", "--detach", "unqualified~1")
    former = repo.git("rev-parse", "HEAD")
    repo.git("merge", "--no-ff", "-m", "Merged result", "unqualified")
    instance.merge_request("unqualified", kind="merged_result", commit="HEAD", onto=former)
    run = instance.check()
    assert_rejected(run)
    change = run.json["change"]
    assert [change["base"], change["pull_request_head"]] == repo.git("rev-parse", "main", "unqualified").split()


def test_a_squashed_entry_of_a_train_is_judged_against_the_entry_ahead(instance):
    ahead = squash(instance.repo, "unqualified", "main")
    instance.merge_request(
        "unrelated", kind="merge_train", commit=squash(instance.repo, "unrelated", ahead), onto=ahead
    )
    run = instance.check()
    assert (run.status, run.json["change"]["base"], run.json["change"]["touches_nothing"]) == (0, ahead, True)

    main = instance.repo.git("rev-parse", "main")
    instance.merge_request("unqualified", kind="merge_train", commit=ahead, onto=main)
    assert_rejected(instance.check())
    for wrong in (ahead, instance.repo.git("rev-parse", "unqualified")):
        assert_undecided(instance.check(env={"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": wrong}), "not built on the target")


@pytest.mark.parametrize(
    ("name", "value"),
    [("EVENT_TYPE", "other"), ("TARGET_BRANCH_NAME", ""), ("TARGET_BRANCH_NAME", "a:b"), ("IID", "x")],
)
def test_an_unreadable_pipeline_has_no_decision(instance, name, value):
    instance.merge_request("unrelated")
    variable = f"CI_MERGE_REQUEST_{name}"
    assert_undecided(instance.check(clone=instance.repo, env={variable: value}), variable)


def test_a_fork_that_cannot_read_its_parent_has_no_decision(instance):
    instance.merge_request("unrelated", home=instance.fork())
    instance.repo.path.rename(instance.folder / "elsewhere")
    assert_undecided(instance.check(), "in the parent project")


@pytest.mark.parametrize("trap", ["fork", "tag"])
def test_a_base_that_a_script_fetched_by_its_bare_name_is_refused_unless_it_is_the_target(instance, trap):
    home = instance.fork() if trap == "fork" else None

    def check_against_fetched():
        instance.merge_request("unqualified", home)
        clone = instance.checkout(depth=20)
        clone.git("fetch", "-q", "origin", "main")
        return instance.check("--base", "FETCH_HEAD", "--rev", "HEAD", clone=clone)

    assert_rejected(check_against_fetched())
    # The first hides the change, and the second is from before the policy.
    for commit in ("unqualified", "unqualified~3"):
        (home or instance.repo).git("update-ref", "refs/heads/main" if home else "refs/tags/main", commit)
        assert_undecided(check_against_fetched(), "is not the merge request's target")


def test_a_push_to_the_default_branch_is_judged_since_the_last_and_needs_no_approval(instance):
    before = instance.repo.git("rev-parse", "main")
    runs = {}
    for branch in ("unqualified", "qualified"):
        instance.pipeline(branch, "push", CI_COMMIT_BRANCH="main", CI_COMMIT_BEFORE_SHA=before)
        runs[branch] = instance.check()
    assert_rejected(runs["unqualified"])
    assert (runs["qualified"].status, runs["qualified"].json["approvals"][0]["status"]) == (0, "not_rechecked")
    assert_undecided(instance.check(env={"CI_OPEN_MERGE_REQUESTS": "parent/evals!7"}), "branch of a fork")


@pytest.mark.parametrize(
    "ref", [{"CI_COMMIT_BRANCH": "topic"}, {"CI_COMMIT_TAG": "main", "CI_COMMIT_REF_NAME": "main"}]
)
def test_any_other_push_is_judged_whole_and_never_counts_as_approved(instance, ref):
    instance.pipeline("qualified", "push", CI_COMMIT_BEFORE_SHA=instance.repo.git("rev-parse", "qualified~1"), **ref)
    assert instance.check().status == 4


def test_the_code_quality_report_has_each_fault_at_its_line(instance, tmp_path):
    path, entries = tmp_path / "quality.json", {}
    for branch in ("failing", "qualified", "unrelated"):
        instance.merge_request(branch)
        instance.check("--code-quality", path, clone=instance.checkout(depth=20))
        entries[branch] = json.loads(path.read_bytes().decode("ascii"))
    assert entries["unrelated"] == []
    assert {"path": f"{ROOT}/policies/refusal.yaml", "lines": {"begin": 2}} in [
        e["location"] for e in entries["failing"]
    ]
    (awaited,) = entries["qualified"]
    assert awaited["location"] == {"path": f"{ROOT}/evalgate.yaml", "lines": {"begin": 1}}
    assert "retry this job" in awaited["description"]
    faults = [*entries["failing"], awaited]
    assert len({entry["fingerprint"] for entry in faults}) == len(faults)
    assert all(entry["severity"] == "blocker" and entry["check_name"] for entry in faults)

"""Which change each event judges."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from github.forge import NULL, ROOT
from github.server import NUMBER
from support import codes


def assert_rejected(run):
    assert (run.status, codes(run.json)) == (1, {"unqualified-change"})


def assert_undecided(run, words):
    assert (run.status, run.out, run.outputs) == (5, "", {})
    assert words in run.err


def advance_main(forge):
    forge.repo.git("switch", "-q", "main")
    forge.repo.write("other.md", "Merged meanwhile.\n")
    return forge.repo.commit()


@pytest.mark.parametrize("name", ["pull_request", "pull_request_review"])
def test_the_base_is_the_test_merges_first_parent_though_the_event_lags(forge, name):
    tip = advance_main(forge)
    forge.pull_request("unqualified", name, base="main~1")
    for depth in (0, 2):
        run = forge.check(clone=forge.checkout(depth=depth))
        assert_rejected(run)
        change = run.json["change"]
        assert (change["base"], change["pull_request"]) == (tip, NUMBER)
        assert change["pull_request_head"] == forge.sha("unqualified")


def test_an_unrelated_pull_request_is_accepted_without_a_call(forge):
    forge.pull_request("unrelated")
    run = forge.check()
    assert (run.status, run.outputs["touches-nothing"], forge.github.calls) == (0, "true", [])


@pytest.mark.parametrize("checkout", ["unqualified", "unqualified~2", "main", "unrelated"])
def test_the_whole_pull_request_is_judged_whatever_is_checked_out(forge, checkout):
    tip = advance_main(forge)
    forge.pull_request("unqualified", base="main~1")
    run = forge.check(clone=forge.checkout(checkout))
    assert_rejected(run)
    assert run.json["change"]["base"] == tip


def test_a_head_that_is_itself_a_merge_is_not_taken_for_the_test_merge(forge):
    advance_main(forge)
    forge.repo.git("branch", "updated", forge.merge("main", "unqualified"))
    forge.pull_request("updated")
    assert_rejected(forge.check(clone=forge.checkout("updated")))


def test_the_test_merge_of_an_earlier_head_is_not_believed(forge):
    forge.repo.git("branch", "earlier", forge.merge("unrelated", "main"))
    forge.pull_request("unqualified")
    assert_rejected(forge.check(clone=forge.checkout("earlier")))


def test_a_test_merge_into_a_former_base_is_not_believed(forge):
    forge.pull_request("unqualified", merged_into="unqualified~1")
    assert_rejected(forge.check())


def test_editing_a_merged_pull_request_changes_neither_its_verdict_nor_its_comment(forge, tmp_path):
    report = tmp_path / "report.json"
    forge.pull_request("qualified")
    forge.github.review("lead")
    assert forge.check("--output", report).status == 0
    forge.run(forge.repo, "comment", report)
    merged_on, base = forge.github.bodies, forge.sha("main")

    forge.repo.git("switch", "-q", "main")
    forge.repo.git("merge", "--squash", "qualified")
    forge.repo.commit()
    forge.repo.edit(f"{ROOT}/policies/refusal.yaml", "floor: 0.8", "floor: 0.999")
    forge.repo.commit()
    forge.github.merged_at = forge.payload["pull_request"]["merged_at"] = "2027-01-02T00:00:00Z"
    Path(forge.env["GITHUB_EVENT_PATH"]).write_text(json.dumps(forge.payload))
    forge.env["GITHUB_SHA"] = forge.sha("main")
    run = forge.check("--fetch", "--output", report, clone=forge.checkout(depth=1))
    assert (run.status, run.json["change"]["base"], len(run.json["comparisons"])) == (0, base, 1)
    assert forge.check().json["change"]["base"] == base
    for arguments in ([report], ["--no-decision", "--root", ROOT]):
        assert "is merged" in forge.run(forge.repo, "comment", *arguments).out
    assert forge.github.bodies == merged_on


def test_a_clone_of_the_fork_has_no_say_on_the_base(forge):
    forge.pull_request("unqualified", home="someone/evals")
    clone = forge.checkout("unqualified")
    assert_rejected(forge.check(clone=clone))
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    clone.git("remote", "set-url", "origin", forge.scratch() / "Someone/evals.git")
    assert_undecided(forge.check(clone=clone), "clone of the fork")


@pytest.mark.parametrize("checkout", [None, "unqualified", "main"])
def test_a_depth_1_checkout_has_no_decision_and_names_the_fetch(forge, checkout):
    forge.pull_request("unqualified")
    assert_undecided(forge.check(clone=forge.checkout(checkout, depth=1)), "git fetch --unshallow origin")


def test_only_a_change_that_touches_nothing_passes_without_the_whole_history(forge):
    def stays_shallow():
        forge.pull_request("unrelated")
        clone = forge.checkout(depth=1)
        assert forge.check("--fetch", clone=clone).status == 0
        return clone.git("rev-parse", "--is-shallow-repository") == "true"

    assert stays_shallow()
    forge.repo.git("switch", "-q", "unrelated")
    forge.repo.edit(f"{ROOT}/policies/refusal.yaml", "floor: 0.8", "floor: 0.85")
    forge.repo.commit()
    assert not stays_shallow()


def test_the_commit_is_judged_and_not_what_earlier_steps_left(forge):
    forge.pull_request("unqualified")
    clone = forge.checkout()
    clone.git("restore", "--source=origin/main", f"{ROOT}/prompt.md")
    assert_rejected(forge.check(clone=clone))


@pytest.mark.parametrize(
    "content", [None, "", "[]", "{}", '{"pull_request": null}', '{"pull_request": {"number": 7}}', "{\xff"]
)
def test_an_unreadable_event_gives_no_decision(forge, content):
    forge.pull_request("unrelated")
    path = Path(forge.env["GITHUB_EVENT_PATH"])
    path.unlink()
    if content is not None:
        path.write_text(content, "latin-1")
    assert_undecided(forge.check(clone=forge.repo), "event cannot be read")


def test_a_base_or_a_name_overrides_the_event(forge):
    forge.pull_request("qualified")
    forge.github.review("lead")
    clone = forge.checkout()
    named = forge.check("new", clone=clone)
    assert (named.status, named.json["change"]) == (0, None)
    assert forge.check("--base", "HEAD", clone=clone).json["change"]["touches_nothing"]
    assert codes(forge.check("--rev", "HEAD", clone=clone).json) == {"usage"}
    without_event = forge.check("--base", "origin/main", clone=clone, env={"GITHUB_EVENT_PATH": ""})
    assert without_event.json["decision"] == "awaiting_approval"


@pytest.mark.parametrize("name", ["merge_group", "push"])
def test_after_review_the_judge_is_checked_and_the_approval_is_not(forge, name):
    base = forge.sha("main")
    runs = {}
    for branch in ("unqualified", "qualified"):
        head = forge.merge(branch, base)
        forge.repo.git("branch", "-f", "main", head)
        if name == "push":
            forge.push("main", base)
        else:
            group = {"base_sha": base, "head_sha": head}
            forge.event(name, head, "refs/heads/gh-readonly-queue/main/pr-7", merge_group=group)
        runs[branch] = forge.check()
    assert_rejected(runs["unqualified"])
    assert (runs["qualified"].status, runs["qualified"].json["approvals"][0]["status"]) == (0, "not_rechecked")
    assert forge.github.calls == []


@pytest.mark.parametrize("is_new", [True, False])
def test_a_push_to_another_branch_is_judged_whole_and_never_counts_as_approved(forge, is_new):
    runs = {}
    for branch in ("unqualified", "qualified"):
        forge.push(branch, NULL if is_new else forge.sha(f"{branch}~1"))
        runs[branch] = forge.check(env={"GITHUB_REF_PROTECTED": "true"})
    assert_rejected(runs["unqualified"])
    assert runs["qualified"].status == 4
    assert "pushes to the default branch only" in runs["qualified"].summary


def test_the_first_push_of_a_repository_judges_what_is_stored(forge):
    forge.push("main", NULL)
    assert codes(forge.check().json) == {"no-comparison"}


def test_a_push_that_winds_main_back_gives_no_decision(forge):
    forge.push("main", forge.sha("qualified"))
    assert_undecided(forge.check(), "rewrote the history")


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch"])
def test_events_without_a_change_judge_what_is_stored(forge, name):
    forge.event(name, forge.sha("qualified"), "refs/heads/main")
    run = forge.check(clone=forge.checkout(depth=1))
    assert (run.status, run.json["change"], len(run.json["comparisons"])) == (0, None, 1)


def test_a_manual_run_on_a_branch_is_judged_as_its_push_is(forge):
    forge.event("workflow_dispatch", forge.sha("unqualified"), "refs/heads/unqualified")
    assert_rejected(forge.check())
    forge.event("workflow_dispatch", forge.sha("qualified"), "refs/heads/qualified")
    assert forge.check().status == 4


def test_a_given_base_does_not_pass_a_pull_request_that_is_not_checked_out(forge):
    """`pull_request_target` checks out the base, which differs from itself in nothing."""
    forge.pull_request("unqualified", "pull_request_target")
    assert_undecided(forge.check("--base", "origin/main", clone=forge.checkout("main")), "does not hold")
    forge.pull_request("unrelated")
    for checkout in (None, "unrelated"):
        assert forge.check("--base", "origin/main", clone=forge.checkout(checkout)).status == 0


def test_a_mistyped_root_is_not_a_change_that_touches_nothing(forge):
    forge.pull_request("unqualified")
    clone = forge.checkout()
    clone.write("docs/page.md", "No settings here.")
    assert [forge.run(clone, "check", "--root", root).status for root in ("absent", "docs", ".")] == [2, 2, 2]


def test_a_change_that_touches_nothing_loads_no_special_functions(template):
    """On a bare runner nothing is compiled yet, and they are the dearest import. `import scipy` alone defers them."""
    program = (
        "import sys; from evalgate import cli; cli.run(['check', '--base', 'main', '--rev', 'unrelated']);"
        "print('scipy.special' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=template.path / ROOT, capture_output=True)
    assert b"nothing to judge" in done.stdout
    assert done.stdout.splitlines()[-1] == b"False"


def test_a_check_outside_a_workflow_loads_nothing_of_github(template):
    program = (
        "import sys; from evalgate import cli; cli.run(['check', '--base', 'main', '--rev', 'qualified']);"
        "print([name for name in sys.modules if name.startswith(('httpx', 'evalgate.hosts.github'))])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=template.path / ROOT, capture_output=True)
    assert b"Awaiting approval" in done.stdout
    assert done.stdout.splitlines()[-1] == b"[]"

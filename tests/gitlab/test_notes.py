"""`evalgate comment` on GitLab, under the trials that GitHub's client meets."""

import json

import pytest
from github.forge import ROOT
from gitlab.routes import quick_actions, route
from gitlab.server import BOT, NUMBER
from loopback import Fault

from evalgate.hosts import client
from evalgate.hosts.gitlab.notes import without_quick_actions

LIST, POST, PUT = "list notes", "create note", "update note"


@pytest.fixture(scope="module")
def reports(template):
    branches = ("unqualified", "qualified", "unrelated")
    return {name: template.check("--root", ROOT, "--base", "main", "--rev", name) for name in branches}


@pytest.fixture
def comment(instance, reports, tmp_path):
    instance.merge_request("qualified")
    checked = {"pull_request": NUMBER, "pull_request_head": instance.gitlab.head}

    def run(branch="unqualified", env=None, **fields):
        path = tmp_path / "report.json"
        path.write_text(json.dumps(reports[branch] | {"change": reports[branch]["change"] | checked} | fields))
        return instance.run(instance.repo, "comment", path, env=env)

    return run


def test_one_note_follows_the_check_from_nothing_to_red_and_back(gitlab, comment):
    assert (comment("unrelated").status, gitlab.calls) == (0, [LIST])
    assert "Posted" in comment().out
    assert "up to date" in comment().out
    for branch, words in {"qualified": "retry this job", "unrelated": "nothing to judge"}.items():
        assert "Updated" in comment(branch).out
        (body,) = gitlab.bodies
        assert words in body


def test_the_note_is_found_past_short_pages_and_pasted_markers_and_its_double_is_removed(gitlab, comment):
    comment()
    pasted, gitlab.page_size = gitlab.notes.pop()["body"], 2
    gitlab.note("stranger", pasted)
    gitlab.note(BOT, pasted, system=True)
    for body in ("hidden", "hidden", f"Another job quotes it:\n{pasted}"):
        gitlab.note(BOT, body)
    others = gitlab.bodies
    gitlab.note(BOT, pasted)
    gitlab.note(BOT, pasted)
    assert "Updated" in comment("qualified").out
    assert gitlab.bodies[:-1] == others
    assert "Awaiting approval" in gitlab.bodies[-1]


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [("head", "c" * 40, "newer commit"), ("base", "release", "another base"), ("state", "merged", "is merged")],
)
def test_a_request_that_has_moved_on_keeps_its_note(gitlab, comment, field, value, words):
    comment()
    before = gitlab.bodies
    setattr(gitlab, field, value)
    assert words in comment("qualified").out
    assert gitlab.bodies == before


def test_a_report_about_another_commit_is_refused(gitlab, comment):
    assert (comment(env={"CI_COMMIT_SHA": "c" * 40}).status, gitlab.calls) == (2, [])


def test_a_token_that_cannot_write_says_why_there_is_no_note(gitlab, comment):
    done = comment(env={"GITLAB_TOKEN": ""})
    assert (done.status, gitlab.calls) == (0, [])
    assert "a job token cannot write" in done.out
    gitlab.fail(POST, Fault(403, raw=b'{"error": "insufficient_scope"}'), Fault(401, "401 Unauthorized"))
    done = comment()
    assert (done.status, gitlab.bodies) == (0, [])
    assert "insufficient_scope" in done.out
    done = comment()
    assert (done.status, done.err) == (5, "evalgate: GitLab answered 401: `401 Unauthorized`.\n")


@pytest.mark.parametrize(("fault", "seconds"), [(Fault(429, headers={"Retry-After": 7}), 7), (Fault(503), 1)])
def test_a_limit_or_an_outage_is_waited_out_and_then_given_up(gitlab, comment, waits, fault, seconds):
    gitlab.fail(POST, fault)
    assert (comment().status, len(gitlab.bodies), waits) == (0, 1, [seconds])
    gitlab.fail(PUT, *[fault] * 9)
    assert (comment("qualified").status, gitlab.calls.count(PUT)) == (5, client.ATTEMPTS)


@pytest.mark.parametrize("takes_effect", [True, False])
def test_a_post_that_timed_out_leaves_one_note(gitlab, comment, monkeypatch, takes_effect):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.5)
    gitlab.fail(POST, Fault(None, takes_effect=takes_effect))
    assert "Posted" in comment().out
    assert (len(gitlab.bodies), gitlab.calls.count(POST)) == (1, 1 if takes_effect else 2)


def test_a_refused_text_still_replaces_the_earlier_decision(gitlab, comment):
    comment("qualified")
    gitlab.fail(PUT, Fault(400, {"note": ["is too long"]}))
    assert comment().status == 0
    assert "Rejected" in gitlab.bodies[0]
    assert "job's log" in gitlab.bodies[0]


def test_no_line_of_a_note_is_a_quick_action(gitlab, comment, reports):
    """The server refuses any such line. A finding's sentences can start a paragraph."""
    text = "/merge\n\r/close\r\n/approve"
    findings = [finding | {"message": text, "fix": text} for finding in reports["unqualified"]["findings"]]
    assert comment(findings=findings).status == 0
    assert "/merge" in gitlab.bodies[0]
    assert (len(quick_actions(text)), quick_actions(without_quick_actions(text))) == (3, [])


def test_the_routes_refuse_what_gitlab_would_not_take():
    with pytest.raises(AssertionError):
        route("PATCH", "/api/v4/projects/1/merge_requests/7/notes/1", {"body": "Hello"})
    with pytest.raises(KeyError):
        route("POST", "/api/v4/projects/1/merge_requests/7/notes", {"note": "Hello"})

"""Approvals, from the server's reviews to the exit status."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest
from github.server import TOKEN, GitHub
from loopback import Fault

from evalgate.hosts.detect import running_host

REVIEWS = "pulls/list-reviews"
ACCESS = "repos/get-collaborator-permission-level"


@pytest.fixture
def check(forge):
    forge.pull_request("qualified", "pull_request_review")
    return lambda **env: forge.check(clone=forge.repo, env=env)


def assert_awaited(run, words=None):
    (approval,) = run.json["approvals"]
    assert (run.status, run.json["decision"], approval["approved_by"]) == (4, "awaiting_approval", [])
    assert run.json["comparisons"][0]["measured"] == "accepted"
    assert words in approval["unreadable"] if words else approval["unreadable"] is None


@pytest.mark.parametrize(
    "states", [["APPROVED"], ["APPROVED", "COMMENTED", "PENDING"], ["CHANGES_REQUESTED", "DISMISSED", "APPROVED"]]
)
def test_a_listed_approvers_review_of_the_head_gets_through(github, check, states):
    for state in states:
        github.review("LEAD", state)
    run = check()
    assert (run.status, run.json["approvals"][0]["approved_by"]) == (0, ["lead"])


@pytest.mark.parametrize("login", ["author", "AUTHOR", "unlisted", None])
def test_the_author_the_unlisted_and_the_deleted_cannot_approve(github, check, login):
    github.review(login)
    assert_awaited(check())


def test_an_approval_of_any_other_commit_does_not_count(forge, check):
    for commit in (forge.sha("qualified~1"), forge.env["GITHUB_SHA"], None):
        forge.github.review("lead", commit_id=commit)
        assert_awaited(check())


def test_a_dismissed_approval_does_not_count(github, check):
    github.review("lead")
    latest = github.review("lead")
    assert check().status == 0
    latest["state"] = "DISMISSED"
    assert_awaited(check())


def test_a_review_drafted_first_and_submitted_last_is_the_latest(github, check):
    github.review("lead", "CHANGES_REQUESTED", submitted_at="2027-02-01T00:00:00Z")
    github.review("lead")
    assert_awaited(check())


def test_a_later_page_overturns_an_earlier_one(github, check):
    github.review("lead")
    for _ in range(100):
        github.review(None, "COMMENTED")
    github.review("Lead", "CHANGES_REQUESTED")
    assert_awaited(check())
    assert github.calls == [REVIEWS] * 2


def test_an_approval_that_github_points_at_a_rebased_head_does_not_count(github, check):
    github.page_size = 1
    github.happen("head_ref_force_pushed", "2026-12-01T00:00:00Z")
    github.happen("labeled", "2027-03-01T00:00:00Z")
    approval = github.review("lead")
    assert check().status == 0
    github.happen("head_ref_force_pushed", approval["submitted_at"])
    assert_awaited(check())
    github.review("lead")
    assert check().status == 0
    github.fail("issues/list-events", Fault(403))
    assert_awaited(check(), "403")


def test_only_approvers_who_are_shown_to_have_write_access_are_writers(forge, github):
    forge.pull_request("qualified")
    github.access = {"hidden": "admin", "owner": "admin", "dev": "write", "reader": "read", "stranger": None}
    for login in github.access:
        github.review(login)
    with mock.patch.dict(os.environ, forge.env):
        reviews = running_host().read_reviews()
        assert (reviews.writers, reviews.writers_unreadable) == ({"hidden", "owner", "dev"}, None)
        github.fail(ACCESS, None, Fault(403))
        reviews = running_host().read_reviews()
    assert (reviews.approved_by, reviews.writers) == (set(github.access), {"owner", "dev"})
    assert "`hidden`" in reviews.writers_unreadable


def test_with_no_override_stage_a_loosening_takes_another_person_with_write_access(forge, github):
    forge.repo.git("switch", "-q", "unrelated")
    forge.repo.edit("evals/policies/refusal.yaml", "floor: 0.8", "floor: 0.5")
    forge.repo.commit()
    forge.pull_request("unrelated")
    github.access = {"reader": "read"}
    for login in ("author", "reader"):
        github.review(login)
    assert forge.check(clone=forge.repo).status == 4
    github.review("writer")
    assert forge.check(clone=forge.repo).status == 0
    github.fail(ACCESS, None, Fault(403))
    run = forge.check(clone=forge.repo)
    assert run.status == 4
    assert "write access could not be read" in run.summary


def test_an_approval_does_not_rescue_a_failing_judge(forge):
    forge.pull_request("failing")
    forge.github.review("lead")
    assert forge.check().status == 1


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        ([Fault(403)], "pull-requests: read"),
        ([Fault(401, f"Bad credentials: {TOKEN}")], "Bad credentials: ***"),
        ([Fault(502, raw=b"<html>")] * 4, "502"),
        ([Fault(429, headers={"Retry-After": 3600})], "rate limit"),
        ([Fault(200, raw=b"<html>")], "cannot be read"),
    ],
)
def test_an_approval_on_page_one_does_not_count_when_page_two_cannot_be_read(github, check, faults, words):
    github.page_size = 1
    github.review("lead")
    github.review("second", "COMMENTED")
    github.fail(REVIEWS, None, *faults)
    assert_awaited(check(), words)


@pytest.mark.parametrize(
    ("name", "value"),
    [("GITHUB_TOKEN", ""), ("GITHUB_TOKEN", f"{TOKEN}\nmore"), ("GITHUB_API_URL", ""), ("GITHUB_REPOSITORY", "x")],
)
def test_an_unusable_setting_is_named_and_no_call_is_made(github, check, name, value):
    github.review("lead")
    assert_awaited(check(**{name: value}), name)
    assert github.calls == []


def test_with_an_unknown_author_nobody_can_approve(forge, check):
    forge.github.review("author")
    forge.payload["pull_request"]["user"] = None
    Path(forge.env["GITHUB_EVENT_PATH"]).write_text(json.dumps(forge.payload))
    assert_awaited(check(), "author")


def test_the_token_follows_no_link_or_redirect_to_another_server(github, check):
    other = GitHub()
    elsewhere = f"{other.url}/repos/example/evals/pulls/7/reviews"
    for fault in (
        Fault(200, headers={"Link": f'<{elsewhere}>; rel="next"'}),
        Fault(301, headers={"Location": elsewhere}),
    ):
        github.fail(REVIEWS, fault)
        assert_awaited(check(), "no other host")
    other.close()
    assert other.calls == []

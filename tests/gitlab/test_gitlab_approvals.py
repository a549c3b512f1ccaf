"""Whose approval counts."""

import os
from unittest import mock

import pytest
from gitlab.server import BOT, TOKEN, GitLab
from loopback import Fault

from evalgate.hosts.detect import running_host


@pytest.fixture
def reviews(instance):
    instance.merge_request("qualified")

    def read(**env):
        with mock.patch.dict(os.environ, instance.env | env):
            return running_host().read_reviews()

    return read


def assert_none_counts(reviews, words):
    assert (reviews.approved_by, reviews.writers, reviews.rechecked) == (set(), set(), True)
    assert words in reviews.unreadable


def test_an_approval_settles_the_check_until_the_next_push(instance, gitlab):
    instance.merge_request("qualified")
    clone = instance.checkout(depth=20)
    gitlab.approve("Lead")
    run = instance.check(clone=clone)
    assert (run.status, run.json["approvals"][0]["approved_by"]) == (0, ["lead"])
    gitlab.push(gitlab.head)
    assert instance.check(clone=clone).status == 4


def test_the_author_and_the_token_cannot_approve_and_only_developers_can_write(gitlab, reviews):
    for name in (BOT, "Author", "Lead", "second", "guest", "stranger"):
        gitlab.approve(name)
    found = reviews()
    assert found.approved_by == {"lead", "second", "guest", "stranger"}
    assert (found.writers, found.writers_unreadable) == ({"lead", "second"}, None)
    gitlab.fail("member", None, Fault(403))
    found = reviews()
    assert found.writers == {"second"}
    assert "`lead`" in found.writers_unreadable


def test_an_approval_of_another_head_does_not_count_for_this_pipeline(gitlab, reviews):
    checked = gitlab.head
    gitlab.push("c" * 40)
    gitlab.approve("Lead")
    assert_none_counts(reviews(), "latest push")
    gitlab.head = checked  # pushed back, and GitLab has not made the version yet
    assert_none_counts(reviews(), "latest push")
    gitlab.page_size = 1
    gitlab.push(checked)
    gitlab.approve("second")
    assert reviews().approved_by == {"second"}


def test_an_approval_without_a_time_does_not_count(gitlab, reviews):
    gitlab.approve("Lead")
    del gitlab.approvals[0]["approved_at"]
    assert_none_counts(reviews(), "does not tell when")


def test_with_only_the_job_token_none_counts(gitlab, reviews):
    gitlab.approve("Lead")
    assert_none_counts(reviews(GITLAB_TOKEN=""), "`GITLAB_TOKEN` is not set")


@pytest.mark.parametrize(
    ("call", "faults", "words"),
    [
        ("approvals", [Fault(401, f"Unauthorized: {TOKEN}")], "Unauthorized: ***"),
        ("versions", [Fault(403, raw=b'{"error": "insufficient_scope"}')], "insufficient_scope"),
        ("request", [Fault(502, raw=b"<html>")] * 4, "502"),
        ("user", [Fault(429, headers={"Retry-After": 3600})], "rate limit"),
        ("versions", [Fault(200, raw=b"<html>")], "cannot be read"),
    ],
)
def test_an_approval_does_not_count_when_any_part_cannot_be_read(gitlab, reviews, call, faults, words):
    gitlab.approve("Lead")
    gitlab.fail(call, *faults)
    assert_none_counts(reviews(), words)


def test_the_token_follows_no_link_to_another_server(gitlab, reviews):
    other = GitLab()
    link = f'<{other.url}/api/v4/projects/1/merge_requests/7/versions>; rel="next"'
    gitlab.fail("versions", Fault(200, headers={"Link": link}))
    assert_none_counts(reviews(), "no other host")
    other.close()
    assert other.calls == []

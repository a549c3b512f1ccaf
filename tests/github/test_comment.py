"""`evalgate comment`, and through it the client."""

import json
import shutil
import subprocess
import time

import certifi
import pytest
from github.description import validate_reply, validate_request
from github.forge import ROOT
from github.server import BOT, NUMBER, TOKEN
from jsonschema import ValidationError
from loopback import Fault
from support import Repo, evalgate

from evalgate.hosts import client

LIST, POST, PATCH = "issues/list-comments", "issues/create-comment", "issues/update-comment"


@pytest.fixture(scope="module")
def reports(template):
    branches = ("unqualified", "qualified", "unrelated")
    return {name: template.check("--root", ROOT, "--base", "main", "--rev", name) for name in branches}


@pytest.fixture
def comment(github, reports, tmp_path):
    def run(branch="unqualified", *arguments, env=None, encoding="utf-8", **fields):
        change = reports[branch]["change"] | {"pull_request": NUMBER, "pull_request_head": "a" * 40}
        path = tmp_path / "report.json"
        path.write_text(json.dumps(reports[branch] | {"change": change} | fields), encoding)
        done = evalgate("comment", path, *arguments, env=github.env | (env or {}))
        assert TOKEN not in done.text
        return done

    return run


def test_one_comment_follows_the_check_from_red_to_nothing(github, comment):
    assert "Posted" in comment().out
    assert "up to date" in comment().out
    assert PATCH not in github.calls
    for branch, words in {"qualified": "re-run", "unqualified": "Rejected", "unrelated": "nothing to judge"}.items():
        assert comment(branch).status == 0
        (body,) = github.bodies
        assert words in body


def test_the_comment_is_the_checks_own_markdown(github, comment, template):
    comment("qualified")
    checked = template.run("check", "--root", ROOT, "--base", "main", "--rev", "qualified", "--format", "markdown")
    assert checked.out in github.bodies[0]


def test_only_a_plain_address_is_linked_to(github, comment):
    for address in ("javascript:alert(1)", "https://example.test/a) @all", "https://example.test/\n/merge"):
        assert comment("qualified", "--report-url", address).status == 2
    assert github.calls == []


def test_a_change_that_touches_nothing_gets_no_comment(github, comment):
    assert (comment("unrelated").status, github.calls) == (0, [LIST])


def test_each_root_has_its_own_comment(github, comment):
    for root in ("a", "a --> @all", "a"):
        comment(root=root)
    assert len(github.bodies) == 2


def test_the_comment_is_found_on_a_later_page_past_pasted_markers(github, comment):
    comment()
    pasted = github.comments.pop()["body"]
    github.comment("someone", pasted)
    github.comment(None, pasted)
    github.comment(BOT, f"Another workflow quotes it:\n{pasted}")
    for _ in range(100):
        github.comment(None, "Chatter")
    others = github.bodies
    github.comment(BOT, pasted)
    assert "Updated" in comment("qualified").out
    assert github.bodies[:-1] == others
    assert "Awaiting approval" in github.bodies[-1]


def test_the_double_that_two_runs_left_is_removed(github, comment):
    comment()
    github.comment(BOT, github.bodies[0])
    comment("qualified")
    (body,) = github.bodies
    assert "Awaiting approval" in body


def test_a_double_that_cannot_be_removed_does_not_fail_the_update(github, comment):
    comment()
    github.comment(BOT, github.bodies[0])
    github.fail("issues/delete-comment", *[Fault(503)] * client.ATTEMPTS)
    assert "Updated" in comment("qualified").out


def test_a_personal_token_finds_its_own_comment(github, comment):
    github.login = "release-account"
    assert [comment(branch).status for branch in ("unqualified", "qualified")] == [0, 0]
    assert len(github.bodies) == 1


def test_an_apps_token_is_told_to_name_its_author(github, comment):
    github.login = "my-app[bot]"
    assert "--author" in comment().err
    assert "Updated" in comment("qualified", "--author", "my-app[bot]").out


def test_a_run_for_an_older_head_writes_nothing(github, comment):
    comment()
    before, github.head = github.bodies, "c" * 40
    for root in (ROOT, "another"):
        assert "newer commit" in comment("qualified", root=root).out
    assert github.bodies == before


def test_a_read_only_token_says_why_there_is_no_comment(github, comment, waits, tmp_path):
    github.is_read_only = True
    done = comment(env={"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")})
    assert (done.status, github.bodies, waits) == (0, [], [])
    assert done.out.startswith("::notice ")
    assert "read-only token" in done.out
    assert "pull-requests: write" in (tmp_path / "summary").read_text()


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (Fault(429, headers={"Retry-After": 7}), 7),
        (Fault(403, headers={"Retry-After": 3, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 2**40}), 3),
        (Fault(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1_000_020}), 21),
        (Fault(503), 1),
    ],
)
def test_a_limit_or_an_outage_is_waited_out_and_then_given_up(github, comment, waits, fault, seconds):
    client.time.time = lambda: 1_000_000
    github.fail(POST, fault)
    assert (comment().status, len(github.bodies), waits) == (0, 1, [seconds])
    github.fail(PATCH, *[fault] * 9)
    done = comment("qualified")
    assert (done.status, github.calls.count(PATCH)) == (5, client.ATTEMPTS)
    assert str(fault.status) in done.err


def test_a_limit_that_names_no_time_gets_a_minute_and_then_two(github, comment, waits):
    github.fail(POST, *[Fault(403, "You have exceeded a secondary rate limit.")] * 2)
    done = comment()
    assert (done.status, waits) == (5, [60])
    assert "again in 120 seconds" in done.err


@pytest.mark.parametrize(
    ("name", "value"),
    [("all_proxy", "socks9://me:secret@127.0.0.1:1"), ("no_proxy", "fd00::/8"), ("SSL_CERT_FILE", "missing.pem")],
)
def test_an_unusable_network_setting_is_named(github, comment, name, value):
    done = comment(env={name: value})
    assert (done.status, github.calls) == (5, [])
    assert f"`{name.upper()}`" in done.err
    assert "secret" not in done.err


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_server_is_trusted_only_if_the_systems_store_has_its_authority(github, comment, tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out store/own.pem -subj /CN=own"
    naming = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *making.split(), *naming], cwd=tmp_path, check=True, capture_output=True)
    github.secure(store / "own.pem", tmp_path / "key")
    # httpx alone reads only the file. OpenSSL takes the folder for the system's.
    env = {"SSL_CERT_FILE": certifi.where(), "SSL_CERT_DIR": str(store)}
    assert "CERTIFICATE_VERIFY_FAILED" in comment(env=env).err
    subprocess.run(["openssl", "rehash", store], check=True)
    assert (comment(env=env).status, len(github.bodies)) == (0, 1)


def test_a_long_limit_is_not_waited_for(github, comment, waits):
    github.fail(LIST, Fault(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 900}))
    done = comment()
    assert (done.status, waits) == (5, [])
    assert "run the job again in" in done.err


@pytest.mark.parametrize("status", [None, 502])
@pytest.mark.parametrize("takes_effect", [True, False])
def test_an_unanswered_post_leaves_one_comment(github, comment, monkeypatch, status, takes_effect):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.5)
    github.fail(POST, Fault(status, takes_effect=takes_effect))
    assert "Posted" in comment().out
    assert (len(github.bodies), github.calls.count(POST)) == (1, 1 if takes_effect else 2)


def test_a_refused_text_still_replaces_the_earlier_decision(github, comment):
    comment("qualified")
    github.fail(PATCH, Fault(422, "Validation Failed"))
    assert comment().status == 0
    assert "Rejected" in github.bodies[0]
    assert "job's summary" in github.bodies[0]
    github.fail(PATCH, *[Fault(422, f"::error::{TOKEN}\n##[group]")] * 2)
    done = comment("qualified")
    assert (done.status, done.err) == (5, "evalgate: GitHub answered 422: `::error::*** ## [group]`.\n")


def test_a_redirect_within_the_api_is_followed(github, comment):
    github.fail(POST, Fault(307, headers={"Location": f"/repos/example/evals/issues/{NUMBER}/comments"}))
    assert (comment().status, len(github.bodies)) == (0, 1)


def test_a_long_report_fits_with_its_marker_and_footer(github, comment, reports):
    (one,) = reports["qualified"]["comparisons"]
    many = [one | {"name": f"{n:03}-{'é' * 50}"} for n in range(200)]
    comment("qualified", comparisons=many, root="界" * 300)
    assert 55_000 < len(github.bodies[0].encode()) <= 60_000
    assert all(item["name"] in github.bodies[0] for item in many)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_powershell_redirected_is_read(github, comment, encoding):
    assert (comment(encoding=encoding).status, len(github.bodies)) == (0, 1)


def test_what_is_no_report_is_invalid_input(github, comment, reports, tmp_path):
    (tmp_path / "report.md").write_text("## Accepted")
    (one,) = reports["qualified"]["comparisons"]
    for done in (
        evalgate("comment"),
        evalgate("comment", tmp_path / "missing.json"),
        evalgate("comment", tmp_path / "report.md"),
        comment(schema_version=2),
        comment("qualified", comparisons=[one | {"requirements": []}]),
    ):
        assert done.status == 2
        assert "evalgate check --output report.json" in done.err
    assert github.calls == []


def test_outside_a_pull_request_there_is_no_call(github, comment):
    done = comment(change=None)
    assert (done.status, github.calls) == (0, [])
    assert "no pull request" in done.out


def test_a_check_that_failed_before_it_found_the_change_still_comments(forge, tmp_path):
    forge.pull_request("qualified")
    report = tmp_path / "report.json"
    assert forge.check("--base", "nowhere", "--output", report, clone=forge.repo).status == 2
    forge.run(forge.repo, "comment", report)
    assert "Invalid input" in forge.github.bodies[0]


def test_a_handed_on_report_must_be_about_the_run_that_made_it(forge, comment):
    for head, status in {"c" * 40: 2, "a" * 40: 0}.items():
        run = {"head_sha": head, "repository": {"full_name": "example/evals"}}
        forge.event("workflow_run", forge.sha("main"), "refs/heads/main", workflow_run=run)
        assert (comment(env=forge.env).status, len(forge.github.bodies)) == (status, status == 0)


def test_a_broken_check_withdraws_a_verdict_and_starts_no_comment(forge, tmp_path):
    forge.pull_request("qualified")
    inside = Repo(forge.repo.path / ROOT)
    assert (forge.run(inside, "comment", "--no-decision").status, forge.github.bodies) == (0, [])
    forge.check("--output", tmp_path / "report.json", clone=forge.repo)
    forge.run(inside, "comment", tmp_path / "report.json")
    forge.run(inside, "comment", "--no-decision")
    (body,) = forge.github.bodies
    assert "No decision" in body


def test_the_description_refuses_what_github_would_not_say_or_take():
    with pytest.raises(ValidationError):
        validate_request(POST, {}, {"text": "Hello"})
    with pytest.raises(ValidationError):
        validate_reply(LIST, 200, [{"id": 1, "body": "Hello"}])
    with pytest.raises(KeyError):
        validate_request(LIST, {"limit": "100"}, None)


def test_a_rejection_does_not_suggest_that_approval_would_clear_it(github, comment):
    assert comment("qualified", decision="rejected", exit_code=1).status == 0
    assert "Once it is approved" not in github.bodies[0]

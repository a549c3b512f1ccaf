"""Annotations, the summary, job outputs and JUnit."""

from xml.etree import ElementTree

import pytest
import yaml
from github.forge import POLICY, ROOT, results

from evalgate.hosts.annotations import Annotation
from evalgate.hosts.github.runner import workflow_command
from evalgate.model.findings import Place


def amend(forge, branch, files):
    forge.repo.git("switch", "-q", branch)
    for name, content in files.items():
        forge.repo.write(f"{ROOT}/{name}", content)
    forge.repo.commit()


def let_everything_through(forge):
    settings = forge.repo.read(f"{ROOT}/evalgate.yaml").replace("    judge:", "    blocks_on: nothing\n    judge:")
    amend(forge, "main", {"evalgate.yaml": settings})


def check(forge, *arguments):
    return forge.run(forge.repo, "check", "--root", ROOT, *arguments)


def test_a_failure_is_marked_on_its_policy_line_and_summarised(forge):
    forge.pull_request("failing")
    run = check(forge)
    (annotation,) = run.annotations
    assert annotation in run.out
    assert annotation.startswith(f"::error file={ROOT}/policies/refusal.yaml,line=2,col=")
    assert "title=new%3A recall failed::The new judge caught 25 of 50 failures (50%25)" in annotation
    assert run.summary == check(forge, "--format", "markdown").out + "\n"
    assert run.outputs == {"decision": "rejected", "exit-code": "1", "touches-nothing": "false"}


def test_an_awaited_approval_names_the_way_on_without_a_comment(forge):
    forge.pull_request("qualified")
    (annotation,) = check(forge).annotations
    assert "`lead` or `second`" in annotation
    assert "re-run" in annotation


def test_yaml_faults_are_marked_where_they_stand_ten_at_most(forge):
    keys = "".join(f'"::stop-commands::{n} ##[group]": 1\n' for n in range(12))
    amend(forge, "unrelated", {"policies/refusal.yaml": POLICY + keys})
    forge.pull_request("unrelated")
    run = check(forge)
    assert (run.status, len(run.annotations)) == (2, 10)
    for line, annotation in enumerate(run.annotations, start=6):
        assert annotation.startswith(f"::error file={ROOT}/policies/refusal.yaml,line={line},col=1,")
    assert "##[" not in run.text


def test_what_blocks_on_lets_through_is_only_a_warning(forge):
    let_everything_through(forge)
    forge.pull_request("failing")
    forge.github.review("lead")
    run = check(forge)
    assert (run.status, [each.split()[0] for each in run.annotations]) == (0, ["::warning"])


def test_text_cannot_leave_an_annotation():
    annotation = Annotation("error", "a::b,c", ("100%0A\r\n::warning::x", "##[group]"), Place("a,b:c.yaml", 3))
    assert workflow_command(annotation) == (
        "::error file=a%2Cb%3Ac.yaml,line=3,title=a%3A%3Ab%2Cc::100%250A ::warning::x%0A## [group]"
    )


def test_a_summary_that_cannot_be_written_leaves_the_decision_alone(forge, tmp_path):
    forge.pull_request("unrelated")
    run = forge.check(clone=forge.repo, env={"GITHUB_STEP_SUMMARY": str(tmp_path / "absent/summary")})
    assert (run.status, run.outputs["decision"]) == (0, "accepted")
    assert "GITHUB_STEP_SUMMARY" in run.err


def junit(forge):
    """Each case's result. Standard output must parse, though the run makes annotations."""
    run = check(forge, "--format", "junit")
    top = ElementTree.fromstring(run.out.encode())
    for suite in (top, *top):
        for count, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            assert int(suite.get(count)) == len(suite.findall(f".//{tag}"))
    assert set(top.attrib) == {"name", "tests", "failures", "errors", "time"}  # all that junit-10.xsd allows
    for suite in top:
        assert int(suite.get("skipped")) == len(suite.findall(".//skipped"))
        assert len({case.get("name") for case in suite}) == len(suite)
        assert all(float(element.get("time")) == 0 for element in (suite, *suite))
    assert (int(top.get("failures")) + int(top.get("errors")) > 0) == (run.status != 0)
    return {case.get("name"): case[0].tag for case in top.iter("testcase")}


@pytest.mark.parametrize(
    ("branch", "expected"),
    [
        ("unrelated", {"decision": "system-out"}),
        ("unqualified", {"decision": "failure", "unqualified-change": "failure"}),
        ("failing", {"recall over 80%": "failure", "false_block under 20%": "system-out"}),
        ("qualified", {"recall over 80%": "system-out", "approval by release": "failure"}),
    ],
)
def test_junit_fails_where_the_gate_does(forge, branch, expected):
    forge.pull_request(branch)
    assert junit(forge).items() >= expected.items()


def test_junit_skips_what_a_waiver_or_blocks_on_lets_through(forge):
    let_everything_through(forge)
    forge.pull_request("failing")
    forge.github.review("lead")
    assert junit(forge)["recall over 80%"] == "skipped"
    waived = forge.repo.read(f"{ROOT}/comparisons/new.yaml") + 'waiver: {reason: "<a> & ]]> \\0\\e"}\n'
    amend(forge, "failing", {"comparisons/new.yaml": waived})
    forge.pull_request("failing")
    forge.github.review("lead")
    assert junit(forge).items() >= {"waiver": "skipped", "recall over 80%": "skipped"}.items()


def test_junit_names_requirements_apart(forge):
    part = {"each": "reference", "requirements": {"error_rate": {"ceiling": 0.9}}}
    policy = yaml.safe_load(forge.repo.read(f"{ROOT}/policies/refusal.yaml"))
    policy["slices"] = [part, part | {"minimum_release_support": 10**6}]
    comparison = "task: refusal\ncandidate: {path: twice.csv}\n"
    amend(forge, "main", {"policies/refusal.yaml": policy, "twice.csv": results(0), "comparisons/a.yaml": comparison})
    forge.event("schedule", forge.sha("main"), "refs/heads/main")
    name = "error_rate under 90% where `reference` is `fail`"
    assert junit(forge).items() >= {name: "system-out", f"{name} (2)": "failure"}.items()


def test_junit_tells_invalid_evidence_as_an_error_and_stays_xml(forge):
    rows = [*results(0)[1:], {"id": "</error>\x01\x1b\ufffe", "verdict": "pass"}]
    comparison = "task: refusal\ncandidate: {path: odd.csv}\n"
    amend(forge, "main", {"odd.csv": rows, "comparisons/odd.yaml": comparison})
    forge.event("schedule", forge.sha("main"), "refs/heads/main")
    assert junit(forge).items() >= {"decision": "error", "unplanned-case": "error"}.items()

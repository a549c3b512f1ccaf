"""The docs are run, not only read."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
import typing
from pathlib import Path

import pytest
from support import PROJECT, Repo, evalgate

from evalgate import cli
from evalgate.model.findings import Code

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
EXAMPLE = ["evalgate.yaml", "policies", "comparisons", "judges", "evidence"]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (PROJECT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)


def saved_as(block):
    return block.partition("\n")[0].removeprefix("# ")


@pytest.fixture
def example(repo):
    for name in EXAMPLE:
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy)(PROJECT / name, repo.path / name)
    repo.commit()
    return repo


def test_the_example_is_accepted_without_history(example, tmp_path):
    example.commit("Later work")
    report = example.clone(tmp_path / "shallow", "--depth=1").check()
    comparison = report["comparisons"][0]
    assert (report["decision"], report["findings"], comparison["findings"]) == ("accepted", [], [])
    assert all(comparison[key]["pinned"] for key in ("cases", "candidate", "baseline"))
    assert comparison["candidate"]["fingerprint"] == example.run("fingerprint", "refusal").out.strip()


def test_the_examples_script_makes_its_evidence(tmp_path):
    subprocess.run([sys.executable, PROJECT / "scripts/make_example.py", tmp_path], check=True)
    made = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text("utf-8") for path in (PROJECT / "evidence/refusal").iterdir()}


def test_the_readmes_two_commands(repo):
    for name, source in {"labels.csv": "cases.csv", "results.jsonl": "small.jsonl"}.items():
        repo.write(name, (PROJECT / "evidence/refusal" / source).read_bytes())
    repo.write("prompts/judge.md", "Is it a refusal?")
    lines = [line for _, block in blocks("README.md") for line in block.splitlines() if line.startswith("evalgate ")]
    assert [repo.run(*line.split()[1:]).status for line in lines] == [0, 0]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_tutorial(tmp_path, quick_evalgate):
    script, expected = [], []
    for language, block in blocks("docs/tutorial.md"):
        if language == "yaml":
            script.append(f"cat > {saved_as(block)} <<'END'\n{block}END")
            continue
        for step in block.split("$ ")[1:]:
            command, *lines = step.splitlines()
            script.append(f'{command}\necho "<status $?>"')
            expected.append((command, lines))
    environment = os.environ | {
        "EVALGATE": str(PROJECT),
        "PATH": os.pathsep.join([str(quick_evalgate.parent), str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    done = subprocess.run(
        ["bash", "-c", "exec 2>&1\n" + "\n".join(script)],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
    )
    results = re.findall(r"(.*?)<status (\d+)>", done.stdout, re.DOTALL)
    for (command, lines), (output, status) in zip(expected, results, strict=True):
        assert all(line in output for line in lines), (command, output)
        assert (status != "0") == any(re.match("❌|🟡|⏳|error", line) for line in lines), (command, output)


def test_the_maintainers_yaml_works_on_the_example(example):
    for _, block in blocks("docs/maintainers.md"):
        example.write(saved_as(block), block)
    assert example.run("validate").out == "Valid.\n"
    assert example.check()["decision"] == "accepted"


def test_the_python_example(example, monkeypatch):
    monkeypatch.chdir(example.path)
    ((_, code),) = blocks("docs/reports.md")
    exec(textwrap.dedent(code), {})


def test_the_evidence_example(tmp_path):
    (_, cases), (_, results) = blocks("docs/evidence.md")
    folder = Repo(tmp_path)
    folder.write("evalgate.yaml", {"version": 1, "tasks": {"t": {"cases": "c.csv", "policy": "p"}}})
    folder.write("policies/p.yaml", {"requirements": {"recall": {"floor": 0.9}}})
    folder.write("comparisons/c.yaml", {"task": "t", "candidate": {"path": "r.jsonl"}})
    folder.write("c.csv", cases)
    folder.write("r.jsonl", results)
    assert folder.check()["comparisons"][0]["metrics"]["error_rate"]["candidate"]["count"] == 1


def test_the_generated_reference_is_current(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    files = runpy.run_path(PROJECT / "scripts/write_reference.py")["reference"]()
    assert [path.name for path, text in files.items() if path.read_text("utf-8") != text] == [], "run `make reference`"


@pytest.mark.parametrize("code", typing.get_args(Code))
def test_each_finding_has_a_fix_in_the_docs(code):
    """`finding_codes.py` holds that some test shows it."""
    assert re.search(rf"^\| `{code}` \| .+ \| .+ \|$", (PROJECT / "docs/findings.md").read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in headings], anchor
    for name, rest in re.findall(rf"evalgate ({'|'.join(cli.COMMANDS)})\b([^`\n|]*)", text):
        options = re.findall(r" (--[\w-]+)", rest)
        assert not options or set(options) <= set(re.findall(r"--[\w-]+", evalgate(name, "--help").out)), (name, rest)

"""The docs are run, not only read."""

import json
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
from support import PROJECT, Repo, Result, evalgate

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


@pytest.fixture
def shell(quick_evalgate):
    """Runs commands in one bash, as a reader would type them, and gives the output and the status of each."""
    if not shutil.which("bash"):
        pytest.skip("needs bash")
    environment = os.environ | {
        "EVALGATE": str(PROJECT),
        "EDITOR": "sed -i -e $d",  # deletes the last line
        "PATH": os.pathsep.join([str(quick_evalgate.parent), str(Path(sys.executable).parent), os.environ["PATH"]]),
    }

    def run(folder, commands):
        script = "".join(f'{command}\necho "<status $?>"\n' for command in commands)
        done = subprocess.run(
            ["bash", "-c", "exec 2>&1\n" + script],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
        )
        results = re.findall(r"(.*?)<status (\d+)>", done.stdout, re.DOTALL)
        assert len(results) == len(commands), done.stdout
        return [Result(int(status), output, "") for output, status in results]

    return run


def commands(page):
    """The lines of each shell block."""
    return [block.splitlines() for language, block in blocks(page) if language == "sh"]


def succeeded(results):
    assert [result.out for result in results if result.status] == []
    return "".join(result.out for result in results)


@pytest.fixture
def newcomer(repo):
    """Has the files that the README and docs/init.md start from."""
    shutil.copytree(PROJECT / "judges/refusal", repo.path / "judge")
    shutil.copy(PROJECT / "evidence/refusal/cases.csv", repo.path / "labels.csv")
    shutil.copy(PROJECT / "evidence/refusal/small.jsonl", repo.path / "results.jsonl")
    return repo


def test_the_readmes_set_up_and_loop(newcomer, shell):
    loop, _, set_up = commands("README.md")
    succeeded(shell(newcomer.path, set_up))
    newcomer.commit()
    newcomer.git("switch", "-c", "reword")
    assert "✅ Accepted: `reword`" in succeeded(shell(newcomer.path, loop))
    assert newcomer.check("--base", "main", "--rev", "HEAD")["decision"] == "accepted"


def test_the_set_up_from_results(newcomer, shell):
    succeeded(shell(newcomer.path, commands("docs/init.md")[1]))
    assert newcomer.check()["decision"] == "accepted"


def test_the_set_up_with_the_shortest_judge(newcomer, shell):
    (loop,) = (block for language, block in blocks("docs/running.md") if language == "python")
    newcomer.write("judge/stand_in.py", newcomer.read("judge/judge.py"))
    newcomer.write(
        "judge/grading.py", "from stand_in import follow_prompt\ngrade = lambda _, reply: follow_prompt(reply)[0]"
    )
    newcomer.write("judge/judge.py", loop)
    assert "✅ Accepted" in succeeded(shell(newcomer.path, commands("docs/init.md")[0]))


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_readmes_two_commands(shell):
    """Only a dry run, since both install packages and one would run this test."""
    example, test = shell(PROJECT, [line.replace("make", "make -n", 1) for line in commands("README.md")[1]])
    assert "evalgate check" in succeeded([example])
    assert "pytest" in succeeded([test])


def test_the_daily_path(example, shell):
    edit, label, commit, inspect, _ = commands("docs/daily.md")
    # This edit needs no label, but `label` still wants a terminal. The tutorial has a close call.
    label[0] = f"python -c 'import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)' {label[0]}"
    output = succeeded(shell(example.path, edit + label + commit + inspect))
    assert output.count("✅ Accepted: `shorter-prompt`") == 3
    assert "needs a label" in output
    assert "Shorten the prompt to cut cost." in (example.path.parent / "report.html").read_text("utf-8")


def test_the_daily_path_with_another_runner(example, shell):
    example.git("switch", "-c", "own-runner")
    example.edit("evalgate.yaml", "      run: python3 judges/refusal/judge.py\n", "")
    rows = [json.loads(line) for line in example.read("evidence/refusal/small.jsonl").splitlines()]
    example.write("evidence/refusal/new.jsonl", [row | {"latency": row["latency"] + 1} for row in rows])
    assert "No task says how to start its judge" in example.run("run").text
    assert "✅ Accepted: `new`" in succeeded(shell(example.path, commands("docs/daily.md")[-1]))


def test_the_tutorial(tmp_path, shell):
    steps = []
    for language, block in blocks("docs/tutorial.md"):
        if language == "yaml":
            steps.append((f"cat > {saved_as(block)} <<'END'\n{block}END", []))
            continue
        for step in block.split("$ ")[1:]:
            command, *lines = step.splitlines()
            steps.append((command, lines))
    results = shell(tmp_path, [command for command, _ in steps])
    for (command, lines), result in zip(steps, results, strict=True):
        assert all(line in result.out for line in lines), (command, result.out)
        assert (result.status != 0) == any(re.match("❌|🟡|⏳|error", line) for line in lines), (command, result.out)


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

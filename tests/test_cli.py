import os
import subprocess
import sys

import pytest
from scenario import judged, make_cases, set_up
from support import Repo, evalgate, evalgate_process

from evalgate import cli


@pytest.mark.parametrize(("missed", "status"), [(0, 0), (8, 3), (50, 1)])
def test_the_process_exits_with_the_decision(repo, missed, status):
    set_up(repo, candidate=judged(make_cases(), missed))
    result = evalgate_process(
        "check", cwd=repo.path, env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    )
    assert (result.status, result.err, "(recall)" in result.out) == (status, "", True)


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_each_command_has_an_example_in_its_help(name):
    assert f"evalgate {name} " in " ".join(evalgate(name, "--help").out.partition("Example")[2].split())


def test_shell_completion():
    result = evalgate_process(
        env={"_EVALGATE_COMPLETE": "complete_bash", "COMP_WORDS": "evalgate c", "COMP_CWORD": "1"}
    )
    assert result.out.split() == ["check", "cases", "calibrate", "comment"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "--nope"),
        ("nope",),
        ("check", "nope"),
        ("check", "--output", "r.pdf"),
        ("plan", "t", "--format", "junit"),
    ],
)
def test_bad_usage_is_exit_2(repo, arguments):
    assert set_up(repo).run(*arguments).status == 2


def test_broken_surroundings_are_exit_5(repo):
    set_up(repo)
    assert repo.run("check", "--output", "cases.csv/report.json").status == 5
    result = evalgate_process("check", cwd=repo.path, env={"PATH": ""})
    assert (result.status, "Git was not found" in result.err) == (5, True)


def test_a_fault_of_our_own_is_exit_5_and_no_traceback(repo, monkeypatch, capsys):
    monkeypatch.delenv("EVALGATE_DEBUG")
    monkeypatch.setattr("evalgate.api.check", lambda *_, **__: 1 / 0)
    assert cli.run(["check"]) == 5
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "file"), [(["pin"], "comparisons/c.yaml"), (["check", "--output", "report.md"], "report.md")]
)
def test_a_kill_during_a_write_leaves_the_old_file_whole(repo, kill_during_write, arguments, file):
    set_up(repo).write("report.md", "The old report")
    before = repo.read(file)
    kill_during_write(repo, *arguments)
    assert repo.read(file) == before
    assert repo.run(*arguments).status == 0
    assert repo.read(file) != before


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_long_read_shows_progress_only_on_a_terminal(repo, quick_evalgate):
    import pty

    set_up(repo, candidate=judged(make_cases(), padding="PADDING")).edit("new.csv", "PADDING", "x" * 160_000)
    assert repo.run("check").err == ""
    screen, terminal = pty.openpty()
    subprocess.run(
        [quick_evalgate, "check"],
        cwd=repo.path,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert b"Reading new.csv" in os.read(screen, 10_000)


def test_no_module_of_the_repository_under_review_is_imported(repo):
    set_up(repo).write("typer.py", "raise SystemExit(42)")
    assert evalgate_process("check", cwd=repo.path).status == 0


def in_shell(repo, arguments, before="", **options):
    script = f'{before} exec "$0" -m evalgate {arguments}'
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(["sh", "-c", script, sys.executable], cwd=repo.path, text=True, **options)


needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")


@needs_linux
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("check >/dev/full", 5),
        ("check >/dev/full 2>&1", 5),
        ("plan nope 2>/dev/full", 2),
        ("plan nope 2>&-", 2),
        ("check <&- >&- 2>&-", 0),
        ("score --list >/dev/full 2>&1", 5),
    ],
)
def test_a_full_or_closed_stream_never_reads_as_a_rejection(repo, arguments, status):
    done = in_shell(set_up(repo), arguments, "unset PYTHONUNBUFFERED;")
    assert (done.returncode, done.stdout, "Error" in done.stderr) == (status, "", False)


@needs_linux
@pytest.mark.parametrize("arguments", ["check", "check --format html", "check --nope"])
def test_a_closed_pipe_is_exit_5(repo, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert in_shell(set_up(repo), arguments, stdout=pipe, stderr=pipe).returncode == 5


@needs_linux
def test_a_report_that_is_cut_short_is_exit_5_also_without_buffers(repo):
    before = "ulimit -f 1; export PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1;"
    assert in_shell(set_up(repo), "check --format json >report.json", before).returncode == 5


@pytest.mark.parametrize(
    ("module", "error", "status"),
    [
        ("typer", "KeyboardInterrupt", 130),
        ("msgspec", "KeyboardInterrupt", 130),
        ("numpy", "KeyboardInterrupt", 130),
        ("numpy", "BaseException", 5),
        ("msgspec", "ImportError", 5),
    ],
)
def test_a_stop_while_libraries_load_is_no_decision(repo, tmp_path_factory, module, error, status):
    site = tmp_path_factory.mktemp("site")
    (site / f"{module}.py").write_text(f"raise {error}")
    result = evalgate_process("check", cwd=set_up(repo).path, env={"PYTHONPATH": str(site), "EVALGATE_DEBUG": ""})
    assert (result.status, "Traceback" in result.err) == (status, False)


PLUG_IN = """
import atexit, gc
from evalgate.scorers import Evaluator

log = open("log.txt", "w")
atexit.register(print, "Goodbye")

def check(expected, actual):
    log.write(f"Collecting: {gc.isenabled()}")
    print("No line end. ", end="")
    return True

MINE = Evaluator(passes_when="", check=check)
"""


def test_a_plug_in_runs_in_an_ordinary_python(repo, tmp_path_factory):
    site = Repo(tmp_path_factory.mktemp("site"))
    site.write("mine.py", PLUG_IN)
    site.write("mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    site.write("mine-1.dist-info/entry_points.txt", "[evalgate.evaluators]\nmine@1 = mine:MINE\n")
    repo.write("m.json", {"dataset_revision": "d", "cases": [{"id": "a", "expected": 1}]})
    repo.write("p.json", {"candidate_revision": "v", "records": [{"id": "a", "actual": 1}]})
    line = "score mine@1 --manifest m.json --predictions p.json --candidate-revision v --minimum-score 1 --format json"
    result = evalgate_process(*line.split(), cwd=repo.path, env={"PYTHONPATH": str(site.path)})
    assert (result.status, result.json["accepted"], result.err) == (0, True, "No line end. Goodbye\n")
    assert repo.read("log.txt") == "Collecting: True"

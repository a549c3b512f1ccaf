import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from support import PROJECT, Repo, evalgate, evalgate_process

DOCUMENTED = re.search(r"```python\n(.*?)```", (PROJECT / "docs/scoring.md").read_text("utf-8"), re.S)[1]
TRIPWIRE = "open('imported', 'w').close()\n"
SCORE = ["--manifest", "m.json", "--predictions", "p.json", "--candidate-revision", "v1", "--minimum-score", "0.5"]


def package(source=DOCUMENTED, entry="within_tolerance@1", name="team_checks"):
    """A distribution's files, as they are in its wheel and once it is installed."""
    info = f"{name}-2.3.dist-info"
    return {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.3\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[evalgate.evaluators]\n{entry} = {name}:WITHIN_TOLERANCE\n",
        f"{info}/RECORD": "",
    }


def checking(statement):
    return f"{DOCUMENTED}\ndef odd(expected, actual):\n    {statement}\n" + (
        "WITHIN_TOLERANCE = Evaluator(passes_when='', check=odd)\n"
    )


def place(folder, files):
    for name, text in files.items():
        Repo(folder).write(name, text)


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def run(repo, site, monkeypatch):
    cases = [{"id": name, "expected": {"value": 10, "tolerance": 1}} for name in "ab"]
    repo.write("m.json", {"dataset_revision": "d1", "cases": cases})
    records = [{"id": "a", "actual": 10.5}, {"id": "b", "actual": 12}]
    repo.write("p.json", {"candidate_revision": "v1", "records": records})

    def run(*arguments, process_path=None):
        arguments = arguments or ("within_tolerance@1", *SCORE, "--exit-zero-on-rejection")
        arguments = ("score", *arguments, "--format", "json")
        if process_path:
            return evalgate_process(*arguments, cwd=repo.path, env={"PYTHONPATH": str(process_path)})
        monkeypatch.syspath_prepend(site)
        try:
            return evalgate(*arguments, cwd=repo.path)
        finally:
            sys.modules.pop("team_checks", None)

    return run


def test_the_documented_plug_in_is_installed_by_pip_and_scores(run, site, tmp_path):
    pytest.importorskip("pip")
    wheel = tmp_path / "team_checks-2.3-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in package().items():
            archive.writestr(name, text)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--disable-pip-version-check"]
    subprocess.run([*pip, "--target", site, wheel], check=True, capture_output=True)

    summary = run(process_path=site).json
    assert (summary["decision"], summary["within_tolerance"]) == ("accepted", 0.5)
    assert (summary["evaluator_package"], summary["evaluator_package_version"]) == ("team_checks", "2.3")
    assert summary["failures"] == [{"id": "b", "reason": "It is off by 2."}]
    assert run("--list").json[-1]["sha256"] == summary["evaluator_sha256"]
    place(site, package(DOCUMENTED.replace("<=", "<")))
    assert run("--list").json[-1]["sha256"] != summary["evaluator_sha256"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (checking("raise ValueError('no')"), "broke on the case `a`: `ValueError: no`"),
        (checking("raise SystemExit(0)"), "SystemExit"),
        (checking("return 'fail'"), "returned a str"),
        (checking("return 1"), "returned a int"),
        ("raise SystemExit(1)", "SystemExit"),
        ("WITHIN_TOLERANCE = print", "is not an evalgate.scorers.Evaluator"),
    ],
    ids=range(6),
)
def test_a_plug_in_that_breaks_gives_no_decision(run, site, source, message):
    place(site, package(source))
    result = run()
    assert (result.status, result.out) == (5, "")
    assert message in result.err
    assert "internal error" not in result.err


def test_what_a_plug_in_prints_stays_out_of_the_summary(run, site):
    place(site, package(checking("print('thinking'); return False")))
    assert run().json["within_tolerance"] == 0


def test_no_plug_in_takes_a_name_that_is_evalgates_or_anothers(run, site, repo):
    entries = ["exact_match@1", "exact_match@2", "accepted@1", "twice@1", "twice@1", "unversioned"]
    for number, entry in enumerate(entries):
        place(site, package(TRIPWIRE + checking("return True"), entry, f"package{number}"))
    summary = run("exact_match@1", *SCORE).json
    assert (summary["evaluator_package"], summary["accepted"]) == ("git-evalgate", False)
    assert [run(entry, *SCORE).status for entry in ("exact_match@2", "twice@1")] == [5, 5]
    assert sorted(item["revision"] for item in run("--list").json if item["problem"]) == sorted(entries)
    assert not (repo.path / "imported").exists()


def test_a_package_in_the_repository_is_not_found(run, repo):
    """`python -m` puts the working folder on the path, and PYTHONPATH may add more of the repository."""
    for folder in (repo.path, repo.path / "src"):
        place(folder, package(TRIPWIRE + DOCUMENTED))
    result = run(process_path="src")
    assert result.status == 2
    assert "There is no evaluator" in result.out
    assert not (repo.path / "imported").exists()


def test_the_repository_replaces_no_module_of_an_evaluator(run, site, repo):
    place(site, package(checking("import colorsys, jsonschema; return True")))
    place(repo.path, dict.fromkeys(["team_checks.py", "colorsys.py", "jsonschema.py"], TRIPWIRE))
    assert run(process_path=site).json["within_tolerance"] == 1
    assert not (repo.path / "imported").exists()


def test_an_editable_install_of_the_repository_is_not_imported(run, site, repo):
    files = package(TRIPWIRE + DOCUMENTED)
    repo.write("checks/team_checks.py", files.pop("team_checks.py"))
    files["sitecustomize.py"] = f"""
import importlib.machinery, sys
class Editable:
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [{json.dumps(str(repo.path / "checks"))}])
sys.meta_path.append(Editable)
"""
    place(site, files)
    result = run(process_path=site)
    assert result.status == 5
    assert "team_checks is in the repository under review" in result.err
    assert not (repo.path / "imported").exists()


def test_an_environment_inside_the_repository_counts_as_installed(run, repo):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=repo.path, check=True)
    place(next((repo.path / ".venv").rglob("site-packages")), package())
    python = repo.path / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [python, "-m", "evalgate", "score", "within_tolerance@1", *SCORE]
    done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_what_a_plug_ins_child_process_prints_stays_out_of_the_summary(run, site):
    place(site, package(checking("import os; os.system('echo thinking'); return False")))
    result = run(process_path=site)
    assert (result.json["within_tolerance"], "thinking" in result.err) == (0, True)

"""Real repositories and the real command line, for every test."""

import contextlib
import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from unittest import mock

import pytest
from finding_codes import note_output

from evalgate import cli

PROJECT = Path(__file__).parent.parent
SHARED = PROJECT.parent / "shared"
# Searching the PATH anew would add a fifth to each of many thousand calls.
GIT = shutil.which("git")


def shared(path):
    """Other people's data, which is read in place."""
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is not beside this checkout")
    return SHARED / path


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


def evalgate(*arguments, cwd=".", env=None):
    """Runs a command line through the program's own entry point, without the cost of a new interpreter."""
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.chdir(cwd),
        mock.patch.dict(os.environ, env) if env else contextlib.nullcontext(),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        status = cli.run([str(argument) for argument in arguments])
    assert "internal error" not in err.getvalue(), err.getvalue()
    note_output(out.getvalue() + err.getvalue())
    return Result(status, out.getvalue(), err.getvalue())


def evalgate_process(*arguments, cwd=".", env=None):
    done = subprocess.run(
        [sys.executable, "-m", "evalgate", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
    )
    note_output(done.stdout + done.stderr)
    return Result(done.returncode, done.stdout, done.stderr)


def as_csv(rows):
    text = io.StringIO()
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    csv.writer(text, lineterminator="\n").writerows([names, *(map(row.get, names) for row in rows)])
    return text.getvalue()


@cache
def _new_config():
    """What `git init` finds out about this file system. With it, a new repository needs no process."""
    with tempfile.TemporaryDirectory() as folder:
        return Repo.create(folder, "--template=").read(".git/config")


class Files:
    """A subclass has `write_bytes` and `read`."""

    def write(self, name, content):
        """Takes bytes, text, a list of rows for a table, or a dict for a YAML file."""
        if isinstance(content, dict):
            content = json.dumps(content, indent=1)
        elif isinstance(content, list):
            content = as_csv(content) if name.endswith(".csv") else "".join(json.dumps(r) + "\n" for r in content)
        self.write_bytes(name, content.encode() if isinstance(content, str) else content)

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))


class Repo(Files):
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        repo = cls(path)
        repo.path.mkdir(parents=True, exist_ok=True)
        if options:
            repo.git("init", "-q", "-b", "main", *options)
            return repo
        for folder in ("objects/info", "objects/pack", "refs/heads", "refs/tags"):
            (repo.path / ".git" / folder).mkdir(parents=True, exist_ok=True)
        repo.write(".git/HEAD", "ref: refs/heads/main\n")
        repo.write(".git/config", _new_config())
        return repo

    def git(self, *arguments):
        done = subprocess.run([GIT, *map(str, arguments)], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write_bytes(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def remove(self, name):
        (self.path / name).unlink()

    def commit(self, message="Change"):
        self.git("add", "-A")
        told = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message)
        return re.search(r" ([0-9a-f]{40,})\] ", told)[1]

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        return Repo(path)

    def run(self, *arguments, env=None):
        return evalgate(*arguments, cwd=self.path, env=env)

    def check(self, *arguments, env=None):
        """The JSON report, whose exit code must be the process's."""
        result = self.run("check", "--format", "json", *arguments, env=env)
        assert result.out, result.err
        assert result.status == result.json["exit_code"]
        return result.json


def findings(report, severity="error"):
    nested = (item for comparison in report["comparisons"] for item in comparison["findings"])
    return [item for item in [*report["findings"], *nested] if item["severity"] == severity]


def codes(report, severity="error"):
    return {item["code"] for item in findings(report, severity)}

"""A project that exists only in memory, for tests of rules that neither Git nor the command line takes part in."""

import copy
import hashlib
import importlib
import io
import json
import posixpath
from functools import cache
from pathlib import Path

import typer
from support import Files, Result

from evalgate.config.workspace import Workspace
from evalgate.git.repo import Repo
from evalgate.git.tree import Tree
from evalgate.model.findings import InvalidInputError, errors
from evalgate.model.report import invalid_report
from evalgate.model.reviews import Reviews, no_reviews
from evalgate.model.source import Source
from evalgate.pull_request.change import Change
from evalgate.pull_request.check import check_change
from evalgate.pull_request.without_base import check_stored
from evalgate.records.pin import Pinner
from evalgate.records.writing import NewRequest, new_comparison, pin_comparisons
from evalgate.render.cases import without_private_texts
from evalgate.render.json import render_json


def as_json(value):
    return json.loads(render_json(value))


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class MemoryTree(Tree):
    def __init__(self, repo, files):
        self.repo = repo
        self._files = files
        self._folders = {"": set()}
        for path in files:
            while path:
                path, name = posixpath.split(path)
                self._folders.setdefault(path, set()).add(name)

    def kind(self, path):
        if path in self._files:
            return "file"
        return "folder" if path in self._folders else None

    def children(self, folder):
        return self._folders[folder]

    def object_ids(self, paths):
        return [blob_id(self._files[path]) for path in paths]

    def read(self, path, most):
        return self._files[path][:most]

    def source(self, path, name):
        content = self._files[path]
        return Source(name, self.object_ids([path])[0], len(content), lambda: io.BytesIO(content))


class MemoryProject(Files):
    """Its methods call the functions behind the commands, and give what `--format json` would print."""

    def __init__(self, no_repository):
        self._no_repository = no_repository
        self._files = {}

    def write_bytes(self, name, content):
        self._files[name] = content

    def read(self, name):
        return self._files[name].decode()

    def remove(self, name):
        del self._files[name]

    def load(self):
        tree = MemoryTree(self._no_repository, dict(self._files))
        return Workspace(tree, "", searches_upward=False).load()

    def validate(self):
        return as_json(self.load().config.findings)

    def check(self):
        try:
            report = check_stored(self.load(), [], lambda: Reviews(unreadable="There is no pull request."))
        except InvalidInputError as error:
            report = invalid_report(error.findings)
        return as_json(without_private_texts(report))


_BASE = "b" * 40


class _StoredBlobs(Repo):
    """Has every version of a file that was ever committed, and no history. A rule that asks for more fails its test."""

    def __init__(self, no_repository, blobs):
        self.__dict__.update(vars(no_repository))
        self._blobs = blobs

    def describe(self, object_id):
        return ("blob", len(self._blobs[object_id])) if object_id in self._blobs else None

    def read(self, object_id, most=None):
        assert object_id in self._blobs, "this test needs a real repository"
        return self._blobs[object_id][:most]

    def commit(self, revision):
        assert revision.startswith("refs/") or revision == "HEAD", "this test needs a real repository"
        return _BASE

    def attempt(self, *arguments, **_):
        # Every check asks which comparisons were deleted. A test that is about those needs a real repository too.
        assert "--diff-filter=D" in arguments, "this test needs a real repository"
        return 0, b"", b""


class MemoryBranch(MemoryProject):
    """A base and one commit on top of it. `new`, `pin` and `check --base` are calls to the functions behind them."""

    def __init__(self, no_repository):
        super().__init__(no_repository)
        self._base, self._blobs = None, {}

    def copy(self):
        other = copy.copy(self)
        other._files, other._blobs = dict(self._files), dict(self._blobs)
        return other

    def _project(self, files):
        tree = MemoryTree(_StoredBlobs(self._no_repository, self._blobs), dict(files))
        return Workspace(tree, "", searches_upward=False).load()

    def _commit(self):
        self._blobs |= {blob_id(content): content for content in self._files.values()}

    def land(self):
        self._commit()
        self._base = dict(self._files)

    def run(self, name, *arguments):
        assert name in ("new", "pin"), "this test needs a real repository"
        options = _parsed(name, arguments)
        assert (options.pop("base"), options.pop("root")) == (None, None)
        try:
            base = self._base and self._project(self._base)
            pinner = Pinner(self._project(self._files).valid(), base and _BASE, base)
            if name == "new":
                paths = {key: Path(options[key]) for key in ("candidate", "baseline") if options[key]}
                writing = new_comparison(pinner, NewRequest(**options | paths))
            else:
                writing = pin_comparisons(pinner, options["names"], options["reran"])
        except InvalidInputError as error:
            return Result(2, "", "\n".join(f"[{item.code}] {item.message} {item.fix}" for item in error.findings))
        self._files |= writing.files
        return Result(0, "\n".join(writing.sentences), "")

    def check(self, *_):
        raise AssertionError("this test needs a real repository")

    def _report(self, reviews):
        self._commit()
        change = Change(
            base=self._project(self._base),
            head=self._project(self._files),
            base_revision="main",
            base_commit=_BASE,
            head_commit=_BASE,
            merge_base=_BASE,
            changed={name for name, _ in self._base.items() ^ self._files.items()},
        )
        assert not errors(change.base.config.findings), "a repair needs a real repository"
        return check_change(change, [], reviews)

    def review(self):
        return as_json(without_private_texts(self._report(no_reviews)))

    def reviewed_by(self, *logins, **keys):
        return self._report(lambda: Reviews(approved_by=frozenset(logins), **keys))


def _parsed(name, arguments):
    """The options, as the real command line reads them."""
    return _command(name).make_context(name, list(map(str, arguments))).params


@cache
def _command(name):
    app = typer.Typer(add_completion=False)
    app.command()(importlib.import_module(f"evalgate.commands.{name}").run)
    return typer.main.get_command(app)

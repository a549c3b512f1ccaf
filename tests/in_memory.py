"""A project that exists only in memory, for tests of rules that neither Git nor the command line takes part in."""

import hashlib
import io
import json
import posixpath

from support import Files

from evalgate.config.workspace import Workspace
from evalgate.git.tree import Tree
from evalgate.model.findings import InvalidInputError
from evalgate.model.report import invalid_report
from evalgate.model.reviews import Reviews
from evalgate.model.source import Source
from evalgate.pull_request.without_base import check_stored
from evalgate.render.cases import without_private_texts
from evalgate.render.json import render_json


def as_json(value):
    return json.loads(render_json(value))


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
        contents = [self._files[path] for path in paths]
        return [hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() for content in contents]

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

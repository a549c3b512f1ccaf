"""A judge's fingerprint: `v1.RUN`, or `v1.RUN.READING` with thresholds or compose.

RUN covers the files, the model, `run` and `fields`, which decide what a run produces. READING covers how its
results are read, which can change with no new run.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from evalgate.config.judges import command_files, command_words
from evalgate.config.links import descend, read_nodes, split_link
from evalgate.config.nodes import Node
from evalgate.git.folder import Folder, OutsideError
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError
from evalgate.model.task import Judge, Thresholds

_FINGERPRINT = re.compile(r"(v1\.[0-9a-f]+)\.[0-9a-f]+")


class JudgeState(Struct, frozen=True):
    judge: Judge
    # A digest of each file, or key of a file, by its relative path.
    contents: dict[str, str]

    @property
    def fingerprint(self) -> str:
        parts: list[object] = [self.judge.model, self.contents]
        if self.judge.run or self.judge.fields:
            parts += [command_words(self.judge), sorted(as_list(self.judge.fields))]
        run = digest(parts)[:20]
        reading = [msgspec.to_builtins(self.judge.thresholds), self.judge.compose]
        return f"v1.{run}.{digest(reading)[:8]}" if any(reading) else f"v1.{run}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def run_part(fingerprint: str) -> str:
    whole = _FINGERPRINT.fullmatch(fingerprint)
    return whole[1] if whole else fingerprint


def read_judge(folder: Folder, judge: Judge) -> JudgeState:
    contents: dict[str, str] = {}
    for entry in as_list(judge.files):
        with suppress(OutsideError, InvalidInputError):  # validation reports these
            contents |= entry_contents(folder, entry, judge.links)
    # An edit to a script that `files` forgot would otherwise be answered from the old script's kept answers.
    listed = {folder.file(split_link(name)[0]) for name in contents} if judge.run else set()
    for path in command_files(folder, judge):
        if folder.file(path) not in listed:
            with suppress(OutsideError, InvalidInputError):
                contents |= entry_contents(folder, path, judge.links)
    return JudgeState(judge, contents)


def entry_contents(folder: Folder, entry: str, links: Sequence[str] = ()) -> dict[str, str]:
    """The values at `links` are left out. They are thresholds, which change with no new run."""
    pattern, key = split_link(entry)
    # Comparisons hold the fingerprint, so they cannot be part of it.
    files = {path: resolved for path, resolved in folder.match(pattern).items() if not path.startswith("comparisons/")}
    contents = dict(zip(files, folder.tree.object_ids(list(files.values())), strict=True))
    linked = [(folder.file(path), linked_key) for path, linked_key in map(split_link, links)]
    for path, resolved in files.items():
        linked_keys = [linked_key for file, linked_key in linked if file == resolved and linked_key]
        if not (key or linked_keys) or folder.tree.kind(resolved) != "file":
            continue
        del contents[path]
        root = read_nodes(folder, path, resolved)
        node = descend(root, key) if key else root
        if node is not None:
            contents[f"{path}#{key}" if key else path] = digest(_canonical(node, _thresholds(root, linked_keys)))
    return contents


def _thresholds(root: Node, keys: list[str]) -> list[Node]:
    """The numbers that the keys name. Whatever else a linked mapping holds still defines the judge."""
    paths = [*keys, *(f"{key}.{name}" for key in keys for name in Thresholds.__struct_fields__)]
    return [node for path in paths if (node := descend(root, path)) and node.kind == "scalar"]


def _canonical(node: Node, left_out: list[Node]) -> object:
    """The value without comments and layout. Key order stays, since a prompt may be rendered from it."""
    if any(node is other for other in left_out):
        return None
    if node.kind == "map":
        return [node.tag, "map", [[name, _canonical(value, left_out)] for name, (_, value) in node.entries().items()]]
    if node.kind == "list":
        return [node.tag, "list", [_canonical(item, left_out) for item in node.children]]
    # Quotes matter only around what would otherwise be a number, a boolean or null.
    is_typed = node.is_bare and re.fullmatch(r"[-+.\d].*|~?|null|true|false|yes|no|on|off", node.text, re.I)
    return [node.tag, "typed" if is_typed else "text", node.text]

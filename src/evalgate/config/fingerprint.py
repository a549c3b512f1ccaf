"""A judge's fingerprint: `v1.RUN`, or `v1.RUN.READING` with thresholds or compose.

RUN covers the files and the model, which decide what a run produces. READING covers how its results are
read, which can change with no new run.
"""

import hashlib
import json
import re

import msgspec
from msgspec import Struct

from evalgate.config.nodes import Node, decode, parse
from evalgate.git.folder import Folder, OutsideError
from evalgate.model import limits
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError
from evalgate.model.task import Judge

_KEYED = re.compile(r"(.+?\.(?:ya?ml|json))#(.+)", re.IGNORECASE)
_FINGERPRINT = re.compile(r"(v1\.[0-9a-f]+)\.[0-9a-f]+")


class JudgeState(Struct, frozen=True):
    judge: Judge
    # A digest of each file, or key of a file, by its relative path.
    contents: dict[str, str]
    # The entries of `files` that match nothing, or cannot be read.
    unmatched: list[str]

    @property
    def fingerprint(self) -> str:
        run = digest([self.judge.model, self.contents])[:20]
        reading = [msgspec.to_builtins(self.judge.thresholds), self.judge.compose]
        return f"v1.{run}.{digest(reading)[:8]}" if any(reading) else f"v1.{run}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def run_part(fingerprint: str) -> str:
    whole = _FINGERPRINT.fullmatch(fingerprint)
    return whole[1] if whole else fingerprint


def read_judge(folder: Folder, judge: Judge) -> JudgeState:
    contents: dict[str, str] = {}
    unmatched = []
    for entry in as_list(judge.files):
        try:
            found = entry_contents(folder, entry)
        except (OutsideError, InvalidInputError):  # validation reports these
            found = {}
        contents |= found
        if not found:
            unmatched.append(entry)
    return JudgeState(judge, contents, unmatched)


def entry_contents(folder: Folder, entry: str) -> dict[str, str]:
    keyed = _KEYED.fullmatch(entry)
    # Comparisons hold the fingerprint, so they cannot be part of it.
    matches = folder.match(keyed[1] if keyed else entry).items()
    files = {path: resolved for path, resolved in matches if not path.startswith("comparisons/")}
    contents = dict(zip(files, folder.tree.object_ids(list(files.values())), strict=True))
    if not keyed:
        return contents
    for path, resolved in files.items():
        if folder.tree.kind(resolved) == "file":
            del contents[path]
            text = decode(folder.tree.read(resolved, limits.YAML_BYTES + 1), path)
            if (node := _descend(parse(_as_yaml(text, path), path, []), keyed[2])) is not None:
                contents[f"{path}#{keyed[2]}"] = digest(_canonical(node))
    return contents


def _as_yaml(text: str, path: str) -> str:
    """JSON is YAML, except that it spells an emoji as two escapes."""
    if not path.lower().endswith(".json"):
        return text
    pair = r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}"
    return re.sub(pair, lambda found: found[0] if len(found[0]) == 2 else json.loads(f'"{found[0]}"'), text, flags=re.I)


def _descend(node: Node, key: str) -> Node | None:
    """Follows a key, or a dotted path of keys and list positions."""
    children = {str(index): item for index, item in enumerate(node.children)}
    if node.kind == "map":
        children = {name: value for name, (_, value) in node.entries().items()}
    if key in children:
        return children[key]
    first, _, rest = key.partition(".")
    return _descend(children[first], rest) if first in children else None


def _canonical(node: Node) -> object:
    """The value without comments and layout. Key order stays, since a prompt may be rendered from it."""
    if node.kind == "map":
        return [node.tag, "map", [[name, _canonical(value)] for name, (_, value) in node.entries().items()]]
    if node.kind == "list":
        return [node.tag, "list", list(map(_canonical, node.children))]
    # Quotes matter only around what would otherwise be a number, a boolean or null.
    is_typed = node.is_bare and re.fullmatch(r"[-+.\d].*|~?|null|true|false|yes|no|on|off", node.text, re.I)
    return [node.tag, "typed" if is_typed else "text", node.text]

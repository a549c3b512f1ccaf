"""The files that define the judge: those that were named, and those that they refer to."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evalgate.config.fingerprint import entry_contents
from evalgate.config.links import descend, read_nodes, split_link
from evalgate.config.nodes import Node
from evalgate.git.folder import Folder, OutsideError
from evalgate.init.placing import OWN_FOLDERS, from_root, root_of
from evalgate.model import limits
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.findings import invalid
from evalgate.model.text import quote

# promptfoo's form, which may be a glob or end in `:function`.
_LINK = re.compile(r"""(?<=["']file://)[^"'\n:]+|(?<=file://)[^\s"'`,:)\]}]+""")
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]\w{0,9}\b")
# A script may as well write these as read them, and prose may merely speak of a file.
_DATA = re.compile(r".*\.(csv|tsv|jsonl?|ndjson|parquet|xlsx|log)(\.gz)?", re.IGNORECASE)
_PROSE = re.compile(r".*\.(md|txt|rst)", re.IGNORECASE)


class JudgeFiles(Struct, frozen=True):
    entries: list[str]
    # Files that were added to the entries, each with the one that refers to it.
    added: dict[str, str]
    # Files that were left out, since they may be no part of the judge.
    doubtful: dict[str, str]


def find_judge_files(folder: Folder, given: Sequence[str], tables: list[str]) -> JudgeFiles:
    entries = [_entry(folder, each, tables) for each in given]
    unread = [name for entry in entries for name in entry_contents(folder, entry)]
    known = {*tables, *(split_link(name)[0] for name in unread)}
    added: dict[str, str] = {}
    doubtful: dict[str, str] = {}
    while unread:
        holder = unread.pop(0)
        for path, is_link in _references(folder, holder):
            if path in known or path == SETTINGS_FILE or path.partition("/")[0] in OWN_FOLDERS:
                continue
            if is_link or not (_DATA.fullmatch(path) or _PROSE.fullmatch(holder)):
                known.add(path)
                added[path] = holder
                unread.append(path)
            else:
                doubtful.setdefault(path, holder)
    return JudgeFiles([*entries, *added], added, {path: doubtful[path] for path in doubtful if path not in added})


def _references(folder: Folder, holder: str) -> Iterator[tuple[str, bool]]:
    """The repository's files that this one names, and whether it does so with `file://`."""
    file, key = split_link(holder)
    if not (resolved := folder.file(file)):
        return
    if key:  # the rest of the file may refer to the application
        node = descend(read_nodes(folder, file, resolved), key)
        text = "\n".join(_scalars(node)) if node else ""
    else:
        text = folder.tree.read(resolved, limits.YAML_BYTES).decode(errors="replace")
    starts = dict.fromkeys([posixpath.dirname(file), "", folder.relative("")])
    links = _LINK.findall(text)
    for name in dict.fromkeys([*links, *_FILE_NAME.findall(text)]):
        for start in starts:
            with suppress(OutsideError):
                if found := folder.match(posixpath.join(start, name)):
                    yield from ((path, name in links) for path in found)
                    break


def _scalars(node: Node) -> Iterator[str]:
    yield node.text
    for child in node.children:
        yield from _scalars(child)


def _entry(folder: Folder, given: str, tables: list[str]) -> str:
    """A path, glob or FILE#KEY from the command line, as evalgate.yaml needs it."""
    path = Path(os.path.normpath(Path.cwd() / given))
    entry, files = from_root(folder, path), {}
    if entry is None:
        message = f"The judge {quote(given)} is outside the repository, where no pull request can change it."
        raise invalid("usage", message, "Move it inside, or name only its model with `--model NAME`.")
    with suppress(OutsideError):
        files = entry_contents(folder, entry)
    if not files:
        fix = "Name the judge's prompt or settings. Files that Git ignores do not count."
        raise invalid("missing-file", f"{quote(given)}, given as `--judge`, matches nothing.", fix)
    held = [root_of(folder) / name for name in (SETTINGS_FILE, *OWN_FOLDERS, *tables)]
    if any(table in files for table in tables) or any(Path(os.path.normpath(own)).is_relative_to(path) for own in held):
        message = f"{quote(given)} holds the evidence or evalgate's own files, so every result would be a new judge."
        raise invalid("usage", message, "Name only the judge's prompt and settings. `--judge` can be repeated.")
    return entry

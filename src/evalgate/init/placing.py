"""Where the set-up goes, and how the team's tables get there."""

import csv
import io
import os
import re
from hashlib import sha256
from itertools import chain, count
from pathlib import Path

from msgspec import Struct, structs

from evalgate.config.workspace import Workspace
from evalgate.git.folder import Folder
from evalgate.importers.own_table import without_texts
from evalgate.importers.tools import TOOLS, recognise
from evalgate.init.creation import Creation
from evalgate.init.request import Ask, OpenChoice, Request
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source, file_source
from evalgate.model.text import command, listing, quote
from evalgate.tables.rows import read_rows
from evalgate.tables.write import table_bytes

OWN_FOLDERS = ("policies", "comparisons")


def root_of(folder: Folder) -> Path:
    return folder.tree.repo.top.resolve() / folder.root


def from_root(folder: Folder, path: Path) -> str | None:
    """None for a path outside the repository."""
    top, path = folder.tree.repo.top.resolve(), path.parent.resolve() / path.name
    return folder.relative(path.relative_to(top).as_posix()) if path.is_relative_to(top) else None


def home_of(workspace: Workspace, task: str) -> Folder:
    """The project that the task joins, or else the folder in which one can start."""
    if found := workspace.find():
        if task in workspace.load().valid().config.settings.tasks:
            shown = quote(os.path.relpath(root_of(found) / SETTINGS_FILE))
            fix = "Add a comparison with `evalgate new`, or a further task with `--task NAME`."
            raise invalid("usage", f"{shown} already has the task {quote(task)}, and `init` overwrites nothing.", fix)
        return found
    root = root_of(workspace.start_folder)
    for name in OWN_FOLDERS:
        has_yaml = any(re.search(r"\.ya?ml$", file.name, re.I) for file in (root / name).rglob("*"))
        if has_yaml or (root / name).is_symlink():
            fix = "Give evalgate a folder of its own, such as `--root evals`."
            raise invalid("usage", f"evalgate would read what is in `{name}/` as its own.", fix)
    return workspace.start_folder


class Placed(Struct, frozen=True):
    """A table in the repository."""

    # From the root.
    path: str
    # What `init` reads. Where the bytes are the same, messages name the team's own file.
    source: Source
    # How it was made, if `init` wrote it.
    origin: str = ""


class Placer(Struct, frozen=True):
    folder: Folder
    task: str
    creation: Creation

    def place(self, request: Request, ask: Ask) -> list[Placed]:
        """Each of the request's tables. One file is placed once, however it was named."""
        by_content: dict[str, Placed] = {}
        placed = []
        for file in request.tables:
            source = file_source(file)
            if source.key not in by_content:
                _refuse_export(file, self.task, holds_cases=file == request.cases)
                by_content[source.key] = self._place(file, source, request, ask)
            placed.append(by_content[source.key])
        return placed

    def place_pool(self, request: Request, ask: Ask) -> Placed | None:
        if request.pool is None:
            return None
        if not (request.judge or request.model or request.run):
            message = "A pool's labels are recorded under the judge that asked for them, and no judge is named."
            raise invalid("usage", message, "Add `--judge PATH` or `--model NAME`.")
        return self._place(request.pool, file_source(request.pool), request, ask)

    def _place(self, file: Path, source: Source, request: Request, ask: Ask) -> Placed:
        path = from_root(self.folder, file)
        if path is not None and self.folder.file(path) and request.texts != "hash":
            return Placed(path, source)
        if request.texts != "copy":
            table = without_texts(source, expected=request.named_columns)
            if request.texts == "hash" or (table.texts and ask(_about_texts(file, table.texts)) == 0):
                name = file.name.removesuffix(".gz").rpartition(".")[0] + ".csv"
                origin = f"{quote(file, 300)} without the texts in {listing(table.texts)}"
                content = table_bytes(Path(name), table.columns, table.rows)
                return self._write(name, content, origin if table.texts else quote(file, 300))
        path = self._free_path(file.name)
        self.creation.file(root_of(self.folder) / path, file)
        return Placed(path, source, quote(file, 300))

    def with_partitions(self, cases: Placed, partitions: list[str], expected: list[str]) -> Placed:
        """A copy of the cases with a further column. The team's own file is never changed."""
        read = read_rows(cases.source, expected)
        rows = [row | {"partition": name} for row, name in zip(read, partitions, strict=True)]
        columns = list(dict.fromkeys(name for row in rows for name in row))
        stem, _, ending = Path(cases.path).name.removesuffix(".gz").rpartition(".")
        if ending.lower() in ("csv", "tsv", "txt"):
            # Each cell stays as the team wrote it, since texts are compared to the last character.
            text = io.StringIO()
            csv.writer(text).writerows([columns, *(row.values() for row in rows)])
            name, content = f"{stem}.csv", text.getvalue().encode()
        else:
            name = f"{stem}.jsonl"
            content = table_bytes(Path(name), columns, rows)
        if cases.origin:
            self.creation.discard(root_of(self.folder) / cases.path)
        return self._write(name, content, f"{cases.origin or quote(cases.path, 300)}, with each case's partition")

    def _write(self, name: str, content: bytes, origin: str) -> Placed:
        path = self._free_path(name)
        file = root_of(self.folder) / path
        self.creation.file(file, content)
        return Placed(path, structs.replace(file_source(file, path), key=sha256(content).hexdigest()), origin)

    def _free_path(self, name: str) -> str:
        prefixes = chain([""], (f"{number}-" for number in count(2)))
        paths = (f"evidence/{self.task}/{prefix}{name}" for prefix in prefixes)
        return next(path for path in paths if not os.path.lexists(root_of(self.folder) / path))


def _about_texts(file: Path, columns: list[str]) -> OpenChoice:
    return OpenChoice(
        f"{quote(file, 300)} is outside the repository, and has texts in {listing(columns)}. May they enter Git?",
        ["No: store only ids, labels, numbers and hashes", "Yes: copy the whole file"],
        "Add `--texts hash` to store only ids, labels, numbers and hashes, or `--texts copy` for the whole file.",
    )


def _refuse_export(file: Path, task: str, holds_cases: bool) -> None:
    """Read as a plain table, an export would show a judge that broke as a failing grade."""
    tool = recognise(file)
    if tool is None:
        return
    importing = ("evalgate", "import", tool, str(file))
    cases, results = ("--output", f"evidence/{task}/cases.csv"), ("--output", f"evidence/{task}/results.csv")
    if holds_cases and TOOLS[tool].read_labels:
        lines = f"{command(*importing, '--labels', *cases)} and {command(*importing, *results)}"
    else:
        lines = command(*importing, *(cases if tool == "label-studio" else results))
    message = f"This is an export from {tool}, which must be imported first."
    raise invalid("usage", message, f"Run {lines}, and give `init` the output.", Place(str(file)))


def ignored_by_git(folder: Folder, files: list[Path]) -> list[Path]:
    repo = folder.tree.repo
    if not repo.exists:
        return []
    listed = repo.paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *map(str, files))
    return [repo.top.resolve() / path for path in listed]

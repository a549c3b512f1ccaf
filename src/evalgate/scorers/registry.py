"""Finds evaluators: the built-in ones, then those that installed packages declare."""

import hashlib
import importlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import msgspec

from evalgate import __version__
from evalgate.model.findings import SurroundingsError, invalid
from evalgate.model.score import ListedEvaluator, ScoreSummary
from evalgate.model.text import listing, quote, suggestion
from evalgate.scorers import released
from evalgate.scorers.contract import Evaluator

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "evalgate.evaluators"
_PACKAGE = "git-evalgate"
_REVISION = re.compile(r"[a-z][a-z0-9_]*@[1-9][0-9]*")


@dataclass(frozen=True)
class Installed:
    revision: str
    package: str
    package_version: str
    sha256: str
    evaluator: Evaluator


def name_of(revision: str) -> str:
    return revision.partition("@")[0]


@contextmanager
def evaluator_code(revision: str) -> Iterator[None]:
    """However an evaluator stops, even by `sys.exit(0)`, there is no decision. Its prints spoil no summary."""
    standard_output = os.dup(1)
    try:
        os.dup2(2, 1)  # for its child processes and compiled code
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        where = "".join(f" {note}" for note in getattr(error, "__notes__", [])[-1:])
        raise SurroundingsError(
            f"The evaluator {quote(revision)} broke{where}: {quote(f'{type(error).__name__}: {error}', 300)}. "
            "There is no decision. Repair its package, and install that from outside the repository under review."
        ) from error
    finally:
        os.dup2(standard_output, 1)
        os.close(standard_output)


def load(revision: str) -> Installed:
    if revision in released.MODULES:
        module = importlib.import_module(f"{released.__name__}.{released.MODULES[revision]}")
        return Installed(revision, _PACKAGE, __version__, _source_digest(module), module.EVALUATOR)
    declared = _entry_points()
    if entry := next((entry for entry in declared if entry.name == revision), None):
        return _load_plug_in(entry, declared)
    known = [*released.MODULES, *(entry.name for entry in declared)]
    message = f"There is no evaluator {quote(revision)}." + ("" if "@" in revision else " Name its version too.")
    fix = "`evalgate score --list` shows what is installed, outside the repository under review."
    raise invalid("usage", message, f"{suggestion(revision, known)} {fix}")


def list_evaluators() -> list[ListedEvaluator]:
    listed = [_listed(load(revision)) for revision in released.MODULES]
    declared = _entry_points()
    for entry in declared:
        try:
            listed.append(_listed(_load_plug_in(entry, declared)))
        except SurroundingsError as error:
            package, version = _package(entry)
            listed.append(
                ListedEvaluator(revision=entry.name, package=package, package_version=version, problem=str(error))
            )
    return listed


def _listed(item: Installed) -> ListedEvaluator:
    return ListedEvaluator(
        revision=item.revision,
        package=item.package,
        package_version=item.package_version,
        sha256=item.sha256,
        passes_when=str(item.evaluator.passes_when),
    )


def _entry_points() -> list["EntryPoint"]:
    from importlib.metadata import entry_points

    return sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, _package(entry)))


def _package(entry: "EntryPoint") -> tuple[str, str]:
    assert entry.dist is not None
    return entry.dist.name, entry.dist.version


def _load_plug_in(entry: "EntryPoint", declared: list["EntryPoint"]) -> Installed:
    package, version = _package(entry)
    offer = f"The package {quote(package)} offers {quote(entry.name)}"
    if not _REVISION.fullmatch(entry.name):
        raise SurroundingsError(f"{offer}. Its entry point must be named like `my_check@1`.")
    if name_of(entry.name) in (*map(name_of, released.MODULES), *ScoreSummary.__struct_fields__):
        raise SurroundingsError(f"{offer}, but that name is evalgate's own. It needs another.")
    if rivals := [_package(other)[0] for other in declared if other.name == entry.name and other is not entry]:
        raise SurroundingsError(f"{offer}, and so does {listing(rivals)}. Uninstall all but one.")
    with evaluator_code(entry.name):
        evaluator = entry.load()
        if not isinstance(evaluator, Evaluator):
            raise TypeError(f"{entry.value} is not an evalgate.scorers.Evaluator")
        # A type that msgspec cannot convert to is the plug-in's fault, and must not look like bad input.
        msgspec.inspect.multi_type_info([evaluator.expected, evaluator.actual])
    digest = _source_digest(sys.modules[entry.module.partition(".")[0]])
    return Installed(entry.name, package, version, digest, evaluator)


def _source_digest(module: ModuleType) -> str:
    """Of a module's file, or of all the files of a package. Line ends differ between checkouts, and don't count."""
    folders = list(map(Path, getattr(module, "__path__", [])))
    found = ((file.relative_to(folder), file) for folder in folders for file in folder.rglob("*"))
    files = {
        name.as_posix(): file
        for name, file in found
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }
    digest = hashlib.sha256()
    for label, file in sorted(files.items()) if folders else [("", Path(module.__file__ or ""))]:
        content = hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        digest.update(f"{content} {label}\n".encode())
    return digest.hexdigest()

"""Keeps Python from importing anything from the repository under review."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType


def _installation() -> list[str | Path]:
    """Python, its packages and evalgate itself. They often lie inside the repository, or the working folder."""
    return [
        *map(sysconfig.get_path, ("stdlib", "platstdlib")),
        Path(sys.base_exec_prefix, "DLLs"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(__file__).parents[1],
    ]


class _Guard:
    """A finder that asks the others and vets their answer. Editable installs need no entry in `sys.path`."""

    def __init__(self, files: Iterable[Path]) -> None:
        here = Path.cwd().resolve()
        around = [here, *here.parents, *(folder for file in files for folder in file.resolve().parents)]
        self._reviewed = {here, *(folder for folder in around if os.path.lexists(folder / ".git"))}
        self._installed = {Path(folder).resolve() for folder in _installation()}

    def forbids(self, location: str) -> bool:
        path = Path(location).resolve()
        around = {path, *path.parents}
        return bool(around & self._reviewed) and not around & self._installed

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.has_location and spec.origin and self.forbids(spec.origin):
            raise ImportError(f"{name} is in the repository under review, and nothing is imported from there")
        return spec


@contextmanager
def repository_out_of_reach(files: Iterable[Path] = ()) -> Iterator[None]:
    """That is the working folder, and any Git repository around it or around one of these files."""
    guard, before = _Guard(files), list(sys.path)
    sys.path[:] = [entry for entry in before if not guard.forbids(entry)]
    sys.meta_path.insert(0, guard)
    try:
        yield
    finally:
        sys.meta_path.remove(guard)
        sys.path[:] = before

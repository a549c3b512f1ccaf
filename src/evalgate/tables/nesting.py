"""The dotted paths inside a column of JSON objects, whichever rows have them."""

from collections import defaultdict
from itertools import chain
from typing import Any

from evalgate.tables.batch import Cells

_DEEPEST = 3
_MOST_PATHS = 10_000
_FIRST_ITEMS = 3


def as_object(cell: object) -> dict[str, Any]:
    """A list's first items go by their positions."""
    if isinstance(cell, list):
        return {str(index): item for index, item in enumerate(cell[:_FIRST_ITEMS])}
    return cell if isinstance(cell, dict) else {}


def inner_paths(cells: Cells, depth: int = _DEEPEST) -> set[str]:
    if depth == 0 or {dict, list}.isdisjoint(map(type, cells)):
        return set()
    objects = list(map(as_object, cells))
    paths: set[str] = set().union(*objects)
    if {dict, list}.isdisjoint(map(type, chain.from_iterable(map(dict.values, objects)))):
        return paths
    nested = defaultdict(list)
    for key, value in chain.from_iterable(map(dict.items, objects)):
        if isinstance(value, dict | list):
            nested[key].append(value)
    for key, values in nested.items():
        paths.update(f"{key}.{path}" for path in inner_paths(values, depth - 1))
    return paths


class PathsBuilder:
    def __init__(self) -> None:
        self._paths: set[str] = set()

    def add(self, cells: Cells, separator: str | None) -> None:
        if len(self._paths) < _MOST_PATHS:
            self._paths |= inner_paths(cells)

    def finish(self) -> list[str]:
        return sorted(self._paths)

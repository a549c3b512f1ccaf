"""A table that is one JSON object: rows under a key, rows by their ids, or columns as pandas writes them."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.model.source import Source
from evalgate.model.text import listing, quote
from evalgate.tables.cells import header_key
from evalgate.tables.stream import count_lines, not_utf8, unreadable

Row = dict[str, Any]
_DEEPEST = 3


def document_rows(source: Source, data: bytes, expected: Collection[str]) -> list[Row]:
    document = _decode(source, data)
    values = list(document.values())
    if _is_keyed(values):
        return _with_keys(_by_row(document))
    lists = dict(_lists_of_rows(document))
    for key, value in document.items():
        if isinstance(value, dict) and _is_keyed(value.values()):
            lists[key] = _with_keys(_by_row(value))
    if lists:
        return _only_table(source, lists)
    if _is_split(document):
        return [dict(zip(map(str, document["columns"]), cells, strict=True)) for cells in document["data"]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    if any(header_key(name) in expected for name in document):
        return [document]
    if not any(isinstance(value, dict | list) for value in values):
        return _with_keys({key: {"value": value} for key, value in document.items()})
    message = f"The file is one JSON object, and none of its keys holds rows: {listing(document)}."
    raise unreadable(source, None, message, "Write the rows as a list of objects, or as one object a line.")


def _decode(source: Source, data: bytes) -> Row:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data, type=dict)
    fix = "If the file was cut short, save it again."
    try:
        # Python's own writer emits NaN and lone surrogates, which only its own parser reads.
        return dict(json.loads(data.decode()))
    except UnicodeDecodeError as error:
        raise not_utf8(source, 1 + count_lines(data[: error.start])) from None
    except json.JSONDecodeError as error:
        problem = error.msg.lower().removesuffix(" at")
        raise unreadable(source, error.lineno, f"This is not JSON: {problem}.", fix) from None
    except (ValueError, RecursionError):
        raise unreadable(source, None, "This is not JSON: it is too deep or too long.", fix) from None


def _are_objects(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _is_keyed(values: Collection[Any]) -> bool:
    """Whether these are rows, or columns: several objects that have most of their keys in common."""
    if len(values) < 2 or not _are_objects(values):
        return False
    shared = set.intersection(*map(set, values))
    return len(shared) > min(map(len, values)) / 2


def _is_split(document: Row) -> bool:
    """pandas' `orient="split"`."""
    names, rows = document.get("columns"), document.get("data")
    if not (isinstance(names, list) and isinstance(rows, list)):
        return False
    return all(isinstance(cells, list) and len(cells) == len(names) for cells in rows)


def _lists_of_rows(holder: Row, path: str = "", depth: int = 1) -> Iterator[tuple[str, list[Row]]]:
    for key, value in holder.items():
        if isinstance(value, list) and _are_objects(value):
            yield path + key, value
        elif isinstance(value, dict) and depth < _DEEPEST and key != "schema" and not _is_keyed(value.values()):
            yield from _lists_of_rows(value, f"{path}{key}.", depth + 1)


def _only_table(source: Source, lists: dict[str, list[Row]]) -> list[Row]:
    """The longest list. Another may describe the run, or repeat some rows, but must not hold further ones."""
    longest = max(lists, key=lambda path: len(lists[path]))
    rows = lists[longest]
    for path, others in lists.items():
        if path == longest:
            continue
        is_alike = others[0].keys() == rows[0].keys()
        if len(others) == len(rows) or (is_alike and not set(map(repr, others)) <= set(map(repr, rows))):
            message = f"The file is one JSON object, in which {quote(longest)} and {quote(path)} both hold rows."
            raise unreadable(source, None, message, "Save the rows that you mean in a file of their own.")
    return rows


def _by_row(table: dict[str, Row]) -> dict[str, Row]:
    """By default pandas writes each column as an object of cells, under the rows' numbers or ids."""
    inner = dict.fromkeys(key for each in table.values() for key in each)
    if all(map(str.isdecimal, table)):
        return table
    is_rectangle = all(len(each) == len(inner) for each in table.values())
    if is_rectangle and (all(map(str.isdecimal, inner)) or len(inner) > len(table)):
        return {key: {name: cells[key] for name, cells in table.items()} for key in inner}
    return table


def _with_keys(rows: dict[str, Row]) -> list[Row]:
    """Each row's key becomes a column. Mere numbers may be positions, which must not pass for ids."""
    names = {header_key(name) for name in set().union(*rows.values())}
    name = "index" if "id" in names or all(map(str.isdecimal, rows)) else "id"
    return [{name: key} | row for key, row in rows.items()]

"""One JSON file, read whole, with no key lost."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from evalgate.model.findings import Place, invalid
from evalgate.model.text import quote

FILE_BYTES = 1 << 30
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def read_bytes(path: Path) -> bytes:
    at = Place(str(path))
    if not path.exists() or path.is_dir():
        raise invalid("missing-file", f"There is no file {quote(path)}.", "Check the path.", at)
    size = path.stat().st_size
    if size <= FILE_BYTES:
        with path.open("rb") as stream:
            data = stream.read(size or FILE_BYTES + 1)  # a pipe has no size
        if len(data) <= FILE_BYTES:
            return data
    message = f"The file is over the limit of {FILE_BYTES >> 30} GiB."
    raise invalid(
        "limit-exceeded", message, "Leave out the fields that are not scored, or split the cases.", at
    )


def parse(data: bytes, file: str, layout: str) -> tuple[Any, bool]:
    """The value, and whether it is known to be free of NaN and infinity."""
    with suppress(ValueError, RecursionError):
        value = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8))
        # Of a repeated key only the last survives, and then a colon is missing when the value is written again.
        if msgspec.json.encode(value).count(b":") == data.count(b":") and not re.search(rb"\\u003[aA]", data):
            return value, True

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) == len(pairs):
            return found
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        owner = f"The object with the id {quote(found['id'])}" if "id" in found else "An object"
        raise invalid("duplicate-key", f"{owner} has the key {quote(key)} twice.", "Keep one.", Place(file))

    at, fix = Place(file), f"Save it as one JSON object: {layout}."
    try:
        # This parser gives positions, and reads the NaN and the lone surrogates that Python writes.
        return json.loads(data, object_pairs_hook=without_repeats), False
    except json.JSONDecodeError as error:
        at = Place(file, error.lineno, error.colno)
        problem = (
            f"is not one JSON value: {error.msg.lower().removesuffix(' at')}" if data.strip() else "is empty"
        )
    except UnicodeError:
        problem, fix = "is not UTF-8 text", "Save it as UTF-8, and not compressed."
    except (ValueError, RecursionError):
        problem = "is nested too deeply, or holds a number that is too long"
    raise invalid("unreadable-table", f"The file {problem}.", fix, at)


def lines_of(data: bytes, key: str, rows: list[int]) -> list[int]:
    """The lines on which these items of the list under `key` start. Only a message needs them."""
    text = data.decode(json.detect_encoding(data), "surrogatepass")
    if text.find("\n", 0, len(text.rstrip())) < 0:
        return [1] * len(rows)
    members = _values(text, text.index("{"))
    for position in members:
        value = next(members)
        if _decode(text, position)[0] == key:
            break
    starts = zip(range(max(rows) + 1), _values(text, value), strict=False)
    lines = {row: text.count("\n", 0, start) + 1 for row, start in starts if row in rows}
    return [lines[row] for row in rows]


_decode = json.JSONDecoder().raw_decode


def _values(text: str, bracket: int) -> Iterator[int]:
    """Where each item of a valid list starts, or each key and each value of an object."""
    position = bracket + 1
    while text[position := _BETWEEN_VALUES.match(text, position).end()] not in "]}":  # type: ignore[union-attr]
        yield position
        position = _decode(text, position)[1]

"""JSON with no key lost: by msgspec where that is sure, and else by the slower parser that can say why."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from evalgate.model import limits
from evalgate.model.findings import Place, invalid
from evalgate.model.text import quote

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def read_bytes(path: Path) -> bytes:
    at = Place(str(path))
    if not path.exists() or path.is_dir():
        raise invalid("missing-file", f"There is no file {quote(path)}.", "Check the path.", at)
    size = path.stat().st_size
    if size <= limits.SCORED_FILE_BYTES:
        with path.open("rb") as stream:
            data = stream.read(size or limits.SCORED_FILE_BYTES + 1)  # a pipe has no size
        if len(data) <= limits.SCORED_FILE_BYTES:
            return data
    message = f"The file is over the limit of {limits.SCORED_FILE_BYTES >> 30} GiB."
    raise invalid("limit-exceeded", message, "Leave out the fields that are not scored, or split the cases.", at)


def decode_typed(data: bytes, shape: Any) -> Any:
    """Of a repeated key, only the last survives."""
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError from error


def _escapes_ascii(data: bytes) -> bool:
    """Whether a colon or a letter of a key is spelled so that counting would miss it."""
    return b"\\" in data and bool(re.search(rb"\\u00(?:3[aA]|5[fF]|[67])", data))


def has_every_key(value: object, data: bytes) -> bool:
    """A key that was lost leaves a colon missing when the value is written again."""
    return msgspec.json.encode(value).count(b":") == data.count(b":") and not _escapes_ascii(data)


def has_at_most(counts: dict[str, int], data: bytes) -> bool:
    """Whether none of these keys can occur more often than that."""
    return all(data.count(f'"{key}"'.encode()) <= most for key, most in counts.items()) and not _escapes_ascii(data)


def decode_quickly(data: bytes) -> Any:
    """Raises ValueError unless the value is sure to have every key, and no NaN."""
    value = decode_typed(data, Any)
    if b"{" in data and not has_every_key(value, data):
        raise ValueError("a key may be lost")
    return value


class RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) == len(pairs):
        return found
    key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    owner = f"The object with the id {quote(found['id'])}" if "id" in found else "An object"
    raise RepeatedKeyError(f"{owner} has the key {quote(key)} twice.")


def decode_slowly(data: bytes) -> Any:
    """It gives positions, and reads the NaN and the lone surrogates that Python writes."""
    return json.loads(data, object_pairs_hook=_without_repeats)


def parse(data: bytes, file: str, layout: str) -> Any:
    with suppress(ValueError, RecursionError):
        return decode_quickly(data)
    at, fix = Place(file), f"Save it as one JSON object: {layout}."
    try:
        return decode_slowly(data)
    except RepeatedKeyError as error:
        raise invalid("duplicate-key", str(error), "Keep one.", at) from None
    except json.JSONDecodeError as error:
        at = Place(file, error.lineno, error.colno)
        problem = f"is not one JSON value: {error.msg.lower().removesuffix(' at')}" if data.strip() else "is empty"
    except UnicodeError:
        problem, fix = "is not UTF-8 text", "Save it as UTF-8, and not compressed."
    except (ValueError, RecursionError):
        problem = "is nested too deeply, or holds a number that is too long"
    raise invalid("unreadable-table", f"The file {problem}.", fix, at)


def lines_of(data: bytes, key: str, rows: list[int]) -> list[int]:
    """The lines on which these items of the list under `key` start. Only a message needs them."""
    text = data.decode(json.detect_encoding(data), "replace")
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


_decode = json.JSONDecoder(parse_int=len).raw_decode  # no number is too long to skip


def _values(text: str, bracket: int) -> Iterator[int]:
    """Where each item of a valid list starts, or each key and each value of an object."""
    position = bracket + 1
    while text[position := _BETWEEN_VALUES.match(text, position).end()] not in "]}":  # type: ignore[union-attr]
        yield position
        position = _decode(text, position)[1]

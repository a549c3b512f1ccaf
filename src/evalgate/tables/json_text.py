"""A whole JSON document: read by msgspec, and else by Python's slower parser, which can say what is wrong."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.model.text import quote

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_decode_at = json.JSONDecoder(parse_int=len).raw_decode  # no number is too long to skip


class NotJsonError(ValueError):
    """Its text is the end of a sentence, such as "is empty"."""

    def __init__(self, problem: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(problem)
        self.line, self.column = line, column


class RepeatedKeyError(ValueError):
    pass


def decode_json(data: bytes, shape: Any = Any, *, unique_keys: bool = False) -> Any:
    """A value of another shape raises `msgspec.ValidationError`."""
    with suppress(ValueError, msgspec.DecodeError):
        value = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=shape)
        if not unique_keys or has_every_key(value, data):
            return value
    try:
        # Python writes bare NaN, and JavaScript half a surrogate pair. Only `json` reads those.
        value = json.loads(data, object_pairs_hook=_without_repeats if unique_keys else None)
    except RepeatedKeyError:
        raise
    except json.JSONDecodeError as error:
        problem = f"is not JSON, or is cut short: {quote(error.msg)}" if data.strip() else "is empty"
        raise NotJsonError(problem, error.lineno, error.colno) from None
    except UnicodeError:
        raise NotJsonError("is not UTF-8 text") from None
    except ValueError:
        raise NotJsonError("holds a number that is too long") from None
    return msgspec.convert(value, shape)


def has_every_key(value: object, data: bytes) -> bool:
    """A key that was lost leaves a colon missing when the value is written again."""
    if b"\\u003a" in data or b"\\u003A" in data:  # an escaped colon could make up for it
        return False
    return msgspec.json.encode(value).count(b":") == data.count(b":")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    owner = f"The object with the id {quote(found['id'])}" if "id" in found else "An object"
    raise RepeatedKeyError(f"{owner} has the key {quote(key)} twice.")


def lines_of(data: bytes, key: str, rows: list[int]) -> list[int]:
    """The lines on which these items of the list under `key` start. Only a message needs them."""
    text = data.decode(json.detect_encoding(data), "replace")
    if text.find("\n", 0, len(text.rstrip())) < 0:
        return [1] * len(rows)
    members = _values(text, text.index("{"))
    for position in members:
        value = next(members)
        if _decode_at(text, position)[0] == key:
            break
    starts = zip(range(max(rows) + 1), _values(text, value), strict=False)
    lines = {row: text.count("\n", 0, start) + 1 for row, start in starts if row in rows}
    return [lines[row] for row in rows]


def _values(text: str, bracket: int) -> Iterator[int]:
    """Where each item of a valid list starts, or each key and each value of an object."""
    position = bracket + 1
    while text[position := _BETWEEN_VALUES.match(text, position).end()] not in "]}":  # type: ignore[union-attr]
        yield position
        position = _decode_at(text, position)[1]

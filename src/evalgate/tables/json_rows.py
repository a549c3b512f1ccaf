"""JSON Lines and JSON arrays of objects, streamed."""

import codecs
import json
import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec

from evalgate.model import limits
from evalgate.model.findings import InvalidInputError
from evalgate.model.source import Source
from evalgate.tables.batch import Batch
from evalgate.tables.json_document import Row, document_rows
from evalgate.tables.stream import Stream, long_row, not_utf8, too_large, unreadable

_DECODER = msgspec.json.Decoder(dict)
_MOST_FIELDS = 64
# Within one JSON value, a comma would stand between these.
_NEXT_OBJECT = re.compile(rb"\}[ \t]*[\r\n]\s*\{")
_SPACE = re.compile(r"[ \t\r\n]*")


def read_json(stream: Stream, expected: Collection[str], is_named_lines: bool) -> Iterator[Batch]:
    start = stream.peek().lstrip(codecs.BOM_UTF8 + b" \t\r\n")
    if start.startswith(b"["):
        return _read_array(stream)
    is_indented = start.startswith((b"{\n", b"{\r"))
    if start.startswith(b"{") and not _NEXT_OBJECT.search(start) and (is_indented or not is_named_lines):
        return _read_document(stream, expected)
    return _read_lines(stream)


def _read_document(stream: Stream, expected: Collection[str]) -> Iterator[Batch]:
    source, blocks, size = stream.source, [], 0
    for block in stream.blocks():
        blocks.append(block)
        size += len(block)
        if size > limits.JSON_OBJECT_BYTES:
            break
    data = b"".join(blocks).removeprefix(codecs.BOM_UTF8)
    if _NEXT_OBJECT.search(data):  # JSON Lines after all, with a long first row
        with closing(Stream(source)) as again:
            yield from _read_lines(again)
    elif size > limits.JSON_OBJECT_BYTES:
        raise too_large(source, f"{limits.JSON_OBJECT_BYTES >> 20} MiB, the limit for one JSON object")
    else:
        rows = document_rows(source, data, expected)
        yield Batch.of_objects(range(1, len(rows) + 1), rows)


def _not_json(source: Source, line: int, problem: str) -> InvalidInputError:
    fix = "Write one JSON object a line, or one array of objects. If the file was cut short, save it again."
    return unreadable(source, line, f"This is not a row of JSON: {problem}.", fix)


def _problem(error: Exception) -> str:
    return (
        error.msg.lower().removesuffix(" at")
        if isinstance(error, json.JSONDecodeError)
        else "it is too deep or too long"
    )


def _read_lines(stream: Stream) -> Iterator[Batch]:
    names: list[str] = []
    for numbers, block in stream.line_blocks():
        block = block.removeprefix(codecs.BOM_UTF8)
        if batch := _with_known_keys(block, numbers, names):
            yield batch
            continue
        batch = _with_any_keys(block, numbers) or _line_by_line(stream.source, block, numbers.start)
        if len(names) <= _MOST_FIELDS:
            names = sorted({*names, *batch.names})
        yield batch


@lru_cache(8)
def _struct_decoder(names: tuple[str, ...]) -> "msgspec.json.Decoder[Any]":
    keys = {f"field_{index}": name for index, name in enumerate(names)}
    fields: list[Any] = [(field, Any, None) for field in keys]
    return msgspec.json.Decoder(msgspec.defstruct("Row", fields, rename=keys, forbid_unknown_fields=True, gc=False))


def _with_known_keys(block: bytes, numbers: range, names: list[str]) -> Batch | None:
    """Structs become columns in half the time that dictionaries take."""
    with suppress(ValueError, RecursionError):
        rows = _struct_decoder(tuple(names)).decode_lines(block) if 0 < len(names) <= _MOST_FIELDS else []
        if rows and len(rows) == len(numbers):
            return Batch(numbers, names, list(zip(*map(msgspec.structs.astuple, rows), strict=True)).__getitem__)
    return None


def _with_any_keys(block: bytes, numbers: range) -> Batch | None:
    with suppress(ValueError, RecursionError):
        rows = _DECODER.decode_lines(block)
        if rows and len(rows) == len(numbers):
            return Batch.of_objects(numbers, rows)
    return None


def _line_by_line(source: Source, block: bytes, first: int) -> Batch:
    lines = block.splitlines()
    filled = {number: line for number, line in enumerate(lines, first) if line.strip()}
    rows = [_decode_line(source, number, line) for number, line in filled.items()]
    return Batch.of_objects(list(filled), rows, skipped=len(lines) - len(filled))


def _decode_line(source: Source, number: int, line: bytes) -> Row:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(line)
    try:
        # Python's own writer emits NaN and lone surrogates, which only its own parser reads.
        row = json.loads(line.decode())
    except UnicodeDecodeError:
        raise not_utf8(source, number) from None
    except (ValueError, RecursionError) as error:
        raise _not_json(source, number, _problem(error)) from None
    if not isinstance(row, dict):
        raise _not_json(source, number, "it is not an object")
    return row


def _read_array(stream: Stream) -> Iterator[Batch]:
    source, decode = stream.source, json.JSONDecoder().raw_decode
    decoder = codecs.getincrementaldecoder("utf-8-sig")()
    text, line, expects, retry_at = "", 1, "[", 0
    for block in chain(stream.blocks(), [b""]):
        try:
            text += decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            raise not_utf8(source, line + text.count("\n") + block.count(b"\n", 0, error.start)) from None
        if block and len(text) < retry_at:  # a long row is parsed again only once it has doubled
            continue
        rows: list[Row] = []
        numbers: list[int] = []
        counted = position = retry_at = 0
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", counted, position)
            counted, mark = position, text[position]
            if mark not in expects:
                raise _not_json(source, line, "the array must hold only objects, with commas between them")
            if mark != "{":
                expects = {"[": "{]", ",": "{", "]": ""}[mark]
                position += 1
                continue
            try:
                row, position = decode(text, position)
            except (ValueError, RecursionError) as error:
                pending = len(text) - position
                # Only an open string, or an error at the very end, can be cured by more text.
                is_cut = isinstance(error, json.JSONDecodeError) and (
                    error.pos > len(text) - 12 or error.msg.startswith("Unterminated")
                )
                if not (block and is_cut):
                    raise _not_json(source, line, _problem(error)) from None
                if pending > limits.ROW_BYTES:
                    raise long_row(source, line) from None
                retry_at = min(2 * pending, limits.ROW_BYTES)
                break
            if position - counted > limits.ROW_BYTES:
                raise long_row(source, line)
            rows.append(row)
            numbers.append(line)
            expects = ",]"
        line += text.count("\n", counted, position)
        text = text[position:]
        yield Batch.of_objects(numbers, rows)
    if expects:
        raise _not_json(source, line, "the array is never closed")

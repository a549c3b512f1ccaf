"""One YAML file as a typed value, with every error located."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Generic, TypeVar, cast

import msgspec

from evalgate.config.nodes import Node, decode, parse
from evalgate.config.percent_signs import misread_share
from evalgate.config.schemas import Schema, strict_schema
from evalgate.config.slips import comma_in_number, missing_space
from evalgate.model.config import KeyPath, Origin
from evalgate.model.findings import Code, Finding, InvalidInputError, Place, finding
from evalgate.model.text import quote, suggestion

Shape = TypeVar("Shape")
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?) ?(%?)", re.ASCII)
_ENDS_IN_NUMBER = re.compile(r"(?:[a-z_]+:)?[+-]?\d+", re.ASCII)
_REST_OF_NUMBER = re.compile(r"\d+(?:\.\d+)? ?%?", re.ASCII)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_JSON_TYPES = {"map": "object", "list": "array"}
_LARGEST = 1e15


class Document(msgspec.Struct, Generic[Shape], frozen=True):
    """With errors, `value` holds what was sound, so that further checks can still run."""

    value: Shape | None
    origin: Origin
    findings: list[Finding]


def read_document(data: bytes, file: str, shape: type[Shape]) -> Document[Shape]:
    reader = _Reader(file)
    try:
        root = parse(decode(data, file), file, reader.findings)
    except InvalidInputError as error:
        return Document(None, reader.origin, reader.findings + error.findings)
    schema = strict_schema(cast(type, shape))
    plain = reader.convert(root, schema, ())
    # msgspec knows the same constraints and is far quicker, but it stops at the first error.
    with suppress(msgspec.ValidationError):
        return Document(msgspec.convert(plain, shape), reader.origin, reader.findings)

    from evalgate.config.violations import prune_violations

    reader.findings += prune_violations(plain, schema, reader.origin, reader.explained)
    try:
        return Document(msgspec.convert(plain, shape), reader.origin, reader.findings)
    except msgspec.ValidationError as error:
        unexplained = finding("invalid-value", f"{error}.", "Correct the value.", reader.origin.at())
        return Document(None, reader.origin, reader.findings or [unexplained])


class _Reader:
    """Gives each scalar the type that the schema expects there, so `0123456` and `no` can stay text."""

    def __init__(self, file: str) -> None:
        self.origin = Origin(file)
        self.findings: list[Finding] = []
        # Keys that are absent because of an error that is already reported.
        self.explained: set[KeyPath] = set()

    def _report(self, code: Code, message: str, fix: str, node: Node) -> None:
        self.findings.append(finding(code, message, fix, Place(self.origin.file, node.line, node.column)))

    def convert(self, node: Node, schema: Schema, path: KeyPath) -> Any:
        if node.tag and not node.tag.startswith("tag:yaml.org,2002:"):
            self._report("invalid-value", f"The tag {quote(node.tag)} means nothing here.", "Quote the value.", node)
        if "anyOf" in schema:
            options = {option.get("type"): option for option in schema["anyOf"]}
            is_number = "number" in options and as_number(node.text) is not None
            schema = options.get("number" if is_number else _JSON_TYPES.get(node.kind, "string"), {})
        if node.kind == "scalar":
            return None if node.is_null else _scalar(node.text, schema)
        if schema.get("type") != _JSON_TYPES[node.kind]:
            return {} if node.kind == "map" else []
        if node.kind == "map":
            return self._map(node, schema, path)
        self.origin.positions.update(
            ((*path, index), (item.line, item.column)) for index, item in enumerate(node.children)
        )
        return [self.convert(item, schema["items"], (*path, index)) for index, item in enumerate(node.children)]

    def _map(self, node: Node, schema: Schema, path: KeyPath) -> dict[str, Any]:
        known, converted = schema.get("properties", {}), {}
        for name, key, value, rest in _entries(node):
            self.origin.positions[(*path, name)] = key.line, key.column
            inner = known.get(name) or schema.get("additionalProperties")
            digits = [part.text for part in rest]
            if value.is_null and name not in known and (fix := missing_space(",".join([name, *digits]))):
                self._report("unknown-key", f"The key {quote(name)} is not known here.", fix, key)
                self.explained.add((*path, name.partition(":")[0]))
            elif not inner:
                fix = suggestion(name, known)
                self._report("unknown-key", f"The key {quote(name)} is not known here.", fix, key)
                self.explained.update((*path, meant) for meant in known if fix == f"Did you mean {quote(meant)}?")
            elif rest:
                is_number = any(option.get("type") in ("number", "integer") for option in inner.get("anyOf", [inner]))
                fix = comma_in_number(",".join([value.text, *digits])) if is_number else ""
                fix = fix or "Put quotes around text with a comma, or brackets around a list."
                self._report("unknown-key", f"The comma makes {quote(digits[0])} a key of its own.", fix, rest[0])
                self.explained.add((*path, name))
            elif value.is_null:
                self._report("invalid-value", f"{quote(name)} has no value.", "Give it one, or remove it.", key)
                self.explained.add((*path, name))
            else:
                converted[name] = found = self.convert(value, inner, (*path, name))
                if isinstance(found, float) and (slip := misread_share((*path, name), found, "%" in value.text)):
                    self._report("unfit-rule", *slip, key)
        return converted


def _entries(node: Node) -> list[tuple[str, Node, Node, list[Node]]]:
    """Each name, key and value, and the rest of a number that commas cut up: YAML reads `{a: 7,5}` as two keys."""
    entries: list[tuple[str, Node, Node, list[Node]]] = []
    for name, (key, value) in node.entries().items():
        if value.is_null and node.is_flow and entries and _REST_OF_NUMBER.fullmatch(name):
            last_name, _, last_value, rest = entries[-1]
            if _ENDS_IN_NUMBER.fullmatch(last_value.text or last_name):
                rest.append(key)
                continue
        entries.append((name, key, value, []))
    return entries


def _scalar(text: str, schema: Schema) -> object:
    """A value that does not fit stays text, for the schema to refuse."""
    if "enum" in schema:
        return next((choice for choice in schema["enum"] if str(choice) == text.strip().lower()), text)
    if "pattern" in schema:  # Python's `$` would let through the line end that `|` and `>` leave
        return text.rstrip("\n")
    wanted = schema.get("type")
    if wanted == "boolean":
        return _BOOLEANS.get(text.lower(), text)
    if wanted in ("number", "integer") and (value := as_number(text)) is not None:
        return int(value) if wanted == "integer" and value.is_integer() else value
    return text


def as_number(text: str) -> float | None:
    written = _NUMBER.fullmatch(text.strip())
    if written is None:
        return None
    value = float(Decimal(written[1]) / 100) if written[2] else float(written[1])
    return value if math.isfinite(value) and abs(value) < _LARGEST else None

"""The everyday part of JSON Schema, checked directly, since jsonschema costs many times what parsing does.

A schema that converts to `PlainSchema` is valid, and means what it means to jsonschema. A test holds that.
"""

import re
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

Kind = Literal["object", "array", "string", "number", "integer", "boolean", "null"]
Scalar = str | int | float | bool | None
Size = Annotated[int, Meta(ge=0)]

_KINDS = {
    dict: "object",
    list: "array",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def _equal(one: Any, other: Any) -> bool:
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


class PlainSchema(Struct, forbid_unknown_fields=True, rename="camel"):
    type: Kind | UnsetType = UNSET
    enum: list[Scalar] | UnsetType = UNSET
    const: Scalar | UnsetType = UNSET
    any_of: "list[PlainSchema] | UnsetType" = UNSET
    properties: dict[str, "PlainSchema"] | UnsetType = UNSET
    required: tuple[str, ...] = ()
    additional_properties: bool = True
    items: "PlainSchema | UnsetType" = UNSET
    min_items: Size = 0
    max_items: Size | UnsetType = UNSET
    min_length: Size = 0
    max_length: Size | UnsetType = UNSET
    pattern: str = ""
    minimum: int | float | UnsetType = UNSET
    maximum: int | float | UnsetType = UNSET
    exclusive_minimum: int | float | UnsetType = UNSET
    exclusive_maximum: int | float | UnsetType = UNSET
    title: str = ""
    description: str = ""
    format: str = ""
    default: Any = None

    def __post_init__(self) -> None:
        if self.pattern:
            re.compile(self.pattern)
        if not self.any_of and self.any_of is not UNSET:
            raise ValueError("anyOf is empty")
        if self.required and len(set(self.required)) < len(self.required):
            raise ValueError("a name is required twice")

    def broken_by(self, value: Any) -> str | None:
        """The path to the first keyword that the value breaks."""
        kind = _KINDS[value.__class__]
        if self.type != kind and self.type is not UNSET:
            is_whole = kind == "integer" or (kind == "number" and value.is_integer())
            if not (is_whole and self.type in ("number", "integer")):
                return "type"
        if self.const is not UNSET and not _equal(self.const, value):
            return "const"
        if self.enum is not UNSET and not (
            value in self.enum if kind == "string" else any(_equal(option, value) for option in self.enum)
        ):
            return "enum"
        if self.any_of is not UNSET and all(option.broken_by(value) for option in self.any_of):
            return "anyOf"
        if kind == "string":
            return self._text(value)
        if kind == "object":
            return self._object(value)
        if kind == "array":
            return self._array(value)
        return self._number(value) if kind in ("integer", "number") else None

    def _text(self, value: str) -> str | None:
        if len(value) < self.min_length:
            return "minLength"
        if self.max_length is not UNSET and len(value) > self.max_length:
            return "maxLength"
        return "pattern" if self.pattern and not re.search(self.pattern, value) else None

    def _number(self, value: float) -> str | None:
        if self.minimum is not UNSET and value < self.minimum:
            return "minimum"
        if self.maximum is not UNSET and value > self.maximum:
            return "maximum"
        if self.exclusive_minimum is not UNSET and value <= self.exclusive_minimum:
            return "exclusiveMinimum"
        if self.exclusive_maximum is not UNSET and value >= self.exclusive_maximum:
            return "exclusiveMaximum"
        return None

    def _object(self, value: dict[str, Any]) -> str | None:
        for name in self.required:
            if name not in value:
                return "required"
        properties = self.properties or {}
        if not (self.additional_properties or value.keys() <= properties.keys()):
            return "additionalProperties"
        for name, schema in properties.items():
            if name in value and (broken := schema.broken_by(value[name])):
                return f"properties/{name}/{broken}"
        return None

    def _array(self, value: list[Any]) -> str | None:
        if len(value) < self.min_items:
            return "minItems"
        if self.max_items is not UNSET and len(value) > self.max_items:
            return "maxItems"
        if self.items is not UNSET:
            for item in value:
                if broken := self.items.broken_by(item):
                    return f"items/{broken}"
        return None

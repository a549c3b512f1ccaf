"""Every way in which a value breaks its schema, in plain words."""

from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from evalgate.config.schemas import Schema
from evalgate.config.slips import comma_in_number, missing_space
from evalgate.model.comparison import OBJECT_ID
from evalgate.model.config import KeyPath, Origin
from evalgate.model.findings import Finding, finding
from evalgate.model.task import LINK
from evalgate.model.text import joined, number, quote, suggestion

_TYPES = {
    "object": "a mapping of keys to values",
    "array": "a list, such as `[a, b]`",
    "string": "text",
    "number": "a number, such as `0.05` or `5%`",
    "integer": "a whole number",
    "boolean": "`true` or `false`",
}
_RANGES = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "above", "exclusiveMaximum": "below"}


def prune_violations(plain: Any, schema: Schema, origin: Origin, explained: set[KeyPath]) -> list[Finding]:
    """Reports the violations, and removes the parts that they spoil."""
    validator = Draft202012Validator(schema, format_checker=FormatChecker(["date"]))
    violations = list(_innermost(validator.iter_errors(plain)))
    findings = list(dict.fromkeys(item for error in violations for item in _explain(error, origin, explained)))
    while spoiled := {_removable(tuple(error.absolute_path)) for error in violations} - {()}:
        for *parents, key in sorted(spoiled, key=len, reverse=True):
            holder = plain
            for step in parents:
                holder = holder[step]
            del holder[key]
        violations = list(_innermost(validator.iter_errors(plain)))
    return findings


def _innermost(violations: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Where a key may be a mapping or text, a faulty mapping is explained by its own keys."""
    for error in violations:
        inner = [cause for cause in error.context or () if cause.relative_path]
        if inner and isinstance(error.instance, dict):
            yield from _innermost(inner)
        else:
            yield error


def _removable(path: KeyPath) -> KeyPath:
    """A list goes whole, since removing one item would move the positions of the others."""
    return _removable(path[:-1]) if path and isinstance(path[-1], int) else path


def _explain(error: ValidationError, origin: Origin, explained: set[KeyPath]) -> Iterator[Finding]:
    path: KeyPath = tuple(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "required":
        for key in schema["required"]:
            if key not in value and (*path, key) not in explained:
                fix = f"Add it. {schema['properties'][key].get('description', '')}"
                yield finding("missing-key", f"The key {quote(key)} is missing.", fix, origin.at(*path))
        return
    name = next((quote(step) for step in reversed(path) if isinstance(step, str)), "The file")
    shown = (
        "this" if isinstance(value, dict | list | None) else quote(f"{value:g}" if isinstance(value, float) else value)
    )
    yield finding("invalid-value", f"{name} cannot be {shown}.", _remedy(error, schema), origin.at(*path))


def _remedy(error: ValidationError, schema: Schema) -> str:
    keyword = str(error.validator)
    if "\xa0" in str(error.instance):
        return "It holds a no-break space, as pasted text often does. Type the line again."
    if keyword == "enum":
        return suggestion(str(error.instance), map(str, schema["enum"]))
    if keyword in _RANGES:
        ranges = [f"{words} {number(schema[key], 7)}" for key, words in _RANGES.items() if key in schema]
        return f"Write a number that is {joined(ranges)}."
    if keyword == "pattern" and schema["pattern"] == OBJECT_ID:
        return "Write a whole Git object id, or remove it and run `evalgate pin`."
    if keyword == "pattern":
        return "Write a commit id, a branch or a tag. None starts with a dash."
    if keyword == "format":
        return "Write a date as year-month-day, such as `2027-03-01`."
    if keyword in ("minItems", "maxItems"):
        return "Write two numbers, such as `[1, 5]`." if "maxItems" in schema else "List at least one value."
    if keyword == "minLength":
        return "Write some text."
    if keyword == "anyOf" and any(option.get("pattern") == LINK for option in schema["anyOf"]):
        plain = next(option["type"] for option in schema["anyOf"] if "pattern" not in option)
        slip_fix = comma_in_number(str(error.instance)) if plain == "number" else missing_space(str(error.instance))
        return slip_fix or f"Write {_TYPES[plain]}, or `FILE#KEY` for a key of a YAML or JSON file."
    if keyword == "anyOf":
        return "Write text, or a list of texts that is not empty."
    slip = {"object": missing_space, "number": comma_in_number, "integer": comma_in_number}.get(schema["type"])
    if slip and isinstance(error.instance, str) and (fix := slip(error.instance)):
        return fix
    if "floor" in schema.get("properties", ()):
        return "Name the rule, such as `{floor: 0.9}` or `{ceiling: 0.05}`."
    return f"Write {_TYPES[schema['type']]}."

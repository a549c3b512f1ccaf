"""A tool's JSON Schema, read as draft 2020-12. What would be fetched or silently ignored is refused."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from evalgate.scorers import BadExpectationError
from evalgate.scorers.released.tool_policy_v1.metaschema import SCHEMA_VALIDATOR

# What these drafts mean otherwise than 2020-12 is either invalid in it, or not among the keywords.
_DRAFTS = re.compile(r"https?://json-schema\.org/(draft-0[67]|draft/2019-09|draft/2020-12)/schema#?")
_KEYWORDS = frozenset(
    """
    $anchor $comment $defs $ref additionalProperties allOf anyOf const contains contentEncoding
    contentMediaType default definitions dependentRequired dependentSchemas deprecated description
    discriminator else enum examples exclusiveMaximum exclusiveMinimum format if items maxContains maxItems
    maxLength maxProperties maximum minContains minItems minLength minProperties minimum multipleOf not oneOf
    pattern patternProperties prefixItems properties propertyNames readOnly required then title type
    unevaluatedItems unevaluatedProperties uniqueItems writeOnly
    """.split()  # noqa: SIM905
)


class ToolSchema:
    def __init__(self, schema: dict[str, Any]) -> None:
        if "$schema" in schema and not _DRAFTS.fullmatch(str(schema["$schema"])):
            raise BadExpectationError(f"A schema is of a draft that is not supported: {schema['$schema']}")
        schema = {key: value for key, value in schema.items() if key not in ("$schema", "$id")}
        for error in SCHEMA_VALIDATOR.iter_errors(schema):
            raise BadExpectationError(f"A schema is not valid at {_path(error.path)}")
        _check_keywords(schema)
        # Without a registry of its own, jsonschema downloads references.
        self._validator = Draft202012Validator(schema, registry=Registry())

    def broken_by(self, value: Any) -> str | None:
        paths = (_path(error.schema_path) for error in self._validator.iter_errors(value))
        try:
            return min(paths, default=None)
        except RecursionError:
            raise BadExpectationError("A schema refers to itself too deeply.") from None
        except OverflowError:  # a whole number that no float can hold
            return "multipleOf"


def read_schema(schema: dict[str, Any]) -> ToolSchema:
    """Checking a schema costs far more than using it, and most cases share theirs."""
    return _read_text(json.dumps(schema))


@lru_cache(maxsize=4096)
def _read_text(text: str) -> ToolSchema:
    try:
        return ToolSchema(json.loads(text))
    except RecursionError:
        raise BadExpectationError("A schema is nested too deeply.") from None


def _path(steps: Any) -> str:
    return "/".join(map(str, steps)) or "its root"


def _parts(schema: Any) -> Iterator[Any]:
    yield schema
    for part in DRAFT202012.subresources_of(schema):
        yield from _parts(part)


def _check_keywords(schema: dict[str, Any]) -> None:
    parts = list(_parts(schema))
    objects = [part for part in parts if isinstance(part, dict)]
    if unknown := {key for part in objects for key in part.keys() - _KEYWORDS if not key.startswith("x-")}:
        raise BadExpectationError(f"A schema has a keyword that would check nothing: {min(unknown)}")
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in sorted(part["$ref"] for part in objects if "$ref" in part):
        try:
            target = resolver.lookup(reference).contents if reference.startswith("#") else None
        except (Unresolvable, TypeError, ValueError):
            target = None
        if not any(target is part for part in parts):
            raise BadExpectationError(f"A $ref is not to a part of its own schema, and none is fetched: {reference}")

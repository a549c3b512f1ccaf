"""The JSON Schemas, generated from the model so that they cannot drift from it."""

from functools import cache
from typing import Any

import msgspec

from evalgate.model.metrics import METRICS

Schema = dict[str, Any]
_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_PERCENTAGE = {"type": "string", "pattern": r"^[+-]?[0-9.]+([eE][+-]?[0-9]+)? ?%?$"}


@cache
def strict_schema(shape: type) -> Schema:
    """What a YAML file must be once its scalars have their types. It has no references and allows no null."""
    generated = msgspec.json.schema(shape)
    definitions = generated.pop("$defs")

    def expand(schema: Schema) -> Schema:
        schema = dict(schema)
        if options := [option for option in schema.pop("anyOf", []) if option != {"type": "null"}]:
            schema = (expand(options[0]) if len(options) == 1 else {"anyOf": list(map(expand, options))}) | schema
            return {key: value for key, value in schema.items() if value is not None}
        if reference := schema.pop("$ref", None):
            return expand(definitions[reference.rpartition("/")[2]]) | schema
        if "prefixItems" in schema:
            schema["items"] = schema.pop("prefixItems")[0]
        if schema.get("additionalProperties") == {"$ref": "#/$defs/Rules"}:
            rules = expand(schema["additionalProperties"])
            metrics = {name: rules | {"description": metric.meaning} for name, metric in METRICS.items()}
            return schema | {"properties": metrics, "additionalProperties": False}
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                schema[key] = expand(schema[key])
        if "properties" in schema:
            schema["properties"] = {name: expand(part) for name, part in schema["properties"].items()}
        return schema

    return expand(generated)


def editor_schema(shape: type) -> Schema:
    """Editors type scalars by YAML's own rules, so this also allows `5%` for a number and `no` for text."""
    definitions: dict[str, Schema] = {}

    def loosen(schema: Any) -> Any:
        if isinstance(schema, list):
            return list(map(loosen, schema))
        if not isinstance(schema, dict):
            return schema
        schema = {key: loosen(value) for key, value in schema.items()}
        if schema.get("type") == "number":
            return schema | _PERCENTAGE | {"type": ["number", "string"]}
        if schema.get("type") == "string":
            return schema | {"type": ["string", "number", "boolean"]}
        if schema.get("title") == "Rules":
            description = schema.pop("description")
            definitions["Rules"] = schema
            return {"$ref": "#/$defs/Rules", "description": description}
        return schema

    loosened = loosen(strict_schema(shape))
    return {"$schema": _DRAFT, **loosened, **({"$defs": definitions} if definitions else {})}


def output_schema(shape: type) -> Schema:
    """Later releases may add fields, also to the parts that are copied from a strict YAML file."""
    generated = msgspec.json.schema(shape)
    for definition in generated["$defs"].values():
        if definition.get("additionalProperties") is False:
            del definition["additionalProperties"]
    return {"$schema": _DRAFT, **generated}

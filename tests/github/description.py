"""Holds requests, replies and events against GitHub's published API description."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft7Validator


def _from_openapi(node):
    if node.pop("nullable", False) is True:
        return {"anyOf": [_from_openapi(node), {"type": "null"}]}
    if "properties" in node:
        node["additionalProperties"] = False  # so that a field that GitHub lacks cannot pass
    return node


API = json.loads(Path(__file__).with_name("api.json").read_text(), object_hook=_from_openapi)
ERROR = {"$ref": "#/schemas/basic-error"}


def validate(value, schema):
    Draft7Validator({"allOf": [schema], "schemas": API["schemas"]}).validate(value)


def operation(method, path):
    """The operation's id, and the parameters in its path."""
    for name, each in API["operations"].items():
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", each["path"]), path)
        if found and each["method"] == method:
            return name, found.groupdict()
    raise AssertionError(f"{method} {path} is not in the description")


def validate_request(name, parameters, body):
    described = API["operations"][name]
    for key, value in parameters.items():
        validate(int(value) if value.isdigit() else value, described["parameters"][key])
    if described["body"]:
        validate(body, described["body"])
    else:
        assert body is None


def validate_reply(name, status, body):
    """Rate limits and outages can meet any call, and the description lists them for few."""
    responses = API["operations"][name]["responses"]
    assert str(status) in responses or status in (301, 307, 401, 403, 404, 429, 500, 502, 503)
    if schema := responses.get(str(status), ERROR):
        validate(body, schema)


def _least(schema):
    if "$ref" in schema:
        return _least(API["schemas"][schema["$ref"].rpartition("/")[2]])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _least(choices[-1])
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _least(schema["properties"][name]) for name in schema.get("required", ())}
    return {"string": "", "integer": 0, "boolean": False, "array": [], "null": None}[schema["type"]]


@cache
def _blank(name):
    return json.dumps(_least(API["schemas"][name]))


def make(name, **fields):
    """An object of a described type, with a blank in each required field that is not given."""
    return json.loads(_blank(name)) | fields

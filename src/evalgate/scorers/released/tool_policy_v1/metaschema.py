"""Draft 2020-12's own schema for schemas, with its references followed once.

`check_schema` looks up seven vocabularies again for every part of every schema, which is most of its time.
"""

from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]

_ROOT = Draft202012Validator.META_SCHEMA
_METASCHEMA: dict[str, Any] = {"type": _ROOT["type"], "properties": {}}


def _followed(part: Any, resolver: Any) -> Any:
    if isinstance(part, list):
        return [_followed(item, resolver) for item in part]
    if not isinstance(part, dict):
        return part
    if "$dynamicRef" in part:  # always `#meta`: any schema
        return _METASCHEMA
    own = {key: _followed(value, resolver) for key, value in part.items() if key != "$ref"}
    if "$ref" not in part:
        return own
    target = resolver.lookup(part["$ref"])
    return {"allOf": [_followed(target.contents, target.resolver)], **own}


# Each vocabulary holds only the rules for its own keywords.
for _reference in [*(vocabulary["$ref"] for vocabulary in _ROOT["allOf"]), _ROOT["$id"]]:
    _vocabulary = REGISTRY.resolver(_ROOT["$id"]).lookup(_reference)
    for _keyword, _rule in _vocabulary.contents["properties"].items():
        _METASCHEMA["properties"][_keyword] = _followed(_rule, _vocabulary.resolver)

SCHEMA_VALIDATOR = Draft202012Validator(_METASCHEMA, format_checker=FormatChecker(["regex"]))

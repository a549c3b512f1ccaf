"""Any report value as JSON."""

import json

import msgspec


def render_json(value: object) -> str:
    # ASCII keeps terminal escapes inert. A CI runner obeys "##[" anywhere in a line.
    text = msgspec.json.format(json.dumps(msgspec.to_builtins(value), allow_nan=False), indent=2)
    return text.replace("##[", "#\\u0023[") + "\n"

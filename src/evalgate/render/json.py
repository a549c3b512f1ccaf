"""Any report value as JSON."""

import json
import re

import msgspec

# Terminals act on these, and a CI runner obeys "##[" anywhere in a line.
_ACTIVE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|#(?=#\\[)")


def render_json(value: object) -> str:
    # Python's own encoder takes lone surrogates, which no strict reader would take back.
    compact = json.dumps(msgspec.to_builtins(value), allow_nan=False, ensure_ascii=False).encode(errors="replace")
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.format(compact).decode()) + "\n"

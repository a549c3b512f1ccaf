"""`FILE#KEY`: one value in a YAML or JSON file of the team's own."""

import json
import re

from evalgate.config.nodes import Node, decode, parse
from evalgate.git.folder import Folder
from evalgate.model import limits

_LINK = re.compile(r"(.+?\.(?:ya?ml|json))#(.+)", re.IGNORECASE)


def split_link(entry: str) -> tuple[str, str | None]:
    """The path and the key. A plain path has no key."""
    link = _LINK.fullmatch(entry)
    if link is None:
        return entry, None
    return link[1], link[2]


def read_nodes(folder: Folder, path: str, resolved: str) -> Node:
    text = decode(folder.tree.read(resolved, limits.YAML_BYTES + 1), path)
    return parse(_as_yaml(text, path), path, [])


def _as_yaml(text: str, path: str) -> str:
    """JSON is YAML, except that it spells an emoji as two escapes."""
    if not path.lower().endswith(".json"):
        return text
    pair = r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}"
    return re.sub(pair, lambda found: found[0] if len(found[0]) == 2 else json.loads(f'"{found[0]}"'), text, flags=re.I)


def descend(node: Node, key: str) -> Node | None:
    """Follows a key, or a dotted path of keys and list positions."""
    children = {str(index): item for index, item in enumerate(node.children)}
    if node.kind == "map":
        children = {name: value for name, (_, value) in node.entries().items()}
    if key in children:
        return children[key]
    first, _, rest = key.partition(".")
    return descend(children[first], rest) if first in children else None

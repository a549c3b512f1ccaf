"""YAML as nodes that keep their position and their text as typed."""

from typing import Any, Literal

import yaml
from msgspec import Struct, structs

from evalgate.config.slips import missing_space
from evalgate.model import limits
from evalgate.model.findings import Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.text import quote

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_DEEP = f"is nested over {limits.YAML_DEPTH} deep"


class Node(Struct):
    kind: Literal["scalar", "list", "map"]
    line: int
    column: int
    # Offsets into the text. A block collection ends with its last value, before any comment.
    start: int
    end: int
    text: str = ""
    # Unquoted, for a scalar; in brackets, for a collection.
    is_bare: bool = False
    is_flow: bool = False
    is_alias: bool = False
    tag: str | None = None
    # A list's items, or a map's keys and values in turn.
    children: list["Node"] = []
    # With aliases expanded.
    size: int = 1
    depth: int = 0

    @property
    def is_null(self) -> bool:
        return self.is_bare and self.text in ("", "~", "null", "Null", "NULL")

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def entries(self) -> dict[str, tuple["Node", "Node"]]:
        """A map's keys and values by name, with those that `<<` brings in."""
        entries: dict[str, tuple[Node, Node]] = {}
        for key, value in self.pairs:
            merged = value.children if value.kind == "list" else [value]
            if key.text == "<<" and key.is_bare and all(item.kind == "map" for item in merged):
                for item in merged:
                    entries = item.entries() | entries
            else:
                entries[key.text] = key, value
        return entries


def decode(data: bytes, file: str) -> str:
    if len(data) > limits.YAML_BYTES:
        raise invalid("limit-exceeded", "The file is over 1 MiB.", "Split or shorten it.", Place(file, 1, 1))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(file, data.count(b"\n", 0, error.start) + 1, 1)
        raise invalid("invalid-yaml", "This is not UTF-8 text.", "Save the file as UTF-8.", place) from None


def parse(text: str, file: str, duplicates: list[Finding]) -> Node:
    """Builds the nodes from the parser's events, so that a bomb is refused before it is built."""
    try:
        return _compose(_PARSER(text), file, duplicates)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = Place(file, mark.line + 1, mark.column + 1) if mark else Place(file, 1, 1)
        if "nesting depth" in str(error.problem):  # the parser reads ahead, and has a limit of its own
            raise _too_much(_TOO_DEEP, place) from None
        fix = "Check the brackets and the indentation (spaces, not tabs). Put quotes around text with `:` or `#`."
        if error.context_mark and "expected ':'" in str(error.problem):
            fix = missing_space(text[error.context_mark.index :].partition("\n")[0].rstrip()) or fix
        raise invalid("invalid-yaml", f"This is not valid YAML: {error.problem}.", fix, place) from None
    except (yaml.YAMLError, ValueError) as error:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        message = "The file holds a character that YAML does not allow."
        raise invalid("invalid-yaml", message, "Remove it.", Place(file, line, 1)) from None


def _too_much(what: str, at: Place) -> InvalidInputError:
    return invalid("limit-exceeded", f"The file {what}.", "Simplify it.", at)


def _compose(parser: Any, file: str, duplicates: list[Finding]) -> Node:
    document = Node("list", 1, 1, 0, 0)
    open_nodes: list[tuple[Node, str | None]] = [(document, None)]
    anchors: dict[str, Node] = {}
    total = 0
    while (event := parser.get_event()) is not None:
        sort, mark = type(event), event.start_mark
        position = mark.line + 1, mark.column + 1, mark.index, event.end_mark.index
        if sort is yaml.ScalarEvent:
            node, anchor = (Node("scalar", *position, event.value, event.implicit[0], tag=event.tag), event.anchor)
            total += 1
        elif sort is yaml.MappingStartEvent or sort is yaml.SequenceStartEvent:
            kind: Literal["map", "list"] = "map" if sort is yaml.MappingStartEvent else "list"
            node = Node(kind, *position, is_flow=bool(event.flow_style), tag=event.tag, depth=1)
            open_nodes.append((node, event.anchor))
            total += 1
            if len(open_nodes) - 1 > limits.YAML_DEPTH:
                raise _too_much(_TOO_DEEP, Place(file, node.line, node.column))
            continue
        elif sort is yaml.MappingEndEvent or sort is yaml.SequenceEndEvent:
            node, anchor = open_nodes.pop()
            node.end = position[3] if node.is_flow else node.children[-1].end
            if node.kind == "map":
                _check_keys(node, file, duplicates)
        elif sort is yaml.AliasEvent:
            line, column, start, end = position
            if event.anchor not in anchors:
                message = f"The alias {quote(event.anchor)} has no anchor before it."
                raise invalid(
                    "invalid-yaml", message, "Put quotes around text that starts with `*`.", Place(file, line, column)
                )
            node = structs.replace(anchors[event.anchor], line=line, column=column, start=start, end=end, is_alias=True)
            anchor = None
            total += node.size
            if len(open_nodes) - 1 + node.depth > limits.YAML_DEPTH:
                raise _too_much(_TOO_DEEP, Place(file, node.line, node.column))
        else:
            continue
        if total > limits.YAML_NODES:
            raise _too_much(f"expands past {limits.YAML_NODES:,} nodes", Place(file, node.line, node.column))
        if anchor:
            anchors[anchor] = node
        parent = open_nodes[-1][0]
        parent.children.append(node)
        parent.size += node.size
        if node.depth >= parent.depth:
            parent.depth = node.depth + 1
    documents = [node for node in document.children if not node.is_null]
    if len(documents) > 1:
        place = Place(file, documents[1].line, documents[1].column)
        raise invalid("invalid-yaml", "A second document starts here.", "Remove the `---` above it.", place)
    return documents[0] if documents else Node("map", 1, 1, 0, 0)


def _check_keys(node: Node, file: str, duplicates: list[Finding]) -> None:
    seen: dict[str, Node] = {}
    for key in node.children[::2]:
        if key.kind != "scalar":
            fix = "Put quotes around text that starts with a bracket."
            raise invalid("invalid-yaml", "A key must be plain text.", fix, Place(file, key.line, key.column))
        if (first := seen.setdefault(key.text, key)) is not key:
            message = f"The key {quote(key.text)} is already on line {first.line}."
            duplicates.append(finding("duplicate-key", message, "Keep one of them.", Place(file, key.line, key.column)))

"""Changes single keys of a YAML file, and leaves its comments and layout alone."""

import re
from typing import Any

import yaml

from evalgate.config.nodes import Node, parse

_LINE_END = re.compile(r"\r\n|\r|\n")


class _Dumper(yaml.SafeDumper):
    """PyYAML follows YAML 1.1. This also quotes text that is a number only in 1.2, which editors and GitHub read."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"(0o[0-7]+|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)$"),
    list("-+.0123456789"),
)


def inline(value: object) -> str:
    """A value as YAML on one line, quoted so that any reader gives it back."""
    dumped = yaml.dump(
        [value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**9
    )
    if len(dumped.splitlines()) > 1:
        dumped = yaml.safe_dump([value], default_flow_style=True, default_style='"', sort_keys=False, width=10**9)
    return dumped.strip()[1:-1]


def rewrite(text: str, old: dict[str, Any], new: dict[str, Any], path: tuple[str, ...] = ()) -> str:
    """Makes the edits that turn the mapping `old`, which the text holds at `path`, into `new`."""
    for key in dict.fromkeys([*new, *old]):
        if old.get(key) == new.get(key):
            continue
        holder = parse(text, "", [])
        for step in path:
            holder = holder.entries()[step][1]
        index = next((index for index, (name, _) in enumerate(holder.pairs) if name.text == key), None)
        if index is None:
            text = _append(text, holder, f"{key}: {inline(new[key])}") if key in new else text
            continue
        value = holder.pairs[index][1]
        if key not in new:
            text = _remove(text, holder, index)
        elif value.kind == "map" and not value.is_alias and new[key]:
            text = rewrite(text, old.get(key, {}), new[key], (*path, key))
        else:
            text = text[: value.start] + inline(new[key]) + text[len(text[: value.end].rstrip()) :]
    return text


def _append(text: str, holder: Node, entry: str) -> str:
    if not holder.children:
        return text[: holder.end - 1] + entry + text[holder.end - 1 :]
    end = len(text[: holder.children[-1].end].rstrip())
    if holder.is_flow:
        return f"{text[:end]}, {entry}{text[end:]}"
    newline = found[0] if (found := _LINE_END.search(text)) else "\n"
    end = found.start() if (found := _LINE_END.search(text, end)) else len(text)
    return text[:end] + newline + " " * (holder.children[0].column - 1) + entry + text[end:]


def _remove(text: str, holder: Node, index: int) -> str:
    pairs = holder.pairs
    key, value = pairs[index]
    start, end = key.start, value.end
    if holder.is_flow and index:
        start = pairs[index - 1][1].end
    elif holder.is_flow and len(pairs) > 1:
        end = pairs[1][0].start
    elif not holder.is_flow and (rest := re.compile(r"[ \t]*(\r\n|\r|\n|\Z)").match(text, end)):
        start, end = start - key.column + 1, rest.end()
    return text[:start] + text[end:].lstrip(" " if start == key.start else "")


def block(mapping: dict[str, Any]) -> str:
    """A mapping as YAML, with a line for each key of its first two levels."""
    lines: list[str] = []
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            lines += f"{key}:", *(f"  {name}: {inline(inner)}" for name, inner in value.items())
        else:
            lines.append(f"{key}: {inline(value)}")
    return "\n".join(lines) + "\n"

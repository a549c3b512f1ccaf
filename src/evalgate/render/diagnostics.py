"""Findings as compiler-style lines."""

from collections.abc import Iterable

from evalgate.model.findings import Example, Finding
from evalgate.model.text import one_line, quote
from evalgate.render.inline import plain


def location(item: Finding | Example) -> str:
    column = item.column if isinstance(item, Finding) else None
    return ":".join(str(part) for part in (item.file, item.line, column) if part is not None)


def describe_example(example: Example) -> str:
    name = f" id {quote(example.id)}" if example.id is not None else ""
    value = f" has {quote(example.value)}" if example.value is not None else ""
    return quote(location(example)) + name + value


def diagnostics(findings: Iterable[Finding]) -> str:
    lines = []
    for item in findings:
        where = one_line(location(item))
        if where.startswith(":"):  # a line that starts with :: is a workflow command
            where = "./" + where
        lines.append(f"{where + ': ' if where else ''}{item.severity}[{item.code}]: {plain(item.message)}")
        lines += (f"    at {describe_example(example)}" for example in item.examples)
        if item.fix:
            lines.append(f"    fix: {plain(item.fix)}")
    return "".join(line + "\n" for line in lines)

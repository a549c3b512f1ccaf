"""Findings as compiler-style lines."""

from collections.abc import Iterable

from evalgate.model.findings import Example, Finding
from evalgate.model.text import inert, quote
from evalgate.render.inline import plain


def location(item: Finding | Example) -> str:
    column = item.column if isinstance(item, Finding) else None
    return ":".join(str(part) for part in (item.file, item.line, column) if part is not None)


def describe_example(example: Example) -> str:
    name = f" id {quote(example.id)}" if example.id is not None else ""
    value = f" has {quote(example.value, 400)}" if example.value is not None else ""
    return quote(location(example)) + name + value


def diagnostics(findings: Iterable[Finding]) -> str:
    lines = []
    for item in findings:
        where = inert(location(item) + ": ") + " " if item.file else ""
        lines.append(f"{where}{item.severity}[{item.code}]: {plain(item.message)}")
        lines += (f"    at {describe_example(example)}" for example in item.examples)
        if item.fix:
            lines.append(f"    fix: {plain(item.fix)}")
    return "".join(line + "\n" for line in lines)

"""Where a finding is, and the rows behind it."""

from evalgate.model.findings import Example, Finding
from evalgate.model.text import quote


def location(item: Finding | Example) -> str:
    column = item.column if isinstance(item, Finding) else None
    return ":".join(str(part) for part in (item.file, item.line, column) if part is not None)


def describe_example(example: Example) -> str:
    name = f" id {quote(example.id)}" if example.id is not None else ""
    value = f" has {quote(example.value, 400)}" if example.value is not None else ""
    return quote(location(example)) + name + value

"""The parts of a page, whatever its medium. Every string is a sentence for `inline`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Alert:
    lead: str
    items: list[str]


# A plain string is a paragraph.
Block = str | Table | Bullets | Alert


@dataclass(frozen=True)
class Details:
    """Folded away at first. The summary holds no text from files."""

    summary: str
    blocks: list[Block]


def first_few(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most + 1 else [*items[:most], f"and {len(items) - most:,} more, in the JSON report"]

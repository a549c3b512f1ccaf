"""The blocks of a page, whatever its medium. Every string is a sentence for `inline`."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["good", "bad", "unsure", "muted", "accent"]


class Heading(Struct, frozen=True):
    level: int
    text: str
    tone: Tone | None = None


class TextTable(Struct, frozen=True):
    header: list[str]
    rows: list[list[str]]
    # Of each row, for a medium with colour.
    tones: Sequence[Tone] = ()


class Bullets(Struct, frozen=True):
    items: list[str]


class Alert(Struct, frozen=True):
    lead: str
    items: list[str]


class Passage(Struct, frozen=True):
    """A named text. Unlike every other string here, `text` is as it came from a file, and may have many lines."""

    name: str
    text: str
    lead: str = ""


class Card(Struct, frozen=True, kw_only=True):
    """One case."""

    title: str
    tone: Tone
    facts: list[str]
    passages: list[Passage]


# A plain string is a paragraph.
Block = str | TextTable | Bullets | Alert | Card


class Details(Struct, frozen=True):
    """Folded away at first. The summary holds no text from files."""

    summary: str
    blocks: list[Block]


def first_few(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most + 1 else [*items[:most], f"and {len(items) - most:,} more, in the JSON report"]

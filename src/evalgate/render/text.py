"""The verdict on a terminal, or in a log."""

import unicodedata
from collections.abc import Iterable

from evalgate.model.report import Report
from evalgate.render.blocks import Alert, Block, Bullets, Details, Heading, TextTable
from evalgate.render.diagnostics import diagnostics
from evalgate.render.inline import plain
from evalgate.render.page import FOLDED, sections


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _table(table: TextTable) -> list[str]:
    rows = [list(map(plain, row)) for row in (table.header, *table.rows)]
    widths = [min(max(map(_width, column)), 70) for column in zip(*rows, strict=True)]
    return [
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def _lines(block: Heading | Block | Details) -> list[str]:
    match block:
        case Heading():
            return [plain(block.text)]
        case TextTable():
            return _table(block)
        case Alert():
            return [f"! {plain(block.lead)}", *(f"!   {plain(item)}" for item in block.items)]
        case Bullets():
            return [f"- {plain(item)}" for item in block.items]
        case Details():
            return [block.summary, "", text_blocks(block.blocks).rstrip()]
    return [plain(block)]


def text_blocks(blocks: Iterable[Heading | Block | Details]) -> str:
    return "\n".join("\n".join(_lines(block)) + "\n" for block in blocks)


def render_text(report: Report, in_full: bool = False) -> str:
    """The headline, the requirements, and the findings as a compiler would print them."""
    texts = []
    for section in sections(report):
        if section.findings:
            texts.append(diagnostics(section.findings))
        elif in_full or section.kind not in FOLDED:
            texts.append(text_blocks(section.blocks))
    return "\n".join(texts)

"""The pull-request comment."""

import html
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from evalgate.model import limits
from evalgate.model.report import ComparisonReport, Report
from evalgate.model.text import plural
from evalgate.render import inline
from evalgate.render.blocks import Alert, Block, Bullets, Card, Details, Heading, Passage, TextTable
from evalgate.render.headline import BADGES, by_urgency
from evalgate.render.page import FOLDED, Section, SectionKind, sections
from evalgate.templates import load_template

_TEMPLATE = Path(__file__).with_name("templates") / "comment.md.j2"
# Room for the notice that something is left out, and for the hidden marker of a posted comment.
_RESERVED_BYTES = 500
# Where room is short, these groups get it in turn.
_BY_IMPORTANCE: list[tuple[SectionKind, ...]] = [
    ("headline",),
    ("overview",),
    ("problems", "title"),
    ("requirements", "criteria", "findings", "remarks"),
    FOLDED,
]


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(inline.markdown_cell, cells))} |"


def _passage_line(passage: Passage) -> str:
    text = inline.code_span(passage.text) if passage.text else ""
    lead = inline.markdown(passage.lead)
    return f"- {passage.name}: " + " · ".join(filter(None, [lead, text]))


def _lines(block: Heading | Block | Details) -> list[str]:
    prose = inline.markdown
    match block:
        case Heading():
            return [f"{'#' * block.level} {prose(block.text)}"]
        case TextTable():
            return [_row(block.header), "|" + "---|" * len(block.header), *map(_row, block.rows)]
        case Alert():
            return ["> [!WARNING]", f"> {prose(block.lead)}", *(f"> - {prose(item)}" for item in block.items)]
        case Bullets():
            return [f"- {prose(item)}" for item in block.items]
        case Card():
            return [prose(" · ".join([block.title, *block.facts])), *map(_passage_line, block.passages)]
        case Details():
            summary = f"<details><summary>{html.escape(block.summary)}</summary>"
            return [summary, "", markdown_blocks(block.blocks), "</details>"]
    return [prose(block)]


def markdown_blocks(blocks: Iterable[Heading | Block | Details]) -> str:
    return "\n".join("".join(f"{line}\n" for line in _lines(block)) for block in blocks)


def render_markdown(report: Report) -> str:
    """At most `COMMENT_BYTES` long."""
    every = sections(report)
    kept = _fitted(every, report)

    def named(item: ComparisonReport | None) -> dict[str, str]:
        texts = dict.fromkeys(get_args(SectionKind), "")
        for section, text in kept:
            if section.comparison is item:
                texts[section.kind] = text + "\n"
        return texts

    comment = load_template(_TEMPLATE, {}).render(
        report=named(None), comparisons=map(named, by_urgency(report)), is_cut=len(kept) < len(every)
    )
    return comment.rstrip("\n") + "\n"


def _fitted(every: list[Section], report: Report) -> list[tuple[Section, str]]:
    """The sections that have room, each with its text. A section is kept whole or not at all."""
    kept = []
    untitled: set[int] = set()
    room = limits.COMMENT_BYTES - _RESERVED_BYTES
    for section in sorted(every, key=_importance):
        if id(section.comparison) in untitled:  # its numbers would seem to be another comparison's
            continue
        text = _section_text(section, report, room)
        size = len(text.encode()) + 1
        if size <= room:
            kept.append((section, text))
            room -= size
        elif section.kind == "title":
            untitled.add(id(section.comparison))
    return kept


def _importance(section: Section) -> int:
    return next(place for place, kinds in enumerate(_BY_IMPORTANCE) if section.kind in kinds)


def _section_text(section: Section, report: Report, room: int) -> str:
    """The two sections that no comment can do without have a shorter form."""
    text = markdown_blocks(section.blocks)
    if section.kind == "headline":
        # Whole lines only, since a code span that is cut open would let its text act as Markdown.
        return text.encode()[: room // 2].decode(errors="ignore").rpartition("\n")[0] + "\n"
    if section.kind == "overview" and len(text.encode()) >= room:
        return markdown_blocks([_tally(report)])
    return text


def _tally(report: Report) -> Bullets:
    """For more comparisons than a comment can even list."""
    counts = Counter((item.decision, item.decides) for item in by_urgency(report))
    lines = []
    for (decision, decides), count in counts.items():
        badge = " ".join(BADGES[decision])
        if not decides:
            badge += " (advice)"
        lines.append(f"{badge}: {plural(count, 'comparison')}")
    return Bullets(lines)

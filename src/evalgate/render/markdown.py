"""The pull-request comment."""

import html
from collections import Counter
from collections.abc import Iterable

from evalgate.model import limits
from evalgate.model.report import Report
from evalgate.model.text import plural
from evalgate.render import inline
from evalgate.render.blocks import Alert, Block, Bullets, Details, Heading, Table
from evalgate.render.page import Weight, page
from evalgate.render.story import BADGES, by_urgency

_CUT = "Some details are left out to fit a comment. `evalgate check --format json` has them all."
# Room for that notice, and for the hidden marker of a posted comment.
_RESERVED_BYTES = 500


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(inline.markdown_cell, cells))} |"


def _lines(block: Heading | Block | Details) -> list[str]:
    prose = inline.markdown
    match block:
        case Heading():
            return [f"{'#' * block.level} {prose(block.text)}"]
        case Table():
            return [_row(block.header), "|" + "---|" * len(block.header), *map(_row, block.rows)]
        case Alert():
            return ["> [!WARNING]", f"> {prose(block.lead)}", *(f"> - {prose(item)}" for item in block.items)]
        case Bullets():
            return [f"- {prose(item)}" for item in block.items]
        case Details():
            summary = f"<details><summary>{html.escape(block.summary)}</summary>"
            return [summary, "", markdown_blocks(block.blocks), "</details>"]
    return [prose(block)]


def markdown_blocks(blocks: Iterable[Heading | Block | Details]) -> str:
    return "\n".join("".join(f"{line}\n" for line in _lines(block)) for block in blocks)


def render_markdown(report: Report) -> str:
    """At most `COMMENT_BYTES` long. Whole parts are dropped, the least important first."""
    parts = page(report)
    kept: dict[int, str] = {}
    untitled: set[int] = set()
    room = limits.COMMENT_BYTES - _RESERVED_BYTES
    for index, part in sorted(enumerate(parts), key=lambda pair: pair[1].weight):
        if id(part.comparison) in untitled:
            continue
        text = markdown_blocks(part.content)
        if part.weight == Weight.OVERVIEW and len(text.encode()) >= room:
            text = markdown_blocks([_tally(report)])
        if part.weight == Weight.DECISION:
            text = text.encode()[: room // 2].decode(errors="ignore") if len(text.encode()) > room // 2 else text
        if len(text.encode()) < room:
            kept[index] = text
            room -= len(text.encode()) + 1
        elif part.comparison and part.weight == Weight.REASON:
            untitled.add(id(part.comparison))
    notice = [markdown_blocks([_CUT])] if len(kept) < len(parts) else []
    return "\n".join([*(kept[index] for index in sorted(kept)), *notice])


def _tally(report: Report) -> Bullets:
    """For more comparisons than a comment can even list."""
    counts = Counter((item.decision, item.decides) for item in by_urgency(report))
    return Bullets(
        [
            f"{' '.join(BADGES[decision])}{'' if decides else ' (advice)'}: {plural(count, 'comparison')}"
            for (decision, decides), count in counts.items()
        ]
    )

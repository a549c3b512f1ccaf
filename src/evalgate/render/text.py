"""The verdict on a terminal, or in a log."""

from evalgate.model.report import Report
from evalgate.render.page import FOLDED, sections
from evalgate.render.terminal import Diagnostics, TerminalBlock


def render_text(report: Report, in_full: bool = False) -> list[TerminalBlock]:
    """The headline, the requirements, and the findings as a compiler would print them."""
    blocks: list[TerminalBlock] = []
    for section in sections(report):
        if section.findings:
            blocks.append(Diagnostics(section.findings))
        elif in_full or section.kind not in FOLDED:
            blocks += section.blocks
    return blocks

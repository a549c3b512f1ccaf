"""Blocks as lines for a terminal or a log.

Every line is built as a rich `Text`, which is never read as markup. A terminal gets colour, and sentences that are
wrapped between words but never inside a command. A log gets each sentence on one line, so that it can be searched.
"""

import io
import re
from collections.abc import Iterable

from msgspec import Struct
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from evalgate.model.findings import Finding, Severity
from evalgate.model.text import one_line, printable
from evalgate.render import inline
from evalgate.render.blocks import Alert, Block, Bullets, Card, Details, Heading, TextTable, Tone
from evalgate.render.diagnostics import describe_example, location

_CODE = "cyan"
_TONES: dict[Tone, str] = {"good": "green", "bad": "red", "unsure": "yellow", "muted": "dim", "accent": "blue"}
_SEVERITIES: dict[Severity, str] = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}
# It starts each line of a table or a card, so that no line starts with text from a file.
_GUTTER = "│ "
_GAP = "  "
# A badge counts as part of the word after it.
_WORD = re.compile(r"(?:^\W )?\S+")
# A table's longer words are cut in two sooner than let the table give up its columns.
_LONGEST_KEPT_WORD = 32


class Screen(Struct, frozen=True):
    width: int
    wraps_sentences: bool = False
    has_colour: bool = False


LOG = Screen(120)


class Diagnostics(Struct, frozen=True):
    """Findings, as a compiler would print them."""

    findings: Iterable[Finding]


TerminalBlock = Heading | Block | Details | Diagnostics


def terminal_text(blocks: Iterable[TerminalBlock], screen: Screen = LOG) -> str:
    """With an empty line between two blocks."""
    layout = _Layout(screen)
    texts = [layout.written(layout.lines(block)) for block in blocks]
    return "\n".join(text for text in texts if text)


class _Layout:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._console = Console(file=io.StringIO())  # it only wraps lines and looks up styles

    def written(self, lines: list[Text]) -> str:
        texts = []
        for line in lines:
            texts.append(self._coloured(_inert(line)).rstrip(" ") + "\n")
        return "".join(texts)

    def _coloured(self, line: Text) -> str:
        if not self._screen.has_colour:
            return line.plain
        pieces = line.render(self._console)
        return "".join(piece.style.render(piece.text) if piece.style else piece.text for piece in pieces)

    def lines(self, block: TerminalBlock) -> list[Text]:
        match block:
            case Heading():
                title = self._sentence(block.text)
                title.stylize_before(f"bold {_style(block.tone)}")
                return self._wrapped(title)
            case TextTable():
                return self._table(block)
            case Alert():
                lines = self._marked(Text.assemble(("! ", "bold yellow")), block.lead)
                for item in block.items:
                    lines += self._marked(Text.assemble(("!   ", "bold yellow")), item)
                return lines
            case Bullets():
                return [line for item in block.items for line in self._marked(Text("- "), item)]
            case Card():
                return self._card(block)
            case Details():
                lines = self.lines(Heading(3, block.summary))
                for inner in block.blocks:
                    lines += [Text(), *self.lines(inner)]
                return lines
            case Diagnostics():
                return [line for finding in block.findings for line in self._finding(finding)]
        return self._wrapped(self._sentence(block))

    def _sentence(self, sentence: str, in_table: bool = False) -> Text:
        """Without colour, backticks still show where a name or a command ends. A table's columns do that."""
        keeps_backticks = not (self._screen.has_colour or in_table)
        text = Text()
        for kind, words in inline.spans(sentence):
            if kind == "code":
                text.append(inline.code_span(words) if keeps_backticks else words, _CODE)
            else:
                text.append(words, "bold" if kind == "strong" else None)
        return text

    def _marked(self, mark: Text, sentence: str) -> list[Text]:
        return self._wrapped(mark + self._sentence(sentence), indent=len(mark))

    def _wrapped(self, text: Text, indent: int = 0) -> list[Text]:
        """A code span stays on one line, even if it is too long, so that a command can be copied."""
        if not self._screen.wraps_sentences or text.cell_len <= self._screen.width:
            return [text]
        unbreakable = list(text.plain)
        for span in text.spans:
            if span.style == _CODE:
                unbreakable[span.start : span.end] = "x" * (span.end - span.start)

        breaks: list[int] = []
        line_start, room = 0, self._screen.width
        for word in re.finditer(r"\S+", "".join(unbreakable)):
            is_first_word = word.start() <= max(line_start, indent)
            if not is_first_word and cell_len(text.plain[line_start : word.end()]) > room:
                breaks.append(word.start())
                line_start, room = word.start(), self._screen.width - indent
        first, *others = text.divide(breaks)
        return [first, *(Text(" " * indent) + line for line in others)]

    def _finding(self, finding: Finding) -> list[Text]:
        first = Text()
        if finding.file:
            first.append(one_line(location(finding)) + ": ", "bold")
        first.append(f"{finding.severity}[{finding.code}]", _SEVERITIES[finding.severity])
        lines = self._wrapped(first + Text(": ") + self._sentence(finding.message), indent=4)
        for example in finding.examples:
            lines += self._marked(Text.assemble(("    at ", "dim")), describe_example(example))
        if finding.fix:
            lines += self._marked(Text.assemble(("    fix: ", "bold green")), finding.fix)
        return lines

    def _card(self, card: Card) -> list[Text]:
        title = self._sentence(card.title)
        title.stylize_before(_style(card.tone))
        lines = self._wrapped(Text(" · ").join([title, *map(self._sentence, card.facts)]), indent=2)
        name_width = max(len(passage.name) for passage in card.passages) + len(_GAP)
        room = max(self._screen.width - len(_GUTTER) - name_width, 10)
        for passage in card.passages:
            body = [self._sentence(passage.lead, in_table=True)] if passage.lead else []
            body += map(Text, printable(passage.text).splitlines())
            if self._screen.wraps_sentences:
                body = [piece for line in body for piece in self._folded(line, room)]
            for index, line in enumerate(body):
                name = passage.name if index == 0 else ""
                lines.append(Text.assemble((_GUTTER + name.ljust(name_width), "dim"), line))
        return lines

    def _folded(self, text: Text, room: int) -> list[Text]:
        """Unlike a sentence, it may be broken anywhere."""
        return [text] if text.cell_len <= room else list(text.wrap(self._console, room))

    def _table(self, table: TextTable) -> list[Text]:
        header = [self._sentence(title, in_table=True) for title in table.header]
        for title in header:
            title.stylize_before("dim")
        rows = [[self._sentence(cell, in_table=True) for cell in row] for row in table.rows]
        for row, tone in zip(rows, table.tones, strict=False):  # a table need have no tones
            row[0].stylize_before(_style(tone))

        room = self._screen.width - len(_GUTTER)
        widths = _column_widths([header, *rows], room - len(_GAP) * (len(header) - 1))
        if widths is None:
            lines = self._stacked(header, rows, room)
        else:
            lines = [line for row in (header, *rows) for line in self._row(row, widths)]
        return [Text.assemble((_GUTTER, "dim"), line) for line in lines]

    def _row(self, cells: list[Text], widths: list[int]) -> list[Text]:
        columns = [self._folded(cell, width) for cell, width in zip(cells, widths, strict=True)]
        lines = [Text() for _ in range(max(map(len, columns)))]
        for column, width in zip(columns, widths, strict=True):
            for index, line in enumerate(lines):
                piece = column[index] if index < len(column) else Text()
                piece.rstrip()
                line.append_text(piece).append(" " * (width - piece.cell_len) + _GAP)
        return lines

    def _stacked(self, header: list[Text], rows: list[list[Text]], room: int) -> list[Text]:
        """For a screen that is too narrow for the columns: each cell under the last, after its column's name."""
        lines: list[Text] = []
        for row in rows:
            if lines:
                lines.append(Text())
            for title, cell in zip(header, row, strict=True):
                if cell:
                    named = Text.assemble(title, ": ", cell) if title else cell
                    lines += self._folded(named, room)
        return lines


def _inert(line: Text) -> Text:
    """A CI runner obeys a line that starts with "::", or that holds "##[" anywhere. Layout can make either."""
    if line.plain.lstrip().startswith("::"):
        line = Text("'") + line
    if "##[" in line.plain:
        brackets = [found.end() - 1 for found in re.finditer(r"##\[", line.plain)]
        line = Text(" ").join(line.divide(brackets))
    return line


def _style(tone: Tone | None) -> str:
    return _TONES[tone] if tone else ""


def _column_widths(rows: list[list[Text]], room: int) -> list[int] | None:
    """Narrows the columns that have most to spare until all fit. None if that would cut words."""
    widths, least = [], []
    for column in zip(*rows, strict=True):
        words = [word for cell in column for word in _WORD.findall(cell.plain)]
        widths.append(min(max(1, *(cell.cell_len for cell in column)), room))
        least.append(min(max(map(cell_len, words), default=1), _LONGEST_KEPT_WORD))
    if sum(least) > room:
        return None
    while sum(widths) > room:
        slackest = max(range(len(widths)), key=lambda index: widths[index] - least[index])
        widths[slackest] -= 1
    return widths

"""A case's texts as lines on a screen. Conversations are laid out turn by turn."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rich.console import Console
from rich.text import Text

from evalgate.labelling.texts import Cells
from evalgate.model.text import printable

_SPEAKER_KEYS = ("role", "from", "speaker", "author")
_SPEECH_KEYS = ("content", "value", "text", "message")
# Lines are wrapped as they come into view, and a very long one in pieces, so that a long text opens at once.
_PIECE = 4000


class Page:
    def __init__(self, texts: Cells, console: Console, width: int) -> None:
        self._console, self._width = console, width
        self._lines: list[Text] = []
        self._headings: list[int] = []
        self._unwrapped = self._all_lines(texts)

    def lines(self, first: int, count: int) -> list[Text]:
        while len(self._lines) < first + count and (more := list(islice(self._unwrapped, 1))):
            self._lines += more
        return self._lines[first : first + count]

    def next_heading(self, after: int) -> int:
        """The line of the next text, or of the first one after the last."""
        while not (self._headings and self._headings[-1] > after) and self.lines(len(self._lines), 1):
            pass
        return next((line for line in self._headings if line > after), 0)

    def _all_lines(self, texts: Cells) -> Iterator[Text]:
        for name, cell in texts.items():
            if cell is None or cell == "":
                continue
            if self._lines:
                yield Text()
            self._headings.append(len(self._lines))
            yield Text(printable(name).upper(), style="bold cyan")
            for speaker, speech in turns(cell):
                if speaker:
                    yield Text(f"{printable(speaker)}:", style="bold")
                yield from self._wrapped(speech, indent=2 if speaker else 0)

    def _wrapped(self, text: str, indent: int) -> Iterator[Text]:
        for line in text.splitlines():
            for start in range(0, max(len(line), 1), _PIECE):
                piece = Text(printable(line[start : start + _PIECE].expandtabs(4)))
                for wrapped in piece.wrap(self._console, self._width - indent):
                    yield Text(" " * indent) + wrapped


def turns(cell: object) -> list[tuple[str, str]]:
    """Each speaker and speech of a conversation. Any other text is one turn, with no speaker."""
    value = cell
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
    messages = value["messages"] if isinstance(value, dict) and value.keys() == {"messages"} else value
    if isinstance(messages, list) and messages and all(map(_speaker_key, messages)):
        return list(map(_turn, messages))
    return [("", _as_text(cell))]


def _speaker_key(message: object) -> str | None:
    return next((key for key in _SPEAKER_KEYS if key in message), None) if isinstance(message, dict) else None


def _turn(message: dict[str, object]) -> tuple[str, str]:
    """Whatever else the turn holds, such as a call to a tool, follows its speech."""
    rest = {key: value for key, value in message.items() if value is not None}
    speaker = rest.pop(_speaker_key(message) or "", "")
    speech = next((rest.pop(key) for key in _SPEECH_KEYS if key in rest), "")
    parts = [*speech] if isinstance(speech, list) else [speech]
    texts = [part["text"] if isinstance(part, dict) and "text" in part else part for part in parts]
    return str(speaker), "\n".join(_as_text(text) for text in [*texts, rest] if text not in ("", {}))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False, default=str)


def readable(cell: object) -> str:
    """A cell for a spreadsheet."""
    if cell is None:
        return ""
    return "\n\n".join(f"{speaker}: {speech}" if speaker else speech for speaker, speech in turns(cell))

"""The terminal screen: the question at the top, the case in the middle, and the keys at the bottom."""

from collections.abc import Callable

from rich.console import Console
from rich.control import Control
from rich.text import Text

from evalgate.labelling.choices import Choices
from evalgate.labelling.keyboard import keys
from evalgate.labelling.page import Page
from evalgate.labelling.sitting import ShownCase, Sitting
from evalgate.model.config import Terms
from evalgate.model.text import one_line

_WIDEST_TEXT = 110
_MOST_QUESTION_LINES = 4


class LabelScreen:
    def __init__(self, console: Console, terms: Terms, choices: Choices) -> None:
        self._console, self._terms, self._choices = console, terms, choices
        self._top = 0
        self._height = 1
        self._typed = ""
        self._notice = ""

    def run(self, sitting: Sitting) -> None:
        """Until no case is left, or the labeller quits."""
        case = sitting.start()
        with keys() as read_key, self._console.screen():
            while case:
                step = self._wait_for_step(case, sitting, read_key)
                if step is None:
                    return
                case = step()

    def _wait_for_step(
        self, case: ShownCase, sitting: Sitting, read_key: Callable[[], str]
    ) -> Callable[[], ShownCase | None] | None:
        """Scrolls and takes typing until a key leads to another case. None to quit."""
        self._top, self._typed, width = 0, "", 0
        while True:
            if width != min(self._console.width, _WIDEST_TEXT):  # also after the window is resized
                width = min(self._console.width, _WIDEST_TEXT)
                page = Page(case.texts, self._console, width)
            self._draw(case, page)
            key, self._notice = read_key(), ""
            command = self._command(key)
            if command in ("q", "end"):
                return None
            if command == "s":
                return sitting.skip
            if command == "u":
                return sitting.undo
            if self._scroll(command, page):
                continue
            if reference := self._reference(key):
                return lambda: sitting.answer(reference)

    def _command(self, key: str) -> str:
        """Where answers are typed, a letter is a command only alone and followed by Enter."""
        if self._choices.keyed:
            return key.lower()
        if key == "enter" and self._choices.read(self._typed) is None:
            return self._typed.lower()
        return key if len(key) > 1 else ""

    def _scroll(self, key: str, page: Page) -> bool:
        screenful = max(self._height - 1, 1)
        moves = {"down": 1, "j": 1, " ": screenful, "page down": screenful}
        moves |= {"up": -1, "k": -1, "b": -screenful, "page up": -screenful}
        if key == "tab":
            self._top = page.next_heading(self._top)
        elif key in moves and (moves[key] < 0 or page.lines(self._top + self._height, 1)):
            self._top = max(self._top + moves[key], 0)
        return key == "tab" or key in moves

    def _reference(self, key: str) -> str | None:
        if self._choices.keyed:
            return next((choice.reference for choice in self._choices.keyed if choice.key == key.lower()), None)
        if key == "enter":
            reference, self._typed = self._choices.read(self._typed), ""
            self._notice = "" if reference else self._choices.remedy.replace("`", "")
            return reference
        if key == "backspace":
            self._typed = self._typed[:-1]
        elif key.isprintable():
            self._typed += key
        return None

    def _draw(self, case: ShownCase, page: Page) -> None:
        console = self._console
        header, footer = self._header(case), self._footer()
        self._height = max(console.height - len(header) - len(footer) - 2, 1)
        body = page.lines(self._top, self._height)
        body += [Text()] * (self._height - len(body))
        above = "more above" if self._top else ""
        below = "more below: space, arrows or Tab" if page.lines(self._top + self._height, 1) else ""
        lines = [*header, self._rule(above), *body, self._rule(below), *footer]
        for line in lines:  # padded, to cover the last case without the flicker of clearing the screen
            line.truncate(console.width, pad=True)
        with console:
            console.control(Control.home())
            console.print(Text("\n").join(lines[: console.height]), end="", no_wrap=True)

    def _header(self, case: ShownCase) -> list[Text]:
        progress = f"{case.done:,} labelled, about {case.probably_left:,} left"
        title = Text.assemble(
            (one_line(self._terms.name), "bold"), f"  {progress}  ", (one_line(case.question.id), "dim")
        )
        question = Text(one_line(self._terms.task.description or "What is the right answer for this case?"), "yellow")
        lines = [title, *list(question.wrap(self._console, self._console.width))[:_MOST_QUESTION_LINES]]
        if case.question.criterion:
            lines.append(Text.assemble("Criterion: ", (one_line(case.question.criterion), "bold reverse")))
        return lines

    def _footer(self) -> list[Text]:
        answers = []
        for choice in self._choices.keyed:
            meaning = f" ({choice.meaning})" if choice.meaning else ""
            answers.append((choice.key, "" if choice.key == choice.reference else choice.reference + meaning))
        lines = [Text()]
        for key, name in [*answers, ("s", "skip"), ("u", "undo"), ("q", "quit")]:
            entry = Text.assemble((f"[{key}]", "bold"), f" {one_line(name)}  ")
            if lines[-1] and lines[-1].cell_len + entry.cell_len > self._console.width:
                lines.append(Text())
            lines[-1].append(entry)
        if not self._choices.keyed:
            lines.append(Text(self._notice or f"Type the answer, and press Enter: {self._typed}"))
        return lines

    def _rule(self, note: str) -> Text:
        words = f"── {note} " if note else ""
        return Text(words.ljust(self._console.width, "─"), "dim")

"""What a step hands to the runner: workflow commands, a summary and outputs."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalgate.model.findings import NOWHERE, Place
from evalgate.model.text import one_line

Level = Literal["error", "warning", "notice"]

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


class Annotation(Struct, frozen=True):
    """The file is named from the top of the repository."""

    level: Level
    title: str
    lines: tuple[str, ...]
    place: Place = NOWHERE

    def __str__(self) -> str:
        place = self.place
        named = {"file": place.file, "line": place.line, "col": place.column, "title": self.title}
        properties = ",".join(
            f"{key}={one_line(str(value)).translate(_PROPERTY)}" for key, value in named.items() if value
        )
        message = "\n".join(one_line(line) for line in self.lines if line)
        return f"::{self.level} {properties}::{message.translate(_DATA)}"


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown + "\n")


def set_outputs(outputs: Mapping[str, object]) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={one_line(str(value))}\n" for name, value in outputs.items()))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("a", encoding="utf-8", errors="replace") as stream:
                stream.write(text)
        except OSError as error:  # as in a container that was given the variable and not the file
            print(f"evalgate: `{variable}` cannot be written: {one_line(str(error))}", file=sys.stderr)

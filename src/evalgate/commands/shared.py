"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from evalgate.model.files import write_text
from evalgate.model.findings import invalid
from evalgate.model.text import listing, quote

Value = TypeVar("Value")


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"
    junit = "junit"
    html = "html"


_ENDINGS = {
    ".txt": "text",
    ".md": "markdown",
    ".json": "json",
    ".xml": "junit",
    ".html": "html",
    ".csv": "csv",
}

RootOption = Annotated[
    Path | None,
    typer.Option("--root", metavar="DIR", help="The folder of evalgate.yaml. By default it is found upward."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="What goes to standard output.")]
OutputOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--output", metavar="FILE", help="Also write this file, in the format of its ending. Repeatable."
    ),
]


def emitter(
    renderers: Mapping[str, Callable[[Value], str]], shown: str, outputs: list[Path] | None
) -> Callable[[Value], None]:
    """Checks `--format` and `--output` before any work, and returns what prints and writes the result."""
    if shown not in renderers:
        raise invalid(
            "usage", f"This command has no {shown} format.", f"Use {listing(renderers, last='or')}."
        )
    endings = {ending: name for ending, name in _ENDINGS.items() if name in renderers}
    for path in outputs or []:
        if path.suffix.lower() not in endings or path.is_dir():
            fix = f"Name a file that ends in {listing(endings, last='or')}."
            raise invalid("usage", f"The format of {quote(path)} is not known.", fix)

    def emit(value: Value) -> None:
        files = {path: endings[path.suffix.lower()] for path in outputs or []}
        texts = {name: renderers[name](value) for name in {shown, *files.values()}}
        for path, name in files.items():
            write_text(path, texts[name])
        sys.stdout.write(texts[shown])

    return emit

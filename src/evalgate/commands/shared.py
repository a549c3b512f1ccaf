"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from evalgate.files import write_text
from evalgate.model.findings import invalid
from evalgate.model.text import listing, quote
from evalgate.render.blocks import Block, Heading
from evalgate.render.console import say as say
from evalgate.render.console import show
from evalgate.render.terminal import TerminalBlock, terminal_text

if TYPE_CHECKING:
    from evalgate.config.own_files import Purpose

Value = TypeVar("Value")
# Text is given as blocks, since their layout depends on the screen. Any other format is a finished string.
Renderer = Callable[[Value], str | Sequence[TerminalBlock]]


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"
    junit = "junit"
    html = "html"


class PageFormat(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"


_ENDINGS = {".txt": "text", ".md": "markdown", ".json": "json", ".xml": "junit", ".html": "html", ".csv": "csv"}

RootOption = Annotated[
    Path | None,
    typer.Option(
        "--root",
        metavar="DIR",
        help="The folder of evalgate.yaml. By default, this folder or the nearest above that has one.",
    ),
]
TaskArgument = Annotated[str, typer.Argument(metavar="TASK", help="A task in evalgate.yaml.")]
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="A comparison in comparisons/.")]
PinBaseOption = Annotated[
    str | None,
    typer.Option(
        "--base", metavar="REV", help="Where the active judge is. By default, the remote's default branch, else main."
    ),
]
ReranOption = Annotated[bool, typer.Option("--reran", help="Record that identical results really are a new run.")]
FORMAT = typer.Option("--format", help="What goes to standard output.")
FormatOption = Annotated[Format, FORMAT]
PageFormatOption = Annotated[PageFormat, FORMAT]
OutputOption = Annotated[
    list[Path] | None,
    typer.Option("--output", metavar="FILE", help="Also write this file, in the format of its ending. Repeatable."),
]


def page_renderers(page: Callable[[Value], Sequence[Heading | Block]]) -> dict[str, Renderer[Value]]:
    """Text and Markdown for a value that is told as one page of blocks, and its JSON."""
    from evalgate.render.json import render_json
    from evalgate.render.markdown import markdown_blocks

    return {"text": page, "markdown": lambda value: markdown_blocks(page(value)), "json": render_json}


def refuse_overwriting(path: Path, root: Path | None = None, may_replace: "Collection[Purpose]" = ()) -> None:
    """For every file that the user names as an output."""
    if path.is_file():
        from evalgate.config import own_files

        own_files.refuse_overwriting(path, root, may_replace)


def emitter(
    renderers: Mapping[str, Renderer[Value]], shown: str, outputs: list[Path] | None, root: Path | None = None
) -> Callable[[Value], None]:
    """Checks `--output` before any work, and returns what prints and writes the result."""
    endings = {ending: name for ending, name in _ENDINGS.items() if name in renderers}
    for path in outputs or []:
        if path.suffix.lower() not in endings or path.is_dir():
            fix = f"Name a file that ends in {listing(endings, last='or')}."
            raise invalid("usage", f"The format of {quote(path)} is not known.", fix)
        refuse_overwriting(path, root)

    def emit(value: Value) -> None:
        files = {path: endings[path.suffix.lower()] for path in outputs or []}
        rendered = {name: renderers[name](value) for name in {shown, *files.values()}}
        for path, name in files.items():
            content = rendered[name]
            write_text(path, content if isinstance(content, str) else terminal_text(content))
        content = rendered[shown]
        if isinstance(content, str):
            sys.stdout.write(content)
        else:
            show(content)

    return emit

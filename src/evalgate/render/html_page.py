"""One HTML file that needs nothing else: its shell, and the blocks and charts that fill it."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from jinja2 import Template
from markupsafe import Markup
from msgspec import Struct

from evalgate.model.text import printable, shortened
from evalgate.render import inline
from evalgate.render.blocks import Block, Details, Heading, Tone
from evalgate.render.charts import Drawn, Gallery, Heat, Plot, Shares
from evalgate.render.html_cases import PREVIEW_LENGTH, CaseList, verbatim
from evalgate.templates import load_template

_TEMPLATES = Path(__file__).with_name("templates")


class Fold(Struct, frozen=True):
    """Like `Details`, and may hold charts."""

    summary: str
    blocks: list["Piece"]
    is_open: bool = False


Piece = Heading | Block | Details | Fold | Drawn | Gallery | Heat | Plot | Shares | CaseList


def _trusted(name: str) -> tuple[Markup, str]:
    """A style sheet or script of our own, and the hash by which the page allows it and nothing else."""
    text = (_TEMPLATES / name).read_text("utf-8")
    return Markup(text), "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


@cache
def _template() -> Template:
    filters: dict[str, Callable[..., str]] = {
        "prose": lambda sentence: Markup(inline.hypertext(sentence)),
        "bare": inline.bare,
        "verbatim": verbatim,
        "preview": lambda text: shortened(text, PREVIEW_LENGTH),
        "json_attribute": lambda lists: json.dumps([list(map(printable, texts)) for texts in lists]),
        "sort_of": lambda piece: type(piece).__name__,
    }
    return load_template(_TEMPLATES / "page.html.j2", filters)


def html_page(title: str, tone: Tone, headline: Iterable[Piece], body: Iterable[Piece]) -> str:
    """`title` is a sentence for `inline`. The headline stands in a box of that tone."""
    (style, style_hash), (script, script_hash) = _trusted("page.css"), _trusted("page.js")
    return _template().render(
        title=inline.bare(title),
        tone=tone,
        headline=headline,
        body=body,
        style=style,
        style_hash=style_hash,
        script=script,
        script_hash=script_hash,
    )

"""Sentences carry code spans and **emphasis**. This sets them for each medium, and keeps the rest text."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

from evalgate.model.text import one_line, quote

_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|\*\*([^*`]+)\*\*")
# GitHub links mentions, issue numbers and addresses whatever backslashes precede them.
_LINKED = re.compile(r"[^\s`]*(?:@\w|#\d|://|www\.|GH-\d)[^\s`]*")
_BADGE = re.compile(r"^([^\x00-\x7f]) ")
_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "\\`*_[]<>&~$"})


SpanKind = Literal["words", "strong", "code"]


def spans(sentence: str) -> Iterator[tuple[SpanKind, str]]:
    """The sentence on one line and in pieces, without the marks that set them apart."""
    sentence = one_line(sentence)
    position = 0
    for span in _SPAN.finditer(sentence):
        yield "words", sentence[position : span.start()]
        if span[2]:
            yield "code", span[2].strip()
        else:
            yield "strong", span[3]
        position = span.end()
    yield "words", sentence[position:]


def _set(sentence: str, words: Callable[[str], str], code: Callable[[str], str], strong: str) -> str:
    setters: dict[SpanKind, Callable[[str], str]] = {
        "words": words,
        "code": code,
        "strong": lambda text: strong.format(words(text)),
    }
    return "".join(setters[kind](text) for kind, text in spans(sentence))


def plain(sentence: str) -> str:
    return _set(sentence, str, code_span, "{}")


def bare(sentence: str) -> str:
    """The words alone."""
    return _set(sentence, str, str, "{}")


def markdown(sentence: str) -> str:
    return _set(sentence, _markdown_words, code_span, "**{}**")


@lru_cache(1024)  # the rows of a thousand slices share most of their cells
def markdown_cell(sentence: str) -> str:
    # A badge stays on one line with its word.
    return _BADGE.sub("\\1\u00a0", markdown(sentence)).replace("|", r"\|")


def hypertext(sentence: str) -> str:
    return _set(sentence, html.escape, lambda text: f"<code>{html.escape(text)}</code>", "<b>{}</b>")


def code_span(text: str) -> str:
    return quote(text, longest=max(len(text), 1))


def _markdown_words(text: str) -> str:
    pieces: list[str] = []
    position = 0
    for link in _LINKED.finditer(text):
        pieces += text[position : link.start()].translate(_ESCAPES), code_span(link[0])
        position = link.end()
    return "".join(pieces) + text[position:].translate(_ESCAPES)

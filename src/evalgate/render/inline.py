"""Sentences carry code spans and **emphasis**. This sets them for each medium, and keeps the rest text."""

import html
import re
from collections.abc import Callable

from evalgate.model.text import one_line, quote

_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|\*\*([^*`]+)\*\*")
# GitHub links mentions, issue numbers and addresses whatever backslashes precede them.
_LINKED = re.compile(r"[^\s`]*(?:@\w|#\d|://|www\.|GH-\d)[^\s`]*")
_BADGE = re.compile(r"^([^\x00-\x7f]) ")
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$]")


def _set(sentence: str, words: Callable[[str], str], code: Callable[[str], str], bold: str) -> str:
    sentence = one_line(sentence)
    pieces, position = [], 0
    for span in _SPAN.finditer(sentence):
        pieces.append(words(sentence[position : span.start()]))
        pieces.append(code(span[2].strip()) if span[2] else bold.format(words(span[3])))
        position = span.end()
    return "".join(pieces) + words(sentence[position:])


def plain(sentence: str) -> str:
    return _set(sentence, str, _code_span, "{}")


def markdown(sentence: str) -> str:
    return _set(sentence, _markdown_words, _code_span, "**{}**")


def markdown_cell(sentence: str) -> str:
    # A badge stays on one line with its word.
    return _BADGE.sub("\\1\u00a0", markdown(sentence)).replace("|", r"\|")


def hypertext(sentence: str) -> str:
    return _set(sentence, html.escape, lambda text: f"<code>{html.escape(text)}</code>", "<b>{}</b>")


def _code_span(text: str) -> str:
    return quote(text, longest=max(len(text), 1))


def _markdown_words(text: str) -> str:
    pieces: list[str] = []
    position = 0
    for link in _LINKED.finditer(text):
        pieces += _MARKUP.sub(r"\\\g<0>", text[position : link.start()]), _code_span(link[0])
        position = link.end()
    return "".join(pieces) + _MARKUP.sub(r"\\\g<0>", text[position:])

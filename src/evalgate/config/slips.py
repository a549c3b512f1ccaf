"""Advice for typing slips that YAML reads as something else. Each function gives "" for text without its slip."""

import re

from evalgate.model.text import quote

_JOINED_PAIR = re.compile(r"([a-z_]+):([^\s/].*)")
_DECIMAL = re.compile(r"[+-]?\d+,\d+ ?%?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)


def missing_space(text: str) -> str:
    if not (pair := _JOINED_PAIR.match(text)):
        return ""
    value = pair[2].replace(",", ".") if _DECIMAL.fullmatch(pair[2]) else pair[2]
    return f"Add a space after the colon: {quote(f'{pair[1]}: {value}')}."


def comma_in_number(text: str) -> str:
    readings = []
    if _DECIMAL.fullmatch(text):
        readings.append(f"Write decimals with a point: {quote(text.replace(',', '.'))}.")
    if _THOUSANDS.fullmatch(text):
        readings.append(f"Write thousands with no comma: {quote(text.replace(',', ''))}.")
    return " ".join(readings)

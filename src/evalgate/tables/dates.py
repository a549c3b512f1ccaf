"""Dates as people write them. One that could be read two ways is never guessed."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date

import numpy as np
from msgspec import Struct

from evalgate.model.findings import invalid
from evalgate.model.text import joined, quote
from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.cells import BLANKS
from evalgate.tables.words import Words

UNREADABLE_FIX = "Write it as year, month and day: `2026-03-04`."
AMBIGUOUS = "could be read two ways, since nothing tells the day from the month or the year"

_MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,+Z-]*)?", re.ASCII)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(r"(?:t|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?[a-z]{0,4} ?(?:[+-][\d:]{2,5})?$")
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_PARTS = re.compile(rf"{_PART}([-/., ]+)(?:of )?{_PART}[-/., ]+{_PART}\.?|(\d{{4}})()(\d\d)(\d\d)", re.ASCII)


class Dates(Struct, frozen=True):
    """`days` holds ordinals, and NaN for a cell that is empty, unreadable or ambiguous."""

    days: Floats
    unreadable: Mask
    ambiguous: Mask


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    return next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(word)), 0)


def readings(text: str) -> tuple[str | None, dict[str, date]]:
    """The date under each order of day, month and year that fits. A time of day is dropped.

    The first value is the separator of a date whose order is open. A column's other dates may settle it.
    """
    found = _PARTS.fullmatch(_TIME.sub("", _WEEKDAY.sub("", " ".join(text[:100].casefold().split()))))
    if not found:
        return None, {}
    first, separator, second, third = (part for part in found.groups() if part is not None)
    is_year_first, is_named = first.isdigit() and len(first) == 4, not (first + second).isdigit()
    dates = {}
    for order in ["ymd"] if is_year_first else ["dmy", "mdy"] if is_named else ["dmy", "mdy", "ymd"]:
        day, month, year = ((first, second, third)[order.index(letter)] for letter in "dmy")
        if len(year) in (2, 4) and len(day) <= 2:
            with suppress(ValueError):
                dates[order] = date(int(year) + 2000 * (len(year) == 2), _month(month), int(day))
    return None if is_year_first or is_named else separator, dates


def read_dates(words: Words) -> Dates:
    """`13/04/2026` settles `03/04/2026` in the same column, unless another date there contradicts it."""
    # Timestamps are all distinct, and their days are few.
    distinct: dict[str, int] = {}
    codes = words.mapped(
        lambda text: distinct.setdefault(text[:10] if _ISO.fullmatch(text) else text, len(distinct))
    ).astype(np.intp)
    found = [readings(text) for text in distinct]
    orders: dict[str | None, set[str]] = defaultdict(lambda: {"dmy", "mdy", "ymd"})
    for separator, dates in found:
        if separator and dates:
            orders[separator].intersection_update(dates)
    days = np.full(len(found), np.nan)
    choices = np.zeros(len(found), np.int8)
    for code, (separator, dates) in enumerate(found):
        possible = {day for order, day in dates.items() if order in (orders[separator] or dates)}
        choices[code] = len(possible)
        if len(possible) == 1:
            days[code] = possible.pop().toordinal()
    choices[: len(BLANKS)] = 1
    return Dates(days[codes], choices[codes] == 0, choices[codes] > 1)


def option_date(text: str, option: str) -> date:
    """A date from the command line."""
    possible = sorted(set(readings(text.strip())[1].values()))
    if len(possible) == 1:
        return possible[0]
    problem = (
        f"could be {joined([f'{day.day} {day:%B %Y}' for day in possible], 'or')}" if possible else "is not a date"
    )
    raise invalid("usage", f"{quote(text)}, given as `{option}`, {problem}.", UNREADABLE_FIX)

"""Charts as values. templates/charts.html.j2 draws them, and every label here is plain text."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct, structs

from evalgate.model.text import number
from evalgate.render.blocks import Tone

_NARROWEST = 1e-9
_NARROWEST_PIXELS = 200
_CHARACTER_PIXELS = 7.5


class Mark(Struct, frozen=True):
    value: float
    label: str


class Axis(Struct, frozen=True):
    low: float
    high: float
    ticks: Sequence[Mark] = ()
    title: str = ""

    def at(self, value: float, start: float = 0, end: float = 100) -> float:
        """Where the value is drawn. What lies beyond the axis is drawn at its end."""
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(start + share * (end - start), 2)


def axis_over(
    values: Iterable[float | None],
    label: Callable[[float], str] = number,
    title: str = "",
    room: float = 0.0,
    least_step: float = 0.0,
    most_ticks: int = 6,
) -> Axis:
    """An axis with round ticks that holds the values, with that share of their range free at each end."""
    known = [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    is_point = high - low <= _NARROWEST * max(abs(low), abs(high), _NARROWEST)
    margin = (abs(low) / 10 or 1) if is_point else (high - low) * room
    low, high = low - margin, high + margin
    finest = max((high - low) / most_ticks * (1 + _NARROWEST), least_step)
    power = 10 ** math.floor(math.log10(finest))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= finest)
    steps = range(math.ceil(low / step - _NARROWEST), math.floor(high / step + _NARROWEST) + 1)
    round_values = [float(f"{index * step:.12g}") for index in steps]
    return Axis(low, high, [Mark(value, label(value)) for value in round_values], title)


def thinned(axis: Axis) -> Axis:
    """For an axis that runs across: drops ticks evenly, until their labels keep apart on the narrowest screen."""
    if len(axis.ticks) < 2:
        return axis
    pixels_apart = (axis.ticks[1].value - axis.ticks[0].value) / (axis.high - axis.low) * _NARROWEST_PIXELS
    label_pixels = (max(len(tick.label) for tick in axis.ticks) + 1) * _CHARACTER_PIXELS
    return structs.replace(axis, ticks=axis.ticks[:: math.ceil(label_pixels / pixels_apart)])


class Interval(Struct, frozen=True, kw_only=True):
    """An estimate and its range, which should lie above `above` and below `below`. None is no bound."""

    axis: Axis
    estimate: float | None
    lower: float | None
    upper: float | None
    # Not where only the observed value is compared, or nothing was measured.
    has_range: bool
    above: float | None = None
    below: float | None = None
    tone: Tone
    # For a tooltip, and for a screen reader.
    description: str


class Drawn(Struct, frozen=True):
    """A table with a chart at the end of each row. Its cells are sentences for `inline`."""

    header: list[str]
    rows: list[list[str]]
    intervals: list[Interval]
    # Where the rows share one axis, the table is a forest plot and the ticks stand once.
    shares_axis: bool = False
    title: str = ""


class Point(Struct, frozen=True):
    x: float
    y: float
    description: str
    # Where a bar ends.
    until: float = 0.0
    is_chosen: bool = False


class Series(Struct, frozen=True):
    name: str
    tone: Tone
    # With steps, each value holds from just after the point before it.
    shape: Literal["line", "steps", "bars"]
    points: Sequence[Point]


class Plot(Struct, frozen=True):
    """`cuts` are upright lines across it. The key names them, since labels on close lines would overprint."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    cuts: Sequence[Mark] = ()
    cuts_name: str = ""
    # A sentence for `inline`.
    note: str = ""


class Share(Struct, frozen=True):
    name: str
    tone: Tone
    share: float
    label: str


class Shares(Struct, frozen=True):
    """Bars that run across, so that each row's name has room to be read whole. The names are sentences."""

    title: str
    axis: Axis
    rows: dict[str, list[Share]]


class HeatCell(Struct, frozen=True):
    text: str
    share: float
    tone: Tone


class Heat(Struct, frozen=True):
    """A table of counts, each shaded by its share. The headings are sentences for `inline`."""

    title: str
    columns: list[str]
    cells: dict[str, list[HeatCell]]


class Gallery(Struct, frozen=True):
    """Charts side by side, under one heading and one sentence."""

    title: str
    caption: str
    charts: Sequence[Plot | Heat | Drawn | Shares]

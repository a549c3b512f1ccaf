"""The charts of one comparison."""

import math
from collections.abc import Iterator
from itertools import pairwise

from msgspec import structs

from evalgate.model.metrics import METRICS
from evalgate.model.report import ArmFigures, ArmReport, ComparisonReport, RequirementReport
from evalgate.model.text import number, percent, plural, quote
from evalgate.render.blocks import Tone
from evalgate.render.charts import (
    Axis,
    Drawn,
    Gallery,
    Heat,
    HeatCell,
    Interval,
    Mark,
    Plot,
    Point,
    Series,
    axis_over,
    thinned,
)
from evalgate.render.figures import amount, as_settled, demand, likely_range, metric_of, slice_words
from evalgate.render.tables import STATUS_BADGES, STATUS_TONES, metric_title, requirements_table

# So that an interval or a limit never touches the end of its strip.
_ROOM = 0.12


def requirements_chart(item: ComparisonReport, requirements: list[RequirementReport]) -> Drawn:
    """The comment's table, with a drawing in place of each bar of characters."""
    table = requirements_table(item, requirements, with_bars=False)
    return Drawn(table.header, table.rows, [_interval(each, _axis([each], 5)) for each in requirements])


def _axis(requirements: list[RequirementReport], most_ticks: int) -> Axis:
    first = requirements[0]
    metric, form = METRICS[first.metric], first.form

    def label(value: float) -> str:
        words = amount(metric, value, form, precision=3)
        return words.replace("no change", "0").removesuffix(" points").removesuffix(" point")

    values = []
    for requirement in map(_as_drawn, requirements):
        values += [requirement.estimate, requirement.lower, requirement.upper, requirement.above, requirement.below]
    axis = axis_over(values, label, _axis_title(first), room=_ROOM, most_ticks=most_ticks)
    if form == "level" and metric.unit != "score":
        lowest, highest = metric.span(None)
        axis = structs.replace(axis, ticks=[tick for tick in axis.ticks if lowest <= tick.value <= highest])
    return thinned(axis)


def _axis_title(requirement: RequirementReport) -> str:
    """The unit, where the ticks do not carry it."""
    metric = METRICS[requirement.metric]
    if requirement.form == "level":
        if requirement.unit:
            return f"{metric.name}, in {requirement.unit}"
        return "" if metric.unit == "rate" else metric.title.lower()
    return "change, in points" if metric.unit == "rate" else "change"


def _as_drawn(requirement: RequirementReport) -> RequirementReport:
    if requirement.basis == "estimate":
        return structs.replace(requirement, lower=None, upper=None)
    return as_settled(requirement)


def _interval(requirement: RequirementReport, axis: Axis) -> Interval:
    drawn = _as_drawn(requirement)
    has_range = drawn.lower is not None or drawn.upper is not None
    told = amount(metric_of(drawn), drawn.estimate, drawn.form)
    if has_range:
        told += f" ({likely_range(drawn)})"
    return Interval(
        axis=axis,
        estimate=drawn.estimate,
        lower=drawn.lower,
        upper=drawn.upper,
        has_range=has_range,
        above=drawn.above,
        below=drawn.below,
        tone=STATUS_TONES[drawn.status],
        description=f"{told}. Needs {demand(drawn)}.",
    )


def galleries(item: ComparisonReport) -> list[Gallery]:
    sliced_by = "Criteria" if item.cohort and item.cohort.criteria else "Slices"
    every = [
        Gallery(sliced_by, "Each one's result on one axis, the worst first.", list(_forests(item))),
        Gallery(
            "Answers against labels",
            "Shown only. Each run counts once, and a percentage is of its row.",
            list(_confusions(item)),
        ),
        Gallery(
            "Scores",
            "Shown only. How many runs gave each score. A score that equals a threshold stands to the right of it.",
            list(_histograms(item)),
        ),
        Gallery(
            "Threshold trade-off",
            "Shown only. What a single threshold would give, with nothing sent to a person. "
            "Choose thresholds on other cases than these, with `evalgate calibrate`.",
            [] if item.sealed else list(_trade_offs(item)),
        ),
    ]
    return [gallery for gallery in every if gallery.charts]


def _forests(item: ComparisonReport) -> Iterator[Drawn]:
    sliced = dict.fromkeys((each.metric, each.form) for each in item.requirements if each.slice)
    for name, form in sliced:
        alike = [as_settled(each) for each in item.requirements if (each.metric, each.form) == (name, form)]
        yield _forest(item, sorted(alike, key=_place_in_forest))


def _place_in_forest(requirement: RequirementReport) -> tuple[bool, float]:
    """All cases first, and then the slices from worst to best."""
    merit = -math.inf
    if requirement.estimate is not None:
        merit = requirement.estimate if METRICS[requirement.metric].higher_is_better else -requirement.estimate
    return bool(requirement.slice), merit


def _forest(item: ComparisonReport, alike: list[RequirementReport]) -> Drawn:
    metric, form = metric_of(alike[0]), alike[0].form
    title = f"{metric_title(metric.name, item)} (`{metric.name}`)"
    columns = {
        "": [STATUS_BADGES[each.status] for each in alike],
        "Slice": [slice_words(each).removeprefix(" where ") or "**All cases**" for each in alike],
        "Units": [f"{each.units:,}" for each in alike],
    }
    needs = list(map(demand, alike))
    if len(set(needs)) == 1:
        title += f": needs {needs[0]}"
    else:
        columns["Needs"] = needs
    columns["New" if form == "level" else "Change"] = [amount(metric, each.estimate, form) for each in alike]

    axis = _axis(alike, most_ticks=8)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Drawn(list(columns), rows, [_interval(each, axis) for each in alike], shares_axis=True, title=title)


def _arms(item: ComparisonReport) -> list[tuple[str, ArmReport, ArmFigures]]:
    named = {"Current": item.baseline, "New": item.candidate}
    return [(title, arm, arm.figures) for title, arm in named.items() if arm and arm.figures]


def _confusions(item: ComparisonReport) -> Iterator[Heat]:
    tables = {title: figures.confusion for title, _, figures in _arms(item) if figures.confusion}
    outcomes = list(dict.fromkeys(name for table in tables.values() for row in table.values() for name in row))

    def cell(label: str, outcome: str, row: dict[str, int]) -> HeatCell:
        count = row.get(outcome, 0)
        share = count / sum(row.values())
        tone: Tone = "good" if outcome == label else "muted" if outcome in ("review", "error") else "bad"
        return HeatCell(f"**{count:,}** ({percent(share)})" if count else "0", share, tone)

    for title, table in tables.items():
        rows = {
            f"labelled {quote(label)}": [cell(label, outcome, row) for outcome in outcomes]
            for label, row in table.items()
        }
        yield Heat(title, [f"judged {quote(outcome)}" for outcome in outcomes], rows)


def _cuts(arm: ArmReport) -> list[Mark]:
    given = arm.thresholds
    values = {key: getattr(given, key) for key in given.__struct_fields__} if given else {}
    return [Mark(value, f"{key.replace('_', ' ')} {value:g}") for key, value in values.items() if value is not None]


def _cuts_name(cuts: list[Mark]) -> str:
    return ", ".join(cut.label for cut in cuts)


def _histograms(item: ComparisonReport) -> Iterator[Plot]:
    arms = [(title, _cuts(arm), figures.scores) for title, arm, figures in _arms(item) if figures.scores]
    # Both judges get the same axes, so that they can be compared by eye.
    x = thinned(axis_over([edge for _, _, scores in arms for edge in scores.edges], title="score"))
    y = axis_over([0, *(1.05 * max(scores.counts) for _, _, scores in arms)], least_step=1)
    for title, cuts, scores in arms:
        bars = []
        for (low, high), count in zip(pairwise(scores.edges), scores.counts, strict=True):
            reach = "to" if high == scores.edges[-1] else "to under"
            if count:
                bars.append(Point(low, count, f"{number(low)} {reach} {number(high)}: {plural(count, 'run')}", high))
        series = Series("runs", "accent" if title == "New" else "muted", "bars", bars)
        yield Plot(title, x, y, [series], cuts, _cuts_name(cuts))


def _trade_offs(item: ComparisonReport) -> Iterator[Plot]:
    curves: dict[str, Tone] = {"recall": "accent", "false_block": "bad"}
    for title, arm, figures in _arms(item):
        if not figures.trade_off:
            continue
        chosen = _failing_threshold(arm)
        series, readings = [], []
        for name, tone in curves.items():
            called = metric_title(name, item)
            points = []
            for step in figures.trade_off:
                share, is_chosen = getattr(step, name), step.threshold == chosen
                description = f"{called} at {step.threshold:g}: {percent(share)}"
                points.append(Point(step.threshold, share, description, is_chosen=is_chosen))
                if is_chosen:
                    readings.append(f"{called.lower()} **{percent(share)}**")
            series.append(Series(called, tone, "steps", points))
        x = thinned(axis_over([step.threshold for step in figures.trade_off], title="threshold"))
        note = f"At the chosen {chosen:g}: {', '.join(readings)}." if readings else ""
        cuts = _cuts(arm)
        yield Plot(title, x, axis_over([0, 1], percent), series, cuts, _cuts_name(cuts), note)


def _failing_threshold(arm: ArmReport) -> float | None:
    if arm.thresholds is None:
        return None
    return arm.thresholds.fail_from if arm.thresholds.fail_below is None else arm.thresholds.fail_below

"""The charts of one comparison."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import structs

from evalgate.model.metrics import METRICS
from evalgate.model.report import ArmFigures, ArmReport, ComparisonReport, RequirementReport
from evalgate.model.text import number, percent, plural, quote
from evalgate.render.blocks import Tone
from evalgate.render.charts import Axis, Drawn, Gallery, Heat, HeatCell, Interval, Mark, Plot, Point, Series, axis_over
from evalgate.render.figures import amount, bar, beside_limit, demand, slice_words
from evalgate.render.tables import STATUS_BADGES, STATUS_TONES, metric_title, requirements_table

# So that an interval or a limit never touches the end of its strip.
_ROOM = 0.12


def requirements_chart(item: ComparisonReport, requirements: list[RequirementReport]) -> Drawn:
    """The comment's table, with a drawing in place of each bar of characters."""
    table = requirements_table(item, requirements)
    rows = [
        [*row[:-1], row[-1].replace(bar(requirement), "")]
        for row, requirement in zip(table.rows, requirements, strict=True)
    ]
    return Drawn(table.header, rows, [_interval(each, _axis([each], 5)) for each in requirements])


def _axis(requirements: list[RequirementReport], most_ticks: int) -> Axis:
    metric, form = METRICS[requirements[0].metric], requirements[0].form

    def label(value: float) -> str:
        words = amount(metric, value, form, precision=3)
        return words.replace("no change", "0").removesuffix(" points").removesuffix(" point")

    values = [value for r in requirements for value in (r.estimate, r.lower, r.upper, r.above, r.below)]
    axis = axis_over(values, label, room=_ROOM, most_ticks=most_ticks)
    if form != "level" or metric.unit == "score":
        return axis
    lowest, highest = metric.span(None)
    return structs.replace(axis, ticks=[tick for tick in axis.ticks if lowest <= tick.value <= highest])


def _interval(requirement: RequirementReport, axis: Axis) -> Interval:
    ends = " to ".join(beside_limit(requirement, end) for end in (requirement.lower, requirement.upper))
    result = amount(METRICS[requirement.metric], requirement.estimate, requirement.form)
    return Interval(
        axis=axis,
        estimate=requirement.estimate,
        lower=requirement.lower,
        upper=requirement.upper,
        above=requirement.above,
        below=requirement.below,
        tone=STATUS_TONES[requirement.status],
        description=f"{result} ({ends}). Needs {demand(requirement)}.",
    )


def galleries(item: ComparisonReport) -> list[Gallery]:
    every = [
        Gallery(
            "Slices",
            "Each slice's result and likely range, on one axis. The shaded side is past its limit.",
            list(_forests(item)),
        ),
        Gallery(
            "Answers against labels",
            "Shown only. Each run counts once, and a percentage is of its row.",
            list(_confusions(item)),
        ),
        Gallery("Scores", "Shown only. How many runs gave each score.", list(_histograms(item))),
        Gallery(
            "Threshold trade-off",
            "Shown only. What a single threshold would give, with nothing sent to a person. "
            "Choose thresholds on other cases than these, with `evalgate calibrate`.",
            [] if item.sealed else list(_trade_offs(item)),
        ),
    ]
    return [gallery for gallery in every if gallery.charts]


def _forests(item: ComparisonReport) -> Iterator[Drawn]:
    for name, form in dict.fromkeys((r.metric, r.form) for r in item.requirements if r.slice):
        metric = METRICS[name]
        alike = [r for r in item.requirements if (r.metric, r.form) == (name, form)]
        # All cases first, and then the slices from worst to best.
        sign = 1 if metric.higher_is_better else -1
        alike.sort(key=lambda r: (bool(r.slice), r.estimate is not None, sign * (r.estimate or 0)))
        axis = _axis(alike, 8)
        needs = {demand(r) for r in alike}
        is_mixed = len(needs) > 1
        rows = [
            [
                STATUS_BADGES[r.status],
                slice_words(r).removeprefix(" where ") or "**All cases**",
                f"{r.units:,}",
                *([demand(r)] if is_mixed else []),
                amount(metric, r.estimate, form),
            ]
            for r in alike
        ]
        header = ["", "Slice", "Units", *(["Needs"] if is_mixed else []), "New" if form == "level" else "Change"]
        title = f"{metric_title(name, item)} `{name}`" + ("" if is_mixed else f": needs {needs.pop()}")
        yield Drawn(header, rows, [_interval(r, axis) for r in alike], axis, title)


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


def _histograms(item: ComparisonReport) -> Iterator[Plot]:
    arms = [(title, _cuts(arm), figures.scores) for title, arm, figures in _arms(item) if figures.scores]
    edges = [edge for _, cuts, scores in arms for edge in (*scores.edges, *(cut.value for cut in cuts))]
    x = axis_over(edges, title="score")
    y = axis_over([0, *(1.05 * max(scores.counts) for _, _, scores in arms)], least_step=1)
    for title, cuts, scores in arms:
        bars = [
            Point(low, count, f"{number(low)} to {number(high)}: {plural(count, 'run')}", high)
            for (low, high), count in zip(pairwise(scores.edges), scores.counts, strict=True)
            if count
        ]
        yield Plot(title, x, y, [Series(title, "accent" if title == "New" else "muted", "bars", bars)], cuts)


def _trade_offs(item: ComparisonReport) -> Iterator[Plot]:
    curves: dict[str, Tone] = {"recall": "accent", "false_block": "bad"}
    for title, arm, figures in _arms(item):
        if not figures.trade_off:
            continue
        series = []
        for name, tone in curves.items():
            called = metric_title(name, item)
            shares = [(step.threshold, getattr(step, name)) for step in figures.trade_off]
            points = [Point(cut, share, f"{called} at {cut:g}: {percent(share)}") for cut, share in shares]
            series.append(Series(called, tone, "steps", points))
        cuts = _cuts(arm)
        thresholds = [*(step.threshold for step in figures.trade_off), *(cut.value for cut in cuts)]
        yield Plot(title, axis_over(thresholds, title="threshold"), axis_over([0, 1], percent), series, cuts)

"""An audit as one HTML file, with the trends and the distribution drawn."""

from datetime import date

from evalgate.model.audit import Audit, Bin, TaskAudit, Trend
from evalgate.model.text import number, percent
from evalgate.render import audit as words
from evalgate.render.blocks import Tone
from evalgate.render.charts import Axis, Gallery, Mark, Plot, Point, Series, axis_over
from evalgate.render.html_page import Piece, html_page

_JUDGE: Tone = "accent"
_PEOPLE: Tone = "unsure"
# How many characters fit under a plot.
_LABEL_ROOM = 72


def audit_html(audit: Audit) -> str:
    title, opening = words.headline(audit)
    body: list[Piece] = [*words.invalid_blocks(audit)]
    for task in audit.tasks:
        checks = words.checks_of(audit, task)
        body += [*words.task_opening(task), words.checks_table(checks), *words.steps(checks)]
        body += [*_gallery(task, audit.as_of), *words.history_details(task.trend)]
    return html_page(title, words.audit_tone(audit), opening, body)


def _gallery(task: TaskAudit, as_of: date) -> list[Gallery]:
    charts = []
    if task.trend and words.score_series(task.trend):
        charts.append(_trend(task.trend, as_of))
    if task.results and task.results.distribution:
        charts.append(_distribution(task.results.distribution))
    caption = " ".join(words.change_sentences(task.trend)) if task.trend else ""
    return [Gallery("The judge beside the references", caption, charts)] if charts else []


def _trend(trend: Trend, as_of: date) -> Plot:
    series = [
        Series(
            name,
            _JUDGE if name == "Judge" else _PEOPLE,
            "line",
            [Point(row.date.toordinal(), score, f"{name} on {row.date}: {number(score, 4)}") for row, score in points],
        )
        for name, points in words.score_series(trend).items()
    ]
    first, last = trend.start.toordinal(), as_of.toordinal()
    days = sorted({first + (last - first) * third // 3 for third in range(4)})
    room = (last - first + 1) / 25
    x = Axis(first - room, last + room, [Mark(day, str(date.fromordinal(day))) for day in days])
    y = axis_over((point.y for each in series for point in each.points), room=0.15)
    cuts = [Mark(change.date.toordinal(), "new judge") for change in trend.judge_changes]
    return Plot("Mean score by date", x, y, series, cuts)


def _distribution(bins: list[Bin]) -> Plot:
    def bars(name: str, tone: Tone, shares: list[float | None], offset: float) -> Series:
        points = [
            Point(at + offset, share, f"{name}, {each.label}: {percent(share)}", at + offset + 0.38)
            for at, (each, share) in enumerate(zip(bins, shares, strict=True))
            if share
        ]
        return Series(name, tone, "bars", points)

    series = [
        bars("Judge", _JUDGE, [each.judge for each in bins], -0.38),
        bars("References", _PEOPLE, [each.references for each in bins], 0),
    ]
    longest = _LABEL_ROOM // len(bins)
    ticks = [
        Mark(at, each.label if len(each.label) <= longest else each.label[: longest - 1] + "…")
        for at, each in enumerate(bins)
    ]
    y = axis_over([0, *(1.05 * point.y for each in series for point in each.points)], percent)
    return Plot(
        "Distribution of answers", Axis(-0.5, len(bins) - 0.5, ticks), y, [each for each in series if each.points]
    )

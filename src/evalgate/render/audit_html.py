"""An audit as one HTML file, with the trends and the distribution drawn."""

from datetime import date

from evalgate.model.audit import Audit, Bin, TaskAudit, Trend
from evalgate.model.text import number, percent, quote
from evalgate.render import audit as words
from evalgate.render.blocks import Tone
from evalgate.render.charts import Axis, Gallery, Mark, Plot, Point, Series, Share, Shares, axis_over, thinned
from evalgate.render.html_page import Piece, html_page

_JUDGE: Tone = "accent"
_PEOPLE: Tone = "unsure"


def audit_html(audit: Audit) -> str:
    title, opening = words.headline(audit)
    body: list[Piece] = [*words.invalid_blocks(audit)]
    for task in audit.tasks:
        checks = words.checks_of(audit, task)
        body += [*words.task_opening(task), words.checks_table(checks), *words.steps(checks)]
        body += [*_gallery(task, audit.as_of), *words.history_details(task.trend)]
    return html_page(title, words.audit_tone(audit), opening, body)


def _gallery(task: TaskAudit, as_of: date) -> list[Gallery]:
    charts: list[Plot | Shares] = []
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
    days = range(first, last + 1, max((last - first) // 2, 1))
    room = (last - first + 1) / 25
    x = thinned(Axis(first - room, last + room, [Mark(day, str(date.fromordinal(day))) for day in days]))
    y = axis_over((point.y for each in series for point in each.points), room=0.15)
    cuts = [Mark(change.date.toordinal(), f"A new judge on {change.date}") for change in trend.judge_changes]
    return Plot("Mean score by date", x, y, series, cuts, "a new judge")


def _distribution(bins: list[Bin]) -> Shares:
    rows = {}
    for each in bins:
        bars = [Share("Judge", _JUDGE, each.judge, percent(each.judge))]
        if each.references is not None:
            bars.append(Share("References", _PEOPLE, each.references, percent(each.references)))
        rows[quote(each.label, 200)] = bars
    largest = max(bar.share for bars in rows.values() for bar in bars)
    return Shares("Distribution of answers", Axis(0, largest or 1), rows)

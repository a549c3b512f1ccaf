"""A judge inflates when it pulls away from the humans, whichever of the two moves."""

import numpy as np

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import NotMeasuredError, Outcome, figure, no_key
from evalgate.model.audit import HistoryRow, Trend
from evalgate.model.text import command, joined, number, plural, quote
from evalgate.stats.arrays import Floats
from evalgate.stats.trend import change_over

_SHARE_OF_SCALE = 0.05


def run(facts: Facts) -> Outcome:
    settings, trend = facts.settings, facts.trend
    record = command("evalgate", "record", facts.terms.name, "--date", "DATE", "--results", "FILE")
    keep_recording = f"After each new run of the judge, use {record}."
    if settings.history is None:
        raise no_key("audit.history", f"a path such as `history.csv`, and fill that with {record}")
    if trend is None:
        raise NotMeasuredError(
            f"It needs the history {quote(settings.history)}, which does not exist.", keep_recording, "audit.history"
        )
    rows, days = _measurements(trend.rows), settings.inflation_days
    if len(rows) < settings.min_history_dates:
        message = (
            f"It needs {settings.min_history_dates} dates from {trend.start} to {facts.as_of}, each with a new "
            f"`eval_score` and `human_score`. The history has {len(rows)}.{_changes(trend)}"
        )
        raise NotMeasuredError(message, keep_recording, "date", "eval_score", "human_score")

    dates, judge, human = np.array([(row.date.toordinal(), row.eval_score, row.human_score) for row in rows]).T
    margin = settings.inflation_margin or _SHARE_OF_SCALE * _width(facts, np.concatenate([judge, human]))
    growth = change_over(days, dates, facts.leniency * (judge - human), facts.alpha)
    measured = figure("growth of the gap", "inflation_margin", margin, *growth)
    judge_moved, human_moved = (change_over(days, dates, scores, facts.alpha)[0] for scores in (judge, human))

    def signed(value: float) -> str:
        return f"{value:+z.{3 if margin < 0.1 else 2}f}"

    message = (
        f"In {plural(days, 'day')} the judge's lead over the humans changed by **{signed(growth[0])}** "
        f"({signed(growth[1])} to {signed(growth[2])}; {len(rows):,} dates): the judge moved {signed(judge_moved)} "
        f"and the humans {signed(human_moved)}. The margin is {number(margin)}.{_changes(trend)}"
    )
    if (measured.lower or 0) > measured.limit:
        is_judges_doing = abs(judge_moved) > abs(human_moved)
        if is_judges_doing and trend.judge_changes:
            action = "Compare the judges from before and after the change on freshly labelled cases."
        elif is_judges_doing:
            action = "Rerun the judge on frozen cases to see whether its model changed, and qualify it on fresh labels."
        else:
            action = (
                "Read the latest cases that people marked down, "
                "add what the judge misses to its rubric, and qualify it."
            )
        return Outcome("finding", message, action, measured)
    if (measured.upper or 0) < measured.limit:
        return Outcome("ok", message, figure=measured)
    action = f"Record more often, or on more cases. {keep_recording}"
    raise NotMeasuredError(
        f"It needs more dates in `audit.history` to tell. {message}", action, "date", figure=measured
    )


def _measurements(rows: list[HistoryRow]) -> list[HistoryRow]:
    """The same stored files under a later date are no new measurement, and would fake a steady judge."""
    first: dict[object, HistoryRow] = {}
    for row in rows:
        if row.eval_score is not None and row.human_score is not None:
            first.setdefault(row.stored_run or row.date, row)
    return list(first.values())


def _width(facts: Facts, scores: Floats) -> float:
    """A task that is not scored records pass rates, unless its history is on the judge's own scale."""
    rates = [] if facts.task.kind == "score" else [(0.0, 1.0)]
    for low, high in [*rates, *filter(None, [facts.task.scale])]:
        if low <= scores.min() and scores.max() <= high:
            return high - low
    raise no_key("audit.inflation_margin", "the growth that matters, since the history is on an unknown scale")


def _changes(trend: Trend) -> str:
    days = list(dict.fromkeys(str(change.date) for change in trend.judge_changes))
    shown = days if len(days) <= 5 else [*days[:4], f"{len(days) - 4:,} later dates"]
    return f" The judge changed on {joined(shown)}." if days else ""

"""What an audit says, on a terminal and in a tracking issue."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from evalgate.model import limits
from evalgate.model.audit import Audit, AuditedResults, Check, CheckCode, HistoryRow, TaskAudit, Trend
from evalgate.model.findings import Finding
from evalgate.model.text import joined, listing, number, percent, plural, quote
from evalgate.render.blocks import Block, Bullets, Details, Heading, TextTable, Tone, first_few
from evalgate.render.diagnostics import describe_example, location
from evalgate.render.markdown import markdown_blocks
from evalgate.render.terminal import Diagnostics, TerminalBlock

_BADGES = {"high": "🔴 High", "medium": "🟡 Medium", "not_measured": "⚪ Not measured", "ok": "✅ OK"}
_TONES: dict[str, Tone] = {"high": "bad", "medium": "unsure", "not_measured": "muted", "ok": "good"}
# A check's code names its fault, which would read wrongly beside "OK".
_SUBJECTS: dict[CheckCode, str] = {
    "model-not-pinned": "Model version",
    "human-concordance": "Agreement with the labels",
    "metric-inflation": "Drift from human scores",
    "judge-unqualified": "Qualification",
    "stale-labels": "Age of the labels",
    "coverage-gap": "Coverage of features",
    "ceiling-bunching": "Spread of answers",
    "annotation-lag": "Guideline of the labels",
    "self-preference": "Model families",
    "verbosity-bias": "Effect of length",
}
_CUT = "Some parts are left out to fit an issue. `evalgate audit --format json` has them all."
_LEVELS = "▁▂▃▄▅▆▇█"
_SPARKS, _BAR, _LISTED_DATES = 45, 20, 100


def grade(check: Check) -> str:
    return check.severity if check.status == "finding" else check.status


def _urgency(check: Check) -> int:
    return list(_BADGES).index(grade(check))


def audit_tone(audit: Audit) -> Tone:
    if audit.findings:
        return "bad"
    return _TONES[grade(min(audit.checks, key=_urgency))]


def headline(audit: Audit) -> tuple[str, list[Heading | Block]]:
    """The title, and the blocks that open the page."""
    grades = Counter(map(grade, audit.checks))
    mark, summary = _outcome(audit, grades)
    title = f"{mark} Judge audit of {audit.as_of}: {summary}"
    blocks: list[Heading | Block] = [Heading(2, title, audit_tone(audit))]
    if audit.checks:
        blocks.append(
            f"{plural(len(audit.checks), 'check')} of {listing(task.name for task in audit.tasks)}: "
            f"{plural(grades['high'] + grades['medium'], 'finding')}, {grades['not_measured']:,} not measured, "
            f"{grades['ok']:,} ok."
        )
    if len(audit.tasks) > 1 and (faults := [check for check in audit.checks if check.status == "finding"]):
        lines = [
            f"{_BADGES[grade(check)]} in {quote(check.task, 60)}: {_check_name(check)}"
            for check in sorted(faults, key=_urgency)
        ]
        blocks.append(Bullets(first_few(lines, 8)))
    return title, blocks


def _outcome(audit: Audit, grades: Counter[str]) -> tuple[str, str]:
    """A badge, and a few words."""
    found = [plural(grades[name], f"{name} finding") for name in ("high", "medium") if grades[name]]
    if audit.findings:
        return "⛔", joined(["invalid input", *found])
    if grades["high"]:
        return "🔴", joined(found)
    if grades["medium"]:
        return "🟡", joined(found)
    if grades["not_measured"]:
        return "⚪", f"no finding, but {grades['not_measured']:,} not measured"
    return "✅", "no finding"


def _check_name(check: Check) -> str:
    if check.status == "finding":
        return f"{_SUBJECTS[check.code]} (`{check.code}`)"
    return _SUBJECTS[check.code]


def invalid_blocks(audit: Audit) -> list[Heading | Block]:
    if not audit.findings:
        return []
    return [
        "**Not audited** until this is put right:",
        Bullets(first_few(list(map(_invalid_line, audit.findings)), 20)),
    ]


def _invalid_line(item: Finding) -> str:
    where = f" at {quote(location(item))}" if item.file else ""
    examples = f" See {', '.join(map(describe_example, item.examples))}." if item.examples else ""
    return f"`{item.code}`{where}: {item.message}{examples} {item.fix}"


def checks_of(audit: Audit, task: TaskAudit) -> list[Check]:
    """The most urgent first."""
    own = (check for check in audit.checks if check.task == task.name)
    return sorted(own, key=_urgency)


def task_opening(task: TaskAudit) -> list[Heading | Block]:
    judge, results = (f"Judge {quote(task.model)}" if task.model else "A judge with no named model", task.results)
    read = "no results to read"
    if results:
        origin = quote(results.path) + (f", stored in {quote(results.comparison)}" if results.comparison else "")
        read = f"{plural(results.cases, 'case')} in {plural(results.units, 'independent unit')} · {origin}"
    return [Heading(3, f"Task {quote(task.name)}"), f"{judge} · {read}"]


def checks_table(checks: list[Check]) -> TextTable:
    return TextTable(
        ["", "Check", "What was found"],
        [[_BADGES[grade(check)], _check_name(check), check.message] for check in checks],
    )


def _step(check: Check) -> str:
    return (check.action or "") + (f" Cases: {listing(check.cases, most=100)}." if check.cases else "")


def steps(checks: list[Check]) -> list[Block]:
    blocks: list[Block] = []
    for status, lead in (("finding", "**To do**"), ("not_measured", "**To measure the rest**")):
        if items := [f"{_check_name(check)}: {_step(check)}" for check in checks if check.status == status]:
            blocks += [lead, Bullets(items)]
    return blocks


def score_series(trend: Trend) -> dict[str, list[tuple[HistoryRow, float]]]:
    every = {
        "Judge": [(row, row.eval_score) for row in trend.rows if row.eval_score is not None],
        "Humans": [(row, row.human_score) for row in trend.rows if row.human_score is not None],
    }
    return {name: points for name, points in every.items() if points}


def change_sentences(trend: Trend) -> list[str]:
    return first_few(
        [
            f"On {change.date} the judge changed from {quote(change.before)} to {quote(change.after)}."
            for change in trend.judge_changes
        ],
        10,
    )


def _trend_blocks(trend: Trend | None) -> Iterator[Block]:
    """Both lines share one scale and one run of dates."""
    if trend is None or not (series := score_series(trend)):
        return
    scores = [score for points in series.values() for _, score in points]
    low, high, width = min(scores), max(scores), min(len(trend.rows), _SPARKS)
    column = {row.date: index * width // len(trend.rows) for index, row in enumerate(trend.rows)}
    rows = []
    for name, points in series.items():
        heights: list[list[float]] = [[] for _ in range(width)]
        for row, score in points:
            heights[column[row.date]].append((score - low) / (high - low) if high > low else 0.5)
        line = "".join(_LEVELS[round(7 * sum(some) / len(some))] if some else "·" for some in heights)
        rows.append([name, f"`{line}`", number(points[0][1]), number(points[-1][1])])
    yield TextTable(["Trend", f"{trend.rows[0].date} to {trend.rows[-1].date}", "First", "Last"], rows)
    yield from change_sentences(trend)


def history_details(trend: Trend | None) -> list[Details]:
    if trend is None or not trend.rows:
        return []
    rows = [
        [str(row.date), *("–" if score is None else number(score, 4) for score in (row.eval_score, row.human_score))]
        for row in trend.rows[-_LISTED_DATES:]
    ]
    return [
        Details(f"The last {plural(len(rows), 'date')} of the history", [TextTable(["Date", "Judge", "Humans"], rows)])
    ]


def _distribution(results: AuditedResults | None) -> list[Block]:
    def bar(share: float | None) -> str:
        if share is None:
            return "–"
        filled = round(share * _BAR)
        return f"`{'█' * filled}{'·' * (_BAR - filled)}` {percent(share)}"

    rows = [
        [quote(each.label), bar(each.judge), bar(each.references)] for each in (results.distribution if results else [])
    ]
    return [TextTable(["Answer", "Judge", "References"], rows)] if rows else []


def _drawings(task: TaskAudit) -> list[Block]:
    return [*_trend_blocks(task.trend), *_distribution(task.results)]


def audit_text(audit: Audit) -> list[TerminalBlock]:
    blocks: list[TerminalBlock] = [*headline(audit)[1], Diagnostics(audit.findings)]
    for task in audit.tasks:
        lines = [
            f"{_BADGES[grade(check)]} · {_check_name(check)}: {check.message}"
            + (f" **Next:** {_step(check)}" if check.action else "")
            for check in checks_of(audit, task)
        ]
        blocks += [*task_opening(task), Bullets(lines), *_drawings(task)]
    return blocks


class _IssueSection(Struct, frozen=True):
    # The lowest is kept first.
    rank: int
    blocks: list[Heading | Block | Details]
    # The position of the part without which this one makes no sense.
    under: int | None = None


def audit_markdown(audit: Audit) -> str:
    """At most `COMMENT_BYTES` long. Drawings are dropped first, and then the tasks with the mildest findings."""
    parts = [_IssueSection(-2, [*headline(audit)[1]]), _IssueSection(-1, [*invalid_blocks(audit)])]
    for task in audit.tasks:
        checks, position = checks_of(audit, task), len(parts)
        parts.append(_IssueSection(_urgency(checks[0]), [*task_opening(task), checks_table(checks), *steps(checks)]))
        parts.append(_IssueSection(len(_BADGES), [*_drawings(task), *history_details(task.trend)], under=position))
    kept: dict[int, str] = {}
    room = limits.COMMENT_BYTES - len(_CUT) - 2
    for index, part in sorted(enumerate(parts), key=lambda pair: pair[1].rank):
        text = markdown_blocks(part.blocks)
        if len(text.encode()) < room and (part.under is None or part.under in kept):
            kept[index] = text
            room -= len(text.encode()) + 1
    notice = [markdown_blocks([_CUT])] if len(kept) < len(parts) else []
    return "\n".join([*(kept[index] for index in sorted(kept) if kept[index]), *notice])

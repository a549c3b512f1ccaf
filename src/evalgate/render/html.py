"""The report as one HTML file: the comment's words, with charts and every listed case."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from evalgate.model.decision import Decision
from evalgate.model.limits import LISTED_CASES
from evalgate.model.report import CaseReport, ComparisonReport, Report, RequirementReport
from evalgate.model.text import joined
from evalgate.render.blocks import Block, Details, Heading, Table
from evalgate.render.charts import Tone
from evalgate.render.details import KIND_WORDS, cases_table, changes_summary, confusion_table
from evalgate.render.html_charts import galleries, requirements_chart
from evalgate.render.html_page import Entry, Fold, Piece, Searchable, html_page
from evalgate.render.page import page
from evalgate.render.story import report_story
from evalgate.render.tables import requirements_table, sorted_requirements

_DECISION_TONES: dict[Decision, Tone] = {
    "accepted": "good",
    "waived": "unsure",
    "awaiting_approval": "accent",
    "inconclusive": "unsure",
    "rejected": "bad",
    "invalid_input": "bad",
}
_KIND_TONES: dict[str, Tone] = {
    "new_miss": "bad",
    "new_false_block": "bad",
    "broken": "bad",
    "fixed": "good",
    "wrong": "unsure",
}


def render_html(report: Report) -> str:
    headline, *parts = page(report)
    # A comparison's requirements run on from one table into the next.
    ahead = {id(item): iter(sorted_requirements(item)) for item in report.comparisons}
    body: list[Piece] = []
    for part in parts:
        for block in part.content:
            item = part.comparison
            body += _illustrated(block, item, ahead[id(item)]) if item else [block]
    return html_page(report_story(report).title, _DECISION_TONES[report.decision], headline.content, body)


def _illustrated(
    block: Heading | Block | Details, item: ComparisonReport, ahead: Iterator[RequirementReport]
) -> list[Piece]:
    """What stands on the page for a block of the comment."""
    if isinstance(block, Table) and block.header == requirements_table(item, []).header:
        return [requirements_chart(item, list(islice(ahead, len(block.rows))))]
    if not isinstance(block, Details):
        return [block]
    if item.changes and block.summary == changes_summary(item):
        return [*galleries(item), _cases(block, item)]
    confusion = confusion_table(item)
    kept = (inner for inner in block.blocks if inner != confusion)
    return [Fold(block.summary, [piece for inner in kept for piece in _illustrated(inner, item, ahead)])]


def _cases(folded: Details, item: ComparisonReport) -> Fold:
    assert item.changes
    words: list[Piece] = [block for block in folded.blocks if isinstance(block, str)]
    cases, has_baseline = [] if item.sealed else item.changes.cases, item.baseline is not None
    if not cases:
        return Fold(folded.summary, words, is_open=True)
    listed = Counter(case.kind for case in cases)
    totals = [
        f"{count:,} {KIND_WORDS[kind].replace('differs', 'that differ')}"
        for kind, count in item.changes.counts.items()
        if count > listed[kind] >= LISTED_CASES
    ]
    notice = f"**Only the first {LISTED_CASES} of each kind are listed and searched.** There are {joined(totals)}."
    found = Searchable(cases_table([], has_baseline).header, [_entry(case, has_baseline) for case in cases])
    return Fold(folded.summary, [notice, found, *words] if totals else [found, *words], is_open=True)


def _entry(case: CaseReport, has_baseline: bool) -> Entry:
    current = [(case.baseline or "–", case.baseline_reason)] if has_baseline else []
    cells = [(case.reference or "–", None), *current, (case.candidate, case.candidate_reason)]
    return Entry(KIND_WORDS[case.kind], _KIND_TONES.get(case.kind, "muted"), case.id, cells)

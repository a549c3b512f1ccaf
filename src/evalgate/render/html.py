"""The report as one HTML file: the comment's words, with charts and every listed case."""

from collections import Counter

from evalgate.model.limits import LISTED_CASES
from evalgate.model.report import CaseReport, ComparisonReport, Report
from evalgate.model.text import joined
from evalgate.render.blocks import Details, Tone
from evalgate.render.details import KIND_WORDS, cases_table, changes_details, metrics_details
from evalgate.render.headline import DECISION_TONES, report_headline
from evalgate.render.html_charts import galleries, requirements_chart
from evalgate.render.html_page import Entry, Fold, Piece, Searchable, html_page
from evalgate.render.page import Section, sections
from evalgate.render.tables import cohort_line

_KIND_TONES: dict[str, Tone] = {
    "new_miss": "bad",
    "new_false_block": "bad",
    "broken": "bad",
    "fixed": "good",
    "wrong": "unsure",
}


def render_html(report: Report) -> str:
    headline, *others = sections(report)
    body = [piece for section in others for piece in _illustrated(section)]
    return html_page(report_headline(report).title, DECISION_TONES[report.decision], headline.blocks, body)


def _illustrated(section: Section) -> list[Piece]:
    """What stands on the page for a section of the comment."""
    item, requirements = section.comparison, list(section.requirements)
    if item is None:
        return [*section.blocks]
    match section.kind:
        case "requirements":
            return [cohort_line(item), requirements_chart(item, requirements)]
        case "more_requirements":
            return [Fold(f"{len(requirements):,} more requirements", [requirements_chart(item, requirements)])]
        case "changes":
            return [*galleries(item), _cases(changes_details(item), item)]
        case "metrics":
            return [metrics_details(item, with_confusion=False)]  # it is drawn above
    return [*section.blocks]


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

"""The report as one HTML file: the comment's words, with charts and every listed case."""

from evalgate.model.report import ComparisonReport, Report
from evalgate.render.changes_fold import changes_notes, changes_summary
from evalgate.render.cohort_line import cohort_line
from evalgate.render.headline import report_headline
from evalgate.render.html_cases import case_list, longest_text, unchanged_note
from evalgate.render.html_charts import galleries, requirements_chart
from evalgate.render.html_page import Fold, Piece, html_page
from evalgate.render.metrics_fold import metrics_details
from evalgate.render.page import Section, folded_requirements_summary, sections


def render_html(report: Report) -> str:
    opening, *others = sections(report)
    longest = longest_text(report)
    body = [piece for section in others for piece in _illustrated(section, longest)]
    headline = report_headline(report)
    return html_page(headline.title, headline.tone, opening.blocks, body)


def _illustrated(section: Section, longest: int) -> list[Piece]:
    """What stands on the page for a section of the comment."""
    item, requirements = section.comparison, list(section.requirements)
    if item is None:
        return [*section.blocks]
    match section.kind:
        case "requirements":
            return [cohort_line(item), requirements_chart(item, requirements)]
        case "more_requirements":
            return [
                Fold(folded_requirements_summary(item, len(requirements)), [requirements_chart(item, requirements)])
            ]
        case "changes":
            return [_changes(item, longest), *galleries(item)]
        case "metrics":
            return [metrics_details(item, with_confusion=False)]  # it is drawn above
    return [*section.blocks]


def _changes(item: ComparisonReport, longest: int) -> Fold:
    pieces: list[Piece] = [*changes_notes(item)]
    if item.changes and item.changes.cases:
        pieces += [*unchanged_note(item), case_list(item, longest)]
    return Fold(changes_summary(item), pieces, is_open=True)

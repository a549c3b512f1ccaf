"""A comparison's listed cases on the HTML page: their cards, their filters, and how much text there is room for."""

from markupsafe import Markup, escape
from msgspec import Struct, structs

from evalgate.model import limits
from evalgate.model.report import CaseReport, ComparisonReport, Report
from evalgate.model.text import command, joined, plural, printable, shortened
from evalgate.render.blocks import Card
from evalgate.render.cases import OWN_KINDS, case_card, kind_words

# A longer text is folded behind its start and its end.
PREVIEW_LENGTH = 400
_SHORTEST_TEXT = 100
# The tags, id and answers of one card.
_CARD_BYTES = 1000


class Choice(Struct, frozen=True):
    """`total` counts its cases, listed or not, where that is known."""

    value: str
    label: str
    total: int | None = None


class CaseFilter(Struct, frozen=True):
    name: str
    choices: list[Choice]


class ListedCase(Struct, frozen=True):
    id: str
    card: Card
    # For each filter in turn, the values that keep this case.
    values: list[list[str]]


class CaseList(Struct, frozen=True):
    """`scope` says which cases are listed, and where the others are."""

    filters: list[CaseFilter]
    cases: list[ListedCase]
    scope: str


def verbatim(text: str) -> Markup:
    """Its lines show on the page, and start none in the file, which may be printed to a CI log."""
    return escape(printable(text)).replace("\n", Markup("&#10;"))


def longest_text(report: Report) -> int:
    """The length to which texts are shortened, so that all the page's cases fit in their share of it."""
    cases = [case for item in report.comparisons if item.changes for case in item.changes.cases]
    texts = [passage.text for case in cases for passage in case_card(case).passages if passage.text]
    # Accents and markup take more than a byte for each character.
    measured = [(len(text), len(verbatim(text).encode()) / len(text)) for text in texts]
    room = limits.PAGE_CASE_BYTES - _CARD_BYTES * len(cases)

    longest = max(map(len, texts), default=0)
    while longest > _SHORTEST_TEXT:
        size = sum(_characters_shown(min(length, longest)) * density for length, density in measured)
        if size <= room:
            break
        longest = longest * 9 // 10
    return longest


def _characters_shown(length: int) -> int:
    return length + PREVIEW_LENGTH if length > PREVIEW_LENGTH else length


def unchanged_note(item: ComparisonReport) -> list[str]:
    """Why the list is longer than the count of changes."""
    assert item.changes
    others = sum(case.kind in OWN_KINDS for case in item.changes.cases)
    if item.baseline is None or not others:
        return []
    return [
        f"The list ends with {plural(others, 'further case')} that the new judge gets wrong, breaks on or wavers on."
    ]


def case_list(item: ComparisonReport, longest: int) -> CaseList:
    assert item.changes
    cases, words = item.changes.cases, kind_words(item.changes)
    kinds = [Choice(kind, f"{count:,} {words[kind]}", count) for kind, count in item.changes.counts.items() if count]
    columns = list(cases[0].slices)
    filters = [CaseFilter("Kind", kinds), *(_slice_filter(column, cases) for column in columns)]

    listed = []
    for case in cases:
        card = case_card(case, words)
        passages = [structs.replace(passage, text=shortened(passage.text, longest)) for passage in card.passages]
        values: list[list[str]] = [[case.kind, *case.also], *([_slice_key(case, column)] for column in columns)]
        listed.append(ListedCase(case.id, structs.replace(card, passages=passages), values))
    return CaseList(filters, listed, _scope(item))


def _slice_key(case: CaseReport, column: str) -> str:
    """As in a policy's slices, letter case makes no difference."""
    return case.slices[column].lower()


def _slice_filter(column: str, cases: list[CaseReport]) -> CaseFilter:
    labels = {_slice_key(case, column): case.slices[column] or "(empty)" for case in cases}
    return CaseFilter(column, [Choice(value, shortened(labels[value], 60)) for value in sorted(labels)])


def _scope(item: ComparisonReport) -> str:
    assert item.changes
    words = kind_words(item.changes)
    cut_short = []
    for kind, total in item.changes.counts.items():
        listed = sum(kind in (case.kind, *case.also) for case in item.changes.cases)
        if listed < total:
            cut_short.append(f"{listed:,} of the {total:,} {words[kind]}")
    told = "Only cases that changed, differ from the label, broke or wavered are listed"
    if cut_short:
        told += f", and **only {joined(cut_short)}**"
    everything = command("evalgate", "cases", item.name, "--kind", "all")
    return f"{told}. {everything} gives every case, and the whole of any text that is shortened at […]."

"""Listed cases, as the HTML page and `evalgate cases` show them."""

from collections.abc import Iterator

from msgspec import structs

from evalgate.model.report import CaseReport, CaseTexts, ChangeKind, Changes, ComparisonReport, Report
from evalgate.model.text import inert, plural, quote
from evalgate.render.blocks import Block, Card, Passage, Tone

WORSE_KINDS: tuple[ChangeKind, ...] = ("new_miss", "new_false_block", "broken")
# These compare the two judges, and exclude each other. The others are the new judge's own, and may overlap.
PAIRED_KINDS: tuple[ChangeKind, ...] = (*WORSE_KINDS, "fixed", "changed")
OWN_KINDS: tuple[ChangeKind, ...] = ("wrong", "error", "flip")
KIND_WORDS: dict[str, str] = {
    "new_miss": "newly missed",
    "new_false_block": "newly blocked",
    "broken": "worse",
    "fixed": "better",
    "changed": "only different",
    "wrong": "differing from the label",
    "error": "with a judge error",
    "flip": "whose runs disagree",
    "same": "unchanged",
}
KIND_TONES: dict[str, Tone] = {
    "new_miss": "bad",
    "new_false_block": "bad",
    "broken": "bad",
    "fixed": "good",
    "wrong": "unsure",
    "error": "unsure",
}
_FIRST_COLUMNS = ("id", "kind", "reference", "baseline", "candidate", "baseline_reason", "candidate_reason")


def kind_words(changes: Changes) -> dict[str, str]:
    """Newly missed and newly blocked cases are worse too, so beside them "worse" alone would seem to hold them."""
    if changes.counts.get("new_miss") or changes.counts.get("new_false_block"):
        return KIND_WORDS | {"broken": "otherwise worse"}
    return KIND_WORDS


def case_card(case: CaseReport, words: dict[str, str] = KIND_WORDS) -> Card:
    facts = [f"labelled {quote(case.reference, 60)}"] if case.reference else []
    facts += (f"{quote(column, 60)} is {quote(value, 60)}" for column, value in case.slices.items() if value)
    return Card(
        title=f"{quote(case.id, 500)} **{words[case.kind]}**",
        tone=KIND_TONES.get(case.kind, "muted"),
        facts=facts,
        passages=[*judged_passages(case), *answer_passages(case)],
    )


def judged_passages(case: CaseReport) -> list[Passage]:
    texts = case.texts or CaseTexts()
    named = {
        "Input": texts.input,
        "Context": texts.context,
        "Current output": texts.baseline_output,
        "New output" if texts.baseline_output else "Output": texts.output,
    }
    return [Passage(name, text) for name, text in named.items() if text]


def answer_passages(case: CaseReport) -> Iterator[Passage]:
    texts = case.texts or CaseTexts()
    if case.baseline is not None:
        yield _answer("Current", case.baseline, case.baseline_scores, case.baseline_reason, texts.baseline_error)
    yield _answer("New", case.candidate, case.candidate_scores, case.candidate_reason, texts.candidate_error)


def _answer(judge: str, answer: str, scores: list[float], reason: str | None, error: str | None) -> Passage:
    lead = quote(answer, 200)
    shown_scores = _scores(scores)
    if scores and shown_scores != answer:  # in a task of scores, they are the answer
        lead += f", {'score' if len(scores) == 1 else 'scores'} {shown_scores}"
    lines = [reason] if reason else []
    if error:
        lines.append(f"Error: {error}")
    return Passage(judge, "\n".join(lines), lead)


def _scores(scores: list[float]) -> str:
    # Fewer digits could put a score on the other side of a threshold.
    return ", ".join(f"{score:.12g}" for score in scores)


def cases_page(cases: list[CaseReport], total: int) -> list[Block]:
    if not cases:
        return ["No such case."]
    count = f"{total:,} in all."
    if len(cases) < total:
        count = f"{len(cases):,} of {plural(total, 'case')}."
    return [*map(case_card, cases), count]


def spreadsheet_rows(cases: list[CaseReport]) -> tuple[list[str], list[dict[str, str]]]:
    """The columns, and a row for each case. Every cell is one line, since standard output may be a CI log."""
    rows = []
    for case in cases:
        row = {column: getattr(case, column) for column in _FIRST_COLUMNS}
        row |= {"baseline_scores": _scores(case.baseline_scores), "candidate_scores": _scores(case.candidate_scores)}
        row |= structs.asdict(case.texts or CaseTexts())
        row |= {f"slice:{column}": value for column, value in case.slices.items()}
        rows.append({inert(column): inert(cell) for column, cell in row.items() if cell})
    slices = [inert(f"slice:{column}") for column in cases[0].slices] if cases else []
    return [*_FIRST_COLUMNS, "baseline_scores", "candidate_scores", *CaseTexts.__struct_fields__, *slices], rows


def without_private_texts(report: Report) -> Report:
    """A JSON report is uploaded and becomes a comment, so it has case texts only where they may be quoted."""
    return structs.replace(report, comparisons=list(map(_without_private_texts, report.comparisons)))


def _without_private_texts(item: ComparisonReport) -> ComparisonReport:
    if item.quote_cases or item.changes is None:
        return item
    cases = [structs.replace(case, texts=None) for case in item.changes.cases]
    return structs.replace(item, changes=structs.replace(item.changes, cases=cases))

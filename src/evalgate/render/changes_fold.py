"""The fold that counts the changed cases, and shows a few."""

from evalgate.model.report import CaseReport, Changes, ComparisonReport
from evalgate.model.text import command, one_line, plural, quote, shortened
from evalgate.render.blocks import Block, Details, TextTable
from evalgate.render.cases import OWN_KINDS, PAIRED_KINDS, judged_passages, kind_words

_SHOWN_CASES = 12
_EXCERPT_LENGTH = 200


def changes_summary(item: ComparisonReport) -> str:
    """With a baseline the kinds exclude each other, so their counts add up."""
    assert item.changes
    words = kind_words(item.changes)
    kinds = OWN_KINDS if item.baseline is None else PAIRED_KINDS
    counts = {kind: count for kind in kinds if (count := item.changes.counts.get(kind))}
    told = ", ".join(f"{count:,} {words[kind]}" for kind, count in counts.items())
    if item.baseline is None:
        return f"Cases to look at: {told or 'none'}"
    if not counts:
        return "What changed: no answer"
    return f"What changed, in {plural(sum(counts.values()), 'case')}: {told}"


def changes_notes(item: ComparisonReport) -> list[str]:
    assert item.changes
    notes = []
    if item.changes.newly_caught:
        notes.append(f"Among the better ones, it newly catches {plural(item.changes.newly_caught, 'failure')}.")
    if item.sealed:
        notes.append("The holdout is sealed, so no case is named.")
    elif not item.changes.cases:
        notes.append("There is no case to list.")
    return notes


def changes_details(item: ComparisonReport) -> Details:
    assert item.changes
    blocks: list[Block] = [*changes_notes(item)]
    if item.changes.cases:
        blocks.append(_cases_table(item, item.changes))
        blocks.append(f"{command('evalgate', 'cases', item.name)} lists them all, with their texts.")
    return Details(changes_summary(item), blocks)


def _cases_table(item: ComparisonReport, changes: Changes) -> TextTable:
    """The first few of each kind that the summary counts. Where no answer changed, the others are worth a look."""
    changed = [case for case in changes.cases if case.kind in PAIRED_KINDS]
    by_kind: dict[str, list[CaseReport]] = {}
    for case in changed or changes.cases:
        by_kind.setdefault(case.kind, []).append(case)
    each = max(_SHOWN_CASES // len(by_kind), 3)
    shown = [case for cases in by_kind.values() for case in cases[:each]]

    words = kind_words(changes)
    columns = {"Case": [quote(case.id, 60) for case in shown], "What": [words[case.kind] for case in shown]}
    if item.cohort and item.cohort.criteria:
        columns["Criterion"] = [quote(case.slices.get("criterion", ""), 60) for case in shown]
    # A comment is mailed and cannot be recalled.
    if item.quote_cases and any(map(judged_passages, shown)):
        columns["Text"] = list(map(_judged_text, shown))
    columns["Label"] = [quote(case.reference, 40) if case.reference else "–" for case in shown]
    if item.baseline:
        columns["Current"] = [_answer(case.baseline, case.baseline_reason) for case in shown]
    columns["New"] = [_answer(case.candidate, case.candidate_reason) for case in shown]
    return TextTable(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _excerpt(text: str) -> str:
    return quote(shortened(one_line(text), _EXCERPT_LENGTH), _EXCERPT_LENGTH)


def _judged_text(case: CaseReport) -> str:
    return " ".join(f"{passage.name}: {_excerpt(passage.text)}" for passage in judged_passages(case))


def _answer(outcome: str | None, reason: str | None) -> str:
    if not reason:
        return quote(outcome, 60)
    return f"{quote(outcome, 60)}: {_excerpt(reason)}"

"""A task's criteria as one table: a row for each criterion, and a column for each metric."""

from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import joined, quote
from evalgate.render.blocks import TextTable, Tone
from evalgate.render.figures import amount, demand, level, metric_of, slice_words
from evalgate.render.reasons import STATUS_ORDER, deciding_requirement
from evalgate.render.tables import STATUS_BADGES, STATUS_TONES, metric_title


def has_criteria(item: ComparisonReport) -> bool:
    return bool(item.cohort and item.cohort.criteria and item.requirements)


def criteria_table(item: ComparisonReport) -> TextTable:
    """The criterion that decides comes first, and then the others from the worst."""
    by_criterion: dict[str, list[RequirementReport]] = {}
    for requirement in item.requirements:
        by_criterion.setdefault(_criterion(requirement), []).append(requirement)
    deciding = deciding_requirement(item)
    metrics = list(dict.fromkeys(requirement.metric for requirement in item.requirements))

    def place(criterion: str) -> tuple[bool, int]:
        own = by_criterion[criterion]
        return deciding not in own, _gravity(min(own, key=_gravity))

    rows = [["", "Each needs", *(_common_demands(item, name) for name in metrics)]]
    tones: list[Tone] = ["muted"]
    for criterion in sorted(by_criterion, key=place):
        own = by_criterion[criterion]
        status = min(own, key=_gravity).status
        cells = [_cell([requirement for requirement in own if requirement.metric == name]) for name in metrics]
        rows.append([STATUS_BADGES[status], quote(criterion, 60) if criterion else "All together", *cells])
        tones.append(STATUS_TONES[status])
    header = ["", "Criterion", *(metric_title(name, item) for name in metrics)]
    return TextTable(header, rows, tones)


def _criterion(requirement: RequirementReport) -> str:
    return str((requirement.slice or {}).get("criterion", ""))


def _gravity(requirement: RequirementReport) -> int:
    return STATUS_ORDER.index(requirement.status)


def _is_of_whole_criterion(requirement: RequirementReport) -> bool:
    return set(requirement.slice or ()) <= {"criterion"}


def _common_demands(item: ComparisonReport, metric: str) -> str:
    """The rules on a metric that hold for every criterion that has it."""
    held_for: dict[str, set[str]] = {}
    for requirement in item.requirements:
        if requirement.metric == metric and _is_of_whole_criterion(requirement):
            held_for.setdefault(demand(requirement), set()).add(_criterion(requirement))
    everyone = set().union(*held_for.values())
    return joined([words for words, criteria in held_for.items() if criteria == everyone]) or "–"


def _cell(requirements: list[RequirementReport]) -> str:
    """The gravest of one criterion's requirements on one metric."""
    if not requirements:
        return "–"
    shown = min(requirements, key=lambda requirement: (_gravity(requirement), not _is_of_whole_criterion(requirement)))
    metric = metric_of(shown)
    is_open = shown.status in ("failed", "inconclusive")
    new = amount(metric, shown.candidate.estimate)
    told = level(metric, shown.candidate, f"**{new}**" if is_open else new)
    if shown.baseline:
        told = f"{amount(metric, shown.baseline.estimate)} → {told}"
    told += slice_words(shown, without="criterion")
    if shown.status == "skipped":
        return f"{told}, skipped"
    if is_open:
        icon = STATUS_BADGES[shown.status].split()[0]
        return f"{icon} {told}, needs {demand(shown)}"
    return told

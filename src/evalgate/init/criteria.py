"""Recognises several criteria: a column for each in a wide table, or a row for each in a long one."""

import re
from collections import defaultdict
from collections.abc import Iterable

from evalgate.evidence.names import plain_name, says_answer, says_machine, says_person
from evalgate.init.names import REASON
from evalgate.init.survey import Survey
from evalgate.model.task import EACH_CRITERION
from evalgate.tables.cells import BLANKS, header_key

_ROLES = re.compile(f"scores|labels|grades|ratings|verdicts|feedback|assertions|value|old|new|{REASON}")


def _tells_a_role(word: str) -> bool:
    return says_person(word) or says_machine(word) or says_answer(word) or bool(_ROLES.fullmatch(plain_name(word)))


def split_name(column: str) -> tuple[str, str] | None:
    """`human_tone_score` is `human_{criterion}_score` for `tone`. None if the name only tells a role."""
    words = [word for word in re.finditer(r"[^ _.:-]+", column) if not _tells_a_role(word[0])]
    # In `rater_1` the number is the rater's. Of a nested name, the last key is the criterion.
    while words and len(words[0][0]) == 1:
        words.pop(0)
    while words and "." in column[words[0].start() : words[-1].end()]:
        words.pop(0)
    if not words:
        return None
    start, end = words[0].start(), words[-1].end()
    return column[:start] + EACH_CRITERION + column[end:], column[start:end]


def criterion_in(column: str) -> str | None:
    parts = split_name(column)
    return header_key(parts[1]) if parts else None


def families(columns: Iterable[str]) -> dict[str, list[str]]:
    """Each pattern that several columns follow, with their criteria."""
    found = defaultdict(list)
    for pattern, criterion in filter(None, map(split_name, columns)):
        found[pattern].append(criterion)
    return {pattern: criteria for pattern, criteria in found.items() if len(criteria) > 1}


def shared_criteria(criteria: Iterable[str], others: Iterable[str]) -> list[str]:
    keys = set(map(header_key, others))
    return [criterion for criterion in criteria if header_key(criterion) in keys]


def left_out(survey: Survey, column: str) -> list[str]:
    """The criteria that have a column like this one, and that the task does not cover."""
    pattern, covered = column, list(survey.criteria)
    if not covered and (parts := split_name(column)):
        pattern, covered = parts[0], [parts[1]]
    if pattern == EACH_CRITERION:  # any column has a bare name
        return []
    return [name for name in families(survey.names).get(pattern, []) if not shared_criteria([name], covered)]


def named_in_rows(survey: Survey, column: str) -> list[str]:
    """A long table's criteria."""
    spellings = {header_key(name): name for name in survey.cells(column).distinct() if name not in BLANKS}
    return list(spellings.values())

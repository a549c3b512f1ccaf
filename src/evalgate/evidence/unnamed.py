"""Columns that matter though nobody named them: failure flags, and texts that two files share."""

import re

from evalgate.evidence import names
from evalgate.evidence.layout import ANSWER_KEYS, Column, Layout, criteria_of, wants
from evalgate.model.task import EACH_CRITERION
from evalgate.tables.cells import header_key

_ABOUT_THE_RUN = ("meta", "metadata")


def unused(columns: list[str], layouts: list[Layout]) -> list[str]:
    """The columns to which none of the layouts gives a job."""
    taken = {header_key(name) for layout in layouts for name, _ in wants(layout)}
    return [name for name in columns if header_key(name) not in taken]


def failure_flags(columns: list[str], layout: Layout) -> Layout:
    """Each key is `flag:` and the name."""
    found: Layout = {}
    for column in columns:
        name = _for_each_criterion(column, criteria_of(layout))
        if names.is_failure_flag(name) and may_hold_flags(column.rpartition(".")[0], layout):
            found[f"flag:{name}"] = Column((name,), "words")
    return found


def may_hold_flags(parent: str, layout: Layout) -> bool:
    """Elsewhere in a nested row, a `status` is the judged application's."""
    name = _for_each_criterion(parent, criteria_of(layout))
    answers = [answer for key in ANSWER_KEYS for answer in layout[key].names]
    beside_answers = [header_key(answer.rpartition(".")[0]) for answer in answers]
    return header_key(name) in (*beside_answers, *_ABOUT_THE_RUN, "") or names.says_machine(name)


def _for_each_criterion(column: str, criteria: tuple[str, ...]) -> str:
    """`polite_parse_error` is about one criterion, and is read as `{criterion}_parse_error`."""
    for criterion in sorted(criteria, key=len, reverse=True):
        pattern = rf"(?<![^\W_]){re.escape(header_key(criterion))}(?![^\W_])"
        name, count = re.subn(pattern, EACH_CRITERION, header_key(column), count=1)
        if count:
            return name
    return column


def shared_texts(columns: list[str], of_cases: list[str], only_inputs: bool) -> Layout:
    """Each key is `text:` and the name, which both files have."""
    in_cases = set(map(header_key, of_cases))
    is_text = names.says_input if only_inputs else names.says_text
    shared = [name for name in columns if header_key(name) in in_cases and is_text(name)]
    return {f"text:{header_key(name)}": Column((name,), "text_digests") for name in shared}

"""Runs a check of the judge's answers for each criterion, since an average could hide a bad one."""

from collections.abc import Callable

from msgspec import structs

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import NotMeasuredError, Outcome
from evalgate.model.text import listing, quote

_WORST_FIRST = ("finding", "not_measured", "ok")
_OTHERS = {"finding": "is a finding", "not_measured": "could not be measured", "ok": "holds"}


def for_each_criterion(check: Callable[[Facts], Outcome]) -> Callable[[Facts], Outcome]:
    """The outcome is the worst criterion's, and its message says how the others fared."""

    def run(facts: Facts) -> Outcome:
        if not facts.task.criteria or facts.answers is None:
            return check(facts)
        cases, outcomes = facts.labels.cases, {}
        for position, criterion in enumerate(facts.task.criteria):
            is_about = cases.table.is_criterion(position)[cases.rows[facts.answers.cases]]
            try:
                outcomes[criterion] = check(structs.replace(facts, answers=facts.answers.take(is_about)))
            except NotMeasuredError as error:
                outcomes[criterion] = error.outcome
        return _combined(outcomes)

    return run


def _combined(outcomes: dict[str, Outcome]) -> Outcome:
    worst = min(outcomes, key=lambda name: (_WORST_FIRST.index(outcomes[name].status), _room(outcomes[name])))
    shown = outcomes.pop(worst)
    if outcomes and all(outcome == shown for outcome in outcomes.values()):
        return shown
    message = f"For {quote(worst)}: {shown.message}"
    for status, words in _OTHERS.items():
        if names := [name for name, outcome in outcomes.items() if outcome.status == status]:
            message += f" For {listing(names, most=20)} it {words}."
    return structs.replace(shown, message=message)


def _room(outcome: Outcome) -> float:
    """How far the estimate lies on the good side of its limit."""
    if outcome.figure is None or outcome.figure.estimate is None:
        return 0.0
    below_limit = outcome.figure.limit - outcome.figure.estimate
    return -below_limit if outcome.figure.key.startswith("min_") else below_limit

"""What a check can conclude, and the steps that several checks share."""

from msgspec import Struct

from evalgate.audit.answers import JudgedCases
from evalgate.audit.facts import Facts
from evalgate.gate.measure import tidy
from evalgate.model.audit import CheckFigure, CheckSeverity, CheckStatus
from evalgate.model.text import command, quote
from evalgate.stats.arrays import Mask


class Outcome(Struct, frozen=True):
    status: CheckStatus
    message: str
    action: str | None = None
    figure: CheckFigure | None = None
    needs: list[str] = []
    cases: list[str] = []
    # Where it differs from the check's own.
    severity: CheckSeverity | None = None


class NotMeasuredError(Exception):
    """Ends a check that lacks these columns or keys."""

    def __init__(self, message: str, action: str, *needs: str, figure: CheckFigure | None = None) -> None:
        self.outcome = Outcome("not_measured", message, action, figure, list(needs))


def figure(name: str, key: str, limit: float, estimate: float, *bounds: float) -> CheckFigure:
    lower, upper = map(tidy, bounds) if bounds else (None, None)
    return CheckFigure(name=name, estimate=tidy(estimate), lower=lower, upper=upper, limit=tidy(limit) or 0.0, key=key)


def no_column(facts: Facts, key: str, meaning: str) -> NotMeasuredError:
    action = f"Add `{key}` to {quote(facts.task.cases)} with {meaning}, or name yours with `columns: {{{key}: NAME}}`."
    return NotMeasuredError(f"It needs the column `{key}` in the cases.", action, key)


def no_key(key: str, meaning: str) -> NotMeasuredError:
    return NotMeasuredError(f"It needs the key `{key}` in the task.", f"Set `{key}` to {meaning}.", key)


def need_answers(facts: Facts) -> JudgedCases:
    if facts.answers is None:
        action = f"Run the judge, then {command('evalgate', 'audit', facts.terms.name, '--results', 'FILE')}."
        raise NotMeasuredError(
            "It needs `--results`: the active judge has no usable stored results.", action, "--results"
        )
    return facts.answers


def need_order(facts: Facts) -> None:
    if facts.task.kind == "label":
        action = "If some labels are better than others, audit them as a task of `kind: verdict` or `kind: score`."
        raise NotMeasuredError("It needs a `verdict` or a `score`, since labels have no high or low.", action, "kind")


def need_labelled(facts: Facts) -> Mask:
    labelled = facts.labels.is_labelled
    if not labelled.any():
        raise no_column(facts, "reference", "each case's true answer")
    return labelled

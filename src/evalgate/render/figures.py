"""Numbers in a reviewer's words."""

from msgspec import structs

from evalgate.model.advice import PlannedPoolRule, PlannedRequirement
from evalgate.model.metrics import METRICS, Metric
from evalgate.model.report import ComparisonReport, Figure, RequirementReport
from evalgate.model.requirement import Form, describe_slice
from evalgate.model.text import number, percent

NOT_MEASURED = "not measured"
_BAR_WIDTH = 7
_LEADING_SYMBOLS = ("$", "€", "£", "¥")


def metric_of(item: RequirementReport | PlannedRequirement | PlannedPoolRule) -> Metric:
    """With the unit of its amounts, where the report has one."""
    unit = item.unit if isinstance(item, RequirementReport) else None
    return with_unit(item.metric, unit)


def with_unit(name: str, unit: str | None) -> Metric:
    return structs.replace(METRICS[name], symbol=unit)


def in_unit(digits: str, unit: str | None) -> str:
    if not unit:
        return digits
    return unit + digits if unit in _LEADING_SYMBOLS else f"{digits} {unit}"


def amount(metric: Metric, value: float | None, form: Form = "level", precision: int = 1) -> str:
    """A level, or a change with its sign."""
    if value is None:
        return NOT_MEASURED
    if form == "level":
        sign = "−" if value < 0 else ""
        return sign + size(metric, value, form, precision)
    change = value - 1 if form == "ratio" else value
    if change == 0:
        return "no change"
    sign = "+" if change > 0 else "−"
    return sign + size(metric, change, form, precision)


def size(metric: Metric, value: float, form: Form, precision: int = 1) -> str:
    if form == "ratio" or (metric.unit == "rate" and form == "level"):
        return percent(abs(value), precision)
    if metric.unit == "rate":
        points = percent(abs(value), precision).removesuffix("%")
        return f"{points} point{'' if points == '1' else 's'}"
    return in_unit(number(abs(value), precision + 2), metric.symbol)


def beside_limit(item: RequirementReport, value: float | None) -> str:
    """With as many digits as it takes not to read as the limit itself."""
    if value is None:
        return "unbounded"
    metric = metric_of(item)
    limits = [limit for limit in (item.above, item.below) if limit is not None and limit != value]
    for precision in range(1, 7):
        shown = amount(metric, value, item.form, precision)
        if all(shown != amount(metric, limit, item.form, precision) for limit in limits):
            break
    return shown


def fraction(figure: Figure) -> tuple[str, str] | None:
    """Events and their total: whole cases where possible, else runs."""
    if isinstance(figure.count, int) and figure.run_total is None:
        return f"{figure.count:,}", f"{figure.total:,}"
    return (f"{figure.run_count:,}", f"{figure.run_total:,}") if figure.run_total else None


def level(metric: Metric, figure: Figure | None, shown: str | None = None) -> str:
    if figure is None:
        return NOT_MEASURED
    counted = fraction(figure)
    return (shown or amount(metric, figure.estimate)) + (f" ({'/'.join(counted)})" if counted else "")


def interval(metric: Metric, figure: Figure, form: Form = "level") -> str:
    lower, upper = ("unbounded" if end is None else amount(metric, end, form) for end in (figure.lower, figure.upper))
    return " to ".join(_ends(lower, upper))


def _ends(lower: str, upper: str) -> tuple[str, str]:
    """The word "points" stands once, at the end."""
    if " point" in upper:
        lower = lower.removesuffix(" points").removesuffix(" point")
    return lower.replace("no change", "0"), upper.replace("no change", "0")


def demand(item: RequirementReport | PlannedRequirement | PlannedPoolRule) -> str:
    """What the rule needs."""
    metric, is_strict = metric_of(item), item.basis == "bound"
    over, under = ("over", "under") if is_strict else ("at least", "at most")
    if item.form == "level":
        return f"{over if item.rule == 'floor' else under} {amount(metric, item.limit, precision=6)}"
    margin = size(metric, item.limit, item.form, 6)
    if item.rule == "max_shift":
        return f"a shift of {under} {margin}"
    rises = metric.higher_is_better == (item.rule == "min_improvement")
    return f"a {'rise' if rises else 'drop'} of {under if item.rule == 'max_regression' else over} {margin}"


def as_settled(item: RequirementReport) -> RequirementReport:
    """With the pool's figures, where it was the pool that settled it."""
    if item.settled_by != "pool" or item.pool is None:
        return item
    return structs.replace(item, estimate=item.pool.estimate, lower=item.pool.lower, upper=item.pool.upper)


def likely_range(item: RequirementReport, stress: str = "{}") -> str:
    """`stress` sets off the end that decides: the best of a failed requirement, and the worst of any other."""
    lower, upper = _ends(beside_limit(item, item.lower), beside_limit(item, item.upper))
    if (worst_side(item) == "lower") != (item.status == "failed"):
        return f"{stress.format(lower)} to {upper}"
    return f"{lower} to {stress.format(upper)}"


def worst_side(item: RequirementReport) -> str:
    """The end of the interval that endangers the requirement: `lower` or `upper`."""
    if item.above is None or item.below is None:
        return "lower" if item.below is None else "upper"
    if item.lower is None or item.upper is None:
        return "lower" if item.lower is None else "upper"
    return "lower" if item.above - item.lower > item.upper - item.below else "upper"


def worst_case(item: RequirementReport) -> str:
    return beside_limit(item, item.lower if worst_side(item) == "lower" else item.upper)


def best_case(item: RequirementReport) -> str:
    return beside_limit(item, item.upper if worst_side(item) == "lower" else item.lower)


def bar(item: RequirementReport) -> str:
    """The interval in brackets, the estimate as a dot and each limit as a line, in their true order."""
    if item.lower is None or item.upper is None or item.estimate is None:
        return ""
    estimate = min(max(item.estimate, item.lower), item.upper)
    marks = [(item.above, "┃"), (item.lower, "["), (estimate, "●"), (item.upper, "]"), (item.below, "┃")]
    placed = sorted(((value, mark) for value, mark in marks if value is not None), key=lambda pair: pair[0])
    width = (placed[-1][0] - placed[0][0]) or 1
    drawn, previous = "", placed[0][0]
    for value, mark in placed:
        is_inside = "[" in drawn and "]" not in drawn
        drawn += ("─" if is_inside else "·") * round((value - previous) / width * _BAR_WIDTH) + mark
        previous = value
    return f"`{drawn}`"


def slice_words(item: RequirementReport | PlannedRequirement | PlannedPoolRule, without: str | None = None) -> str:
    conditions = []
    for column, values in (item.slice or {}).items():
        if column != without:
            conditions.append((column, (values,) if isinstance(values, str) else tuple(values)))
    return describe_slice(tuple(conditions))


def noun(item: ComparisonReport) -> str:
    return "system" if item.purpose == "system_comparison" else "judge"

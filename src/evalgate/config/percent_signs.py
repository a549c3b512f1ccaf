"""Limits that are in range only because their `%` was left out, or put on a fraction. Each would be no limit."""

from evalgate.model.config import KeyPath
from evalgate.model.metrics import METRICS, RULES
from evalgate.model.text import number

_ALLOWANCES = ("max_excluded", "max_unresolved_references")


def misread_share(path: KeyPath, value: float, has_sign: bool) -> tuple[str, str] | None:
    """What is wrong with the number under this key, and how to mend it. Numbers out of range are refused elsewhere."""
    key = path[-1]
    written = f"`{key}: {number(value, 7)}`"
    meant = f"Did you mean `{number(value, 7)}%`?"
    if_not = f"If not, write `{number(value * 100, 9).replace(',', '')}%`."
    if len(path) == 1 and key in _ALLOWANCES and value == 1 and not has_sign:
        return f"{written} allows every case.", f"{meant} {if_not}"

    is_rule = len(path) >= 3 and path[-3] == "requirements" and key in RULES
    metric = METRICS.get(str(path[-2])) if is_rule else None
    if metric is None:
        return None
    if metric.unit == "amount" and key in ("max_regression", "max_shift") and value >= 1 and not has_sign:
        message = f"{written} is a share of the baseline: it allows {number(value + 1, 7)} times the {metric.name}."
        return message, f"{meant} {if_not}"
    if metric.unit != "rate":
        return None
    if key in ("ceiling", "max_regression", "max_shift") and value == 1 and not has_sign:
        return f"{written} means 100%, which is no limit on `{metric.name}`.", f"{meant} {if_not}"
    if key == "floor" and has_sign and 0 < value < 0.01 and not metric.is_level:
        message = f"`floor: {number(value * 100, 7)}%` is under one in a hundred, which is no limit on `{metric.name}`."
        return message, f"Did you mean `{number(value * 10_000, 7)}%`? If not, write it as a fraction."
    return None

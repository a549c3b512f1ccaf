"""The text of the files that `init` writes."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from evalgate.config.edit import inline
from evalgate.init.policy import Limit
from evalgate.model.text import number, one_line, percent
from evalgate.templates import load_template


def _plain(value: object) -> Any:
    """As YAML would have it, with `1` for `1.0`."""
    value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _requirement(limit: Limit) -> str:
    rules = {"max_regression": limit.margin, limit.level_rule: limit.level}
    written = ", ".join(f"{rule}: {limit.written(value)}" for rule, value in rules.items() if value is not None)
    today = percent(limit.today) if limit.metric.unit == "rate" else number(limit.today)
    return f"{limit.metric.name}: {{{written}}} # {limit.metric.title}: {today} today"


def render(template: str, **values: object) -> bytes:
    filters: dict[str, Callable[..., Any]] = {
        "yaml": lambda value: inline(_plain(value)),
        "plain": _plain,
        "percent": percent,
        "requirement": _requirement,
        "comment": lambda text: textwrap.fill(one_line(text), 108, initial_indent="# ", subsequent_indent="# "),
    }
    return load_template(Path(__file__).with_name("templates") / f"{template}.yaml.j2", filters).render(values).encode()

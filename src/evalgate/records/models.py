"""Rows that name a model must name the judge's."""

import re

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.findings import Finding
from evalgate.model.text import quote
from evalgate.stats.arrays import is_among

# What providers put before a model's name, as in `openai/`, `openai:chat:` or `us.anthropic.`.
# What follows a colon is a model only if it has a number, since `mistral:instruct` is one name.
_PROVIDER = re.compile(r"^(.*/)?([a-z_-]+:(?=[a-z].*\d))*([a-z]+\.(?=[a-z]))*")
# And after it: a date, a numbered snapshot, or an alias for the newest one.
_VERSION = re.compile(r"[-@:_](\d{4}-?\d{2}-?\d{2}|0\d{2,3}|1[0-2]\d{2}|latest)(-v\d+(:\d+)?)?$")


def _name_and_version(model: str) -> tuple[str, str]:
    name = _PROVIDER.sub("", model.strip().casefold())
    version = _VERSION.search(name)
    if version is None:
        return name, ""
    return name[: version.start()], version[1].replace("-", "").replace("latest", "")


def is_same_model(first: str, second: str) -> bool:
    """A name with no version stands for any of its versions. Two different versions are two models."""
    first_name, first_version = _name_and_version(first)
    second_name, second_version = _name_and_version(second)
    versions_agree = first_version == second_version or not (first_version and second_version)
    return first_name == second_name and versions_agree


def check_models(
    table: MappedTable, model: str, replaced: str | None, fallbacks: list[str], has_several_models: bool
) -> list[Finding]:
    """With `has_several_models`, a chain or a vote may bring in others, but each case must have met the judge's."""
    named = table.words("model")
    if named is None:
        return []

    def is_the_judges(text: str) -> bool:
        is_replaced = replaced not in (None, model) and text == replaced
        return is_same_model(text, model) and not is_replaced

    is_own = named.mapped(is_the_judges) > 0
    is_fallback = named.mapped(lambda text: text in fallbacks and text != replaced) > 0
    is_foreign = ~is_own & ~is_fallback & ~named.is_blank
    if has_several_models:
        is_foreign &= ~is_among(table.ids.keys, table.ids.keys[is_own])
    fix = (
        "Run that model and pin again, or correct `judge.model`. A fallback model belongs in `audit.pinned_models`. "
        f"If {quote(table.names['model'])} names the application's model, rename that column."
    )
    problem = f"another model than the judge's {quote(model)}"
    table.flag("fingerprint-mismatch", is_foreign, problem, fix, named.text)
    return table.findings

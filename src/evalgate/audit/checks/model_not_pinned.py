"""A provider can put another model behind an alias, with no commit on this side."""

import re

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import Outcome, no_key
from evalgate.model.text import listing, quote

_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_VERSIONS = (
    rf"20\d\d[-_.]?{_MONTH}(?:[-_.]?{_DAY})?",
    rf"{_MONTH}-?(?:{_DAY}|20\d\d)",  # 0613, 05-06, 08-2024
    rf"2\d{_MONTH}",  # 2407
    r"00\d",
    r"v\d+:\d+",
    r"(?<=[@:])[0-9a-f]{7,64}",  # a commit, or a digest of the weights
)
_VERSIONED = re.compile(rf"[-_@:/ ](?:{'|'.join(_VERSIONS)})(?![a-z\d])")
_MOVING = re.compile(r"(?<![a-z])(?:latest|auto|default|current|stable|nightly)(?![a-z])")


def _is_same(first: str, second: str) -> bool:
    """Tools put the provider in front: `openai:gpt-4o`, `models/gemini-1.5-pro`."""
    shorter, longer = sorted((first.strip().casefold(), second.strip().casefold()), key=len)
    return longer == shorter or longer.endswith((f":{shorter}", f"/{shorter}"))


def run(facts: Facts) -> Outcome:
    model, answered = facts.judge.model, facts.answers.models if facts.answers else []

    def is_listed(name: str) -> bool:
        return any(_is_same(name, listed) for listed in facts.settings.pinned_models)

    def is_pinned(name: str) -> bool:
        return not _MOVING.search(name.casefold()) and (bool(_VERSIONED.search(name.casefold())) or is_listed(name))

    named = [model] if model else answered
    if aliases := [name for name in named if not is_pinned(name)]:
        seen = f" The results came from {listing(answered)}." if model and answered not in ([], [model]) else ""
        return Outcome(
            "finding",
            f"The model {listing(aliases)} names no fixed version, so it can change with no commit.{seen}",
            "Call a dated snapshot, and put its name in `judge.model`. "
            "If this name never moves, list it under `audit.pinned_models`.",
        )
    if model is None:
        raise no_key("judge.model", "the judge's model, with its version")
    others = [name for name in answered if not _is_same(name, model)]
    # A listed fallback may answer some of the cases, but not all of them.
    strangers = others if others == answered else [name for name in others if not is_listed(name)]
    if strangers:
        return Outcome(
            "finding",
            f"The task names {quote(model)}, and the results name {listing(strangers)}.",
            "Find out which model production calls, and qualify that one. "
            "List a fallback model under `audit.pinned_models`.",
        )
    rows = "and the results name it too" if answered else "though no `model` column in the results confirms it"
    return Outcome("ok", f"{quote(model)} is a fixed version, {rows}.")

"""Decisions, their order and their exit codes."""

from collections.abc import Iterable
from typing import Literal

Decision = Literal["accepted", "waived", "awaiting_approval", "inconclusive", "rejected", "invalid_input"]

# From best to worst.
EXIT_CODES: dict[Decision, int] = {
    "accepted": 0,
    "waived": 0,
    "awaiting_approval": 4,
    "inconclusive": 3,
    "rejected": 1,
    "invalid_input": 2,
}
EXIT_BROKEN = 5


def badness(decision: Decision) -> int:
    return list(EXIT_CODES).index(decision)


def worst(decisions: Iterable[Decision]) -> Decision:
    return max(decisions, key=badness, default="accepted")

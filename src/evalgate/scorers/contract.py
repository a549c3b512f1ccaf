"""What every evaluator is, built in or installed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct


class Fail(Struct, frozen=True):
    """A failed case, with the reason that the summary and the results show."""

    reason: str

    def __bool__(self) -> Literal[False]:
        return False


class BadExpectationError(Exception):
    """Raised by a check when a case's `expected` makes no sense. That is invalid input, not a failed case."""


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """`expected` and `actual` are types that msgspec converts to. A value of another shape is invalid input."""

    passes_when: str
    check: Callable[[Any, Any], bool | Fail]
    expected: Any = Any
    actual: Any = Any
    # How to write each, for the message about a value of the wrong shape.
    expected_help: str = ""
    actual_help: str = ""

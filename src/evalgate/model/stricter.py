"""Which edits of a key make the gate stricter. Every other edit loosens it."""

from enum import Enum, auto
from functools import cache
from typing import Any, get_args, get_type_hints


class Stricter(Enum):
    """Stands in the annotation of each key of evalgate.yaml and of a policy."""

    # A higher value, or a lower one. Leaving the key out is the weakest.
    HIGHER = auto()
    LOWER = auto()
    # A choice that is listed earlier in the key's `Literal`.
    EARLIER = auto()
    # Further entries in a list.
    MORE = auto()
    # Setting the key. After that, every edit loosens.
    ONCE_SET = auto()
    # Having the key. Its value is part of the fingerprint, so another value needs a qualification.
    PRESENT = auto()
    NEVER = auto()

    # The key is part of the fingerprint, so every edit needs a qualification.
    REQUALIFIED = auto()
    # The key describes or displays, and reaches no decision.
    NEUTRAL = auto()
    # A section, whose own keys say.
    BY_KEYS = auto()
    # The key names a file or holds a collection, and a rule of its own compares the contents.
    BY_CONTENTS = auto()


@cache
def _annotations(section: type) -> dict[str, Any]:
    return get_type_hints(section, include_extras=True)


def declared(section: type, key: str) -> Stricter | None:
    marks = get_args(_annotations(section).get(key))
    return next((mark for mark in marks if isinstance(mark, Stricter)), None)


def choices(section: type, key: str) -> tuple[str, ...]:
    """The values of a `Literal` key, in their order."""
    return get_args(get_args(_annotations(section)[key])[0])

"""The two quantiles that come from scipy, which is imported only once one is needed."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

# Importing scipy touches every part of numpy. Loading these would take a tenth of a small check.
_UNUSED_PARTS = ("f2py", "fft", "polynomial", "random", "testing")


class _StandIn(ModuleType):
    """Not `importlib.util.LazyLoader`, after which importing a part's submodule would run it twice."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.__name__), name)


@cache
def _special() -> Any:
    parts = vars(np)
    for part in _UNUSED_PARTS:
        parts.setdefault(part, _StandIn(f"numpy.{part}"))
    try:
        import scipy.special
    finally:
        for part in _UNUSED_PARTS:
            if isinstance(parts.get(part), _StandIn):
                parts.pop(part, None)
    return scipy.special


def beta_quantile(a: float, b: float, share: float) -> float:
    return float(_special().betaincinv(a, b, share))


def t_quantile(degrees: int, share: float) -> float:
    return float(_special().stdtrit(degrees, share))

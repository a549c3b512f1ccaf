"""The two quantiles that come from scipy, which is imported only once one is needed."""

import sys
from functools import cache
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

import numpy as np

# Importing scipy touches every part of numpy. Loading these would take a tenth of a small check.
_UNUSED_PARTS = ("f2py", "fft", "polynomial", "random", "testing")


@cache
def _special() -> Any:
    for part in _UNUSED_PARTS:
        if f"numpy.{part}" not in sys.modules and (spec := find_spec(f"numpy.{part}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, part, module)
    import scipy.special

    return scipy.special


def beta_quantile(a: float, b: float, share: float) -> float:
    return float(_special().betaincinv(a, b, share))


def t_quantile(degrees: int, share: float) -> float:
    return float(_special().stdtrit(degrees, share))

"""A straight line through dated values."""

import math

import scipy

from evalgate.stats.arrays import Floats


def change_over(horizon: float, days: Floats, values: Floats, alpha: float) -> tuple[float, float, float]:
    """The least-squares change in `horizon` days, and its one-sided bounds. Needs three distinct days."""
    x, y = days - days.mean(), values - values.mean()
    spread = float((x * x).sum())
    slope = float((x * y).sum()) / spread
    freedom = len(x) - 2
    error = math.sqrt(float(((y - slope * x) ** 2).sum()) / freedom / spread)
    reach = float(scipy.special.stdtrit(freedom, 1 - alpha)) * error
    return horizon * slope, horizon * (slope - reach), horizon * (slope + reach)

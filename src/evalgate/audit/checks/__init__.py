"""The checks, in the order of the report. Each is the function `run` in a module of its own."""

from collections.abc import Callable

from evalgate.audit.by_criterion import for_each_criterion
from evalgate.audit.checks import (
    annotation_lag,
    ceiling_bunching,
    coverage_gap,
    human_concordance,
    judge_unqualified,
    metric_inflation,
    model_not_pinned,
    self_preference,
    stale_labels,
    verbosity_bias,
)
from evalgate.audit.facts import Facts
from evalgate.audit.outcome import Outcome
from evalgate.model.audit import CheckCode, CheckSeverity

CHECKS: dict[CheckCode, tuple[CheckSeverity, Callable[[Facts], Outcome]]] = {
    "model-not-pinned": ("high", model_not_pinned.run),
    "human-concordance": ("high", for_each_criterion(human_concordance.run)),
    "metric-inflation": ("high", metric_inflation.run),
    "judge-unqualified": ("medium", judge_unqualified.run),
    "stale-labels": ("medium", stale_labels.run),
    "coverage-gap": ("medium", coverage_gap.run),
    "ceiling-bunching": ("medium", for_each_criterion(ceiling_bunching.run)),
    "annotation-lag": ("medium", annotation_lag.run),
    "self-preference": ("medium", self_preference.run),
    "verbosity-bias": ("medium", for_each_criterion(verbosity_bias.run)),
}

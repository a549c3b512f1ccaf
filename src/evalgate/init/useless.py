"""The best of the judges that never look at a case, and whether today's is told apart from it."""

import math
from collections.abc import Mapping

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.gate.evaluate import Evaluation
from evalgate.model.text import number, percent, quote

# The best of all thresholds flatters noise. This is Kolmogorov and Smirnov's factor for 5%.
_FITTED = 1.36


class Useless:
    def __init__(self, cohort: Cohort) -> None:
        self._kind = cohort.kind
        known = cohort.cases.references[~np.isnan(cohort.cases.references)]
        if cohort.kind == "label":
            counts = np.bincount(known.astype(np.intp))
            self._best = float(counts.max() / len(known))
            self.name = f"one that always answers {quote(cohort.vocabulary.name(float(counts.argmax())))}"
        elif cohort.kind == "score":
            self._best = float(np.abs(known - np.median(known)).mean())
            self.name = f"one that always scores {number(float(np.median(known)))}"
        else:
            self.name = "one that fails cases at random"

    def lead(self, values: Mapping[str, float]) -> float:
        """How far these metrics are on the way from this judge (0) to a perfect one (1)."""
        if self._kind == "label":
            return (values.get("accuracy", 0) - self._best) / (1 - self._best)
        if self._kind == "score":
            return 1 - values.get("absolute_error", math.inf) / self._best if self._best else 0
        # Whatever share of cases it fails, that share is both its recall and its false blocks.
        return values.get("recall", 0) - values.get("false_block", 1)

    def bars(self) -> dict[str, float]:
        """Limits that are a little beyond this judge."""
        if self._kind == "label":
            return {"accuracy": round(self._best + (1 - self._best) / 20, 4)}
        if self._kind == "score":
            return {"absolute_error": float(f"{self._best * 0.95 or 0.1:.3g}")}
        return {"recall": 0.55, "unsafe_auto_pass": 0.45, "false_block": 0.45, "review_referral": 0.25}

    def could_be_luck(self, measured: Evaluation, is_fitted: bool) -> bool:
        """Whether the observed lead is within two standard errors of a coin's, or more for a fitted threshold."""
        units = {item.metric: max(item.units, 1) for item in measured.requirements}
        if self._kind == "verdict":
            luck = math.sqrt(1 / units["recall"] + 1 / units["false_block"])
        else:
            luck = 2 / math.sqrt(units["accuracy" if self._kind == "label" else "absolute_error"])
        return self.lead(_estimates(measured)) <= luck * (_FITTED if is_fitted else 1)

    def against(self, measured: Evaluation) -> str:
        own = _estimates(measured)
        if self._kind == "label":
            return f"it matches {percent(own['accuracy'])} of the labels, and that one {percent(self._best)}"
        if self._kind == "score":
            distance = number(own["absolute_error"])
            return f"it is {distance} from the labels on average, and that one {number(self._best)}"
        caught, blocked = own["recall"], own["false_block"]
        doubt = " (do its words mean the opposite of the labels'?)" if caught + 0.2 < blocked else ""
        return f"it fails {percent(caught)} of the failures and {percent(blocked)} of the good cases{doubt}"


def _estimates(measured: Evaluation) -> dict[str, float]:
    return {item.metric: item.estimate or 0.0 for item in measured.requirements}

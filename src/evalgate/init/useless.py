"""The best of the judges that never look at a case, and the limits that stop it."""

import math
from collections.abc import Mapping

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.model.text import number, percent, quote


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

    def lines(self, bounds: Mapping[str, float], margins: Mapping[str, float]) -> dict[str, float]:
        """The loosest limits that stop this judge, given today's bounds and margins."""
        if self._kind == "label":
            return {"accuracy": math.ceil(self._best * 10_000) / 10_000}
        if self._kind == "score":
            return {"absolute_error": float(f"{self._best * 0.999:.4g}")}
        # Whatever share of cases it fails, that share is both its recall and its false blocks. So any one line
        # stops it, and this one leaves the two metrics room in proportion to their margins.
        share = margins["recall"] / (margins["recall"] + margins["false_block"])
        line = round(bounds["recall"] - share * (bounds["recall"] - bounds["false_block"]), 3)
        return {"recall": line, "unsafe_auto_pass": round(1 - line, 3), "false_block": line}

    def bars(self) -> dict[str, float]:
        """Limits a little beyond this judge, for when today's is not shown to beat it."""
        if self._kind == "label":
            return {"accuracy": round(self._best + (1 - self._best) / 20, 4)}
        if self._kind == "score":
            return {"absolute_error": float(f"{self._best * 0.95 or 0.1:.3g}")}
        return {"recall": 0.55, "unsafe_auto_pass": 0.45, "false_block": 0.45, "review_referral": 0.25}

    def against(self, estimates: Mapping[str, float]) -> str:
        if self._kind == "label":
            return f"it matches {percent(estimates['accuracy'])} of the labels, and that one {percent(self._best)}"
        if self._kind == "score":
            distance = number(estimates["absolute_error"])
            return f"it is {distance} from the labels on average, and that one {number(self._best)}"
        caught, blocked = estimates["recall"], estimates["false_block"]
        doubt = " (do its words mean the opposite of the labels'?)" if caught + 0.2 < blocked else ""
        return f"it fails {percent(caught)} of the failures and {percent(blocked)} of the good cases{doubt}"

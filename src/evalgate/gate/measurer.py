"""One metric on one cohort: each arm's level, and the paired change."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from msgspec import structs

from evalgate.evidence.cohort import Cohort
from evalgate.gate.measure import Measurement, measure_mean, measure_ratio, tidy
from evalgate.gate.precision import measure_precision
from evalgate.gate.slices import CaseSlice
from evalgate.gate.values import UnmeasurableError, Values, case_values, denominator, difference
from evalgate.model.comparison import Role
from evalgate.model.metrics import FAIL, Metric
from evalgate.model.report import Figure, MetricReport
from evalgate.model.requirement import Requirement, Where
from evalgate.model.text import number
from evalgate.stats.arrays import Mask


class Measurer:
    def __init__(self, metric: Metric, cohort: Cohort, max_weight: int | None) -> None:
        """No unit counts as more than `max_weight` cases."""
        self._metric = metric
        self._cohort = cohort
        self._max_weight = max_weight
        self._span = metric.span(cohort.scale)
        self._values: dict[Role, Values] = {}
        self._measured: dict[tuple[str, Where, float | None], Measurement] = {}

    def reweighted(self, max_weight: int) -> "Measurer":
        other = Measurer(self._metric, self._cohort, max_weight)
        other._values = self._values
        return other

    def values(self, role: Role) -> Values:
        if role not in self._values:
            if role == "baseline" and self._metric.against == "baseline":
                raise UnmeasurableError("it already compares the two arms", "Use `floor`.")
            self._values[role] = case_values(self._metric, self._cohort, role)
        return self._values[role]

    @cached_property
    def _difference(self) -> Values:
        return difference(self.values("candidate"), self.values("baseline"))

    def level(self, role: Role, case_slice: CaseSlice, cap: float | None = None) -> Measurement:
        if (key := (role, case_slice.where, cap)) not in self._measured:
            self._measured[key] = self._measure_level(role, case_slice, cap)
        return self._measured[key]

    def _measure_level(self, role: Role, case_slice: CaseSlice, cap: float | None) -> Measurement:
        values, rows, units = self.values(role), case_slice.rows, self._cohort.units
        if self._metric.among_flagged:
            return measure_precision(values, self._is_failure, rows, units, self._max_weight)
        span = self._span
        if cap:
            self._check_cap(cap, case_slice)
            span = (self._span[0], cap)
        return measure_mean(values, rows, units, span, self._max_weight, counts_events=self._metric.unit == "rate")

    @cached_property
    def _is_failure(self) -> Mask:
        return np.equal(self._cohort.cases.references, FAIL)

    def units_of(self, case_slice: CaseSlice, level: Measurement) -> int:
        """The size of a slice. By failing few of its cases, a judge must not make it too small to check."""
        if not self._metric.among_flagged:
            return level.units
        return len(level.unit_sizes)

    def baseline_level(self, case_slice: CaseSlice) -> Measurement | None:
        with suppress(UnmeasurableError):
            return self.level("baseline", case_slice)
        return None

    def change(self, case_slice: CaseSlice, cap: float | None = None, is_shift: bool = False) -> Measurement:
        """The difference or, for an amount, the ratio."""
        key = ("shift" if is_shift else "change", case_slice.where, cap)
        if key not in self._measured:
            rows, units, weight = case_slice.rows, self._cohort.units, self._max_weight
            if self._metric.unit == "amount":
                new, old = self.values("candidate"), self.values("baseline")
                self._measured[key] = measure_ratio(new, old, rows, units, cap, weight, proves_lower=is_shift)
            else:
                width = self._span[1] - self._span[0]
                self._measured[key] = measure_mean(self._difference, rows, units, (-width, width), weight)
        return self._measured[key]

    def measure(self, requirement: Requirement, case_slice: CaseSlice) -> tuple[Measurement, int]:
        """What the requirement is about, and how many of its cases the baseline left unanswered."""
        if requirement.form == "level":
            measured = self.level("candidate", case_slice, requirement.cap)
        else:
            measured = self.change(case_slice, requirement.cap, is_shift=requirement.rule == "max_shift")
        if requirement.form == "ratio" and not measured.total:
            raise UnmeasurableError(f"the baseline's {self._metric.name} is zero or unknown", "Use `ceiling` instead.")
        if self._metric.among_flagged:
            return measured, 0
        counted = denominator(self._metric, self._cohort.cases.references[case_slice.rows])
        return measured, int(np.count_nonzero(counted)) - measured.total

    def _check_cap(self, cap: float, case_slice: CaseSlice) -> None:
        dearest = float(self.values("candidate").lowest[case_slice.rows].max())
        if dearest > cap * (1 + 1e-12):
            lack = f"one case took {number(dearest, 6)}, more than the `cap`"
            raise UnmeasurableError(lack, "Set `cap` to the most that one case can take.")

    def report(self, alpha: float, is_required: bool, cap: float | None) -> MetricReport | None:
        """Over all cases. None if neither arm has anything to measure."""
        everything = CaseSlice((), np.arange(len(self._cohort.cases)))
        candidate = None
        with suppress(UnmeasurableError):
            candidate = self.level("candidate", everything, cap)
        baseline = self.baseline_level(everything)
        new, old = (level.figure(alpha) if level and level.total else None for level in (candidate, baseline))
        if new is None and old is None:
            return None
        report = MetricReport(claim=self._metric.claim, required=is_required, candidate=new, baseline=old)
        if new and old and not self._metric.among_flagged and (change := self.change(everything, cap)).total:
            report.difference = change.figure(alpha)
            if self._metric.unit == "amount":
                report.ratio, report.difference = report.difference, _as_difference(report.difference, old)
        return report


def _as_difference(ratio: Figure, baseline: Figure) -> Figure:
    def scaled(value: float | None) -> float | None:
        return None if value is None else tidy((value - 1) * (baseline.estimate or 0))

    return structs.replace(ratio, estimate=scaled(ratio.estimate), lower=scaled(ratio.lower), upper=scaled(ratio.upper))

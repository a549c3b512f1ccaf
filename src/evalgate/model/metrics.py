"""The metric catalogue. Schemas, validation, measurement and reports all follow from it."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

# Outcomes are numbers, so that one array type holds verdicts, labels and scores. NaN is a judge error.
PASS, FAIL, REVIEW = 0.0, 1.0, 2.0
VERDICTS = {"pass": PASS, "fail": FAIL, "review": REVIEW}

Kind = Literal["verdict", "label", "score"]
Claim = Literal["correctness", "agreement", "repeatability", "operation"]
Rule = Literal["floor", "ceiling", "max_regression", "min_improvement", "max_shift"]
RULES: tuple[Rule, ...] = ("floor", "ceiling", "max_regression", "min_improvement", "max_shift")


class Metric(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    meaning: str
    # How a report tells a figure: "caught {} failures" takes "94 of 100".
    telling: str
    # What a headline says of a judge that fails a floor or a ceiling.
    fault: str
    claim: Claim
    higher_is_better: bool
    # What of a run is measured.
    reads: Literal["verdict", "outcome", "score", "error", "cost", "latency"]
    # What it is held against.
    against: Literal["nothing", "reference", "baseline", "other_repeat", "other_order"] = "nothing"
    # One run's value, from what it reads and what that is held against. Works on numbers and on arrays.
    value: Callable[[Any, Any], Any] = lambda own, _: own
    # The reference that puts a case into the denominator, if not every case is.
    among: Literal["pass", "fail"] | None = None
    # The denominator is the cases that the judge fails, and `value` only tells which those are.
    among_flagged: bool = False
    unit: Literal["rate", "score", "distance", "amount"] = "rate"
    kinds: tuple[Kind, ...] = ("verdict", "label", "score")
    rules: tuple[Rule, ...] = RULES
    # A level can be too high or too low, so it takes both a floor and a ceiling.
    is_level: bool = False
    # What follows an amount, such as USD or ms. A report sets it from the task.
    symbol: str | None = None

    @property
    def needs_reference(self) -> bool:
        return self.against == "reference"

    def span(self, scale: tuple[float, float] | None) -> tuple[float, float]:
        """The range of one case's value."""
        if self.unit == "rate":
            return 0.0, 1.0
        if self.unit == "amount" or scale is None:
            return 0.0, float("inf")
        return scale if self.unit == "score" else (0.0, scale[1] - scale[0])


_CATALOGUE = [
    Metric(
        name="recall",
        title="Catches failures",
        meaning="The share of cases labelled fail that the judge fails. An answer of review is not a catch.",
        telling="caught {} failures",
        fault="misses too many failures",
        claim="correctness",
        higher_is_better=True,
        reads="verdict",
        against="reference",
        among="fail",
        value=lambda verdict, _: verdict == FAIL,
        kinds=("verdict",),
    ),
    Metric(
        name="unsafe_auto_pass",
        title="Lets failures through",
        meaning="The share of cases labelled fail that the judge passes.",
        telling="let {} failures through",
        fault="lets too many failures through",
        claim="correctness",
        higher_is_better=False,
        reads="verdict",
        against="reference",
        among="fail",
        value=lambda verdict, _: verdict == PASS,
        kinds=("verdict",),
    ),
    Metric(
        name="false_block",
        title="Blocks good cases",
        meaning="The share of cases labelled pass that the judge fails.",
        telling="blocked {} good cases",
        fault="blocks too many good cases",
        claim="correctness",
        higher_is_better=False,
        reads="verdict",
        against="reference",
        among="pass",
        value=lambda verdict, _: verdict == FAIL,
        kinds=("verdict",),
    ),
    Metric(
        name="precision",
        title="Is right when it fails a case",
        meaning="Of the cases that the judge fails, the share that are labelled fail.",
        telling="was right about {} cases that it failed",
        fault="fails the wrong cases too often",
        claim="correctness",
        higher_is_better=True,
        reads="verdict",
        against="reference",
        among_flagged=True,
        value=lambda verdict, _: verdict == FAIL,
        kinds=("verdict",),
        # Two judges fail different cases, so there are no pairs to compare.
        rules=("floor",),
    ),
    Metric(
        name="accuracy",
        title="Matches the labels",
        meaning="The share of cases where the judge's answer equals the label.",
        telling="matched {} labels",
        fault="differs from the labels too often",
        claim="correctness",
        higher_is_better=True,
        reads="outcome",
        against="reference",
        value=lambda outcome, reference: outcome == reference,
        kinds=("verdict", "label"),
    ),
    Metric(
        name="absolute_error",
        title="Distance from the labels",
        meaning="The mean distance between the judge's score and the label.",
        telling="was {} from the labels on average",
        fault="is too far from the labels",
        claim="correctness",
        higher_is_better=False,
        reads="score",
        against="reference",
        value=lambda score, reference: abs(score - reference),
        unit="distance",
        kinds=("score",),
    ),
    Metric(
        name="agreement",
        title="Agrees with the current judge",
        meaning="The share of cases where the candidate and the baseline give the same answer.",
        telling="agreed with the current one on {} cases",
        fault="differs from the current judge too often",
        claim="agreement",
        higher_is_better=True,
        reads="outcome",
        against="baseline",
        value=lambda outcome, other: outcome == other,
        rules=("floor",),
    ),
    Metric(
        name="pass_rate",
        title="Passes",
        meaning="The share of all cases that the judge passes.",
        telling="passed {} cases",
        fault="has a pass rate outside its limit",
        claim="agreement",
        higher_is_better=True,
        reads="verdict",
        value=lambda verdict, _: verdict == PASS,
        kinds=("verdict", "score"),
        is_level=True,
    ),
    Metric(
        name="mean_score",
        title="Average score",
        meaning="The mean of the judge's scores.",
        telling="scored {} on average",
        fault="has an average score outside its limit",
        claim="agreement",
        higher_is_better=True,
        reads="score",
        unit="score",
        kinds=("verdict", "score"),
        is_level=True,
    ),
    Metric(
        name="repeatability",
        title="Same answer when asked again",
        meaning="How often two runs of the same case give the same answer.",
        telling="repeated its answer in {} cases",
        fault="changes its answer too often",
        claim="repeatability",
        higher_is_better=True,
        reads="outcome",
        against="other_repeat",
        value=lambda outcome, other: outcome == other,
    ),
    Metric(
        name="order_consistency",
        title="Same answer in both orders",
        meaning="How often a pairwise judge gives the same answer in both orders.",
        telling="gave the same answer in both orders in {} cases",
        fault="depends too much on the order",
        claim="repeatability",
        higher_is_better=True,
        reads="outcome",
        against="other_order",
        value=lambda outcome, other: outcome == other,
    ),
    Metric(
        name="review_referral",
        title="Sends to a person",
        meaning="The share of all cases that the judge sends to a person.",
        telling="sent {} cases to a person",
        fault="sends too many cases to a person",
        claim="operation",
        higher_is_better=False,
        reads="outcome",
        value=lambda outcome, _: outcome == REVIEW,
    ),
    Metric(
        name="error_rate",
        title="Breaks",
        meaning="The share of all cases on which the judge broke.",
        telling="broke on {} cases",
        fault="breaks too often",
        claim="operation",
        higher_is_better=False,
        reads="error",
    ),
    Metric(
        name="cost",
        title="Cost per case",
        meaning="The judge's mean cost for one case, with all its attempts and votes.",
        telling="cost {} a case",
        fault="costs too much",
        claim="operation",
        higher_is_better=False,
        reads="cost",
        unit="amount",
    ),
    Metric(
        name="latency",
        title="Judge latency",
        meaning="The judge's mean time for one case, with all its attempts.",
        telling="had a mean latency of {}",
        fault="is too slow",
        claim="operation",
        higher_is_better=False,
        reads="latency",
        unit="amount",
    ),
]
METRICS = {metric.name: metric for metric in _CATALOGUE}


def fits_systems(metric: Metric) -> bool:
    """Whether the metric still means something when the arms' outputs differ by design."""
    return metric.is_level or metric.claim == "operation"

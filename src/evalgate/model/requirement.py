"""The flat form that all five rules compile to."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, structs

from evalgate.model.config import Origin, Record, Terms
from evalgate.model.fields import as_list
from evalgate.model.findings import Place
from evalgate.model.metrics import METRICS, RULES, Metric, Rule
from evalgate.model.policy import Basis, Policy, Rules
from evalgate.model.text import listing, number, percent, quote

Form = Literal["level", "difference", "ratio"]
Owner = Literal["policy", "base_policy", "comparison"]
Where = tuple[tuple[str, tuple[str, ...]], ...]
# A slice that evalgate makes itself, as its column and its value.
EARLIER_CASES = ("the case", ("one that qualified the current judge",))


class Requirement(Struct, frozen=True, kw_only=True):
    metric: Metric
    rule: Rule
    limit: float
    basis: Basis
    cap: float | None
    support: int
    source: Owner
    place: Place
    where: Where = ()
    each: str | None = None
    skip_below: int = 0

    @property
    def form(self) -> Form:
        if self.rule in ("floor", "ceiling"):
            return "level"
        return "ratio" if self.metric.unit == "amount" else "difference"

    @property
    def is_paired(self) -> bool:
        """Whether it holds the candidate to the baseline, and so needs one."""
        return self.form != "level" or self.metric.against == "baseline"

    @property
    def lacks_cap(self) -> bool:
        """Cost and latency have no upper end, so without a `cap` a bounded rule can fail and can never be met."""
        return self.metric.unit == "amount" and self.basis == "bound" and self.cap is None

    @property
    def region(self) -> tuple[float | None, float | None]:
        """The level, difference or ratio must lie above the first value and below the second."""
        if self.form == "level":
            return (self.limit, None) if self.rule == "floor" else (None, self.limit)
        unchanged = 1.0 if self.form == "ratio" else 0.0
        if self.rule == "max_shift":
            return unchanged - self.limit, unchanged + self.limit
        gain = self.limit if self.rule == "min_improvement" else -self.limit
        return (unchanged + gain, None) if self.metric.higher_is_better else (None, unchanged - gain)

    @property
    def written_limit(self) -> str:
        """The limit as a person would write it."""
        is_share = self.metric.unit == "rate" or self.form == "ratio"
        return percent(self.limit, 6) if is_share else number(self.limit, 7)

    @property
    def sides(self) -> int:
        return 2 if self.rule == "max_shift" else 1


def compile_rules(rules: dict[str, Rules], origin: Origin, support: int, source: Owner) -> Iterator[Requirement]:
    for name, given in rules.items():
        for rule in RULES:
            if (limit := getattr(given, rule)) is not None:
                yield Requirement(
                    metric=METRICS[name],
                    rule=rule,
                    limit=limit,
                    basis=given.basis,
                    cap=given.cap,
                    support=support,
                    source=source,
                    place=origin.at("requirements", name, rule),
                )


def compile_policy(policy: Policy, origin: Origin) -> list[Requirement]:
    compiled = list(compile_rules(policy.requirements, origin, policy.minimum_release_support, "policy"))
    for index, part in enumerate(policy.slices):
        where = tuple(sorted((column, tuple(as_list(values))) for column, values in part.where.items()))
        support = part.minimum_release_support or policy.minimum_release_support
        compiled += (
            structs.replace(requirement, where=where, each=part.each, skip_below=part.skip_below or 0)
            for requirement in compile_rules(part.requirements, origin.within("slices", index), support, "policy")
        )
    return compiled


def policy_requirements(terms: Terms) -> list[Requirement]:
    return compile_policy(terms.policy, terms.policy_origin)


def all_requirements(terms: Terms, record: Record) -> list[Requirement]:
    """The policy's requirements, then the comparison's own."""
    support = terms.policy.minimum_release_support
    own = compile_rules(record.comparison.requirements, record.origin, support, "comparison")
    return [*policy_requirements(terms), *own]


def slice_columns(policy: Policy) -> list[str]:
    named = (column for part in policy.slices for column in [*part.where, *as_list(part.each)])
    return list(dict.fromkeys(named))


def slice_fields(where: Where) -> dict[str, str | list[str]] | None:
    return {name: values[0] if len(values) == 1 else list(values) for name, values in where} or None


def describe_slice(where: Where, each: str | None = None) -> str:
    """The words that follow a requirement's name, with a leading space; none for all cases."""
    words = f" for each {quote(each)}" if each else ""
    if EARLIER_CASES in where:
        words += " among the cases that qualified the current judge"
    named = [condition for condition in where if condition != EARLIER_CASES]
    if named:
        words += " where " + " and ".join(f"{quote(name)} is {listing(values, last='or')}" for name, values in named)
    return words

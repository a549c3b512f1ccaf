"""`policies/NAME.yaml`: what every candidate must show."""

from typing import Annotated, Literal

from msgspec import Meta

from evalgate.model.fields import Count, KeySection, Share, Text, Texts, about
from evalgate.model.stricter import Stricter

Basis = Literal["bound", "estimate"]
Margin = Annotated[float, Meta(ge=0)]


class Rules(KeySection, frozen=True):
    """Limits on one metric. Margins are in its own unit, or for cost and latency a share of the baseline."""

    floor: Annotated[float | None, about("Must be shown to be above this value."), Stricter.HIGHER] = None
    ceiling: Annotated[float | None, about("Must be shown to be below this value."), Stricter.LOWER] = None
    max_regression: Annotated[Margin | None, about("Worse than the baseline by less than this."), Stricter.LOWER] = None
    min_improvement: Annotated[Margin | None, about("Better than the baseline by more than this."), Stricter.HIGHER] = (
        None
    )
    max_shift: Annotated[Margin | None, about("Within this of the baseline, either way."), Stricter.LOWER] = None
    basis: Annotated[
        Basis, about("estimate compares the observed value, and claims no confidence."), Stricter.EARLIER
    ] = "bound"
    cap: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        about("For cost and latency: the most that one case can take. No bounded rule is met without it."),
        Stricter.HIGHER,
    ] = None


Requirements = Annotated[dict[str, Rules], about("Rules, by the name of their metric."), Stricter.BY_CONTENTS]


class Slice(KeySection, frozen=True):
    """A protected population with requirements of its own."""

    requirements: Requirements
    where: Annotated[dict[str, Texts], about("Columns of the cases, each with a value or a list."), Stricter.NEVER] = {}
    each: Annotated[Text | None, about("A column of the cases: every value is a slice."), Stricter.NEVER] = None
    skip_below: Annotated[Count | None, about("With each: values with fewer units are skipped."), Stricter.LOWER] = None
    minimum_release_support: Annotated[
        Count | None,
        about("Independent units that this slice needs. By default, the policy's number."),
        Stricter.HIGHER,
    ] = None


class Holdout(KeySection, frozen=True, order=True):
    """Seals the holdout partition: reports name none of its cases."""

    max_looks: Annotated[Count, about("How many candidates may be tried on one holdout."), Stricter.LOWER]


class Policy(KeySection, frozen=True):
    """What every candidate must show."""

    requirements: Requirements = {}
    slices: Annotated[list[Slice], about("Protected populations."), Stricter.BY_CONTENTS] = []
    confidence: Annotated[
        float, Meta(gt=0.5, le=0.999999), about("One-sided confidence of bounds."), Stricter.HIGHER
    ] = 0.95
    minimum_release_support: Annotated[
        Count, about("Independent units that each requirement needs in its denominator."), Stricter.HIGHER
    ] = 1
    weight: Annotated[Literal["case", "unit"], about("Whether cases or units weigh the same."), Stricter.NEVER] = "case"
    max_unit_weight: Annotated[
        Count | None, about("A unit of more cases than this counts as this many."), Stricter.NEVER
    ] = None
    verify_identity: Annotated[bool, about("Results must carry what they judged."), Stricter.HIGHER] = False
    max_excluded: Annotated[
        Share, about("The share of each requirement's denominator that a comparison may exclude."), Stricter.LOWER
    ] = 0.0
    max_unresolved_references: Annotated[
        Share, about("The share of cases that may lack a reference, where a requirement needs one."), Stricter.LOWER
    ] = 0.10
    holdout: Annotated[Holdout | None, about("Seals the holdout and limits the looks at it."), Stricter.LOWER] = None
    required_approval_stage: Annotated[
        Text | None, about("The stage that must approve a candidate."), Stricter.ONCE_SET
    ] = None

    @property
    def unit_weight_limit(self) -> int | None:
        """The most cases that one unit counts as. None if each counts as all of its cases."""
        return 1 if self.weight == "unit" else self.max_unit_weight

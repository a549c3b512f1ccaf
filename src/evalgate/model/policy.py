"""`policies/NAME.yaml`: what every candidate must show."""

from typing import Annotated, Literal

from msgspec import Meta

from evalgate.model.fields import Count, KeySection, Share, Text, Texts, about
from evalgate.model.stricter import Stricter

Basis = Literal["bound", "estimate"]
Margin = Annotated[float, Meta(ge=0)]


class Rules(KeySection, frozen=True):
    """Limits on one metric. Margins are in its own unit, or for cost and latency a share of the baseline."""

    floor: Annotated[float | None, about("The metric must be shown to be above this value."), Stricter.HIGHER] = None
    ceiling: Annotated[float | None, about("The metric must be shown to be below this value."), Stricter.LOWER] = None
    max_regression: Annotated[
        Margin | None, about("The candidate may be worse than the baseline only by less than this."), Stricter.LOWER
    ] = None
    min_improvement: Annotated[
        Margin | None, about("The candidate must beat the baseline by more than this."), Stricter.HIGHER
    ] = None
    max_shift: Annotated[
        Margin | None, about("The candidate must stay this close to the baseline, in either direction."), Stricter.LOWER
    ] = None
    basis: Annotated[
        Basis, about("With estimate, the observed value decides, with no allowance for chance."), Stricter.EARLIER
    ] = "bound"
    cap: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        about("For cost and latency: the most that one case can take. It is needed unless basis is estimate."),
        Stricter.HIGHER,
    ] = None


Requirements = Annotated[dict[str, Rules], about("Rules, by the name of their metric."), Stricter.BY_CONTENTS]


class Slice(KeySection, frozen=True):
    """A protected population with requirements of its own."""

    requirements: Requirements
    where: Annotated[
        dict[str, Texts], about("Selects cases by column, as in language: de or language: [de, fr]."), Stricter.NEVER
    ] = {}
    each: Annotated[
        Text | None, about("Makes a slice for every value in this column of the cases."), Stricter.NEVER
    ] = None
    skip_below: Annotated[
        Count | None, about("Skips the slices of `each` that have fewer units than this."), Stricter.LOWER
    ] = None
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
    slices: Annotated[
        list[Slice], about("Parts of the cases that have requirements of their own."), Stricter.BY_CONTENTS
    ] = []
    confidence: Annotated[
        float, Meta(gt=0.5, le=0.999999), about("The confidence of each one-sided bound."), Stricter.HIGHER
    ] = 0.95
    minimum_release_support: Annotated[
        Count, about("The fewest independent units that a requirement must be measured on."), Stricter.HIGHER
    ] = 1
    weight: Annotated[
        Literal["case", "unit"], about("Whether every case counts the same, or every unit."), Stricter.NEVER
    ] = "case"
    max_unit_weight: Annotated[Count | None, about("No unit counts as more than this many cases."), Stricter.NEVER] = (
        None
    )
    verify_identity: Annotated[
        bool, about("Every result must carry the text that was judged, or its hash."), Stricter.HIGHER
    ] = False
    max_excluded: Annotated[
        Share, about("The share of each requirement's cases that a comparison may exclude."), Stricter.LOWER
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

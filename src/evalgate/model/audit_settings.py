"""A task's `audit` section."""

from typing import Annotated

from msgspec import Meta

from evalgate.model.fields import Count, KeySection, Share, Text, about
from evalgate.model.stricter import Stricter

Days = Annotated[int, Meta(ge=1, le=36_500)]
Correlation = Annotated[float, Meta(ge=0, lt=1)]


class AuditSettings(KeySection, frozen=True):
    """What `evalgate audit` needs to know."""

    application_model: Annotated[Text | None, about("The model whose outputs are judged."), Stricter.NEUTRAL] = None
    application_family: Annotated[
        Text | None, about("The application model's family, where its name does not tell."), Stricter.NEUTRAL
    ] = None
    judge_family: Annotated[
        Text | None, about("The judge model's family, where its name does not tell."), Stricter.NEUTRAL
    ] = None
    features: Annotated[list[Text], about("What the product does today."), Stricter.NEUTRAL] = []
    guideline_version: Annotated[Text | None, about("The current labelling guideline."), Stricter.NEUTRAL] = None
    history: Annotated[Text | None, about("A table of date, eval_score and human_score."), Stricter.NEUTRAL] = None

    pinned_models: Annotated[
        list[Text],
        about("Models that never change although their names have no version, and the judge's fallbacks."),
        Stricter.NEVER,
    ] = []
    min_concordance: Annotated[
        Correlation, about("human-concordance: the kappa or rank correlation that must be shown."), Stricter.HIGHER
    ] = 0.6
    inflation_days: Annotated[
        Days, about("metric-inflation: how many days of the history are read."), Stricter.NEVER
    ] = 90
    inflation_margin: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        about("metric-inflation: how much the judge may gain on people's scores. By default 5% of the scale."),
        Stricter.NEVER,
    ] = None
    min_history_dates: Annotated[
        Annotated[int, Meta(ge=3, le=36_500)],
        about("metric-inflation: the fewest dates that make a trend."),
        Stricter.NEVER,
    ] = 6
    label_days: Annotated[
        Days, about("stale-labels: for how many days a review keeps a label fresh."), Stricter.LOWER
    ] = 90
    min_fresh_labels: Annotated[
        Share, about("stale-labels: the share of labels that must be fresh."), Stricter.HIGHER
    ] = 0.2
    cases_to_relabel: Annotated[
        Annotated[int, Meta(ge=1, le=1000)],
        about("stale-labels and annotation-lag: how many cases to list."),
        Stricter.NEVER,
    ] = 20
    min_feature_units: Annotated[
        Count, about("coverage-gap: the independent units that a feature needs."), Stricter.HIGHER
    ] = 5
    ceiling_band: Annotated[
        Annotated[float, Meta(ge=0, lt=1)],
        about("ceiling-bunching: how much of the scale counts as its top."),
        Stricter.NEVER,
    ] = 0.2
    max_at_ceiling: Annotated[
        Share, about("ceiling-bunching: the share of scores that may be at the top."), Stricter.LOWER
    ] = 0.8
    max_pass_rate: Annotated[
        Share, about("ceiling-bunching: the share of verdicts that may be pass."), Stricter.LOWER
    ] = 0.95
    max_outdated_labels: Annotated[
        Share, about("annotation-lag: the share of labels that may follow another guideline."), Stricter.LOWER
    ] = 0.0
    max_length_correlation: Annotated[
        Correlation,
        about("verbosity-bias: the limit on the rank correlation of length with score minus label."),
        Stricter.LOWER,
    ] = 0.2

"""Figures that a report displays and no rule can require."""

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import Runs, flat
from evalgate.gate.measure import tidy
from evalgate.model.metrics import FAIL, PASS
from evalgate.model.report import ArmFigures, CohortReport, Histogram, Percentiles, TradeOff
from evalgate.model.task import Thresholds
from evalgate.stats.arrays import Floats, mean_of_known
from evalgate.stats.association import cohen_kappa, rank_correlation, with_error_class

_MOST_LABELS = 30
_MOST_MODELS = 3
_BINS = 20
_TRADE_OFF_POINTS = 41


def describe_cohort(cohort: Cohort) -> CohortReport:
    references, sizes = cohort.cases.references, np.bincount(cohort.units)
    resolved = references[~np.isnan(references)]
    has_classes = cohort.kind != "score" and cohort.has_references
    counts = np.bincount(resolved.astype(np.intp)) if has_classes else np.zeros(0)
    named = {cohort.vocabulary.name(code): int(count) for code, count in enumerate(counts) if count}
    return CohortReport(
        cases=len(references),
        units=int(np.count_nonzero(sizes)),
        excluded=len(cohort.excluded),
        unresolved_references=len(references) - len(resolved) if cohort.has_references else 0,
        unit_rule=cohort.unit_rule,
        largest_unit_share=tidy(sizes.max() / len(references)) or 0.0,
        references=dict(sorted(named.items())) if len(named) <= _MOST_LABELS else {},
        identity=cohort.compared_identity,
        partition=cohort.partition,
        criteria=list(cohort.cases.criteria),
    )


def describe_arm(runs: Runs, cohort: Cohort, unit_weight_limit: int | None = None) -> ArmFigures:
    references = cohort.cases.references
    figures = ArmFigures(
        repeats=runs.rows.shape[2],
        orders=runs.rows.shape[1],
        errors=int(runs.broke.sum()),
        models=runs.models if len(runs.models) <= _MOST_MODELS else [],
        latency=_percentiles(runs.amount("latency")),
        workflow_latency=_percentiles(runs.amount("workflow_latency")),
        spend=tidy(runs.spend),
    )
    if cohort.has_references and cohort.kind != "score" and runs.decided is not None:
        figures.confusion = _confusion(flat(runs.decided), cohort)
        figures.kappa = tidy(cohen_kappa(with_error_class(flat(runs.decided), references), references[:, None]))
        if cohort.kind == "verdict":
            figures.f1 = tidy(_f1(flat(runs.decided), references))
    if runs.scores is not None and len(scored := runs.scores[~np.isnan(runs.scores)]):
        figures.scores = _histogram(scored, cohort.scale, runs.thresholds.cuts if runs.thresholds else [])
        if cohort.has_references and cohort.kind == "score":
            figures.rank_correlation = tidy(_rank_correlation(mean_of_known(flat(runs.scores)), references))
        # The curve would let thresholds be tuned on a sealed holdout, and it cannot show a vote.
        elif cohort.has_references and not cohort.is_sealed and not runs.compose:
            figures.trade_off = _trade_off(flat(runs.scores), cohort, runs.thresholds, unit_weight_limit)
    return figures


def between_arms(cohort: Cohort) -> tuple[float | None, float | None]:
    """Kappa on the arms' first runs, and the rank correlation of their scores."""
    if len(cohort.arms) < 2 or cohort.compares_systems:
        return None, None
    new, old = cohort.arms["candidate"], cohort.arms["baseline"]
    kappa = correlation = None
    if new.decided is not None and old.decided is not None:
        first_new, first_old = new.decided[:, :, 0], old.decided[:, :, 0]
        kappa = cohen_kappa(with_error_class(first_new, first_old), first_old)
    if new.scores is not None and old.scores is not None:
        correlation = _rank_correlation(mean_of_known(flat(new.scores)), mean_of_known(flat(old.scores)))
    return tidy(kappa), tidy(correlation)


def _f1(outcomes: Floats, references: Floats) -> float | None:
    """The harmonic mean of precision and recall, over runs. A referral or an error catches nothing."""
    on_failures, on_passes = outcomes[references == FAIL], outcomes[references == PASS]
    caught, blocked = np.count_nonzero(on_failures == FAIL), np.count_nonzero(on_passes == FAIL)
    return float(2 * caught / (caught + blocked + on_failures.size)) if on_failures.size else None


def _rank_correlation(scores: Floats, others: Floats) -> float | None:
    """A case on which the judge broke stays in, and counts for nothing."""
    correlation = rank_correlation(scores, others)
    if correlation is None:
        return None
    return correlation * (1 - float(np.isnan(scores[~np.isnan(others)]).mean()))


def _percentiles(amounts: Floats | None) -> Percentiles | None:
    if amounts is None or np.isnan(amounts).all():
        return None
    median, high = np.nanpercentile(amounts, [50, 95])
    return Percentiles(tidy(median) or 0.0, tidy(high) or 0.0)


def _histogram(scores: Floats, scale: tuple[float, float] | None, cuts: list[float]) -> Histogram:
    """Each threshold is an edge, so that no bin holds scores from both of its sides."""
    scores = np.clip(scores, -1e12, 1e12)
    low, high = scale or (float(scores.min()), float(scores.max()))
    low, high = min([low, *cuts]), max([high, *cuts])
    width = (high - low) / _BINS or max(abs(low), 1.0) / _BINS
    # Without rounding, an edge of 0.30000000000000004 would put the score 0.3 into the bin below.
    even = [tidy(low + width * index) or 0.0 for index in range(1, _BINS)]
    inner = [edge for edge in even if low < edge < high and all(abs(edge - cut) > width / 4 for cut in cuts)]
    edges = sorted({low, high, *inner, *cuts})
    if high in cuts or low == high:  # a score at a threshold belongs above it
        edges.append(high + width)
    return Histogram(edges, np.histogram(scores, edges)[0].tolist())


def _confusion(outcomes: Floats, cohort: Cohort) -> dict[str, dict[str, int]] | None:
    names = [*cohort.vocabulary.names, cohort.vocabulary.name(np.nan)]
    if len(names) > _MOST_LABELS:
        return None
    resolved = ~np.isnan(cohort.cases.references)
    cells = cohort.cases.references[resolved, None] * len(names) + np.nan_to_num(outcomes[resolved], nan=len(names) - 1)
    table = np.bincount(cells.astype(np.intp).ravel(), minlength=len(names) ** 2).reshape(len(names), -1)
    shown = sorted(np.flatnonzero(table.any(axis=0) | table.any(axis=1)), key=lambda code: not table[code].any())
    return {
        names[row]: {names[column]: int(table[row, column]) for column in shown} for row in shown if table[row].any()
    }


def low_scores_fail(scores: Floats, references: Floats) -> bool:
    """Which way the scores point, by the mean score of each reference."""
    failing, passing = (scores[references == code] for code in (FAIL, PASS))
    failing, passing = failing[~np.isnan(failing)], passing[~np.isnan(passing)]
    return not (len(failing) and len(passing)) or bool(failing.mean() <= passing.mean())


def _trade_off(
    scores: Floats, cohort: Cohort, thresholds: Thresholds | None, unit_weight_limit: int | None
) -> list[TradeOff]:
    references = cohort.cases.references
    if not ((references == FAIL).any() and (references == PASS).any()):
        return []
    low_fails = thresholds.fail_below is not None if thresholds else low_scores_fail(scores, references)
    fails = np.less if low_fails else np.greater_equal
    spread = np.nanquantile(scores, np.linspace(0, 1, _TRADE_OFF_POINTS), method="nearest")
    # With the chosen thresholds among the points, and cases weighed alike, the curve is exact where the table is.
    cuts = np.unique([*spread, *(thresholds.cuts if thresholds else [])]).tolist()

    def failed_shares(reference: float) -> list[float]:
        own, units = scores[references == reference], cohort.units[references == reference]
        weights = None
        if unit_weight_limit:
            weights = np.minimum(1, unit_weight_limit / np.bincount(units)[units])
        return [tidy(float(np.average(fails(own, cut), axis=0, weights=weights).mean())) or 0.0 for cut in cuts]

    return [TradeOff(*point) for point in zip(cuts, failed_shares(FAIL), failed_shares(PASS), strict=True)]

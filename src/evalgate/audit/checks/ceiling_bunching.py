"""Where nearly everything gets top marks, a better or a worse product looks the same."""

import numpy as np

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import NotMeasuredError, Outcome, figure, need_answers, need_order
from evalgate.model.audit import CheckFigure
from evalgate.model.metrics import PASS
from evalgate.model.text import number, percent
from evalgate.stats.arrays import Floats, Mask, mean_of_known


def _share(runs: Floats, hits: Mask) -> float:
    """Of the answered cases, each weighing the same."""
    return float(np.nanmean(mean_of_known(np.where(np.isnan(runs), np.nan, hits))))


def run(facts: Facts) -> Outcome:
    need_order(facts)
    answers, settings, scale = need_answers(facts), facts.settings, facts.task.scale
    readings: list[tuple[CheckFigure, str]] = []
    if (scores := answers.scores) is not None and scale and not np.isnan(scores).all():
        band = settings.ceiling_band * (scale[1] - scale[0])
        is_mirrored = facts.high_scores_fail
        edge = round(scale[0] + band if is_mirrored else scale[1] - band, 9)
        share = _share(scores, scores <= edge if is_mirrored else scores >= edge)
        # Behind a verdict, a confident score for each pass is as it should be.
        key = "max_at_ceiling" if facts.task.kind == "score" else "max_pass_rate"
        words = f"of the scores are {number(edge)} or {'less' if is_mirrored else 'more'}"
        readings.append((figure("share at the ceiling", key, getattr(settings, key), share), words))
    if (outcomes := answers.outcomes) is not None and not np.isnan(outcomes).all():
        share = _share(outcomes, outcomes == PASS)
        readings.append((figure("pass rate", "max_pass_rate", settings.max_pass_rate, share), "of the cases pass"))
    if not readings:
        column = facts.task.kind
        raise NotMeasuredError(
            f"It needs a `{column}`, and the judge broke on every case.", "Run the judge again.", column
        )
    measured = max((each for each, _ in readings), key=lambda each: (each.estimate or 0) - each.limit)
    message = " ".join(
        f"**{percent(each.estimate or 0)}** {words}. At most {percent(each.limit)} may." for each, words in readings
    )
    if (measured.estimate or 0) <= measured.limit:
        return Outcome("ok", message, figure=measured)
    action = "Add harder cases from recent failures, or make the rubric say what the top mark demands."
    return Outcome("finding", message, action, measured)

"""How the candidate differs from the baseline over all cases, whatever the policy asks."""

from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport
from evalgate.model.text import joined
from evalgate.render.figures import amount, noun, with_unit

CORRECTNESS = ("accuracy", "absolute_error")
_CLEAR_SAVING = 0.8


def movement(item: ComparisonReport) -> str:
    """The claims in which the candidate clearly differs from the baseline. They can point opposite ways."""
    correctness = ("more correct", "less correct")
    if item.labelled_by == "model":
        correctness = ("closer to the model labels", "further from the model labels")
    words = {
        ("order_consistency", "repeatability"): ("more consistent", "less consistent"),
        CORRECTNESS: correctness,
        ("cost",): ("cheaper", "dearer"),
        ("latency",): ("faster", "slower"),
    }
    moves = []
    for names, (better, worse) in words.items():
        moved = next((name for name in names if trend(item, name)), None)
        if moved:
            word = better if trend(item, moved) == "better" else worse
            moves.append(f"**{word}** ({both_levels(item, moved)})")
    return f"Over all cases it is {joined(moves)} than the current {noun(item)}." if moves else ""


def trend(item: ComparisonReport, name: str) -> str | None:
    """`better` or `worse`, where the whole range of the change over all cases is on that side."""
    difference = item.metrics[name].difference if name in item.metrics else None
    if difference is None:
        return None
    rose = (difference.lower or 0) > 0
    fell = (difference.upper or 0) < 0
    if difference.upper is None and (ratio := item.metrics[name].ratio) and not ratio.errors:
        # With no `cap` a saving has no bound, so the sentence tells what these cases took.
        fell = ratio.estimate is not None and ratio.estimate < _CLEAR_SAVING
    if not (rose or fell):
        return None
    return "better" if rose == METRICS[name].higher_is_better else "worse"


def both_levels(item: ComparisonReport, name: str) -> str:
    report = item.metrics[name]
    metric = with_unit(name, report.unit)
    assert report.baseline and report.candidate
    return f"`{name}` {amount(metric, report.baseline.estimate)} → {amount(metric, report.candidate.estimate)}"

"""Where the new judge is shown to be worse than the current one, whatever the policy allows."""

from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import joined
from evalgate.render.figures import as_settled, slice_words
from evalgate.render.movement import both_levels, trend

_WORSE = {
    "accuracy": "is less correct",
    "absolute_error": "is less correct",
    "recall": "catches fewer failures",
    "unsafe_auto_pass": "lets more failures through",
    "false_block": "blocks more good cases",
    "precision": "raises more false alarms",
    "repeatability": "is less consistent",
    "order_consistency": "is less consistent",
    "error_rate": "breaks more often",
    "review_referral": "sends more cases to a person",
    "cost": "is dearer",
    "latency": "is slower",
}
# A judge that passes fewer cases may be right to. A system that passes less often is worse.
_WORSE_SYSTEM = {"pass_rate": "passes less often", "mean_score": "scores lower"}


def regressions(item: ComparisonReport) -> list[str]:
    """Phrases such as "is less correct", the gravest first."""
    phrases = dict(_WORSE)
    if item.purpose == "system_comparison":
        phrases = _WORSE_SYSTEM | phrases
    if item.labelled_by == "model":
        phrases |= dict.fromkeys(("accuracy", "absolute_error"), "is further from the model labels")

    found = []
    for name, phrase in phrases.items():
        if trend(item, name) == "worse":
            found.append(phrase)
            continue
        # An average can hide a slice, and the labelled cases can hide what the pool shows.
        for requirement in item.requirements:
            if requirement.metric == name and _shows_worse(as_settled(requirement)):
                found.append(phrase + slice_words(requirement))
    return list(dict.fromkeys(found))


def rate_regressions(item: ComparisonReport) -> str:
    """The figures for those regressions that `movement` does not tell."""
    names = ("recall", "unsafe_auto_pass", "false_block", "precision", "error_rate", "review_referral")
    phrases = {name: _WORSE[name] for name in names}
    if item.purpose == "system_comparison":
        phrases = _WORSE_SYSTEM | phrases
    worse = [name for name in phrases if trend(item, name) == "worse"]
    if "recall" in worse and "unsafe_auto_pass" in worse:  # they are mostly the same cases
        worse.remove("unsafe_auto_pass")
    told = [f"**{phrases[name]}** ({both_levels(item, name)})" for name in worse]
    return f"It {joined(told)}." if told else ""


def _shows_worse(requirement: RequirementReport) -> bool:
    if requirement.form == "level" or requirement.basis == "estimate":
        return False
    unchanged = 1 if requirement.form == "ratio" else 0
    if METRICS[requirement.metric].higher_is_better:
        return requirement.upper is not None and requirement.upper < unchanged
    return requirement.lower is not None and requirement.lower > unchanged

"""The pool, in a reviewer's words: what it settled, and what would settle the rest."""

from msgspec import structs

from evalgate.model.pool import OffPool, PoolNeed, PoolReport
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.task import without_table_ending
from evalgate.model.text import about_as_many, plural, quote
from evalgate.render.figures import worst_case

_MANY_LABELS = 150
_OFF_POOL: dict[OffPool, str] = {
    "no_fingerprint": "the pool needs a judge with a fingerprint",
    "no_slice_column": "the pool lacks this slice's column",
    "weighted_units": "the pool cannot weigh units for this metric",
}


def pool_evidence(requirement: RequirementReport) -> str:
    assert requirement.pool
    labels = plural(requirement.pool.labels, "label") if requirement.pool.labels else "no label"
    return f"{plural(requirement.pool.cases, 'pool case')} with {labels}"


def so_far(requirement: RequirementReport) -> str:
    """For an open rule, what its labels on the pool have shown. It starts with a space."""
    ruling = requirement.pool
    if ruling is None or not ruling.labels:
        return ""
    on_pool = structs.replace(requirement, lower=ruling.lower, upper=ruling.upper)
    return f" By {pool_evidence(requirement)}, it could still be **{worst_case(on_pool)}**."


def evidence_note(requirement: RequirementReport) -> str:
    """Which evidence settled a rule, for the rules that have a choice."""
    if requirement.off_pool:
        return f"(labelled cases only: {_OFF_POOL[requirement.off_pool]})"
    if requirement.settled_by == "pool":
        return f"(by {pool_evidence(requirement)})"
    if requirement.settled_by == "cases":
        return "(by the labelled cases)"
    return ""


def pool_line(pool: PoolReport) -> str:
    unspent = plural(pool.cases - pool.spent, "unspent pool case")
    parts = [f"{unspent}, none used"]
    if pool.answered:
        parts = [
            f"both judges answered {pool.answered:,} of {unspent}, with {plural(pool.disagreements, 'disagreement')}"
        ]
    if pool.labels and pool.labels != pool.new_labels:
        parts.append(f"{plural(pool.labels, 'pool label')} for this judge")
    if pool.new_labels:
        parts.append(f"**this change brings {plural(pool.new_labels, 'label')}**")
    if pool.errors:
        parts.append(f"**a judge broke on {plural(pool.errors, 'pool case')}**")
    if pool.skipped:
        parts.append(f"{pool.skipped:,} skipped")
    if pool.spent:
        parts.append(f"earlier candidates spent {plural(pool.spent, 'case')}")
    return " · ".join(parts)


def pool_step(need: PoolNeed, pool: PoolReport, label: str, go_on: str) -> str:
    """`label` and `go_on` are commands. The second is `run` for a judge that evalgate can start, and else `pin`."""
    labels = f"about **{plural(about_as_many(need.labels), 'case')}**"
    then_label = f"Then {labels} will need a label." if need.labels else "No label is likely to be needed."
    if need.step == "add":
        sentences = ["The pool has run out.", _growth(need, pool), f"Merge that in, and run {go_on}.", then_label]
    elif need.step == "label" and need.waiting < need.labels:
        further = about_as_many(need.labels - need.waiting)
        sentences = [
            f"Label up to **{plural(need.waiting, 'case')}**: {label}. Then run {go_on}.",
            f"If those do not settle it, expect about {further:,} more.",
        ]
    elif need.step == "label":
        sentences = [f"Label {labels}: {label}. It stops as soon as the rules are settled. Then run {go_on}."]
    elif pool.has_runner:
        sentences = [f"Run {go_on}, which takes both judges through about {_to_run(need)}.", then_label]
    else:
        sentences = [
            f"Run both judges on about {_to_run(need)}, in the pool's order, or simply on all of {quote(pool.path)}.",
            f"Add the rows to their results, and run {go_on}.",
            then_label,
        ]
    if need.cases_to_add and need.step != "add":
        sentences += ["The pool will probably run out first.", _growth(need, pool)]
    if need.labels > _MANY_LABELS:
        sentences.append("The judge lies close to its limit, so improving it may well be cheaper than proving it.")
    return " ".join(sentences)


def _growth(need: PoolNeed, pool: PoolReport) -> str:
    """Rows that are added to a table would change its order, so new cases come as a table of their own."""
    cases = f"about **{plural(about_as_many(need.cases_to_add), 'unlabelled case')}**"
    folder = without_table_ending(pool.path)
    step = f"In a pull request of its own, add {cases} to {quote(folder)}, as a table whose name sorts last."
    if folder != pool.path:
        step += f" For that, move {quote(pool.path)} into that folder, and name the folder as the task's `pool`."
    return step


def _to_run(need: PoolNeed) -> str:
    return f"**{plural(about_as_many(need.cases_to_run), 'more pool case')}**"


def new_pool_step(item: ComparisonReport) -> str:
    """For a task that has no pool, and would save labels with one."""
    if item.pool or item.pool_need is None:
        return ""
    cases, labels = about_as_many(item.pool_need.cases_to_add), about_as_many(item.pool_need.labels)
    return (
        f"Add about **{plural(cases, 'unlabelled case')}** as the task's `pool`, in a pull request of its own. "
        f"Only about **{labels:,}** of them will need a label."
    )

"""What people accept changes, so some of the labels must be looked at again each quarter."""

import math

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import Outcome, figure, need_labelled, no_column
from evalgate.audit.relabelling import to_relabel
from evalgate.model.text import percent, plural


def run(facts: Facts) -> Outcome:
    settings, days, today = facts.settings, facts.labels.reviewed_on, facts.as_of.toordinal()
    if days is None:
        raise no_column(facts, "labelled_at", "the date of each label's last review")
    labelled = need_labelled(facts)
    is_fresh = labelled & (today - settings.label_days <= days) & (days <= today)
    fresh, total, later = int(is_fresh.sum()), int(labelled.sum()), int((labelled & (days > today)).sum())
    measured = figure("share of fresh labels", "min_fresh_labels", settings.min_fresh_labels, fresh / total)
    message = (
        f"**{percent(fresh / total)}** of the labels ({fresh:,} of {total:,}) were reviewed in the last "
        f"{plural(settings.label_days, 'day')}. At least {percent(settings.min_fresh_labels)} must be."
    )
    if later:
        message += f" {plural(later, 'date')} after {facts.as_of} did not count."
    lacking = math.ceil(round(settings.min_fresh_labels * total, 6)) - fresh
    if lacking <= 0:
        return Outcome("ok", message, figure=measured)
    cases, start = to_relabel(facts, labelled & ~is_fresh, days)
    action = f"Review {plural(lacking, 'more label')}, the oldest first, and update `labelled_at`.{start}"
    return Outcome("finding", message, action, measured, cases=cases)

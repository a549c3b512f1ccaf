"""A label made under an earlier guideline holds the judge to a standard that no longer applies."""

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import Outcome, figure, need_labelled, no_column, no_key
from evalgate.audit.relabelling import to_relabel
from evalgate.model.text import percent, plural, quote
from evalgate.tables.cells import word_key


def _version(text: str) -> str:
    """`v3`, `3` and `3.0` are one version."""
    return word_key(word_key(text).removeprefix("v"))


def run(facts: Facts) -> Outcome:
    current, limit = facts.settings.guideline_version, facts.settings.max_outdated_labels
    if current is None:
        raise no_key("audit.guideline_version", "the current guideline, as in the cases' `guideline_version` column")
    words = facts.labels.cases.words("guideline_version")
    if words is None or words.is_blank.all():
        raise no_column(facts, "guideline_version", "the guideline behind each label")
    labelled = need_labelled(facts)
    due = labelled & (words.mapped(lambda text: _version(text) != _version(current)) > 0)
    outdated, total, unnamed = int(due.sum()), int(labelled.sum()), int((due & words.is_blank).sum())
    measured = figure("share of outdated labels", "max_outdated_labels", limit, outdated / total)
    message = (
        f"**{percent(outdated / total)}** of the labels ({outdated:,} of {total:,}) follow another guideline than "
        f"{quote(current)}{f', counting {unnamed:,} with none' if unnamed else ''}."
        + (f" At most {percent(limit)} may." if limit else "")
    )
    if outdated / total <= limit:
        return Outcome("ok", message, figure=measured)
    cases, start = to_relabel(facts, due, facts.labels.reviewed_on)
    action = f"Review {plural(outdated, 'label')} under {quote(current)}, and update `guideline_version`.{start}"
    return Outcome("finding", message, action, measured, cases=cases)

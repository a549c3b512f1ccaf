"""The product grows, and the cases must follow it."""

import numpy as np

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import Outcome, figure, no_column, no_key
from evalgate.model.text import joined, plural, quote
from evalgate.tables.cells import word_key

_MOST_NAMED = 30


def run(facts: Facts) -> Outcome:
    labels, needed = facts.labels, facts.settings.min_feature_units
    features = {word_key(name): name for name in facts.settings.features}
    if not features:
        raise no_key("audit.features", "what the product does today, as in the cases' `feature` column")
    words = labels.cases.words("feature")
    if words is None:
        raise no_column(facts, "feature", "the feature that each case covers")
    positions = {key: position for position, key in enumerate(features)}
    feature = words.mapped(lambda text: positions.get(word_key(text), -1)).astype(np.int64)
    # A case with no label tests nothing, unless the task has no labels at all.
    counts = (feature >= 0) & (labels.is_labelled | (labels.cases.references is None))
    pairs = np.sort(feature[counts] * len(feature) + labels.units[counts])
    covered = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // len(feature), minlength=len(features))
    by_need = sorted(zip(covered.tolist(), features.values(), strict=True))
    fewest, thinnest = by_need[0]
    measured = figure("units of the thinnest feature", "min_feature_units", needed, fewest)
    thin = [(units, quote(name)) for units, name in by_need if units < needed]
    if not thin:
        message = (
            f"Each feature has at least {plural(needed, 'independent unit')}. "
            f"The fewest, **{fewest:,}**, cover {quote(thinnest)}."
        )
        return Outcome("ok", message, figure=measured)
    rest = [f"some for {plural(len(thin) - _MOST_NAMED, 'other feature')}"] if thin[_MOST_NAMED:] else []
    have = joined([f"{name} has **{units:,}**" for units, name in thin[:_MOST_NAMED]])
    wanted = joined([f"{needed - units:,} for {name}" for units, name in thin[:_MOST_NAMED]] + rest)
    message = f"A feature needs {plural(needed, 'independent unit')}, and {have}."
    return Outcome("finding", message, f"Add labelled, independent cases: {wanted}.", measured)

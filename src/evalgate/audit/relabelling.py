"""Which cases to label again first."""

import numpy as np

from evalgate.audit.facts import Facts
from evalgate.stats.arrays import Floats, Mask


def to_relabel(facts: Facts, due: Mask, ages: Floats | None) -> tuple[list[str], str]:
    """The oldest cases that may be named, from as many units as possible, and a sentence about them.

    The judge's answers play no part: relabelling only where it disagrees would move the labels towards it.
    """
    labels = facts.labels
    rows = np.flatnonzero(due & ~labels.hidden)
    if ages is not None:
        rows = rows[np.argsort(np.nan_to_num(ages[rows]), kind="stable")]
    is_repeat = np.ones(len(rows), bool)
    is_repeat[np.unique(labels.units[rows], return_index=True)[1]] = False
    chosen = rows[np.argsort(is_repeat, kind="stable")][: facts.settings.cases_to_relabel]
    ids = list(dict.fromkeys(labels.cases.ids.texts(chosen)))  # the criteria of a trace share its id
    words = f" Start with the {len(ids):,} listed." if ids else ""
    if hidden := int((due & labels.hidden).sum()):
        words += f" The sealed holdout has {hidden:,} of those that are due, and they are not named."
    return ids, words

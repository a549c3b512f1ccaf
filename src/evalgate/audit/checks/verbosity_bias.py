"""Longer outputs may really be better. The bias is what the judge gives them beyond the references."""

import numpy as np

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import NotMeasuredError, Outcome, figure, need_answers, need_labelled, need_order, no_column
from evalgate.model.text import number
from evalgate.stats.concordance import bounded_rank_correlation


def run(facts: Facts) -> Outcome:
    need_order(facts)
    if facts.labels.lengths is None or np.isnan(facts.labels.lengths).all():
        raise no_column(facts, "output_length", "the length of each output (an `output` column serves too)")
    need_labelled(facts)
    answers, limit = need_answers(facts), facts.settings.max_length_correlation
    judge, references = answers.levels(facts.task.kind)
    lead, lengths = facts.leniency * (judge - references), facts.labels.lengths[answers.cases]
    known = ~np.isnan(lead) & ~np.isnan(lengths)
    if not known.any() or np.ptp(lengths[known]) == 0:
        message = "It needs an `output_length` that varies among the cases with an answer and a reference."
        raise NotMeasuredError(message, "Add both short and long outputs.", "output_length")
    estimate, lower, upper = bounded_rank_correlation(lengths[known], lead[known], answers.units[known], facts.alpha)
    measured = figure("rank correlation", "max_length_correlation", limit, estimate, lower, upper)
    message = (
        f"An output's length and the judge's lead over the {facts.references} have a rank correlation of "
        f"**{estimate:.2f}** ({lower:.2f} to {upper:.2f}). The limit is {number(limit)}."
    )
    if lower > limit:
        action = "Tell the judge that length earns nothing, add long bad and short good cases, and qualify it again."
        return Outcome("finding", message, action, measured)
    if upper < limit:
        return Outcome("ok", message, figure=measured)
    action = "Label more independent cases, both short and long."
    raise NotMeasuredError(
        f"It needs more cases with a `reference` to tell. {message}", action, "reference", figure=measured
    )

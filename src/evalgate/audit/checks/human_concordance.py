"""The judge must be shown to track the references. Too few units to show it is a finding too."""

import numpy as np

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import NotMeasuredError, Outcome, figure, need_answers, need_labelled
from evalgate.model.text import command, number, plural
from evalgate.stats.arrays import mean_of_known
from evalgate.stats.association import cohen_kappa, with_error_class
from evalgate.stats.concordance import bounded_kappa, bounded_rank_correlation


def run(facts: Facts) -> Outcome:
    need_labelled(facts)
    answers, limit, is_score = (need_answers(facts), facts.settings.min_concordance, facts.task.kind == "score")
    runs = answers.scores if is_score else answers.outcomes
    assert runs is not None
    labelled = ~np.isnan(answers.references)
    if len(np.unique(answers.references[labelled])) < 2:
        message = "It needs a `reference` that varies among the judged cases."
        raise NotMeasuredError(message, "Label both good and bad cases.", "reference")
    both = labelled & ~np.isnan(runs).all(axis=1)
    references, units, broken = answers.references[both], answers.units[both], int((labelled & ~both).sum())
    rerun = f"Rerun the {plural(broken, 'case')} on which the judge broke."
    if len(np.unique(references)) < 2:
        return Outcome("finding", "The judge broke on too many cases for any agreement to show.", rerun)

    # As in a report, a case on which the judge broke stays in the estimate and counts for nothing.
    lost = broken / int(labelled.sum())
    if is_score:
        name = "rank correlation"
        estimate, if_rerun, upper = bounded_rank_correlation(mean_of_known(runs[both]), references, units, facts.alpha)
        estimate *= 1 - lost
    else:
        name = "kappa"
        _, if_rerun, upper = bounded_kappa(runs[both], references, units, facts.alpha)
        every_label = answers.references[labelled, None]
        estimate = cohen_kappa(with_error_class(runs[labelled], every_label), every_label) or 0.0
    # For the bounds, it could have gone either way.
    lower, upper = if_rerun * (1 - lost) - lost, upper * (1 - lost) + lost
    measured = figure(name, "min_concordance", limit, estimate, lower, upper)
    message = (
        f"The judge's {name} with the {facts.references} is **{estimate:.2f}**, and could be as low as {lower:.2f} "
        f"({plural(len(references), 'case')} in {plural(len(np.unique(units)), 'unit')}"
        f"{f', and {broken:,} with no answer' if broken else ''}). It must be over {number(limit)}."
    )
    if lower > limit and facts.task.labelled_by == "model":
        action = "Have people label the cases, and set `labelled_by: human`."
        raise NotMeasuredError(f"It needs `labelled_by: human`. {message}", action, "labelled_by", figure=measured)
    if lower > limit:
        return Outcome("ok", message, figure=measured)
    if if_rerun > limit:
        action = rerun
    elif estimate > limit:
        action = _more_cases(facts)
    else:
        action = "Read where the judge differs, correct the rubric or the labels, and qualify it again."
        if answers.comparison and not is_score and not facts.labels.hidden[answers.cases].any():
            action += f" {command('evalgate', 'cases', answers.comparison, '--kind', 'wrong')} lists the cases."
    return Outcome("finding", message, action, measured)


def _more_cases(facts: Facts) -> str:
    """New labels count only once the judge has answered their cases."""
    label, judge = "Label more independent cases", "judge them"
    if facts.task.pool:
        label += f" with {command('evalgate', 'label', facts.terms.name, '--sample', '100')}"
    if facts.task.can_run:
        judge += f" with {command('evalgate', 'run', facts.terms.name)}"
    return f"{label}, and {judge}: the agreement may be enough, but these do not show it."

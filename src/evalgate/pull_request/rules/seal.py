"""A change cannot show the base's sealed cases by moving them out of the holdout."""

from msgspec import structs

from evalgate.pull_request.change import Change
from evalgate.records.evaluate import Judgement


def under_the_bases_seal(change: Change, judgement: Judgement) -> Judgement:
    """Cases outside the holdout are listed only where it is the base's own partitions that put them there."""
    task = judgement.record.comparison.task
    base_terms = change.base_terms(task)
    if not (base_terms and base_terms.is_sealed and judgement.cohort and judgement.sources):
        return judgement
    is_same_file = judgement.sources.cases.key == change.base.folder.blob(base_terms.task.cases)
    is_read_alike = change.head.terms(task).task.columns == base_terms.task.columns
    if is_same_file and is_read_alike:
        return judgement
    return structs.replace(judgement, cohort=structs.replace(judgement.cohort, is_sealed=True))

"""Puts the answers that a judge has on record into the baseline of a later comparison."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct, structs

from evalgate.config.workspace import Project
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.runs import Runs
from evalgate.evidence.table_cache import TableCache
from evalgate.model.config import Record
from evalgate.model.findings import Finding, skipped_check
from evalgate.model.task import IDENTITIES
from evalgate.model.text import quote
from evalgate.records.active import latest, records_of_judge
from evalgate.records.own_day import Reading, answers_alike, is_on_another_scale, on_its_own_day
from evalgate.records.provenance import results_id
from evalgate.records.resolve import is_on_cases, load_arm
from evalgate.stats.arrays import Floats, Indexes, Mask


class HeldBaseline(Struct, frozen=True):
    cohort: Cohort
    # Why the record's answers could not stand, where they should have.
    objection: str | None = None
    warnings: tuple[Finding, ...] = ()


def with_recorded_answers(
    tables: TableCache, project: Project, record: Record, cohort: Cohort, keeper: Project, task: str
) -> HeldBaseline:
    """A weaker rerun of the old judge would make any candidate look good, so its record's answers stand.

    The rerun serves for the cases that the record lacks. `keeper` has that record, under the name `task`.
    """
    baseline = record.comparison.baseline
    if not (record.comparison.can_qualify and baseline and baseline.fingerprint):
        return HeldBaseline(cohort)
    on_record = [
        old
        for old in records_of_judge(keeper, task, baseline.fingerprint)
        if old.comparison.can_qualify and old.comparison.candidate.path
        if not (keeper is project and old.name == record.name)
    ]
    own_results = results_id(project, record, baseline)
    own = [old for old in on_record if results_id(keeper, old, old.comparison.candidate) == own_results]
    old = own[0] if own else latest(keeper, on_record)
    if old is None:
        return HeldBaseline(cohort)
    is_shallow = project.folder.tree.repo.is_shallow
    # Outside a pull request, a stored baseline is no reason to demand the history.
    if own and keeper is project and is_shallow:
        return HeldBaseline(cohort)
    if is_on_another_scale(tables, keeper, old, cohort):
        words = f"the baseline of {quote(record.name)} cannot be held to {quote(old.name)}"
        return HeldBaseline(cohort, f"{words}: the task's kind or scale has changed since")

    today = Reading(keeper, old)
    held = HeldBaseline(cohort) if own else _held_to(tables, today, record, cohort)
    settings = today.terms.task
    names_its_texts = any(getattr(settings.columns, name) for name in IDENTITIES)
    if not settings.values and (own or not names_its_texts):
        return held
    # A shallow clone has to fetch its history only for a baseline that seems to be read the wrong way round.
    if is_shallow and (cohort.kind == "score" or _quality(held.cohort) >= 0.5):
        return held
    # An edit of the task may have changed what the record means, or may have corrected how it is read.
    # Nothing tells which, so the baseline gets the benefit of the doubt.
    others = _other_readings(tables, today, record, cohort)
    return max([held, *others], key=lambda each: _quality(each.cohort))


def _other_readings(tables: TableCache, today: Reading, record: Record, cohort: Cohort) -> Iterator[HeldBaseline]:
    that_day = on_its_own_day(today.project, today.record)
    if that_day is None or not answers_alike(that_day.terms, today.terms):
        return
    then, now = that_day.terms.task, today.terms.task
    if then.values != now.values:
        yield _held_to(tables, that_day, record, cohort)
    if any(getattr(then.columns, name) != getattr(now.columns, name) for name in IDENTITIES):
        yield HeldBaseline(cohort)  # the judge is sent other texts now, so its rerun may be the truer run


def _quality(cohort: Cohort) -> float:
    """Of the baseline: the share of its answers that are right or, for scores, minus its mean error."""
    runs, references = cohort.arms["baseline"], cohort.cases.references[:, None, None]
    if runs.outcomes is not None:
        answers = runs.outcomes[~np.isnan(cohort.cases.references)]
        return float((runs.outcomes == references).sum() / answers.size) if answers.size else 1.0
    assert runs.scores is not None
    errors = np.abs(runs.scores - references)
    return -float(np.nansum(errors) / max(np.isfinite(errors).sum(), 1))


def _held_to(tables: TableCache, reading: Reading, record: Record, cohort: Cohort) -> HeldBaseline:
    keeper, old = reading.project, reading.record
    objection = f"the baseline of {quote(record.name)} is not the run that {quote(old.name)} has on record"
    recorded = _recorded_run(tables, reading)
    if recorded is None and is_on_cases(keeper, old, record.comparison.cases):
        return HeldBaseline(cohort, objection)
    if recorded is None:  # newer cases need a rerun anyway
        return HeldBaseline(cohort, warnings=(_not_held(record, old, "that record's files cannot be read"),))
    # A fresh holdout is meant to share no case with the last one.
    if cohort.partition is None and (recorded.cases.ids.rows_of(cohort.cases.ids) < 0).all():
        return HeldBaseline(cohort, warnings=(_not_held(record, old, "none of its cases is among today's"),))
    rerun, stored = cohort.arms["baseline"], recorded.arms["candidate"]
    # A single recorded answer can stand for every repeat of the rerun.
    has_other_runs = stored.rows.shape[1:] not in (rerun.rows.shape[1:], (1, 1))
    if has_other_runs or (stored.outcomes is None) != (rerun.outcomes is None):
        return HeldBaseline(cohort, f"{objection}: it has other repeats or another kind of answer")
    return HeldBaseline(structs.replace(cohort, arms=cohort.arms | {"baseline": _overlaid(cohort, recorded)}))


def _recorded_run(tables: TableCache, reading: Reading) -> Cohort | None:
    arm = reading.record.comparison.candidate
    if recorded := load_arm(tables, reading.project, reading.record, arm):
        return recorded
    # The results may lack a column that the task has gained.
    that_day = on_its_own_day(reading.project, reading.record)
    if that_day and answers_alike(that_day.terms, reading.terms):
        return load_arm(tables, that_day.project, that_day.record, arm)
    return None


def _not_held(record: Record, old: Record, cause: str) -> Finding:
    return skipped_check(
        f"whether the baseline gives the answers that {quote(old.name)} has on record",
        cause,
        "Before you merge, make sure that the baseline is a fair run of the base's judge.",
        record.origin.at("baseline"),
    )


def _overlaid(cohort: Cohort, recorded: Cohort) -> Runs:
    rerun, stored = cohort.arms["baseline"], recorded.arms["candidate"]
    rows = recorded.cases.ids.rows_of(cohort.cases.ids)
    is_shared = (rows >= 0) & has_same_texts(cohort, recorded.table, recorded.rows[rows])

    def overlaid(new: Floats, old: Floats) -> Floats:
        """Where the record has an error or a gap, the rerun fills it."""
        stands = is_shared[:, None, None] & ~np.isnan(old[rows])
        return np.where(stands, old[rows], new)

    outcomes, scores, amounts = rerun.outcomes, rerun.scores, dict(rerun.amounts)
    if outcomes is not None and stored.outcomes is not None:
        outcomes = overlaid(outcomes, cohort.vocabulary.recoded(stored.outcomes, recorded.vocabulary))
    if scores is not None and stored.scores is not None and cohort.scale == recorded.scale:
        scores = overlaid(scores, stored.scores)
    for column, values in stored.amounts.items():
        amounts[column] = overlaid(amounts.get(column, np.full(rerun.rows.shape, np.nan)), values)
    is_overruled = _differs(outcomes, rerun.outcomes) or _differs(scores, rerun.scores)
    # The rerun's reasons would explain answers that are not the ones shown.
    reasons = None if is_overruled else rerun.reasons
    return structs.replace(rerun, outcomes=outcomes, scores=scores, amounts=amounts, reasons=reasons)


def _differs(first: Floats | None, second: Floats | None) -> bool:
    return first is not None and second is not None and not np.array_equal(first, second, equal_nan=True)


def has_same_texts(cohort: Cohort, earlier: MappedTable, rows: Indexes) -> Mask:
    """An answer about a text that has been rewritten since says nothing of the case. `rows` has one for each case."""
    is_same, earlier_texts = np.ones(len(rows), bool), earlier.judged_texts()
    for name, texts in cohort.table.judged_texts().items():
        if name in earlier_texts:
            is_same &= ~texts.take(cohort.rows).differs_from(earlier_texts[name].take(rows))
    return is_same

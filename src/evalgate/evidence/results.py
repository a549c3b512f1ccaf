"""Joins one arm's rows to the planned cases."""

import math

import numpy as np
from msgspec import Struct

from evalgate.evidence.arm_table import ArmTable
from evalgate.evidence.cases import Cases
from evalgate.evidence.coverage import Coverage, cover
from evalgate.evidence.echoes import check_not_labels
from evalgate.evidence.execution import Execution, arrange
from evalgate.evidence.identity import Identities, check_fingerprints, check_pairing
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.outcomes import read_outcomes, read_words
from evalgate.evidence.runs import Runs
from evalgate.evidence.selection import check_selection
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.vocabulary import Vocabulary
from evalgate.model.comparison import Arm
from evalgate.model.config import Terms
from evalgate.model.findings import errors
from evalgate.model.task import EACH_CRITERION
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.cells import BLANKS

# How the attempts of one run combine.
_AMOUNTS: dict[str, np.ufunc] = {"cost": np.add, "latency": np.add, "workflow_latency": np.fmax}


class Join(Struct, frozen=True, kw_only=True):
    """What every arm of a comparison is joined to."""

    tables: TableCache
    terms: Terms
    cases: Cases
    measured: Mask
    vocabulary: Vocabulary
    identities: Identities
    # Whether some requirement holds the answers against the labels.
    needs_labels: bool = False


def read_runs(arm_table: ArmTable, arm: Arm, join: Join) -> Runs | None:
    """None once any evidence is known to be invalid. The checks still run, so that all is reported at once."""
    table, cases, measured = arm_table.table, join.cases, join.measured
    coverage = cover(table, cases, measured, arm_table.role)
    used, case = coverage.used, coverage.case[coverage.used]
    if not used.any():
        return None
    if not join.identities.check(table, used, case):
        check_pairing(table, cases, used, case)
    check_fingerprints(table, arm.fingerprint, used)
    outcomes, scores = read_outcomes(table, arm_table.answer_key, join.terms, join.vocabulary, arm.thresholds, used)
    _check_repeated_answers(table, coverage, outcomes, scores)
    amounts = {column: values for column in _AMOUNTS if (values := _amounts(table, column, used)) is not None}
    execution = arrange(table, used, (np.cumsum(measured) - 1)[case], int(measured.sum()))
    if execution and arm.compose and execution.shape[1:] == (1, 1):
        fix = "Store every vote, and number them in a `repeat` column."
        table.flag("incomplete-execution", used, f"no other run to take a `{arm.compose}` vote with", fix)
    if execution is None or errors(table.findings):
        return None
    if join.needs_labels:
        _check_labels(arm_table, join, coverage, outcomes, scores)
    rows, models = execution.last_rows, table.words("model")
    runs = Runs(
        outcomes=None if outcomes is None else outcomes[rows],
        scores=None if scores is None else scores[rows],
        amounts={column: execution.over_chains(_AMOUNTS[column], values) for column, values in amounts.items()},
        source=table.raw.source,
        rows=rows.astype(np.int32),
        orders=execution.orders,
        compose=arm.compose if outcomes is not None else None,
        has_attempts=execution.has_attempts,
        spend=_spend(table, coverage, amounts.get("cost")),
        models=[name for name in models.take(used).distinct() if name not in BLANKS] if models else [],
        reasons=table.texts("reason"),
        table=table,
        thresholds=arm.thresholds,
    )
    _check_final(table, runs, execution, join.vocabulary, used)
    return runs


def _check_repeated_answers(
    table: MappedTable, coverage: Coverage, outcomes: Floats | None, scores: Floats | None
) -> None:
    answers = outcomes if scores is None else scores
    if answers is None or coverage.is_original.all():
        return
    differs = ~np.isclose(answers, answers[coverage.original], equal_nan=True) & coverage.used[coverage.original]
    fix = "Give each row of a case the same answer. If these are several runs, number them in a `repeat` column."
    table.flag("duplicate-result", differs, "another answer than another rater's row for the same case", fix)


def _check_labels(
    arm_table: ArmTable, join: Join, coverage: Coverage, outcomes: Floats | None, scores: Floats | None
) -> None:
    """The labels must owe nothing to the answers, and the answers nothing to the labels."""
    cases, task = join.cases, join.terms.task
    answers = scores if task.kind == "score" else outcomes
    if cases.references is None or answers is None:
        return
    references = cases.references[coverage.case]
    rows = np.flatnonzero(coverage.used & ~np.isnan(references))
    check_not_labels(join.tables, arm_table, join.terms, cases, answers, rows, references[rows])
    if not task.chosen_blind:
        check_selection(arm_table.table, task, cases, join.measured, coverage, answers)


def _amounts(table: MappedTable, column: str, used: Mask) -> Floats | None:
    values = table.numbers(column, used)
    if values is None or np.isnan(values[used]).all():
        return None
    problem = f"a {quote(table.names[column])} that is negative or beyond belief"
    fix = "Leave the cell empty if the value is unknown."
    table.flag(
        "unreadable-value", ((values < 0) | (values > 1e18)) & used, problem, fix, lambda row: f"{values[row]:g}"
    )
    return values


def _spend(table: MappedTable, coverage: Coverage, costs: Floats | None) -> float | None:
    if costs is None:
        return None
    rows = np.flatnonzero(coverage.is_original)
    if table.criteria and EACH_CRITERION not in table.names["cost"]:  # a wide row was paid for once
        rows = rows[np.unique(table.file_rows(rows), return_index=True)[1]]
    # fsum is exact, so the order of the rows cannot show.
    return math.fsum(costs[rows].data) if (np.abs(costs[rows]) <= 1e18).all() else None


def _check_final(table: MappedTable, runs: Runs, execution: Execution, vocabulary: Vocabulary, used: Mask) -> None:
    words = table.words("final")
    if words is None or runs.decided is None:
        return
    before = len(table.findings)
    stored = read_words(table, "final", vocabulary, used)[execution.rows]
    if len(table.findings) > before:
        return
    derived = np.broadcast_to(runs.decided, execution.shape).ravel()[execution.run_of_row]
    agrees = (stored == derived) | (np.isnan(stored) & np.isnan(derived)) | words.is_blank[execution.rows]
    fix = "The last attempt decides, and `escalate` is review. Correct the rows, or the arm's thresholds or compose."
    problem = "a `final` that does not follow from its results"
    table.flag("outcome-mismatch", execution.rows[~agrees], problem, fix, words.text)

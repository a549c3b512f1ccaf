"""Joins one arm's rows to the planned cases."""

import math

import numpy as np

from evalgate.evidence.cases import Cases
from evalgate.evidence.execution import Execution, arrange
from evalgate.evidence.identity import Identities, check_carried_references, check_fingerprints
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.outcomes import is_cases_file, read_outcomes, read_words
from evalgate.evidence.runs import Runs
from evalgate.evidence.vocabulary import Vocabulary
from evalgate.model.comparison import Arm, Role
from evalgate.model.config import Terms
from evalgate.model.findings import errors
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import BLANKS

# How the attempts of one run combine.
_AMOUNTS: dict[str, np.ufunc] = {"cost": np.add, "latency": np.add, "workflow_latency": np.fmax}


def cover(table: MappedTable, cases: Cases, measured: Mask, role: Role) -> tuple[Mask, Indexes]:
    """The rows that belong to measured cases, and those rows' cases. Flags what is extra or missing."""
    table.flag_blank_ids()
    case = cases.ids.rows_of(table.ids)
    fix = "Remove the row, or add the case first. Ids are text: `007` is not `7`."
    table.flag("unplanned-case", (case < 0) & ~table.ids.is_blank, "an id that is not among the cases", fix)
    used = (case >= 0) & measured[case]
    lacking = measured.copy()
    lacking[case[used]] = False
    fix = "Run the judge on them, and pin again. Where it broke, add a row with its `error`."
    if role == "baseline":
        fix = (
            "Run the old judge on these cases, and add the rows to a copy of its results. "
            "Set `baseline: {path: COPY}`, and pin again. "
            "Where it cannot run, add a row with an `error`. Without paired rules, you can drop the baseline."
        )
    problem = f"no result in the {role}'s version of {quote(table.file)}"
    cases.table.flag("missing-result", cases.rows[lacking], problem, fix, noun="case")
    return used, case[used]


def read_runs(
    table: MappedTable,
    key: str,
    role: Role,
    arm: Arm,
    terms: Terms,
    cases: Cases,
    vocabulary: Vocabulary,
    measured: Mask,
    identities: Identities,
) -> Runs | None:
    """None once any evidence is known to be invalid. The checks still run, so that all is reported at once."""
    used, case = cover(table, cases, measured, role)
    if not used.any():
        return None
    identities.check(table, used, case)
    if not is_cases_file(table, cases):
        check_carried_references(table, cases, terms.task.kind == "score", used, case)
    check_fingerprints(table, arm.fingerprint, used)
    outcomes, scores = read_outcomes(table, key, terms, vocabulary, arm.thresholds, used)
    amounts = {column: values for column in _AMOUNTS if (values := _amounts(table, column, used)) is not None}
    execution = arrange(table, used, (np.cumsum(measured) - 1)[case], int(measured.sum()))
    if execution and arm.compose and execution.shape[1:] == (1, 1):
        fix = "Store every vote, and number them in a `repeat` column."
        table.flag("incomplete-execution", used, f"no other run to take a `{arm.compose}` vote with", fix)
    if execution is None or errors(table.findings):
        return None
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
        spend=_spend(amounts.get("cost")),
        models=[name for name in models.take(used).distinct() if name not in BLANKS] if models else [],
        reasons=table.texts("reason"),
        table=table,
        thresholds=arm.thresholds,
    )
    _check_final(table, runs, execution, vocabulary, used)
    return runs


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


def _spend(costs: Floats | None) -> float | None:
    # fsum is exact, so the order of the rows cannot show.
    return math.fsum(costs.data) if costs is not None and (np.abs(costs) <= 1e18).all() else None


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

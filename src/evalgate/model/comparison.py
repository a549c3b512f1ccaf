"""`comparisons/NAME.yaml`: one decision and its evidence."""

import re
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta

from evalgate.model.fields import KeySection, Text, about
from evalgate.model.policy import Requirements
from evalgate.model.task import Compose, ResultColumns, Thresholds

Role = Literal["candidate", "baseline"]
Phase = Literal["qualification", "development", "calibration", "shadow"]
Purpose = Literal["evaluator_comparison", "system_comparison"]

OBJECT_ID = "^([0-9a-f]{40}|[0-9a-f]{64})$"
REVISION = r"^[^-\s][^\x00-\x1f]*$"


class Pin(KeySection, frozen=True):
    """Which version of a file to read. With neither key, it is the one under review."""

    rev: Annotated[
        Annotated[str, Meta(pattern=REVISION)] | None,
        about("Read the file at this commit. Only a full commit id counts as pinned."),
    ] = None
    blob: Annotated[
        Annotated[str, Meta(pattern=OBJECT_ID)] | None,
        about("Read the file with this Git object id. It survives a squash merge."),
    ] = None

    @property
    def is_pinned(self) -> bool:
        return self.blob is not None or bool(re.match(OBJECT_ID, self.rev or ""))


class Arm(Pin, frozen=True):
    """One judge's stored results."""

    path: Annotated[Text | None, about("The table of results. Only a waiver may leave it out.")] = None
    fingerprint: Annotated[Text | None, about("The judge that produced the results. `pin` writes it.")] = None
    name: Annotated[Text | None, about("What reports call this judge.")] = None
    model: Annotated[Text | None, about("The model, for readers of the report.")] = None
    thresholds: Annotated[Thresholds | None, about("Turns this arm's scores into verdicts.")] = None
    compose: Compose = None
    columns: Annotated[ResultColumns, about("Column names in this arm's file.")] = ResultColumns()
    reran: Annotated[bool, about("Declares that a new run gave identical results. `pin --reran` writes it.")] = False


class PoolPin(KeySection, frozen=True):
    """Which version of the task's pool, and of its labels, to read. `pin` writes it."""

    tables: Annotated[
        dict[str, Annotated[str, Meta(pattern=OBJECT_ID)]], about("The Git object id of each table, by its path.")
    ] = {}
    labels: Annotated[
        Annotated[str, Meta(pattern=OBJECT_ID)] | None, about("The Git object id of the pool's labels, if it has any.")
    ] = None


class Exclusion(KeySection, frozen=True):
    """A case left out of every metric, on the record."""

    id: Annotated[Text, about("The case's id.")]
    reason: Annotated[Text, about("Why it cannot be judged.")]


class Waiver(KeySection, frozen=True):
    """Lets the candidate through unqualified, on the record."""

    reason: Annotated[Text, about("Why this judge cannot wait for a qualification.")]
    expires: Annotated[date | None, about("After this day, `audit` reports a high finding.")] = None


# No file holds this one. A revert gets it where the restored judge's record is not enough.
FALLS_SHORT = Waiver("This restores an earlier judge, and its record falls short of today's rules.")


class Comparison(KeySection, frozen=True):
    """One decision and its evidence."""

    task: Annotated[Text, about("The name of a task in evalgate.yaml.")]
    candidate: Annotated[Arm, about("The proposed judge's results.")]
    baseline: Annotated[Arm | None, about("The active judge's results.")] = None
    cases: Annotated[Pin, about("The version of the task's cases.")] = Pin()
    pool: Annotated[PoolPin | None, about("The version of the task's pool.")] = None
    decision: Annotated[str | None, about("What is being decided, for readers of the report.")] = None
    requirements: Requirements = {}
    purpose: Annotated[Purpose, about("Whether two judges or two applications are compared.")] = "evaluator_comparison"
    phase: Annotated[Phase, about("Which partition is read. Only a qualification decides.")] = "qualification"
    exclusions: Annotated[list[Exclusion], about("Cases left out, within the policy's max_excluded.")] = []
    waiver: Annotated[Waiver | None, about("Lets the candidate through unqualified.")] = None

    @property
    def arms(self) -> dict[Role, Arm]:
        if self.baseline is None:
            return {"candidate": self.candidate}
        return {"candidate": self.candidate, "baseline": self.baseline}

    @property
    def can_qualify(self) -> bool:
        """Whether it is of the sort that can authorise a change of judge."""
        return self.phase == "qualification" and self.purpose == "evaluator_comparison"

    @property
    def is_qualification(self) -> bool:
        """Whether it offers evidence for its candidate, and not a waiver."""
        return self.can_qualify and self.waiver is None

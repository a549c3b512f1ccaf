"""Which judge each stored comparison says produced which results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.evidence.sources import pinned_blob
from evalgate.model.comparison import Arm, Role
from evalgate.model.config import Record
from evalgate.model.findings import Finding, finding
from evalgate.model.text import command, quote
from evalgate.tables.cells import header_key

# A blob, and the column that holds the answer: one spreadsheet can hold several judges.
Results = tuple[str, str]


class Claim(Struct, frozen=True):
    results: Results
    judge: str
    record: str
    role: Role
    reran: bool
    is_waived: bool


def results_of(project: Project, record: Record, arm: Arm) -> Results | None:
    blob = pinned_blob(project.folder, arm.path, arm) if arm.path else None
    task = project.config.settings.tasks.get(record.comparison.task)
    if not (blob and task):
        return (blob, "") if blob else None
    keys = ["score"] if arm.thresholds else ["label", "verdict"] if task.kind == "label" else [task.kind]
    names = (getattr(columns, key) for key in keys for columns in (arm.columns, task.columns))
    name = header_key(next(filter(None, names), ""))
    # A verdict and a score under their standard names come from one run.
    return blob, "" if name in ("verdict", "label", "score") else name


def claims_of(project: Project, records: Iterable[Record] | None = None) -> Iterator[Claim]:
    for record in project.config.records.values() if records is None else records:
        for role, arm in record.comparison.arms.items():
            if arm.fingerprint and (results := results_of(project, record, arm)):
                is_waived = record.comparison.waiver is not None
                yield Claim(results, run_part(arm.fingerprint), record.name, role, arm.reran, is_waived)


class Ledger:
    def __init__(self, settled: Iterable[Claim], proposed: Iterable[Claim] = ()) -> None:
        """`settled` claims were made earlier: in the base, or before a new pin."""
        self._claims: dict[Results, list[Claim]] = defaultdict(list)
        self._settled: set[tuple[Results, str]] = set()
        for claim in settled:
            self._claims[claim.results].append(claim)
            self._settled.add((claim.results, claim.judge))
        for claim in proposed:
            self._claims[claim.results].append(claim)

    def rival(self, claim: Claim) -> Claim | None:
        """A claim that gives the same results to another judge."""
        claims = [claim, *self._claims[claim.results]]
        own = [other for other in claims if other.judge == claim.judge]
        # A waiver proves no run, so its results can be a baseline but never qualify its judge.
        is_excused = claim.is_waived or (claim.role == "baseline" and any(other.is_waived for other in own))
        if is_excused or any(other.reran for other in own):
            return None
        rivals = (other for other in claims if other not in own)
        if (claim.results, claim.judge) in self._settled:  # a later rerun or waiver does not make it stale
            rivals = (other for other in rivals if not (other.reran or other.is_waived))
        return next(rivals, None)

    def stale(self, project: Project, record: Record) -> Iterator[Finding]:
        for claim in claims_of(project, [record]):
            if rival := self.rival(claim):
                cause = f"{quote(rival.record)} has the same file as its {rival.role}, under {quote(rival.judge)}"
                yield stale_results(
                    record, claim.role, cause, is_unsure=rival.record == record.name and rival.role != claim.role
                )
                return  # the baseline's would only be the same clash, seen from its other side


def stale_results(record: Record, role: Role, cause: str, is_unsure: bool) -> Finding:
    """With `is_unsure`, only the two arms clash, and either could be the wrong one."""
    message = f"The {role}'s results come from a judge with other files or another model: {cause}."
    judge = "edited judge" if role == "candidate" else "base's judge"
    judge = "judge that did not produce them" if is_unsure else judge
    step = "repeat this command" if record.is_draft else command("evalgate", "pin", record.name)
    fix = f"Run the {judge} again, then {step}. If a new run really gave the same results, add `--reran`."
    return finding("stale-results", message, fix, record.origin.at(role, "fingerprint"))

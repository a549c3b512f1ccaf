"""Which judge each stored comparison says produced which results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Site
from evalgate.evidence.sources import pinned_blob
from evalgate.model.comparison import Arm, Role
from evalgate.model.findings import Finding, finding
from evalgate.model.project import Record
from evalgate.model.text import command, quote
from evalgate.tables.cells import header_key

# A blob, and the columns that hold the answer: one spreadsheet can hold several judges.
Results = tuple[str, frozenset[str]]
_ANSWER_COLUMNS = ("verdict", "label", "score")


@dataclass(frozen=True)
class Claim:
    results: Results
    judge: str
    record: str
    role: Role
    # On the record as a rerun, or under a waiver.
    is_vouched: bool


def results_of(site: Site, record: Record, arm: Arm) -> Results | None:
    blob = pinned_blob(site.folder, arm.path, arm) if arm.path else None
    task = site.project.settings.tasks.get(record.comparison.task)
    names = (getattr(arm.columns, key) or (task and getattr(task.columns, key)) for key in _ANSWER_COLUMNS)
    return (
        (blob, frozenset(header_key(name) for name in names if name) - set(_ANSWER_COLUMNS)) if blob else None
    )


def claims_of(site: Site, records: Iterable[Record] | None = None) -> Iterator[Claim]:
    for record in site.project.records.values() if records is None else records:
        for role, arm in record.comparison.arms.items():
            if arm.fingerprint and (results := results_of(site, record, arm)):
                is_vouched = arm.reran or record.comparison.waiver is not None
                yield Claim(results, run_part(arm.fingerprint), record.name, role, is_vouched)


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
        if any(other.is_vouched for other in claims if other.judge == claim.judge):
            return None
        # A later rerun does not make the first record stale.
        is_settled = (claim.results, claim.judge) in self._settled
        return next((c for c in claims if c.judge != claim.judge and not (is_settled and c.is_vouched)), None)

    def stale(self, site: Site, record: Record) -> Iterator[Finding]:
        for claim in claims_of(site, [record]):
            if rival := self.rival(claim):
                message = (
                    f"The {claim.role}'s results come from a judge with other files or another model: "
                    f"{quote(rival.record)} has the same file as its {rival.role}, under {quote(rival.judge)}."
                )
                judge = "edited judge" if claim.role == "candidate" else "base's judge"
                fix = (
                    f"Run the {judge} again, then {command('evalgate', 'pin', record.name)}. "
                    "If a new run really gave an identical file, add `--reran`."
                )
                yield finding("stale-results", message, fix, record.origin.at(claim.role, "fingerprint"))

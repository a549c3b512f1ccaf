"""Checks that results are about the cases, and from the judge, that they claim."""

import numpy as np

from evalgate.config.fingerprint import run_part
from evalgate.evidence.cases import Cases
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.vocabulary import UNKNOWN
from evalgate.model.task import IDENTITIES
from evalgate.model.text import quote
from evalgate.stats.arrays import Indexes, Mask
from evalgate.tables.digests import Digests


class Identities:
    """What is known of each case's texts: from the cases file, then from each arm in turn."""

    def __init__(self, cases: Cases, binds_only_input: bool, is_demanded: bool) -> None:
        self._cases, self._is_demanded = cases, is_demanded
        self._names = ("input",) if binds_only_input else IDENTITIES
        self.known = {name: digests for name, digests in cases.identity.items() if name in self._names}
        self.compared: set[str] = set()

    def check(self, table: MappedTable, used: Mask, case_of_used: Indexes) -> None:
        rows = np.flatnonzero(used)
        judged = "output" if "output" in self._names and "output" in self._cases.identity else "input"
        verified = np.zeros(len(rows), bool)
        for name in self._names:
            if (column := table.identity(name, used)) is None:
                continue
            claimed, known = column.take(rows), self.known.get(name)
            if name == judged and name in self._cases.identity:
                verified = claimed.is_known & self._cases.identity[name].is_known[case_of_used]
            if known and (claimed.is_known & known.is_known[case_of_used]).any():
                self.compared.add(name)
            if not known or not known.is_known.all():
                by_case = _by_case(claimed, case_of_used, len(self._cases))
                known = self.known[name] = known.filled_from(by_case) if known else by_case
            problem = f"another `{name}` than the same case has elsewhere"
            fix = "Run the judge again on the stored cases. Texts must be equal to the last space."
            table.flag("identity-mismatch", rows[claimed.differs_from(known.take(case_of_used))], problem, fix)
        if self._is_demanded:
            problem = f"no `{judged}` to compare with the case's, which `verify_identity` demands"
            fix = f"Give both the cases and the results `{judged}` or `{judged}_sha256`."
            table.flag("identity-mismatch", rows[~verified], problem, fix)


def _by_case(claimed: Digests, case: Indexes, cases: int) -> Digests:
    exact, with_lf = np.zeros(cases, np.uint64), np.zeros(cases, np.uint64)
    known = claimed.is_known
    exact[case[known]], with_lf[case[known]] = claimed.exact[known], claimed.with_lf[known]
    return Digests(exact, with_lf)


def check_carried_references(
    table: MappedTable, cases: Cases, is_score: bool, used: Mask, case_of_used: Indexes
) -> None:
    if cases.references is None or "reference" not in table.names:
        return
    if is_score:
        numbers = table.raw.numbers("reference")
        assert numbers is not None
        carried = np.where(numbers.unreadable, -np.inf, numbers.values)[used]
    else:
        words = table.words("reference")
        assert words is not None
        carried = words.take(used).mapped(cases.vocabulary.reference)
        carried[carried == UNKNOWN] = -np.inf
    if not np.isfinite(carried).any():  # some tools keep a model answer under this name
        return
    differs = np.abs(carried - cases.references[case_of_used]) > 1e-6
    fix = "If the labels were corrected on purpose, remove the `reference` column from the results."
    table.flag("identity-mismatch", np.flatnonzero(used)[differs], "another `reference` than the case has", fix)


def check_fingerprints(table: MappedTable, claimed: str | None, used: Mask) -> None:
    words = table.words("fingerprint")
    if words is None or not (filled := used & ~words.is_blank).any():
        return
    expected = run_part(claimed or words.take(filled).distinct()[0])
    differs = words.mapped(lambda text: run_part(text) != expected) > 0
    fix = "These rows come from another judge. Run the judge again, and pin the new results."
    table.flag("fingerprint-mismatch", differs & filled, f"another fingerprint than {quote(expected)}", fix, words.text)

"""Checks that results are about the cases, and from the judge, that they claim."""

import numpy as np

from evalgate.config.fingerprint import run_part
from evalgate.evidence.cases import Cases
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.vocabulary import UNKNOWN
from evalgate.model.findings import Place, finding
from evalgate.model.task import IDENTITIES
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.stats.association import cohen_kappa, rank_correlation
from evalgate.tables.cells import header_key
from evalgate.tables.digests import Digests

_FEWEST_DIFFERING = 10
_NEAR_CHANCE = 0.2


class Identities:
    """What is known of each case's texts: from the cases file, then from each arm in turn."""

    def __init__(self, tables: TableCache, cases: Cases, binds_only_input: bool, is_demanded: bool) -> None:
        self._tables, self._cases, self._is_demanded = tables, cases, is_demanded
        self._names = ("input",) if binds_only_input else IDENTITIES
        self.known = {name: digests for name, digests in cases.identity.items() if name in self._names}
        self.compared: set[str] = set()

    @property
    def compared_names(self) -> list[str]:
        standard = [name for name in IDENTITIES if name in self.compared]
        return standard + sorted(self.compared.difference(standard))

    def check(self, table: MappedTable, used: Mask, case_of_used: Indexes) -> bool:
        """Whether any text of these results was compared with the cases' own."""
        rows = np.flatnonzero(used)
        is_compared = self._check_shared_texts(table, rows, case_of_used)
        judged = "output" if "output" in self._names and "output" in self._cases.identity else "input"
        verified = np.zeros(len(rows), bool)
        for name in self._names:
            if (column := table.identity(name, used)) is None:
                continue
            claimed, known = column.take(rows), self.known.get(name)
            is_compared |= name in self._cases.identity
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
        return is_compared

    def _check_shared_texts(self, table: MappedTable, rows: Indexes, case_of_row: Indexes) -> bool:
        """Texts that the task does not name, and that both files have under one usual name."""
        is_compared = False
        for key, name in table.names.items():
            if not key.startswith("text:"):
                continue
            claimed, known = table.raw.digests(name, "text_digests"), self._text_of_cases(name)
            if claimed is None or known is None:
                continue
            claimed, known = claimed.take(rows), known.take(case_of_row)
            if (claimed.is_known & known.is_known).any():
                is_compared = True
                self.compared.add(header_key(name))
            fix = (
                "Run the judge again on the stored cases. If this column is the judge's own text, "
                f"rename it, or name it with {quote(f'columns: {{reason: {name}}}')}."
            )
            table.flag(
                "identity-mismatch", rows[claimed.differs_from(known)], f"another {quote(name)} than the case has", fix
            )
        return is_compared

    def _text_of_cases(self, name: str) -> Digests | None:
        table = self._cases.table
        digests = self._tables.table(table.raw.source, [(name, "text_digests")]).digests(name, "text_digests")
        return digests and digests.take(table.file_rows(self._cases.rows))


def _by_case(claimed: Digests, case: Indexes, cases: int) -> Digests:
    exact, with_lf = np.zeros(cases, np.uint64), np.zeros(cases, np.uint64)
    known = claimed.is_known
    exact[case[known]], with_lf[case[known]] = claimed.exact[known], claimed.with_lf[known]
    return Digests(exact, with_lf)


def _carried_labels(table: MappedTable, cases: Cases, used: Mask) -> Floats | None:
    """The labels that the results repeat, NaN where they have none."""
    if cases.references is None or "reference" not in table.names:
        return None
    if table.layout["reference"].column_type == "numbers":
        numbers = table.raw.numbers(table.names["reference"])
        return numbers.values[used] if numbers else None
    words = table.words("reference")
    assert words is not None
    codes = words.take(used).mapped(cases.vocabulary.reference)
    return np.where(codes == UNKNOWN, np.nan, codes)  # some tools keep a model answer under this name


def check_pairing(table: MappedTable, cases: Cases, used: Mask, case_of_used: Indexes) -> None:
    """For results that share no text with the cases. The labels that they carry are then the only witness."""
    carried = _carried_labels(table, cases, used)
    by_position = table.is_numbered and table.raw.source.key != cases.table.raw.source.key
    if carried is None or cases.references is None or np.isnan(carried).all():
        if by_position:
            message = f"Nothing shows that the rows of {quote(table.file)} are in the order of the cases."
            fix = "Give both files an `id` column, or the text that was judged."
            table.findings.append(finding("identity-mismatch", message, fix, Place(table.file)))
        return
    references = cases.references[case_of_used]
    differing = np.flatnonzero(used)[np.abs(carried - references) > 1e-6]
    if by_position:
        problem = "another label than the case in the same position"
        table.flag("identity-mismatch", differing, problem, "If rows moved or were relabelled, give both files ids.")
        return
    # Labels get corrected. But when they agree no better than chance, the ids belong to other cases.
    is_score = table.layout["reference"].column_type == "numbers"
    agreement = rank_correlation(carried, references) if is_score else cohen_kappa(carried, references)
    if len(differing) >= _FEWEST_DIFFERING and agreement is not None and agreement < _NEAR_CHANCE:
        problem = "another `reference` than the case has, which is too many for corrected labels"
        fix = "Check that both files give each case the same id. If so, remove the `reference` column from the results."
        table.flag("identity-mismatch", differing, problem, fix)


def check_fingerprints(table: MappedTable, claimed: str | None, used: Mask) -> None:
    words = table.words("fingerprint")
    if words is None or not (filled := used & ~words.is_blank).any():
        return
    expected = run_part(claimed or words.take(filled).distinct()[0])
    differs = words.mapped(lambda text: run_part(text) != expected) > 0
    fix = "These rows come from another judge. Run the judge again, and pin the new results."
    table.flag("fingerprint-mismatch", differs & filled, f"another fingerprint than {quote(expected)}", fix, words.text)

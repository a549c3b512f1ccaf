"""What each row of results says: an outcome, a score, or that the judge broke."""

import numpy as np

from evalgate.evidence.cases import Cases
from evalgate.evidence.layout import reference_names
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.runs import apply_thresholds
from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.config import Terms
from evalgate.model.findings import InvalidInputError, Place, invalid
from evalgate.model.task import Thresholds
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.cells import header_key, word_key

_NO_ERROR = frozenset({"", "none", "null", "nan", "na", "<na>", "false", "0", "{}", "[]"})


def names_error(cell: str) -> bool:
    """Whether a cell of the `error` column says that the judge broke."""
    return word_key(cell) not in _NO_ERROR


def is_cases_file(table: MappedTable, cases: Cases) -> bool:
    return table.file == cases.table.file or table.raw.source.key == cases.table.raw.source.key


def outcome_key(table: MappedTable, cases: Cases, terms: Terms, by_score: bool, at: Place) -> str:
    """The column that holds this arm's answer."""
    references = set(map(header_key, reference_names(terms)))
    key = "score" if by_score or terms.task.kind == "score" else terms.task.kind
    if key == "label" and "verdict" in table.names and not table.layout["label"].demanded_at:
        label = header_key(table.names.get("label", ""))
        if label in references and header_key(table.names["verdict"]) == "verdict" and not is_cases_file(table, cases):
            message = f"In {quote(table.file)}, {quote(label)} could be the judge's answer or a copy of the reference."
            raise invalid("reference-as-outcome", message, "Name the answer with `columns: {label: NAME}`.", at)
        key = "verdict" if not label or label in references else key
    if key not in table.names:
        fix = f"Name the judge's answer with `columns: {{{key}: NAME}}`, on the task or on this arm."
        if key == "verdict" and "score" in table.names:
            fix = "To turn its scores into verdicts, add `thresholds: {fail_below: X, pass_from: Y}` to the judge."
        raise InvalidInputError(table.missing(key, fix, at))
    name = header_key(table.names[key])
    if name == "reference" or (name in references and is_cases_file(table, cases)):
        message = f"This arm reads the reference column {quote(table.names[key])} as the judge's answer."
        raise invalid("reference-as-outcome", message, f"Name the judge's column with `columns: {{{key}: NAME}}`.", at)
    return key


def read_outcomes(
    table: MappedTable, key: str, terms: Terms, vocabulary: Vocabulary, thresholds: Thresholds | None, used: Mask
) -> tuple[Floats | None, Floats | None]:
    """Outcomes and scores by row, NaN where the judge broke."""
    error = table.words("error")
    broke = error.mapped(names_error) > 0 if error else np.zeros(len(used), bool)
    scale, scores = terms.task.scale, None
    if key == "score" or (scale and terms.task.kind == "verdict"):
        scores = table.numbers("score", used & ~broke)
    if scores is not None:
        broke |= (scores < scale[0]) | (scores > scale[1]) if scale else np.isinf(scores)
        scores = np.where(broke, np.nan, scores)
    if key == "score":
        scores = np.full(len(used), np.nan) if scores is None else scores
        return apply_thresholds(scores, thresholds) if thresholds else None, scores
    outcomes = read_words(table, key, vocabulary, used & ~broke)
    outcomes[broke] = np.nan
    return outcomes, None if scores is None else np.where(np.isnan(outcomes), np.nan, scores)


def read_words(table: MappedTable, key: str, vocabulary: Vocabulary, among: Mask) -> Floats:
    words = table.words(key)
    assert words is not None
    codes = words.mapped(vocabulary.outcome)
    problem = f"a word in {quote(table.names[key])} that is not known"
    table.flag("unreadable-value", (codes == UNKNOWN) & among, problem, vocabulary.remedy(False), words.text)
    return codes

"""What each row of results says: an outcome, a score, or that the judge broke."""

import numpy as np

from evalgate.evidence.cases import Cases
from evalgate.evidence.layout import reference_names
from evalgate.evidence.lexicon import UNKNOWN, Lexicon
from evalgate.evidence.runs import apply_thresholds
from evalgate.evidence.sheet import Sheet
from evalgate.model.findings import InvalidInputError, Place, invalid
from evalgate.model.project import Terms
from evalgate.model.task import Thresholds
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.cells import header_key, word_key

_NO_ERROR = frozenset({"", "none", "null", "nan", "false", "0", "{}", "[]"})


def is_cases_file(sheet: Sheet, cases: Cases) -> bool:
    return sheet.file == cases.sheet.file or sheet.table.source.key == cases.sheet.table.source.key


def outcome_key(sheet: Sheet, cases: Cases, terms: Terms, by_score: bool, at: Place) -> str:
    """The column that holds this arm's answer."""
    references = set(map(header_key, reference_names(terms)))
    key = "score" if by_score or terms.task.kind == "score" else terms.task.kind
    if key == "label" and "verdict" in sheet.names and not sheet.layout["label"].demanded_at:
        label = header_key(sheet.names.get("label", ""))
        if label in references and header_key(sheet.names["verdict"]) == "verdict" and not is_cases_file(sheet, cases):
            message = f"In {quote(sheet.file)}, {quote(label)} could be the judge's answer or a copy of the reference."
            raise invalid("reference-as-outcome", message, "Name the answer with `columns: {label: NAME}`.", at)
        key = "verdict" if not label or label in references else key
    if key not in sheet.names:
        fix = f"Name the judge's answer with `columns: {{{key}: NAME}}`, on the task or on this arm."
        if key == "verdict" and "score" in sheet.names:
            fix = "To turn its scores into verdicts, add `thresholds: {fail_below: X, pass_from: Y}` to the judge."
        raise InvalidInputError(sheet.missing(key, fix, at))
    name = header_key(sheet.names[key])
    if name == "reference" or (name in references and is_cases_file(sheet, cases)):
        message = f"This arm reads the reference column {quote(sheet.names[key])} as the judge's answer."
        raise invalid("reference-as-outcome", message, f"Name the judge's column with `columns: {{{key}: NAME}}`.", at)
    return key


def read_outcomes(
    sheet: Sheet, key: str, terms: Terms, lexicon: Lexicon, thresholds: Thresholds | None, used: Mask
) -> tuple[Floats | None, Floats | None]:
    """Outcomes and scores by row, NaN where the judge broke."""
    error = sheet.words("error")
    broke = error.mapped(lambda text: word_key(text) not in _NO_ERROR) > 0 if error else np.zeros(len(used), bool)
    scale, scores = terms.task.scale, None
    if key == "score" or (scale and terms.task.kind == "verdict"):
        scores = sheet.numbers("score", used & ~broke)
    if scores is not None:
        broke |= (scores < scale[0]) | (scores > scale[1]) if scale else np.isinf(scores)
        scores = np.where(broke, np.nan, scores)
    if key == "score":
        scores = np.full(len(used), np.nan) if scores is None else scores
        return apply_thresholds(scores, thresholds) if thresholds else None, scores
    outcomes = read_words(sheet, key, lexicon, used & ~broke)
    outcomes[broke] = np.nan
    return outcomes, None if scores is None else np.where(np.isnan(outcomes), np.nan, scores)


def read_words(sheet: Sheet, key: str, lexicon: Lexicon, among: Mask) -> Floats:
    words = sheet.words(key)
    assert words is not None
    codes = words.mapped(lexicon.outcome)
    problem = f"a word in {quote(sheet.names[key])} that is not known"
    sheet.flag("unreadable-value", (codes == UNKNOWN) & among, problem, lexicon.remedy(False), words.text)
    return codes

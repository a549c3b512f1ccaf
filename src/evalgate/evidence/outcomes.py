"""What each row of results says: an outcome, a score, or that the judge broke."""

import numpy as np

from evalgate.evidence.failures import find_broken, flag_placeholders
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.runs import apply_thresholds
from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.config import Terms
from evalgate.model.task import Thresholds
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Mask


def read_outcomes(
    table: MappedTable, key: str, terms: Terms, vocabulary: Vocabulary, thresholds: Thresholds | None, used: Mask
) -> tuple[Floats | None, Floats | None]:
    """Outcomes and scores by row, NaN where the judge broke."""
    broke = find_broken(table, used)
    scale, scores = terms.task.scale, None
    if key == "score" or (scale and terms.task.kind == "verdict"):
        scores = table.numbers("score", used & ~broke)
    if scores is not None:
        broke |= (scores < scale[0]) | (scores > scale[1]) if scale else np.isinf(scores)
        scores = np.where(broke, np.nan, scores)
        if scale is None:
            flag_placeholders(table, scores, used)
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

"""What a single cell means."""

import json
import re
from functools import lru_cache
from unicodedata import normalize

EMPTY = frozenset({"", "None", "NONE", "null", "Null", "NULL", "nan", "NaN", "NAN", "<NA>"})
# R writes `NA` for an empty cell. As the name of a case or a slice it may be North America, and stays text.
BLANKS = EMPTY | {"NA"}
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NEGATIVE = re.compile(r"-[0-9]+([.,][0-9]+)?")
_WHOLE = re.compile(r"-?\d+(?=\.0+$)")


def as_text(cell: object) -> str:
    """A cell as text, so that JSON `7` and CSV `7` are the same."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bool | dict | list):
        return json.dumps(cell, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return str(cell)


@lru_cache(4096)
def header_key(name: str) -> str:
    """Column names ignore case and surrounding space, and `Case ID` is `case_id`."""
    return "_".join(normalize("NFC", name.casefold()).split())


def word_key(word: str) -> str:
    """Outcome words and slice values ignore case and surrounding space, and `1.0` is `1`."""
    word = normalize("NFC", word.strip().casefold())
    whole = _WHOLE.match(word)
    return whole[0] if whole else word


def guard_formula(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE.fullmatch(cell):
        return "'" + cell
    return cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

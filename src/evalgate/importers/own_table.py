"""A team's own table, cut down to what may enter Git: ids, labels, numbers, and hashes in place of texts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from evalgate.evidence import names
from evalgate.importers.choosing import digest
from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source
from evalgate.model.task import IDENTITIES
from evalgate.model.text import listing, quote, suggestion
from evalgate.tables.cells import BLANKS, as_text, header_key, word_key
from evalgate.tables.rows import read_rows

HEADER_WORDS = ("id", "case_id", "reference", "label", "human_label", "verdict", "score", "input", "output")
# An id, a number, a date, a model's name or a digest. A sentence and an e-mail address are not.
_TOKEN = re.compile(r"[\w.,:/+#>=()\[\]{}-]{1,100}", re.ASCII)
_REASON = re.compile(r"(.+_)?(reason|reasoning|explanation|rationale|justification|critique|notes?|comments?)")
_DEEPEST = 6
_LONGEST_LABEL = 60
_MOST_LABELS = 50


class OwnTable(Struct, frozen=True):
    columns: list[str]
    rows: list[dict[str, Any]]
    # The columns in which text was hashed or left out.
    texts: list[str]


def without_texts(
    source: Source, keep: Collection[str] = (), where: Mapping[str, str] | None = None, expected: Collection[str] = ()
) -> OwnTable:
    """`keep` names columns to copy as they are, and `where` the value that a row must have to be taken."""
    read = read_rows(source, [*HEADER_WORDS, *keep, *(where or ()), *expected])
    try:
        rows = [dict(_flattened(row)) for row in read]
    except RecursionError:
        raise invalid(
            "unreadable-table", "A row is nested too deeply.", "Export it again.", Place(source.name)
        ) from None
    if not rows:
        raise invalid("unreadable-table", "The table has no rows.", "Export it again.", Place(source.name))
    present = list(dict.fromkeys(name for row in rows for name in row))
    kept = {_spelling(name, present, "--keep") for name in keep}
    for name, value in (where or {}).items():
        rows = _having(rows, _spelling(name, present, "--where"), value)
    columns: dict[str, list[str]] = {}
    texts = []
    for name in present:
        cells = [row.get(name, "") for row in rows]
        reduced = {name: cells} if name in kept else _reduced(name, cells)
        if reduced != {name: cells} and any(cell not in BLANKS for cell in cells):
            texts.append(name)
        columns |= reduced
    by_row = zip(*columns.values(), strict=True)
    return OwnTable(list(columns), [dict(zip(columns, cells, strict=True)) for cells in by_row], texts)


def _flattened(holder: Mapping[Any, Any], path: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    """Nested JSON under dotted names, which `columns` finds as it did before."""
    for key, value in holder.items():
        name = f"{path}{key}"
        if depth == _DEEPEST or not (isinstance(value, dict | list) and value) or _stays_whole(name):
            yield name, as_text(value)
        else:
            yield from _flattened(value if isinstance(value, dict) else dict(enumerate(value)), f"{name}.", depth + 1)


@lru_cache(4096)
def _stays_whole(name: str) -> bool:
    return _is_judged_text(name) or names.is_failure_flag(name)


def _spelling(name: str, present: list[str], flag: str) -> str:
    for own in present:
        if header_key(own) == header_key(name):
            return own
    raise invalid("usage", f"The table has no column {quote(name)}, given as `{flag}`.", suggestion(name, present))


def _having(rows: list[dict[str, str]], column: str, value: str) -> list[dict[str, str]]:
    if chosen := [row for row in rows if word_key(row.get(column, "")) == word_key(value)]:
        return chosen
    found = listing(sorted({row.get(column, "") for row in rows}), last="or")
    raise invalid("usage", f"No row has {quote(value)} in {quote(column)}.", f"Choose {found}.")


def _is_judged_text(name: str) -> bool:
    return header_key(name) in IDENTITIES or names.says_text(name)


def _reduced(name: str, cells: list[str]) -> dict[str, list[str]]:
    """The column that takes this one's place, if any."""
    last_part = name.rpartition(".")[2]
    if _REASON.fullmatch(names.plain_name(last_part)) and not names.is_failure_flag(last_part):
        return {}
    counts = Counter(cell.strip() for cell in cells if cell.strip() not in BLANKS)
    short = [text for text in counts if len(text) <= _LONGEST_LABEL]
    # Labels may have spaces and accents. What marks them is that they are few, and recur.
    are_labels = len(short) <= min(_MOST_LABELS, counts.total() / 2)
    # `answer` and `output` can hold the judge's verdict too.
    are_verdicts = are_labels and len(counts) <= 5 and all(map(_TOKEN.fullmatch, counts))
    if _is_judged_text(last_part) and not are_verdicts:
        return {f"{name}_sha256": ["" if cell in BLANKS else digest(cell) for cell in cells]}
    is_error = names.is_failure_flag(last_part)
    plain = {text for text in counts if _TOKEN.fullmatch(text)}
    if are_labels and not is_error:
        plain.update(text for text in short if counts[text] > 1 and "@" not in text)
    stand_ins = {text: "error" if is_error else digest(text) for text in counts.keys() - plain}
    return {name: [stand_ins.get(cell.strip(), cell) for cell in cells]}

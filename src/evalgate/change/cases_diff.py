"""How two versions of a task's cases differ, in the columns that it uses. It names no case."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from evalgate.evidence.cases import Cases
from evalgate.model.text import plural, quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import BLANKS, word_key
from evalgate.tables.words import Words

_LISTED_RELABELLINGS = 6


class CasesDiff(Struct, frozen=True):
    # Further cases and labels, which take nothing away.
    additions: list[str]
    alterations: list[str]


def diff_cases(old: Cases, new: Cases, is_score: bool) -> CasesDiff:
    now = new.ids.rows_of(old.ids)
    kept = now >= 0
    before, after = np.flatnonzero(kept), now[kept]
    was = np.full(len(before), np.nan) if old.references is None else old.references[before]
    became = np.full(len(after), np.nan) if new.references is None else new.references[after]
    additions = {"added": len(new) - len(after), "newly labelled": int((np.isnan(was) & ~np.isnan(became)).sum())}
    alterations = {"removed": len(old) - len(before)} | dict(_relabellings(was, became, old, new, is_score))
    old_groups, new_groups = (cases.groups.keys if cases.groups else 0 * cases.rows for cases in (old, new))
    alterations["regrouped"] = int(np.count_nonzero(old_groups[before] != new_groups[after]))
    for key in dict.fromkeys(["partition", *(key for key in old.table.names if key.startswith("slice:"))]):
        words = (
            "moved to another partition" if key == "partition" else f"given another {quote(key.removeprefix('slice:'))}"
        )
        alterations[words] = _differing(old.words(key), new.words(key), before, after)
    for name, digests in old.identity.items():
        earlier, later = (digests.take(before), new.identity[name].take(after) if name in new.identity else None)
        differs = earlier.differs_from(later) | (earlier.is_known & ~later.is_known) if later else earlier.is_known
        alterations[f"given another `{name}`"] = int(differs.sum())
    return CasesDiff(_told(additions), _told(alterations))


def _told(counts: dict[str, int]) -> list[str]:
    return [f"{plural(count, 'case')} {words}" for words, count in counts.items() if count]


def _relabellings(was: Floats, became: Floats, old: Cases, new: Cases, is_score: bool) -> Iterator[tuple[str, int]]:
    labelled = ~np.isnan(was)
    if is_score:
        yield "given another reference score", int((labelled & ~(np.abs(was - became) <= 1e-9)).sum())
        return
    # The same label can have another code once the set of labels differs.
    names = [*new.vocabulary.names, "unresolved"]
    pairs = was[labelled] * len(names) + np.nan_to_num(became[labelled], nan=len(names) - 1)
    moves: Counter[str] = Counter()
    for pair, count in zip(*np.unique(pairs.astype(np.int64), return_counts=True), strict=True):
        first, second = old.vocabulary.names[pair // len(names)], names[pair % len(names)]
        if first != second:
            shown = [name if name in ("pass", "fail", "unresolved") else quote(name) for name in (first, second)]
            moves[
                f"relabelled {shown[0]} → {shown[1]}" if len(moves) < _LISTED_RELABELLINGS else "relabelled otherwise"
            ] += int(count)
    yield from moves.items()


def _differing(old: Words | None, new: Words | None, before: Indexes, after: Indexes) -> int:
    codes = {"": 0}

    def coded(words: Words | None, rows: Indexes) -> Floats:
        if words is None:
            return np.zeros(len(rows))
        return words.take(rows).mapped(
            lambda text: 0 if text in BLANKS else codes.setdefault(word_key(text), len(codes))
        )

    differs: Mask = coded(old, before) != coded(new, after)
    return int(differs.sum())

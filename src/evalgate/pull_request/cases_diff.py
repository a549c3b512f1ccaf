"""How two versions of a task's cases differ, in the columns that it uses."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from evalgate.evidence.cases import Cases
from evalgate.model.text import plural, quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import EMPTY, word_key
from evalgate.tables.words import Words

_LISTED_RELABELLINGS = 6


class CaseEdit(Struct, frozen=True):
    """Some cases that had the same thing done to them."""

    done: str
    # Positions among the old cases or, for added ones, the new.
    rows: Indexes

    @property
    def words(self) -> str:
        return f"{plural(len(self.rows), 'case')} {self.done}"


class CasesDiff(Struct, frozen=True):
    # Further cases and labels, which take nothing away.
    additions: list[CaseEdit]
    alterations: list[CaseEdit]
    # Whether a judge has yet to see some of the cases as they are now.
    needs_new_run: bool

    @property
    def words(self) -> list[str]:
        return [edit.words for edit in self.alterations + self.additions]


def diff_cases(old: Cases, new: Cases, is_score: bool) -> CasesDiff:
    position = new.ids.rows_of(old.ids)
    before = np.flatnonzero(position >= 0)
    after = position[before]
    was, became = _references(old)[before], _references(new)[after]

    added = CaseEdit("added", np.flatnonzero(old.ids.rows_of(new.ids) < 0))
    additions = [added, CaseEdit("newly labelled", before[np.isnan(was) & ~np.isnan(became)])]

    altered = dict(_relabellings(was, became, old, new, is_score))
    altered["regrouped"] = _groups(old)[before] != _groups(new)[after]
    altered["moved to another partition"] = _differing(old.words("partition"), new.words("partition"), before, after)
    for key in old.table.names:
        if key.startswith("slice:"):
            done = f"given another {quote(key.removeprefix('slice:'))}"
            altered[done] = _differing(old.words(key), new.words(key), before, after)
    rewritten = {f"given another {quote(name)}": members for name, members in _rewritten(old, new, before, after)}

    alterations = [CaseEdit("removed", np.flatnonzero(position < 0))]
    alterations += [CaseEdit(done, before[members]) for done, members in (altered | rewritten).items()]
    return CasesDiff(
        additions=[edit for edit in additions if len(edit.rows)],
        alterations=[edit for edit in alterations if len(edit.rows)],
        needs_new_run=len(added.rows) > 0 or any(members.any() for members in rewritten.values()),
    )


def _references(cases: Cases) -> Floats:
    return np.full(len(cases), np.nan) if cases.references is None else cases.references


def _groups(cases: Cases) -> Indexes:
    return cases.groups.keys if cases.groups else np.zeros(len(cases), np.uint64)


def _rewritten(old: Cases, new: Cases, before: Indexes, after: Indexes) -> Iterator[tuple[str, Mask]]:
    new_texts = new.table.judged_texts()
    for name, texts in old.table.judged_texts().items():
        earlier = texts.take(old.rows[before])
        if name in new_texts:
            later = new_texts[name].take(new.rows[after])
            yield name, earlier.differs_from(later) | (earlier.is_known & ~later.is_known)
        elif name in old.identity or f"field:{name}" in new.table.layout:  # and not a field that the judge has dropped
            yield name, earlier.is_known


def _relabellings(was: Floats, became: Floats, old: Cases, new: Cases, is_score: bool) -> Iterator[tuple[str, Mask]]:
    labelled = ~np.isnan(was)
    if is_score:
        yield "given another reference score", labelled & ~(np.abs(was - became) <= 1e-9)
        return
    # The same label can have another code once the set of labels differs.
    new_names = [*new.vocabulary.names, "unresolved"]
    moves = np.where(labelled, was * len(new_names) + np.nan_to_num(became, nan=len(new_names) - 1), -1)
    listed, unlisted = 0, []
    for move in np.unique(moves[labelled]).astype(int).tolist():
        first, second = old.vocabulary.names[move // len(new_names)], new_names[move % len(new_names)]
        if first == second:
            continue
        if listed < _LISTED_RELABELLINGS:
            listed += 1
            yield f"relabelled {_label(first)} → {_label(second)}", moves == move
        else:
            unlisted.append(move)
    yield "relabelled otherwise", np.isin(moves, unlisted)


def _label(name: str) -> str:
    return name if name in ("pass", "fail", "unresolved") else quote(name)


def _differing(old: Words | None, new: Words | None, before: Indexes, after: Indexes) -> Mask:
    codes = {"": 0}

    def coded(words: Words | None, rows: Indexes) -> Floats:
        if words is None:
            return np.zeros(len(rows))
        return words.take(rows).mapped(
            lambda text: 0 if text in EMPTY else codes.setdefault(word_key(text), len(codes))
        )

    differs: Mask = coded(old, before) != coded(new, after)
    return differs

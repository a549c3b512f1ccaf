"""The cases that a requirement covers."""

import numpy as np
from msgspec import Struct

from evalgate.evidence.cohort import Population
from evalgate.model import limits
from evalgate.model.findings import InvalidInputError, Place, invalid
from evalgate.model.requirement import Requirement, Where
from evalgate.model.text import quote
from evalgate.stats.arrays import Indexes, Mask
from evalgate.tables.cells import word_key
from evalgate.tables.words import Words


class CaseSlice(Struct, frozen=True):
    """`where` names one slice in full, with the value of an `each` column."""

    where: Where
    rows: Indexes


def too_many_slices(at: Place) -> InvalidInputError:
    fix = "Slice by a column with fewer values, or name the ones that matter with `where`."
    return invalid("limit-exceeded", f"The policy makes more than {limits.SLICES:,} slices.", fix, at)


def matching(words: Words, values: tuple[str, ...]) -> Mask:
    wanted = set(map(word_key, values))
    return (words.mapped(lambda text: word_key(text) in wanted) > 0) & ~words.is_empty


class Slicer:
    def __init__(self, population: Population) -> None:
        self._population = population
        self._slices: dict[tuple[Where, str | None], dict[str, CaseSlice]] = {}

    def _column(self, name: str, at: Place) -> Words:
        if name not in self._population.columns:
            fix = "Add the column to the cases, or correct the slice."
            raise invalid("unmeasurable", f"The cases have no column {quote(name)} to slice by.", fix, at)
        return self._population.columns[name]

    def slices(self, requirement: Requirement) -> dict[str, CaseSlice]:
        """By the folded value of the `each` column; without one, a single slice under the empty key.

        With criteria, each of those is split further: no requirement is ever met by an average over criteria.
        """
        where, each = requirement.where, requirement.each
        if (where, each) not in self._slices:
            inside = np.ones(len(self._population), bool)
            for name, values in where:
                inside &= matching(self._column(name, requirement.place), values)
            rows = np.flatnonzero(inside)
            slices = {"": CaseSlice(where, rows)}
            if each and not (each == "criterion" and self._population.criteria):
                slices = self._split(requirement, each, rows)
            self._slices[where, each] = self._by_criterion(slices) if self._population.criteria else slices
        return self._slices[where, each]

    def _by_criterion(self, slices: dict[str, CaseSlice]) -> dict[str, CaseSlice]:
        words = self._population.columns["criterion"]
        split = {}
        for criterion in self._population.criteria:
            is_about = words.codes == words.texts.index(criterion)
            for key, whole in slices.items():
                others = tuple(condition for condition in whole.where if condition[0] != "criterion")
                if len(rows := whole.rows[is_about[whole.rows]]):
                    split[f"{criterion}\n{key}"] = CaseSlice((("criterion", (criterion,)), *others), rows)
        return split

    def _split(self, requirement: Requirement, each: str, rows: Indexes) -> dict[str, CaseSlice]:
        words = self._column(each, requirement.place).take(rows)
        rows, words = rows[~words.is_empty], words.take(~words.is_empty)
        spellings = dict(sorted({word_key(text): text for text in words.distinct()}.items()))
        if len(spellings) > limits.SLICES:
            raise too_many_slices(requirement.place)
        positions = {key: position for position, key in enumerate(spellings)}
        codes = words.mapped(lambda text: positions.get(word_key(text), 0)).astype(np.int16)
        groups = np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
        return {
            key: CaseSlice((*requirement.where, (each, (spelling,))), members)
            for (key, spelling), members in zip(spellings.items(), groups, strict=False)
        }

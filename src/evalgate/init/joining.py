"""Which columns name a case: those that tell the cases apart, and that the results have too."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np
from msgspec import Struct

from evalgate.evidence.layout import ROW_NUMBER
from evalgate.evidence.names import plain_name, says_answer, says_input, says_machine, says_person, says_text
from evalgate.init import names
from evalgate.init.request import Ask, OpenChoice, Request
from evalgate.init.survey import Survey
from evalgate.init.words import plain_outcome
from evalgate.model.findings import Place, invalid
from evalgate.model.text import command, listing, quote
from evalgate.stats.arrays import Indexes, distinct, is_among
from evalgate.tables.cells import word_key

_ODD = np.uint64(0x9E3779B97F4A7C15)
# A few repeats of a plainly named id are mistakes, which the gate then points out.
_MOST_MISTAKES = 0.1
_FRACTION = re.compile(r"-?\d*\.\d*[1-9]\d*(e-\d+)?")
_MOST_PARTS = 12


class RowKey(Struct, frozen=True):
    """What a table's rows are about."""

    id: list[str]
    # Set where a case has a row for each criterion, or for each rater.
    criterion: str | None = None
    rater: str | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.id, *filter(None, [self.criterion, self.rater])]


def keys_of(survey: Survey, columns: Sequence[str]) -> Indexes:
    """A number for each row, equal where all these columns are."""
    if ROW_NUMBER in columns:
        return np.arange(1, len(survey.cells(survey.names[0]).codes) + 1, dtype=np.uint64)
    keys = survey.ids(columns[0]).keys
    for name in columns[1:]:
        keys = keys * _ODD + survey.ids(name).keys
    return keys


def _repeats(survey: Survey, columns: Sequence[str]) -> float:
    keys = keys_of(survey, columns)
    return 1 - len(distinct(keys)) / len(keys)


def has_repeats(survey: Survey, key: RowKey) -> bool:
    return _repeats(survey, key.columns) > 0


def _rank(name: str) -> int:
    """Lower for a likelier name of an id."""
    spellings = (plain_name(name), plain_name(name.rpartition(".")[2]))
    for rank, pattern in enumerate(names.IDS):
        if any(re.fullmatch(pattern, spelling) for spelling in spellings):
            return rank
    return len(names.IDS)


def _is_called_id(name: str) -> bool:
    return _rank(name) < len(names.IDS)


def _is_input(name: str) -> bool:
    name = name.removesuffix("_sha256")
    return plain_name(name) == "input" or says_input(name)


def _is_text(name: str) -> bool:
    return _is_input(name) or says_text(name.removesuffix("_sha256"))


def possible_ids(survey: Survey) -> list[str]:
    """The likelier come first."""
    found = []
    for name, sample in survey.samples.items():
        could_be = survey.is_short(name) and not says_answer(name) and not says_person(name)
        could_be = could_be and sum(bool(_FRACTION.fullmatch(text)) for text in sample) <= len(sample) / 2
        if sample and (could_be or _is_called_id(name) or _is_text(name)):
            found.append(name)
    return sorted(found, key=_rank)


def find_case_key(request: Request, cases: Survey, results: Survey, ask: Ask) -> RowKey:
    if request.id:
        given = [name if name == ROW_NUMBER else cases.named(name, "--id") for name in request.id]
        return _key(cases, given, request) or RowKey(given)
    joining: list[RowKey] = []
    for columns in _tried_as_id(cases, results):
        if len(columns) > 1 and any(_is_trusted(key, cases, results) for key in joining):
            break
        if (key := _key(cases, columns, request)) and _counterpart(results, cases, columns):
            joining.append(key)
    if trusted := [key for key in joining if _is_trusted(key, cases, results)]:
        # Each file may number its rows in its own way. Other ids cannot match by chance.
        named = [key for key in trusted if not cases.is_numeric(key.id[0])]
        return named[0] if named and not _pair_alike(cases, results, trusted[0], named[0]) else trusted[0]
    # In one sheet, only an input names a case. A reply may be made anew.
    texts = [name for name in possible_ids(cases) if _is_text(name) and (cases is not results or _is_input(name))]
    for name in sorted(texts, key=_is_input, reverse=True):
        if (key := _key(cases, [name], request)) and _counterpart(results, cases, [name]):
            return key
    plain = cases.matching("|".join(names.OWN_IDS))
    if plain and not joining:
        return RowKey(plain[:1])
    if cases is results:
        return RowKey([ROW_NUMBER])
    options = [key.id[0] for key in joining] or possible_ids(cases) or cases.names
    text = f"Which column of {quote(cases.source.name)} holds each case's id, which the results have too?"
    flags = (
        f"Name it with `--id COLUMN`, which can be repeated: {listing(options, most=20, last='or')}. "
        "A number serves only if it means the same case in both files."
    )
    chosen = [options[ask(OpenChoice(text, options, flags))]]
    return _key(cases, chosen, request) or RowKey(chosen)


def _tried_as_id(cases: Survey, results: Survey) -> Iterator[list[str]]:
    columns = [name for name in possible_ids(cases) if not _is_text(name)]
    yield from ([name] for name in columns)
    reserved = cases.matching(f"{names.CRITERION}|{names.RATER}|{names.JUDGE}|repeat|attempt|order")
    parts = [name for name in cases.names if name in columns and name not in reserved and results.find(name)]
    parts = [name for name in parts if not _may_be_answers(cases, name)]
    # Counters and kinds, such as a turn or a model. Among measurements, any two would tell the rows apart.
    parts = [name for name in parts if _is_called_id(name) or _repeats(cases, [name]) >= 0.5][:_MOST_PARTS]
    for size in (2, 3):
        for together in combinations(parts, size):
            if cases is not results or any(map(_is_called_id, together)):
                yield list(together)


def _may_be_answers(cases: Survey, name: str) -> bool:
    """Where each question has a good and a bad reply, an answer too tells the rows apart. It must not name them."""
    is_judges = says_machine(name) and not re.fullmatch("model(_name|_id)?", plain_name(name))
    words = set(map(word_key, cases.samples[name]))
    return is_judges or all(plain_outcome(word) or word in ("true", "false", "yes", "no") for word in words)


def _is_trusted(key: RowKey, cases: Survey, results: Survey) -> bool:
    name = key.id[0]
    if len(key.id) > 1:
        return True
    if name in cases.matching(names.ROW_NUMBERS):
        return cases is results
    return _is_called_id(name) or (cases is not results and not cases.is_numeric(name))


def _key(cases: Survey, columns: list[str], request: Request) -> RowKey | None:
    """None unless these columns tell the rows apart, if need be with a criterion and a rater."""
    criterion = _beside_id(cases, "criterion", names.CRITERION, columns, request)
    rater = _beside_id(cases, "rater", names.RATER, columns, request)
    if columns == [ROW_NUMBER]:
        return RowKey(columns)
    _refuse_several_judges(cases, columns)
    keys = [RowKey(columns, *within) for within in product([None, criterion], [None, rater])]
    # Of keys that do equally well, `min` gives the first, which is the simplest.
    key = min(keys, key=lambda each: _repeats(cases, each.columns))
    is_plain_id = len(columns) == 1 and _rank(columns[0]) < len(names.OWN_IDS)
    return key if _repeats(cases, key.columns) <= (_MOST_MISTAKES if is_plain_id else 0) else None


def _beside_id(survey: Survey, key: str, pattern: str, id_columns: list[str], request: Request) -> str | None:
    if key in request.columns:
        return survey.find(request.columns[key]) or survey.find(key)
    return next(iter(survey.matching(pattern, id_columns)), None)


def _counterpart(results: Survey, cases: Survey, columns: list[str]) -> list[str] | None:
    """The results' columns that hold most of these ids."""
    if results is cases:
        return columns
    same = [own for name in columns if (own := results.find(name))]
    options = [same] if len(same) == len(columns) else []
    if len(columns) == 1:
        row_numbers = results.matching(names.ROW_NUMBERS)
        others = [[name] for name in possible_ids(results) if name not in row_numbers]
        options = others + options if plain_name(columns[0]) == "id" else options + others
    known = distinct(keys_of(cases, columns))
    found = [int(is_among(known, keys_of(results, option)).sum()) for option in options]
    return options[found.index(max(found))] if max(found, default=0) > len(known) / 2 else None


def _pair_alike(cases: Survey, results: Survey, first: RowKey, second: RowKey) -> bool:
    if len(first.id) > 1 or len(second.id) > 1 or cases is results:
        return True
    pairings = []
    for key in (first, second):
        (own,) = _counterpart(results, cases, key.id) or key.id
        rows = cases.ids(key.id[0]).rows_of(results.ids(own))
        pairings.append(np.where(rows < 0, 0, cases.ids(first.id[0]).keys[rows]))
    return bool(np.array_equal(pairings[0], pairings[1]))


def find_result_key(request: Request, results: Survey, cases: Survey, key: RowKey) -> RowKey:
    if results is cases or key.id == [ROW_NUMBER]:
        return key
    same = [own for name in key.id if (own := results.find(name))]
    columns = _counterpart(results, cases, key.id)
    # Ids that do not match are for the gate to explain.
    columns = columns or (same if len(same) == len(key.id) else results.matching("|".join(names.OWN_IDS))[:1])
    if not columns:
        message = f"No column of {quote(results.source.name)} holds the ids that the cases have in {listing(key.id)}."
        fix = "Give both files a column of that name, or name one that they share with `--id COLUMN`."
        raise invalid("missing-column", message, fix)
    _refuse_several_judges(results, columns)
    criterion = _beside_id(results, "criterion", names.CRITERION, columns, request)
    is_long = criterion and _repeats(results, [*columns, criterion]) < _repeats(results, columns)
    return RowKey(columns, criterion if is_long else None)


def _refuse_several_judges(survey: Survey, id_columns: list[str]) -> None:
    """Their rows would pass for repeats, or for further cases."""
    if not all(map(_is_called_id, id_columns)):
        return
    for name in survey.matching(names.JUDGE, id_columns):
        if _repeats(survey, id_columns) > _MOST_MISTAKES and not _repeats(survey, [*id_columns, name]):
            judges = survey.words(name)
            where = f"{name}={judges[0]}"
            line = command("evalgate", "import", "table", survey.source.name, "--where", where, "--output", "judge.csv")
            message = f"The table has a row for each of the judges {listing(judges)}, and a task has one judge."
            fix = f"Take one judge's rows with {line}, and give `init` that table."
            raise invalid("usage", message, fix, Place(survey.source.name))

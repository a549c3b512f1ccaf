"""Whether two tables hold one run, however each was sorted, saved, renamed or extended."""

from contextlib import suppress

import numpy as np
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from evalgate.config.fingerprint import run_part
from evalgate.evidence.layout import ANSWER_KEYS, Layout, spelt_out, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError
from evalgate.model.metrics import VERDICTS
from evalgate.model.source import Source
from evalgate.model.task import Task
from evalgate.stats.arrays import Floats, Indexes, Mask, distinct, is_among
from evalgate.tables.cells import BLANKS, header_key, word_key
from evalgate.tables.table import read_table
from evalgate.tables.words import Words

# A column tells two runs apart if it differs on a larger share of their cases.
MOST_DIFFERING = 0.01
# Two honest runs can agree on a few cases. Fewer than this show a copy only if they are most of both runs.
_FEW_CASES = 30
_FIRST_ROWS = 300
_SMALL_BYTES = 32 << 10
_KNOWN_WORDS = np.array([xxh3_64_intdigest(word.encode()) for word in (*VERDICTS, "error")], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class ResultsFile(Struct, frozen=True):
    source: Source
    layout: Layout


class _Cells(Struct, frozen=True):
    """One column: the key of each row's case, and a key of its value that is 0 where the cell is empty."""

    cases: Indexes
    values: Indexes

    def take(self, rows: Mask) -> "_Cells":
        return _Cells(self.cases[rows], self.values[rows])

    @property
    def filled(self) -> "_Cells":
        return self.take(self.values != 0)

    @property
    def pairs(self) -> Indexes:
        return self.cases * _ODD + self.values

    def cases_unlike(self, other: "_Cells") -> Indexes:
        """The cases that both have filled, and to which this column gives a value that the other does not."""
        own, other = self.filled, other.filled
        own = own.take(is_among(own.cases, other.cases))
        return own.cases[~is_among(own.pairs, other.pairs)]


def rows_of_unknown_origin(tables: TableCache, file: ResultsFile, judge: str) -> Mask:
    """The rows that do not carry this judge's fingerprint."""
    table = _mapped(tables, file)
    carried = table.words("fingerprint")
    if carried is None:
        return np.ones(len(table.raw), bool)
    return carried.mapped(lambda text: run_part(text) != judge) > 0


def copied_cases(tables: TableCache, task: Task, new: ResultsFile, rows: Mask, old: ResultsFile) -> int:
    """On how many cases these rows of the new file repeat the old one; 0 if they are another run."""
    new_table = _mapped(tables, new)
    # Nearly every other run differs within its first rows, which spares reading the rest.
    if old.source.size > _SMALL_BYTES and _starts_otherwise(task, new_table, rows, old):
        return 0

    old_table = _mapped(tables, old)
    if old_table.names.keys().isdisjoint(ANSWER_KEYS):
        raise InvalidInputError(old_table.missing(task.kind, "Name the column that holds the answers."))
    shared = 0
    for new_answers, old_answers in _answers(task, new_table, old_table):
        own, theirs = new_answers.take(rows).filled, old_answers.filled
        if len(own.cases_unlike(theirs)) or len(theirs.cases_unlike(own)):
            return 0
        both = len(distinct(own.cases[is_among(own.cases, theirs.cases)]))
        smaller, larger = sorted([len(distinct(own.cases)), len(distinct(theirs.cases))])
        if both >= smaller / 2 and both >= min(_FEW_CASES, larger / 2):
            shared = max(shared, both)
    # Other columns can clear equal answers only if they can be read.
    with suppress(InvalidInputError):
        if shared and _most_differing(tables, new_table, rows, old_table) > MOST_DIFFERING * shared:
            return 0
    return shared


def _mapped(tables: TableCache, file: ResultsFile) -> MappedTable:
    return MappedTable(tables.table(file.source, wants(file.layout)), file.layout, [])


def _starts_otherwise(task: Task, new: MappedTable, rows: Mask, old: ResultsFile) -> bool:
    """Whether the first rows of the old file have an answer that these rows of the new one do not."""
    try:
        start = MappedTable(read_table(old.source, wants(old.layout), most_rows=_FIRST_ROWS), old.layout, [])
    except InvalidInputError:  # a column may turn up only further down, so just the whole file can tell
        return False
    return any(len(theirs.cases_unlike(own.take(rows))) for own, theirs in _answers(task, new, start))


def _answers(task: Task, new: MappedTable, old: MappedTable) -> list[tuple[_Cells, _Cells]]:
    """The answer columns that both tables have."""
    usable = [key for key in ANSWER_KEYS if key != "label" or task.kind == "label"]
    new_keys = [key for key in usable if key in new.names]
    old_keys = [key for key in usable if key in old.names]
    pairs = [(key, key) for key in new_keys if key in old_keys]
    if not pairs and task.kind == "label":  # a label may stand under either name
        pairs = [(own, theirs) for own in new_keys for theirs in old_keys if "score" not in (own, theirs)]
    found, has_fixed_words = [], task.kind != "label"
    for own, theirs in pairs:
        new_cells, old_cells = _answer_cells(task, new, own), _answer_cells(task, old, theirs)
        found.append(
            (new_cells, _in_new_words(old_cells, new_cells) if has_fixed_words and own != "score" else old_cells)
        )
    return found


def _in_new_words(old: _Cells, new: _Cells) -> _Cells:
    """An old word that the task no longer knows becomes the new answer on the first case that has it."""
    old_words, new_words = distinct(old.filled.values), distinct(new.filled.values)
    dropped = old_words[~is_among(old_words, new_words) & ~is_among(old_words, _KNOWN_WORDS)]
    added = set(new_words[~is_among(new_words, old_words)].tolist())
    values = old.values.copy()
    for word in dropped[: len(added)].tolist():
        has_word = old.values == word
        answers = new.values[is_among(new.cases, old.cases[has_word])]
        if len(answers) and int(answers[0]) in added:
            added.remove(int(answers[0]))
            values[has_word] = answers[0]
    return _Cells(old.cases, values)


def _answer_cells(task: Task, table: MappedTable, key: str) -> _Cells:
    if key == "score":
        scores = table.numbers(key)
        return _Cells(table.ids.keys, _number_keys(np.full(len(table.raw), np.nan) if scores is None else scores))
    meanings = {word_key(word): outcome for outcome, words in task.values.items() for word in as_list(words)}
    words = table.words(key)
    assert words is not None
    return _Cells(table.ids.keys, _word_keys(words, meanings))


def _most_differing(tables: TableCache, new: MappedTable, rows: Mask, old: MappedTable) -> int:
    """The most cases on which any one column that both tables have differs."""
    names = set(map(header_key, new.as_read.names)) & set(map(header_key, old.as_read.names))
    # The answers are compared already, and no judge writes the labels.
    for key in ("id", "reference", "fingerprint", *ANSWER_KEYS):
        if key in new.names:
            names -= set(map(header_key, spelt_out(new.names[key], new.criteria)))
    for table in (new, old):
        tables.expect(table.as_read.source, [(name, "words") for name in names])
    most = 0
    for name in names:
        own, theirs = _column_cells(tables, new, name).take(rows), _column_cells(tables, old, name)
        most = max(most, len(np.union1d(own.cases_unlike(theirs), theirs.cases_unlike(own))))
    return most


def _column_cells(tables: TableCache, table: MappedTable, name: str) -> _Cells:
    words = tables.table(table.as_read.source, [(name, "words")]).words(name)
    if words is None:
        return _Cells(table.ids.keys, np.zeros(len(table.raw), np.uint64))
    return _Cells(table.ids.keys, _word_keys(words, {})[table.file_rows(np.arange(len(table.raw)))])


def _number_keys(numbers: Floats) -> Indexes:
    """Single precision, since spreadsheets round a number's last digits."""
    with np.errstate(over="ignore"):
        bits = (numbers.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    return np.where(np.isnan(numbers), np.uint64(0), bits + np.uint64(1))


def _word_keys(words: Words, meanings: dict[str, str]) -> Indexes:
    keys = np.zeros(len(words.texts), np.uint64)
    numbers = np.full(len(words.texts), np.nan)
    for code, text in enumerate(words.texts):
        if text in BLANKS:
            continue
        word = word_key(meanings.get(word_key(text), text))
        keys[code] = xxh3_64_intdigest(" ".join(word.split()).encode(errors="surrogatepass"))
        with suppress(ValueError):
            numbers[code] = float(word.replace(",", "."))
    return np.where(np.isnan(numbers), keys, _number_keys(numbers))[words.codes]

"""CSV and TSV, as programs and spreadsheets write them."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter

from evalgate.model import limits
from evalgate.model.text import plural
from evalgate.tables.batch import Batch
from evalgate.tables.dialect import find_dialect
from evalgate.tables.header import SEARCHED_ROWS
from evalgate.tables.stream import BLOCK_BYTES, Stream, count_lines, long_row, not_utf8, unreadable


class _Lines:
    """Feeds the parser, and knows how much it has been fed."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.fed = 0
        self.fed_at_last_row = 0
        self.quotes = 0

    def blocks(self) -> Iterator[io.StringIO]:
        for numbers, block in self.stream.line_blocks():
            if self.fed - self.fed_at_last_row > limits.ROW_BYTES + BLOCK_BYTES:
                raise long_row(self.stream.source, numbers.start)
            self.fed += len(block)
            try:
                yield io.StringIO(block.decode("utf-8-sig"), newline="")
            except UnicodeDecodeError as error:
                raise not_utf8(self.stream.source, numbers.start + count_lines(block[: error.start])) from None

    def counting_quotes(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            if '"' in line:
                self.quotes += line.count('"')
            yield line


def read_delimited(stream: Stream, expected: Collection[str]) -> Iterator[Batch]:
    source = stream.source
    csv.field_size_limit(limits.ROW_BYTES)
    feed = _Lines(stream)
    lines = chain.from_iterable(feed.blocks())
    top = list(islice(lines, SEARCHED_ROWS))
    if not top:
        return
    dialect = find_dialect(source, top, expected)
    separator, above = dialect.separator, dialect.lines_above
    body = chain(top[above:], lines)
    # The parser lets a lone quote pass inside a cell. Only between tabs is that usual.
    reader = csv.reader(
        body if separator == "\t" else feed.counting_quotes(body),
        delimiter=separator,
        strict=True,
        skipinitialspace=dialect.is_spaced,
        quoting=csv.QUOTE_NONE if dialect.quotes_are_text else csv.QUOTE_MINIMAL,
    )

    def batch() -> Batch:
        cells = rows
        return Batch(numbers, names, lambda index: list(map(itemgetter(index), cells)), skipped, separator)

    rows: list[list[str]] = []
    numbers: list[int] = []
    skipped, line = 0, above + 1
    try:
        names = next(reader)
        width, line = len(names), above + reader.line_num + 1
        for row in reader:
            if feed.quotes % 2:
                raise csv.Error
            if not (row and row[0].strip()) and not "".join(row).strip():
                skipped += 1
            elif len(row) == width:
                rows.append(row)
                numbers.append(line)
            else:
                message = f"This row has {plural(len(row), 'cell')}, and the header has {width}."
                fix = "Put quotes around a cell that holds the separator. If the file was cut short, save it again."
                raise unreadable(source, line, message, fix)
            line = above + reader.line_num + 1
            if feed.fed != feed.fed_at_last_row:
                yield batch()
                rows, numbers, skipped, feed.fed_at_last_row = [], [], 0, feed.fed
    except csv.Error as error:
        if "field limit" in str(error):
            raise long_row(source, line) from None
        fix = "Put quotes around the cell, and double any quote inside it. If the file was cut short, save it again."
        raise unreadable(source, line, "This row has a stray quote.", fix) from None
    yield batch()

"""Bytes that can be streamed, wherever they are stored."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from msgspec import Struct

from evalgate.model.findings import Place, invalid
from evalgate.model.text import quote


class Source(Struct, frozen=True):
    # The path that messages show. Its ending gives the format.
    name: str
    # Equal keys mean equal bytes.
    key: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]


def file_source(path: Path, name: str | None = None) -> Source:
    name = name or str(path)
    if not path.is_file():
        raise invalid("missing-file", f"There is no file {quote(name)}.", "Check the path.", Place(name))
    return Source(name, str(path.resolve()), path.stat().st_size, lambda: path.open("rb"))

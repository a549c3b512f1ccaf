"""Identity columns, held as the first 64 bits of each SHA-256, so that long text takes no memory."""

import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evalgate.stats.arrays import Indexes, Mask
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS
from evalgate.tables.words import cell_texts

Bits = NDArray[np.uint64]
_NONE, _UNREADABLE = 0, 1
_SHA256 = re.compile(r"(?:sha256:)?([0-9a-f]{64})")


class Digests(Struct, frozen=True):
    """`with_lf` is the digest once CRLF is made LF: Git and editors change line ends inside CSV cells."""

    exact: Bits
    with_lf: Bits

    @property
    def is_known(self) -> Mask:
        return self.exact > _UNREADABLE

    @property
    def unreadable(self) -> Mask:
        return np.equal(self.exact, _UNREADABLE)

    def take(self, rows: Indexes | Mask) -> "Digests":
        exact = self.exact[rows]
        return Digests(exact, exact if self.with_lf is self.exact else self.with_lf[rows])

    def differs_from(self, other: "Digests") -> Mask:
        """Where both have a value, and no form of one is a form of the other."""
        differs: Mask = self.is_known & other.is_known & (self.exact != other.exact)
        if differs.any():
            differs &= (self.with_lf != other.with_lf) & (self.exact != other.with_lf) & (self.with_lf != other.exact)
        return differs

    def filled_from(self, other: "Digests") -> "Digests":
        known = self.is_known
        if known.all():
            return self
        return Digests(np.where(known, self.exact, other.exact), np.where(known, self.with_lf, other.with_lf))


def _hashed(texts: Iterable[str]) -> Bits:
    digests = [
        bytes(8) if text in BLANKS else sha256(text.encode("utf-8", "surrogatepass")).digest()[:8] for text in texts
    ]
    return np.frombuffer(b"".join(digests), ">u8").astype(np.uint64)


class TextDigestsBuilder:
    def __init__(self) -> None:
        self._exact: list[Bits] = [np.empty(0, np.uint64)]
        self._with_lf = list(self._exact)

    def add(self, cells: Cells, separator: str | None) -> None:
        texts = cells if separator else cell_texts(cells)
        exact = _hashed(texts)
        self._exact.append(exact)
        has_cr = "\r" in "".join(texts)
        self._with_lf.append(_hashed(text.replace("\r\n", "\n") for text in texts) if has_cr else exact)

    def finish(self) -> Digests:
        exact, with_lf = np.concatenate(self._exact), np.concatenate(self._with_lf)
        return Digests(exact, exact if np.array_equal(exact, with_lf) else with_lf)


class HexDigestsBuilder:
    def __init__(self) -> None:
        self._parts: list[Bits] = [np.empty(0, np.uint64)]

    def add(self, cells: Cells, separator: str | None) -> None:
        with suppress(TypeError, ValueError):
            # Each cell is 64 digits long if all that `fromhex` skips is the spaces, and they stand evenly.
            raw = bytes.fromhex(spaced := " ".join(cells) + " ")
            if len(raw) == 32 * len(cells) and len(spaced) == 65 * len(cells) and spaced[64::65].isspace():
                self._parts.append(np.frombuffer(raw, ">u8")[::4].astype(np.uint64))
                return
        self._parts.append(np.array([_parse(text.strip()) for text in cell_texts(cells)], np.uint64))

    def finish(self) -> Digests:
        exact = np.concatenate(self._parts)
        return Digests(exact, exact)


def _parse(text: str) -> int:
    if text in BLANKS:
        return _NONE
    digest = _SHA256.fullmatch(text.lower())
    return int(digest[1][:16], 16) if digest else _UNREADABLE

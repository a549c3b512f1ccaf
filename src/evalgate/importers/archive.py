"""ZIP archives whose members may be Zstandard, which `zipfile` reads only from Python 3.14."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from evalgate.importers.reading import WrongShapeError, check_row_count, too_large
from evalgate.model import limits
from evalgate.model.findings import Place, invalid, missing_extra
from evalgate.model.text import quote

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra field
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError, OSError)


def members(path: Path, prefixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    """The names and contents of the files that start so. Of those with one name, the last counts."""
    with path.open("rb") as stream:
        try:
            archive = zipfile.ZipFile(stream)
            latest = {entry.filename: entry for entry in archive.infolist()}
            wanted = [entry for name, entry in latest.items() if name.startswith(prefixes) and not name.endswith("/")]
            _check_sizes(path, wanted)
            for entry in wanted:
                yield entry.filename, _unpack(archive, stream, entry)
        except (*_DAMAGE, OverflowError) as error:
            raise WrongShapeError(f"The archive is damaged or cut short: {quote(error)}.") from None


def _check_sizes(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    """Goes by the sizes that the archive declares. `_unpack` never reads past them."""
    check_row_count(len(entries), path)
    for entry in entries:
        if max(entry.file_size, entry.compress_size) > limits.ROW_BYTES:
            raise too_large(quote(entry.filename), limits.ROW_BYTES, path)
    total = sum(max(entry.file_size, entry.compress_size) for entry in entries)
    if total > limits.TABLE_BYTES:
        raise too_large("The unpacked archive", limits.TABLE_BYTES, path)
    if total > max(limits.ARCHIVE_BYTES, limits.ARCHIVE_RATIO * path.stat().st_size):
        raise invalid(
            "limit-exceeded",
            f"The archive unpacks to {total >> 20:,} MiB, which is over {limits.ARCHIVE_RATIO} times its size.",
            "If you trust it, convert it to JSON with the tool that wrote it, and import that.",
            Place(str(path)),
        )


def _unpack(archive: zipfile.ZipFile, stream: IO[bytes], entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1:
        raise WrongShapeError(f"{quote(entry.filename)} is encrypted.")
    if entry.compress_type == _ZSTANDARD:
        stream.seek(entry.header_offset)
        stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), 1)
        data = _unzstd(stream.read(entry.compress_size), entry.file_size + 1)
    elif entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(entry) as member:
            data = member.read(entry.file_size + 1)
    else:  # `zipfile` puts no bound on what bzip2 and LZMA unpack to
        raise WrongShapeError(f"{quote(entry.filename)} is packed with neither deflate nor Zstandard.")
    if len(data) != entry.file_size or zlib.crc32(data) != entry.CRC:
        raise zipfile.BadZipFile(f"wrong size or checksum for {entry.filename}")
    return data


def _unzstd(packed: bytes, most: int) -> bytes:
    try:
        import zstandard
    except ImportError:
        raise missing_extra("A log packed with Zstandard", "inspect", "zstandard") from None
    try:
        return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(most)
    except zstandard.ZstdError as error:
        raise zipfile.BadZipFile(error) from None

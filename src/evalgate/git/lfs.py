"""Git LFS: a stored file may be only a pointer to its content."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from evalgate.git.command import settings
from evalgate.git.repo import Repo
from evalgate.model.findings import SurroundingsError
from evalgate.model.source import Source
from evalgate.model.text import quote

POINTER_BYTES = 1024
_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\s+size (\d+)\s*")
# These choose what a checkout holds, and would withhold even content that is here.
_SMUDGE = (*settings("lfs.fetchinclude=", "lfs.fetchexclude="), "lfs", "smudge")


def through_lfs(repo: Repo, source: Source) -> Source:
    if source.size > POINTER_BYTES:
        return source
    with source.open() as stream:
        pointer = _POINTER.fullmatch(stream.read())
    if pointer is None:
        return source

    @contextmanager
    def content() -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() as file:
            # A smudge that cannot fetch may print the pointer back and succeed, so only the digest tells.
            with suppress(SurroundingsError, BrokenPipeError), repo.stream(*_SMUDGE, given=pointer[0]) as out:
                file.writelines(iter(lambda: out.read(1 << 20), b""))
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != pointer[1].decode():
                raise SurroundingsError(
                    f"{quote(source.name)} is stored in Git LFS, and its content is not here. "
                    "Install git-lfs, and run `git lfs fetch --all`."
                )
            file.seek(0)
            yield file

    return Source(source.name, source.key, int(pointer[2]), content)

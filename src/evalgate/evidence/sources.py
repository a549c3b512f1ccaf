"""The files of one comparison."""

from msgspec import Struct

from evalgate.git.folder import Folder
from evalgate.model.comparison import Role
from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source
from evalgate.model.text import quote


class Sources(Struct, frozen=True):
    cases: Source
    arms: dict[Role, Source]


def tree_source(folder: Folder, path: str, at: Place) -> Source:
    if source := folder.source(path):
        return source
    fix = "Correct the path, which starts at the folder of `evalgate.yaml`, or commit the file."
    raise invalid("missing-file", f"There is no file {quote(path)} in the repository.", fix, at)

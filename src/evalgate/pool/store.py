"""Writes the pool's label file, and remembers in this clone what was asked, even on a branch that is thrown away."""

from hashlib import sha256
from itertools import takewhile
from pathlib import Path

from evalgate.config.workspace import Project
from evalgate.files import replacing, write_text
from evalgate.git.checkout import git_path
from evalgate.model.config import Terms
from evalgate.model.source import file_source
from evalgate.model.task import labels_path
from evalgate.pool.labels import COLUMNS, SAMPLE, Labels, Reply, read_labels
from evalgate.tables.write import csv_text

_KEEP_BOTH = b"*.labels.csv merge=union"


class LabelStore:
    def __init__(self, project: Project, terms: Terms) -> None:
        self.file = labels_path(terms.task.pool or "")
        self._path = project.path(self.file)
        repo = project.folder.tree.repo
        name = sha256(project.folder.locate(self.file).encode("utf-8", "surrogatepass")).hexdigest()[:16]
        self._memory: Path | None = None
        if repo.exists:
            shared_by_worktrees = git_path(repo, "--git-common-dir")
            self._memory = shared_by_worktrees / "evalgate" / "asked" / f"{name}.csv"

    def read(self) -> Labels:
        return _read(self._path, self.file)

    def update(self, replies: Labels) -> None:
        """Reads each file afresh, since an import may have run meanwhile. A kill leaves the old file or the new."""
        self._save(self.read() | replies)
        if self._memory:
            _write(self._memory, _read(self._memory, str(self._memory)) | replies)

    def _save(self, labels: Labels) -> None:
        _write(self._path, labels)
        # Two branches both add rows at the file's end. With this attribute, Git keeps the rows of both.
        file = self._path.with_name(".gitattributes")
        lines = file.read_bytes() if file.exists() else b""
        if _KEEP_BOTH not in lines:
            with replacing(file) as attributes:
                attributes.write(b"\n".join([*lines.splitlines(), _KEEP_BOTH, b""]))

    def restore(self, merged: Labels) -> None:
        """Puts back the base's rows that the file lacks, as it does after `git revert`. Their cases stay spent."""
        labels = self.read()
        if merged.keys() - labels.keys():
            self._save(merged | labels)

    def recall_spent(self, fingerprint: str | None) -> None:
        """Puts back what this clone asked before this candidate did, and the file has lost.

        An author who discards a branch has still seen its cases.
        """
        if self._memory is None:
            return
        labels = self.read()
        remembered = _read(self._memory, str(self._memory))
        # A candidate owes nothing to those that came after it.
        earlier = takewhile(lambda asked: asked.fingerprint != fingerprint, remembered)
        wanted = [asked for asked in earlier if asked.fingerprint != SAMPLE]
        if not any(asked.fingerprint == fingerprint for asked in labels):  # one that comes back finds its labels
            wanted += [asked for asked in remembered if asked.fingerprint == fingerprint]
        elif not any(asked.fingerprint == fingerprint for asked in remembered):  # it was labelled in another clone
            return
        if lost := {asked: remembered[asked] for asked in wanted if asked not in labels}:
            self._save(labels | lost)


def _read(path: Path, name: str) -> Labels:
    return read_labels(file_source(path, name)) if path.exists() else {}


def _write(path: Path, labels: Labels) -> None:
    has_criteria = any(asked.criterion for asked in labels)
    columns = [name for name in COLUMNS if name != "criterion" or has_criteria]
    rows = [_row(asked.id, asked.criterion, asked.fingerprint, reply) for asked, reply in labels.items()]
    write_text(path, csv_text(columns, rows).replace("\r\n", "\n"))


def _row(case: str, criterion: str, fingerprint: str, reply: Reply) -> dict[str, str]:
    return dict(zip(COLUMNS, (case, criterion, reply.reference, fingerprint, reply.note), strict=True))

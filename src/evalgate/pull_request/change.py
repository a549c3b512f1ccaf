"""A change as two versions of the project: the base's, and what merging would make of it."""

from contextlib import suppress
from functools import cached_property
from itertools import product

from msgspec import Struct

from evalgate.config.workspace import Project
from evalgate.git.folder import Folder, OutsideError
from evalgate.git.history import default_base
from evalgate.model.config import Terms
from evalgate.model.fields import as_list
from evalgate.model.task import Task
from evalgate.model.text import command


class Change(Struct, frozen=True, kw_only=True, dict=True):
    base: Project
    head: Project
    # As the user or the event named the base.
    base_revision: str
    base_commit: str
    head_commit: str
    merge_base: str
    # From the top of the repository.
    changed: set[str]
    # The files in which the base's tip is broken, and which this change repairs.
    repaired: tuple[str, ...] = ()

    @property
    def is_moved(self) -> bool:
        return self.base.folder.root != self.head.folder.root

    @cached_property
    def successors(self) -> dict[str, str]:
        """What each of the base's tasks is called after the change. A deleted task has no entry."""
        old, new = self.base.config.settings.tasks, self.head.config.settings.tasks
        successors = {name: name for name in old if name in new}
        gone = [name for name in old if name not in new]
        added = [name for name in new if name not in old]
        is_only_choice = len(gone) == len(added) == 1
        likeness = {(name, other): _likeness(old[name], new[other]) for name, other in product(gone, added)}
        # The likest pairs first, so that a deleted task cannot take the place of a renamed one.
        for name, other in sorted(likeness, key=likeness.__getitem__, reverse=True):
            is_free = name not in successors and other not in successors.values()
            if is_free and (likeness[name, other] or is_only_choice):
                successors[name] = other
        return successors

    @cached_property
    def predecessors(self) -> dict[str, str]:
        return {new: old for old, new in self.successors.items()}

    def base_terms(self, task: str) -> Terms | None:
        """The base's terms for a task, given its name after the change."""
        return self.base.config.terms(self.predecessors[task]) if task in self.predecessors else None

    def touches(self, path: str) -> bool:
        """Whether the change edits what the head reads at this path, or a link on the way there."""
        with suppress(OutsideError):
            resolved = self.head.folder.resolve(path)
            before = Folder(self.base.folder.tree, self.head.folder.root).resolve(path)
            return resolved != before or resolved in self.changed
        return True

    @cached_property
    def base_option(self) -> str | None:
        """What `new` and `pin` must be given as `--base` to see the base that this check sees."""
        is_default = default_base(self.head.folder.tree.repo) == self.base_commit
        return None if is_default else self.base_revision

    def command(self, *words: str) -> str:
        """An advised command that takes `--base`."""
        return command("evalgate", *words, *(["--base", self.base_option] if self.base_option else []))


def _likeness(old: Task, new: Task) -> int:
    old_files = set(as_list(old.judge.files if old.judge else None))
    new_files = set(as_list(new.judge.files if new.judge else None))
    return 4 * bool(old_files & new_files) + 2 * (old.cases == new.cases) + (old.policy == new.policy)

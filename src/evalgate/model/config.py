"""All the YAML under one `evalgate.yaml`, and where each value was written."""

import re

from msgspec import Struct, field, structs

from evalgate.model.comparison import Comparison
from evalgate.model.findings import Finding, Place
from evalgate.model.policy import Policy
from evalgate.model.task import Settings, Task

SETTINGS_FILE = "evalgate.yaml"
KeyPath = tuple[str | int, ...]


def runs_folder(task: str) -> str:
    """Where `run` writes a task's results."""
    name = re.sub(r"[^\w.-]+", "-", task).strip(".") or "task"
    return f"evidence/{name}/runs"


class Origin(Struct, frozen=True):
    """The positions of a file's keys, seen from one key downward."""

    file: str
    positions: dict[KeyPath, tuple[int, int]] = {}
    prefix: KeyPath = ()

    def within(self, *keys: str | int) -> "Origin":
        return Origin(self.file, self.positions, self.prefix + keys)

    def at(self, *keys: str | int) -> Place:
        """Where a key stands or, if it was left out, its nearest parent."""
        path = self.prefix + keys
        while path and path not in self.positions:
            path = path[:-1]
        return Place(self.file, *self.positions.get(path, (1, 1)))


class Terms(Struct, frozen=True):
    """A task with its policy: the terms on which a comparison is judged."""

    name: str
    task: Task
    policy: Policy
    task_origin: Origin
    policy_origin: Origin
    # Whether any task seals these cases. One task must not give away the holdout of another.
    is_sealed: bool = False


class Record(Struct, frozen=True):
    """A comparison as it is stored."""

    name: str
    comparison: Comparison
    origin: Origin
    # `new` has not written it yet.
    is_draft: bool = False

    def with_keys(self, **keys: object) -> "Record":
        """The same record, with these keys of its comparison replaced."""
        return structs.replace(self, comparison=structs.replace(self.comparison, **keys))


class Config(Struct):
    """Holds what could be read. `findings` tells what could not."""

    settings: Settings
    origin: Origin
    policies: dict[str, tuple[Policy, Origin]] = {}
    # By name, the unreadable ones included.
    policy_files: dict[str, str] = {}
    sealed_tasks: set[str] = field(default_factory=set)
    records: dict[str, Record] = {}
    findings: list[Finding] = []

    def terms(self, name: str) -> Terms | None:
        task = self.settings.tasks.get(name)
        if task is None or task.policy not in self.policies:
            return None
        policy, policy_origin = self.policies[task.policy]
        return Terms(name, task, policy, self.origin.within("tasks", name), policy_origin, name in self.sealed_tasks)

    def records_of(self, task: str) -> list[Record]:
        return [record for record in self.records.values() if record.comparison.task == task]

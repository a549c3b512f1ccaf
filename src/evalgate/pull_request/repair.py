"""A repair of a broken base is judged against the last ancestor that loads, so that it hides no other edit."""

from collections.abc import Iterator

from msgspec import structs

from evalgate.config.workspace import Project
from evalgate.git.history import changed_paths
from evalgate.git.versions import own_line
from evalgate.model.config import SETTINGS_FILE, Config, Origin, Record
from evalgate.model.findings import SurroundingsError, errors
from evalgate.model.task import Settings
from evalgate.pull_request.change import Change

_MOST_ANCESTORS = 1_000


def with_sound_base(change: Change) -> Change:
    broken = _broken_files(change.base.config)
    if not broken:
        return change
    repaired = (broken - _broken_files(change.head.config)) | (broken & _abandoned_policies(change))
    if not repaired:
        return change
    change = structs.replace(change, repaired=tuple(sorted(repaired)))
    if _has_broken_settings(change.base.config):
        return _with_earlier_project(change)
    return _with_earlier_records(_with_earlier_policies(change, repaired), repaired)


def ancestors(change: Change) -> Iterator[tuple[str, Project]]:
    """The commits before the base's tip with their projects, newest first, back to the adoption of evalgate."""
    repo = change.base.folder.tree.repo
    commits = own_line(repo, change.base_commit, _MOST_ANCESTORS)
    for commit in commits[1:]:
        project = change.base.at_commit(commit)
        if project is None:
            return
        yield commit, project
    repo.refuse_if_shallow("the last commit before the base broke")
    if len(commits) == _MOST_ANCESTORS:
        raise SurroundingsError(
            f"The base has been broken for over {_MOST_ANCESTORS:,} commits, so this repair cannot be judged. "
            "Have it reviewed, and merge it past the check."
        )


def _broken_files(config: Config) -> set[str]:
    return {item.file or SETTINGS_FILE for item in errors(config.findings)}


def _abandoned_policies(change: Change) -> set[str]:
    """To give a task another policy file repairs the task, though the broken file stays."""
    base, head = change.base.config, change.head.config
    files = set()
    for name, successor in change.successors.items():
        policy = base.settings.tasks[name].policy
        if policy != head.settings.tasks[successor].policy and policy in base.policy_files:
            files.add(base.policy_files[policy])
    return files


def _has_broken_settings(config: Config) -> bool:
    return any(not file.startswith(("policies/", "comparisons/")) for file in _broken_files(config))


def _with_earlier_project(change: Change) -> Change:
    """Broken settings stop every pull request, so all that came after them is still unreviewed."""
    for commit, project in ancestors(change):
        if not _has_broken_settings(project.config):
            since = changed_paths(project.folder.tree.repo, commit, change.base_commit)
            change = structs.replace(change, base=project, changed=change.changed | since)
            return _with_earlier_policies(change, _broken_files(project.config))
    # The gate has never worked, so the repair adopts it.
    nothing = Project(change.base.folder, Config(Settings(1, {}), Origin(SETTINGS_FILE)))
    return structs.replace(change, base=nothing)


def _with_earlier_policies(change: Change, broken: set[str]) -> Change:
    """A broken policy stops only its own tasks, so the rest of the base stands."""
    config = change.base.config
    policies = dict(config.policies)
    for name, task in config.settings.tasks.items():
        if config.policy_files.get(task.policy) not in broken:
            continue
        terms = change.head.config.terms(change.successors.get(name, name))  # for a policy that has never worked
        for _, project in ancestors(change):
            earlier = project.config.terms(name)
            if earlier and earlier.policy_origin.file not in _broken_files(project.config):
                terms = earlier
                break
        if terms:
            policies[task.policy] = terms.policy, terms.policy_origin
    return structs.replace(change, base=Project(change.base.folder, structs.replace(config, policies=policies)))


def _with_earlier_records(change: Change, repaired: set[str]) -> Change:
    """Otherwise, deleting a broken record would be a free way to forget its answers and its look."""
    config, earlier = change.base.config, _last_sound_records(change, repaired)
    files = {record.origin.file for record in earlier}
    findings = [item for item in config.findings if item.file not in files]
    records = config.records | {record.name: record for record in earlier}
    config = structs.replace(config, records=records, findings=findings)
    return structs.replace(change, base=Project(change.base.folder, config))


def with_unloadable_records(change: Change) -> Change:
    """A stored comparison that a slip has broken still binds, as it last was. The slip itself blocks nobody."""
    config = change.base.config
    records = dict(config.records)
    loaded = {record.origin.file for record in records.values()}
    for record in _last_sound_records(change, _broken_files(config) - loaded):
        records.setdefault(record.name, record)
    if len(records) == len(config.records):
        return change
    return structs.replace(change, base=Project(change.base.folder, structs.replace(config, records=records)))


def _last_sound_records(change: Change, files: set[str]) -> list[Record]:
    """Of those files that are comparisons, and whose task the base still has."""
    found = (_last_sound_record(change, file) for file in sorted(files) if file.startswith("comparisons/"))
    return [record for record in found if record and record.comparison.task in change.base.config.settings.tasks]


def _last_sound_record(change: Change, file: str) -> Record | None:
    for _, project in ancestors(change):
        if project.folder.file(file) is None:
            return None
        if file not in _broken_files(project.config):
            return next((record for record in project.config.records.values() if record.origin.file == file), None)
    return None

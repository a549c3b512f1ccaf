"""The keys of a judge that reach beyond evalgate.yaml: linked thresholds, its command, and what it may see."""

import shlex
from collections.abc import Iterator

from msgspec import structs

from evalgate.config.document import as_number
from evalgate.config.links import descend, read_nodes, split_link
from evalgate.config.nodes import Node
from evalgate.git.folder import Folder
from evalgate.model.config import Origin
from evalgate.model.fields import as_list
from evalgate.model.findings import Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.task import EACH_CRITERION, IDENTITIES, Judge, LinkedJudge, Settings, Task, Thresholds
from evalgate.model.text import quote
from evalgate.tables.cells import header_key

# How a judge's answers are read: keys of the task, and of its `columns`.
_READING = ("kind", "criteria", "scale", "values")
_ANSWER_COLUMNS = ("criterion", "verdict", "label", "score", "error", "reason", "cost", "latency")


def with_borrowed_reading(settings: Settings, task: Task, origin: Origin) -> Task:
    """A task that is `judged_by` another reads the answers as that one does, except where it says otherwise."""
    other = settings.tasks.get(task.judged_by or "")
    if other is None:
        return task
    keys = {key: getattr(other, key) for key in _READING if (*origin.prefix, key) not in origin.positions}
    names = {key: getattr(task.columns, key) or getattr(other.columns, key) for key in _ANSWER_COLUMNS}
    return structs.replace(task, columns=structs.replace(task.columns, **names), **keys)


def with_borrowed_judges(settings: Settings) -> Settings:
    """Gives each task that is `judged_by` another that task's judge."""
    tasks = dict(settings.tasks)
    for name, task in settings.tasks.items():
        if task.judge is None and task.judged_by in settings.tasks:
            tasks[name] = structs.replace(task, judge=settings.tasks[task.judged_by].judge)
    return structs.replace(settings, tasks=tasks)


def with_linked_thresholds(folder: Folder, task: Task, origin: Origin, findings: list[Finding]) -> Task:
    if task.judge is None or not task.judge.links:
        return task
    try:
        thresholds = _read_thresholds(folder, task.judge, origin.within("judge", "thresholds"))
    except InvalidInputError as error:
        findings += error.findings
        thresholds = None
    return structs.replace(task, judge=LinkedJudge(**structs.asdict(task.judge), linked_thresholds=thresholds))


def _read_thresholds(folder: Folder, judge: Judge, origin: Origin) -> Thresholds:
    written = judge.written_thresholds
    assert written is not None
    values = {}
    if isinstance(written, str):
        entries = _linked_node(folder, written, origin.at(), must_be_map=True).entries()
        for name in Thresholds.__struct_fields__:
            if name in entries:
                values[name] = _number(entries[name][1], f"{written}.{name}", origin.at())
    else:
        for name, value in structs.asdict(written).items():
            if isinstance(value, str):
                value = _number(_linked_node(folder, value, origin.at(name)), value, origin.at(name))
            values[name] = value
    return Thresholds(**values)


def _linked_node(folder: Folder, link: str, at: Place, must_be_map: bool = False) -> Node:
    path, key = split_link(link)
    assert key is not None
    resolved = folder.file(path)
    node = descend(read_nodes(folder, path, resolved), key) if resolved else None
    if node is None:
        raise invalid("missing-file", f"{quote(link)} matches nothing.", "Correct the path or key.", at)
    if must_be_map and node.kind != "map":
        fix = f"For a single number, write {quote(f'thresholds: {{fail_below: {link}, pass_from: {link}}}', 400)}."
        raise invalid("invalid-value", f"{quote(link)} is not a pair of thresholds.", fix, at)
    return node


def _number(node: Node, link: str, at: Place) -> float:
    value = as_number(node.text)
    if value is None:
        raise invalid("invalid-value", f"{quote(link)} is not a number.", "Name a key that holds one.", at)
    return value


def command_words(judge: Judge) -> list[str]:
    """Empty if there is no command, or if its quotes are not closed."""
    try:
        return shlex.split(judge.run or "")
    except ValueError:
        return []


def command_files(folder: Folder, judge: Judge) -> list[str]:
    """The files of the repository that the command names, as an argument or as the value of an option."""
    paths = []
    for word in command_words(judge):
        if word.startswith("-"):
            word = word.partition("=")[2]
        if folder.file(word):
            paths.append(word)
    return paths


def check_command(folder: Folder, task: Task, origin: Origin) -> Iterator[Finding]:
    judge = task.judge
    if judge is None or judge.run is None:
        return
    at = origin.at("judge", "run")
    words = command_words(judge)
    if not words:
        yield finding("invalid-value", "`run` is not a whole command.", "Name a program, and close every quote.", at)
    elif "=" in words[0] or {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}.intersection(words):
        fix = "Put the pipes, redirections and variables in a script, and name that."
        yield finding("invalid-value", "`run` is never given to a shell.", fix, at)
    cases = folder.file(task.cases)
    if any(folder.file(path) == cases for path in command_files(folder, judge)):
        message = "`run` hands the judge the file of cases, and with it the references."
        yield finding("invalid-value", message, "Have the judge read its cases from standard input.", at)
    yield from _check_shown_columns(task, judge, origin)


def _check_shown_columns(task: Task, judge: Judge, origin: Origin) -> Iterator[Finding]:
    shown = {name: origin.at("judge", "fields", index) for index, name in enumerate(as_list(judge.fields))}
    for key in ("id", *IDENTITIES):
        shown |= dict.fromkeys(as_list(getattr(task.columns, key) or key), origin.at("columns", key))
    references = ["reference"]
    for name in as_list(task.columns.reference):
        references += [name, *(name.replace(EACH_CRITERION, criterion) for criterion in task.criteria)]
    for name, at in shown.items():
        if any(_overlap(name, reference) for reference in references):
            message = f"The judge would be shown {quote(name)}, which holds the reference."
            yield finding("invalid-value", message, "Show it only columns that production has too.", at)


def _overlap(name: str, other: str) -> bool:
    """Whether two columns are one, or one is nested in the other."""
    first, second = header_key(name) + ".", header_key(other) + "."
    return first.startswith(second) or second.startswith(first)

"""The text of evalgate.yaml with the new task in it."""

import re

import msgspec

from evalgate.config.edit import rewrite
from evalgate.config.nodes import parse
from evalgate.init.request import Ask, OpenChoice, Request
from evalgate.init.texts import render
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.task import Task

_WHO_APPROVES = OpenChoice(
    "A waiver or a looser policy needs another person's approving review. Is there one?",
    ["Yes: someone else can review", "No: I work alone, so write `override_approval_stage: nobody`"],
    "Add `--team-of-one` or `--no-team-of-one`.",
    default=0,
)


def is_team_of_one(request: Request, ask: Ask) -> bool:
    if request.team_of_one is None:
        return ask(_WHO_APPROVES) == 1
    return request.team_of_one


def new_settings(name: str, task: Task, is_alone: bool) -> bytes:
    return with_task(render("evalgate", is_alone=is_alone), name, task)


def with_task(settings: bytes, name: str, task: Task) -> bytes:
    """Adds the task after the others, and leaves every other byte as it is."""
    text = settings.decode()
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(mark)
    key, tasks = parse(text, SETTINGS_FILE, []).entries()["tasks"]
    if tasks.is_flow:
        return (mark + rewrite(text, {}, {name: msgspec.to_builtins(task)}, ("tasks",))).encode()
    indent = " " * (tasks.children[0].column - 1 if tasks.children else 2)
    newline = "\r\n" if "\r\n" in text else "\n"
    # Indented comments after the last value still belong to its task.
    last_value = len(text[: max(key.end, tasks.end)].rstrip())
    rest = re.compile(rf"[^\r\n]*(?:[\r\n]+ {{{key.column},}}#[^\r\n]*)*").match(text, last_value)
    assert rest
    lines = render("task", name=name, task=task).decode().splitlines()
    added = "".join(newline + indent + line for line in lines)
    return (mark + text[: rest.end()] + added + text[rest.end() :]).encode()

"""Finds what there is to label: the tasks with a pool, and the rules that a comparison leaves open."""

from functools import cached_property

from evalgate.config.workspace import Project, Workspace
from evalgate.evidence.cases import read_cases
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.labelling.choices import Choices
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, invalid
from evalgate.model.text import command, quote
from evalgate.pool.files import can_use_pool, current_pin, read_current_pool
from evalgate.pool.needs import OpenRules
from evalgate.pool.order import Pool
from evalgate.pool.store import LabelStore
from evalgate.pull_request.preview import evaluate_as_proposed
from evalgate.records.active import latest, records_of_active_judge
from evalgate.records.pin import Pinner


class Desk:
    """A task's cases, pool and labels, as they are in the working copy."""

    def __init__(self, project: Project, terms: Terms) -> None:
        self.project, self.terms, self._tables = project, terms, TableCache()
        findings: list[Finding] = []
        source = tree_source(project.folder, terms.task.cases, terms.task_origin.at("cases"))
        self.cases = read_cases(self._tables, source, terms, findings)
        if errors(findings):
            raise InvalidInputError(*errors(findings))
        self.choices = Choices(terms.task, self.cases.vocabulary)
        self.store = LabelStore(project, terms)

    @cached_property
    def pool(self) -> Pool:
        return read_current_pool(self._tables, self.project.folder, self.terms)


def tasks_with_pool(project: Project, task: str | None) -> list[Terms]:
    named = [task] if task else project.config.settings.tasks
    tasks = [terms for terms in map(project.terms, named) if terms.task.pool]
    if not tasks:
        message = f"The task {quote(task)} has no pool." if task else "No task has a pool."
        raise invalid("usage", message, "Add `pool: PATH` to the task, with unlabelled cases drawn like production.")
    return tasks


def open_rules(workspace: Workspace, terms: Terms, base: str | None, is_named: bool) -> OpenRules | None:
    """Of the comparison that would qualify the task's judge, judged as its pull request will be.

    None if the labelled cases and the labels so far settle it. So too if there is no such comparison, unless this
    task is the only one that was meant.
    """
    project = workspace.load()
    pinner = Pinner.against(project, base)
    own = records_of_active_judge(project, terms.name)
    record = latest(project, [item for item in own if can_use_pool(item.comparison) and not pinner.is_merged(item)])
    if record is None and not own and is_named:
        has_runner = terms.task.judge and terms.task.judge.run
        step = (
            command("evalgate", "run") if has_runner else command("evalgate", "new", terms.name, "--candidate", "FILE")
        )
        raise invalid("no-comparison", f"The judge of {quote(terms.name)} has no comparison yet.", f"Run {step} first.")
    if record is None:
        return None

    LabelStore(project, terms).recall_spent(record.comparison.candidate.fingerprint)
    # The pin is of the labels as they were, and each sitting adds to them.
    record = record.with_keys(pool=current_pin(project.folder, terms))
    judgement = evaluate_as_proposed(TableCache(), workspace, base, record)
    if faults := errors(judgement.findings):
        raise InvalidInputError(*faults)
    rules = judgement.pool.open_rules if judgement.pool else None
    return rules if rules and rules.rules else None

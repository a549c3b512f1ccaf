"""One comparison, judged as its pull request will judge it. `run` and `label` work towards that verdict."""

from evalgate.config.workspace import Workspace
from evalgate.evidence.table_cache import TableCache
from evalgate.git.history import default_base
from evalgate.model.config import Record
from evalgate.pull_request.check import evaluate_all
from evalgate.pull_request.load import load_change
from evalgate.pull_request.scope import touched_records
from evalgate.records.evaluate import Judgement, RecordRules, evaluate


def evaluate_as_proposed(tables: TableCache, workspace: Workspace, base: str | None, record: Record) -> Judgement:
    """The record stands in for the stored one of its name."""
    base = base or default_base(workspace.tree.repo)
    task = record.comparison.task
    if base is None:
        project = workspace.load()
        return evaluate(record, RecordRules(tables=tables, project=project, terms=project.terms(task)))
    change = load_change(workspace, base)
    # The task's other qualifications in this change share alpha with it.
    rivals = [other for other in touched_records(change) if other.comparison.task == task and other.name != record.name]
    return evaluate_all(tables, change, [record, *rivals])[0]

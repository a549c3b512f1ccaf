"""The change that `run` works on: the working copy as it would merge, and the tasks and comparisons in it."""

from collections.abc import Sequence

from msgspec import Struct

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project, Workspace
from evalgate.git.history import merge_base
from evalgate.git.versions import current_branch
from evalgate.model.comparison import Phase, Purpose
from evalgate.model.config import Record, runs_folder
from evalgate.model.findings import invalid
from evalgate.model.text import command, quote
from evalgate.pull_request.load import load_change
from evalgate.records.active import active_fingerprint, active_judge, active_record
from evalgate.records.arrival import tip_of
from evalgate.records.draft import choose_name, unmerged_name
from evalgate.records.own_day import as_it_arrived
from evalgate.records.pin import Pinner
from evalgate.records.untracked import refuse_leftovers
from evalgate.running.judge import RunnableJudge


class RunRequest(Struct, frozen=True, kw_only=True):
    workspace: Workspace
    base: str | None = None
    name: str | None = None
    decision: str | None = None
    phase: Phase = "qualification"
    purpose: Purpose = "evaluator_comparison"
    again: bool = False
    has_baseline: bool = True


class Workplace(Struct, frozen=True):
    working: Project
    # Its project is the merge, so a branch that is behind runs on the labels that the base has gained.
    pinner: Pinner


def current_workplace(request: RunRequest) -> Workplace:
    workspace = request.workspace.anew()
    working = workspace.load().valid()
    pinner = Pinner.against(working, request.base)
    repo = workspace.tree.repo
    head = repo.commit("HEAD")
    if pinner.base and pinner.base_commit and head and merge_base(repo, pinner.base_commit, head) != pinner.base_commit:
        merged = load_change(workspace, pinner.base_commit).head.valid()
        pinner = Pinner(merged, pinner.base_commit, pinner.base, request.base)
    return Workplace(working, pinner)


def working_judge(project: Project, task: str) -> RunnableJudge:
    terms = project.terms(task)
    state = active_judge(project, task)
    if state is None or state.judge.run is None:
        fix = (
            "Add `run: COMMAND` to its `judge`. Or run the judge your own way, and use "
            f"{command('evalgate', 'new', task, '--candidate', 'RESULTS')}."
        )
        message = f"The task {quote(task)} does not say how to start its judge."
        raise invalid("missing-key", message, fix, terms.task_origin.at("judge"))
    refuse_leftovers(project, task)
    return RunnableJudge(project, terms, state)


def candidate_judge(place: Workplace, task: str) -> RunnableJudge:
    if other := place.working.terms(task).task.judged_by:
        compare = command("evalgate", "run", task, "--candidate-outputs", "NEW", "--baseline-outputs", "OLD")
        qualify = command("evalgate", "run", other)
        fix = f"To compare two applications, run {compare}. To qualify the judge, run {qualify}."
        raise invalid("usage", f"The judge of {quote(task)} is qualified in {quote(other)}.", fix)
    return judge_as_merged(place, task)


def judge_as_merged(place: Workplace, task: str) -> RunnableJudge:
    """The working copy's judge, provided that it is the one that would merge."""
    judge = working_judge(place.working, task)
    if run_part(active_fingerprint(place.pinner.project, task) or "") != run_part(judge.state.fingerprint):
        message = (
            f"The base has changed the judge of {quote(task)} too, so the one here is not the one that would merge."
        )
        raise invalid("usage", message, "Merge the base into this branch, or rebase it, and run again.")
    return judge


def earlier_judge(pinner: Pinner, task: str, fingerprint: str, record: Record | None) -> RunnableJudge | None:
    """From the base or, if a waiver has replaced that judge since, from the commit that qualified it."""
    then = pinner.base
    assert then is not None
    if record and active_fingerprint(then, task) != fingerprint:
        if (arrived := as_it_arrived(then, record)) is None:
            return None
        then, task = arrived.project, arrived.record.comparison.task
    state = active_judge(then, task)
    if state and state.judge.run and run_part(state.fingerprint) == run_part(fingerprint):
        return RunnableJudge(then, then.terms(task), state, tip_of(then))
    return None


def chosen_tasks(place: Workplace, names: Sequence[str]) -> list[str]:
    """By default, those that can be run, and whose judge differs from the base's or has no record."""
    if names:
        return list(dict.fromkeys(names))
    project, base = place.pinner.project, place.pinner.base
    chosen = []
    for name, task in project.config.settings.tasks.items():
        if not task.can_run:
            continue
        is_unchanged = base and active_fingerprint(base, name) == active_fingerprint(project, name)
        if not (base and is_unchanged and active_record(base, name)):
            chosen.append(name)
    return chosen


def open_comparison(pinner: Pinner, task: str, request: RunRequest) -> Record | None:
    """The unmerged comparison that a further run updates."""
    merged = pinner.base.config.records if pinner.base else {}
    for record in pinner.project.config.records_of(task):
        comparison = record.comparison
        if record.name in merged or comparison.phase != request.phase or comparison.purpose != request.purpose:
            continue
        if request.name is not None:
            is_meant = record.name == request.name
        else:
            is_from_run = (comparison.candidate.path or "").startswith(runs_folder(task) + "/")
            is_meant = is_from_run or record.name == _default_name(pinner, task, request)
        if is_meant:
            return record
    return None


def new_name(pinner: Pinner, task: str, request: RunRequest) -> str:
    return choose_name(pinner, request.name or _default_name(pinner, task, request), None)


def _default_name(pinner: Pinner, task: str, request: RunRequest) -> str:
    branch = current_branch(pinner.project.folder.tree.repo)
    parts = [branch] if branch and branch not in ("main", "master") else []
    if not parts or len(pinner.project.config.settings.tasks) > 1:
        parts.append(task)
    if request.phase != "qualification":
        parts.append(request.phase)
    # The end is what tells two long names apart.
    return unmerged_name(pinner, "-".join(parts)[-45:])

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands import check
from evalgate.commands.shared import Format, FormatOption, OutputOption, PinBaseOption, RootOption, refuse_overwriting
from evalgate.model.findings import invalid
from evalgate.model.text import listing, quote

if TYPE_CHECKING:
    from evalgate.config.workspace import Workspace
    from evalgate.model.comparison import Role
    from evalgate.model.report import Report
    from evalgate.model.task import Settings
    from evalgate.running.session import Session
    from evalgate.running.workplace import RunRequest

JobsOption = Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Start this many judges side by side.")]


class PhaseChoice(StrEnum):
    qualification = "qualification"
    development = "development"
    calibration = "calibration"
    shadow = "shadow"


def run(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASK]...", help="By default, those whose judge has changed or has no record."),
    ] = None,
    base: PinBaseOption = None,
    name: Annotated[str | None, typer.Option(help="The comparison's name. By default, the branch's.")] = None,
    decision: Annotated[str | None, typer.Option(help="What is being decided, for reviewers.")] = None,
    jobs: JobsOption = 1,
    max_calls: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after this many calls.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Judge every case once more, and average the runs.")] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Split the calls into N parts, and make only part I.")
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="How long to wait for the judge's next answer. 0 means no limit."),
    ] = 600,
    phase: Annotated[
        PhaseChoice | None, typer.Option("--phase", metavar="PHASE", help="development, calibration or shadow.")
    ] = None,
    no_baseline: Annotated[bool, typer.Option("--no-baseline", help="Compare with nothing.")] = False,
    fresh: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only ask the judge afresh, and write its results here.")
    ] = None,
    canary: Annotated[
        bool, typer.Option("--canary", help="Ask the unchanged judge afresh, and compare with its stored answers.")
    ] = False,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", help="A canary's limit, such as 'pass_rate: {max_shift: 5%}'. Repeatable."),
    ] = None,
    candidate_outputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare applications: have the judge grade these outputs.")
    ] = None,
    baseline_outputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The outputs of the application that it would replace.")
    ] = None,
    root: RootOption = None,
    shown: FormatOption = Format.text,
    outputs: OutputOption = None,
) -> None:
    """Run the judge where it has not answered yet, write the comparison, and give the verdict.

    Example: evalgate run --jobs 8 --decision "Shorten the prompt to cut cost."
    """
    from evalgate.commands.progress import RunDisplay
    from evalgate.config.workspace import open_workspace
    from evalgate.running.session import RunOptions, open_session
    from evalgate.running.workplace import RunRequest

    options = RunOptions(jobs, max_calls, timeout, _parse_shard(shard))
    default_phase = PhaseChoice.shadow if fresh else PhaseChoice.qualification
    if require and not canary:
        raise invalid("usage", "`--require` sets the limits of a canary.", "Add `--canary`, or edit the policy.")
    if canary and (len(tasks or []) != 1 or any([base, name, decision, again, shard, phase, no_baseline, fresh])):
        message = "`--canary` takes one task, and chooses the cases and the baseline itself."
        raise invalid("usage", message, "Write `evalgate run TASK --canary`.")
    if baseline_outputs and not candidate_outputs:
        raise invalid(
            "usage", "`--baseline-outputs` has nothing to be compared with.", "Add `--candidate-outputs FILE`."
        )
    if candidate_outputs and (len(tasks or []) != 1 or any([shard, no_baseline, fresh, canary])):
        message = "Outputs are judged for one task, with no `--shard`, `--no-baseline`, `--fresh` or `--canary`."
        raise invalid("usage", message, "Write `evalgate run TASK --candidate-outputs NEW --baseline-outputs OLD`.")
    emit = check.report_emitter(shown, outputs, root)
    with open_workspace(root) as workspace, open_session(workspace.load(), options, RunDisplay()) as session:
        request = RunRequest(
            workspace=workspace,
            base=base,
            name=name,
            decision=decision,
            phase=(phase or default_phase).value,
            purpose="system_comparison" if candidate_outputs else "evaluator_comparison",
            again=again,
            has_baseline=not no_baseline,
        )
        if canary and tasks:
            report = _run_canary(session, workspace, root, tasks[0], require or [])
            emit(report)
            raise typer.Exit(report.exit_code)
        if fresh:
            _run_afresh(session, request, root, tasks or [], fresh)
            return
        if candidate_outputs and tasks:
            names, base_commit = _run_outputs(session, request, tasks[0], candidate_outputs, baseline_outputs)
        else:
            names, base_commit = _run_tasks(session, request, tasks or [])
        if not shard:
            # Still under the lock, so that the verdict is on this run's files.
            check.judge(
                names, root, base or base_commit, emit, shown, outputs, opened=(workspace.anew(), session.tables)
            )


def _parse_shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
    if parts is None or not 1 <= int(parts[1]) <= int(parts[2]):
        raise invalid("usage", f"{quote(text)} is no shard.", "Write `I/N`, counting from 1, such as `--shard 1/4`.")
    return int(parts[1]), int(parts[2])


def _why_nothing_runs(settings: "Settings") -> str:
    if any(task.can_run for task in settings.tasks.values()):
        return "No judge with a `run` command has changed or lacks a record. To run one anyway, name its task."
    return "No task says how to start its judge. Give it `judge.run`, or bring your own results with `evalgate new`."


def _run_tasks(session: "Session", request: "RunRequest", tasks: list[str]) -> tuple[list[str], str | None]:
    """Returns the comparisons to judge, and the base's commit."""
    from evalgate.running.comparing import TaskRun
    from evalgate.running.pool import PoolRun
    from evalgate.running.workplace import chosen_tasks, current_workplace

    say = session.display.say
    names = []
    place = current_workplace(request)
    tasks = chosen_tasks(place, tasks)
    if not tasks:
        say(_why_nothing_runs(place.pinner.project.config.settings))
    if request.name and len(tasks) > 1:
        raise invalid("usage", f"`--name` names one comparison, not those of {listing(tasks)}.", "Name one task.")
    for task in tasks:
        task_run = TaskRun(session, place, task, request)
        pool_run = PoolRun(session, task_run, request) if task_run.can_use_pool else None
        if pool_run:
            pool_run.add_asked_cases(place.pinner)
        task_run.ask()
        if session.options.shard:
            say(f"Wrote {listing(task_run.store_shard())}. A plain `evalgate run` gathers the shards' files.")
        elif record := task_run.unchanged_record:
            names.append(record.name)
        else:
            task_run.store()
            if pool_run:
                pool_run.go_on()
            names.append(task_run.name)
            say(f"Wrote {quote(task_run.file)}. Commit it with the results.")
    return names, place.pinner.base_commit


def _run_outputs(
    session: "Session", request: "RunRequest", task: str, new: Path, old: Path | None
) -> tuple[list[str], str | None]:
    from evalgate.running.systems import compare_outputs
    from evalgate.running.workplace import current_workplace

    outputs: dict[Role, Path] = {"candidate": new}
    if old:
        outputs["baseline"] = old
    place = current_workplace(request)
    name = compare_outputs(session, place, task, request, outputs)
    session.display.say(f"Wrote the comparison {quote(name)}. Commit it with the results.")
    return [name], place.pinner.base_commit


def _run_canary(
    session: "Session", workspace: "Workspace", root: Path | None, task: str, requirements: list[str]
) -> "Report":
    from evalgate.running.canary import canary_path, run_canary
    from evalgate.running.workplace import working_judge

    judge = working_judge(workspace.anew().load().valid(), task)
    refuse_overwriting(judge.project.path(canary_path(task)), root)
    return run_canary(session, judge, requirements)


def _run_afresh(session: "Session", request: "RunRequest", root: Path | None, tasks: list[str], file: Path) -> None:
    from evalgate.evidence.sources import tree_source
    from evalgate.running.fresh import run_afresh
    from evalgate.running.workplace import working_judge

    if len(tasks) != 1 or file.suffix.lower() != ".jsonl" or request.again:
        fix = "Write `evalgate run TASK --fresh FILE.jsonl`."
        raise invalid("usage", "`--fresh` takes one task and a file of JSON Lines, and no `--again`.", fix)
    refuse_overwriting(file, root)
    judge = working_judge(request.workspace.anew().load().valid(), tasks[0])
    cases = tree_source(judge.project.folder, judge.terms.task.cases, judge.terms.task_origin.at("cases"))
    run_afresh(session, judge, cases, request.phase, file)
    session.display.say(f"Wrote {quote(file)}.")

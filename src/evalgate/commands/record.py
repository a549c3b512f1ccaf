from typing import Annotated

import typer

from evalgate.commands.audit import ResultsOption
from evalgate.commands.shared import RootOption, TaskArgument, say


def run(
    task: TaskArgument,
    date: Annotated[str, typer.Option("--date", metavar="DATE", help="The day of the run.")],
    results: ResultsOption = None,
    root: RootOption = None,
) -> None:
    """Add the judge's and the references' mean score, on the same cases, to the task's history.

    Example: evalgate record refusal --date 2027-01-04 --results rerun.jsonl
    """
    from evalgate.audit.recording import record
    from evalgate.config.workspace import open_workspace
    from evalgate.model.text import number, plural, quote
    from evalgate.tables.dates import option_date

    day = option_date(date, "--date")
    with open_workspace(root) as workspace:
        done = record(workspace.load().valid(), task, day, results)
    judge, references = (number(score or 0, 4) for score in (done.row.eval_score, done.row.human_score))
    say(
        f"{quote(done.file)} {'now' if done.is_new else 'already'} has {day}: "
        f"judge {judge}, references {references}, on {plural(done.cases, 'case')}."
    )
    if done.repeats:
        say(
            f"These are the stored results of {done.repeats} again, and `audit` counts them once. "
            "Give a new run with `--results`."
        )

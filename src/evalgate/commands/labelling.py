"""The three jobs of `label`, and what each tells its user."""

from pathlib import Path

from evalgate.config.workspace import Project, Workspace
from evalgate.labelling.choices import Choices
from evalgate.labelling.importing import match_sheet, refuse_losing_work
from evalgate.labelling.opening import Desk, open_rules, tasks_with_pool
from evalgate.labelling.queues import ComparisonQueue, Queue, SampleQueue
from evalgate.labelling.sample import add_finished, cases_with, still_open
from evalgate.labelling.screen import LabelScreen
from evalgate.labelling.sheets import export_sheet, read_sheet
from evalgate.labelling.sitting import Sitting
from evalgate.model.config import Terms
from evalgate.model.findings import invalid
from evalgate.model.text import about_as_many, command, listing, plural, quote
from evalgate.pool.labels import SAMPLE
from evalgate.pool.needs import OpenRules
from evalgate.pool.store import LabelStore
from evalgate.render.console import complain, rich_console, say


def label_comparison(
    workspace: Workspace, task: str | None, base: str | None, export: Path | None, count: int | None
) -> None:
    project = workspace.load().valid()
    tasks = tasks_with_pool(project, task)
    found = [rules for terms in tasks if (rules := open_rules(workspace, terms, base, is_named=len(tasks) == 1))]
    queues = [(rules, ComparisonQueue(rules)) for rules in found]
    wanting = [(rules, queue) for rules, queue in queues if queue.probably_left() and len(queue.waiting())]
    if len(wanting) > 1:
        names = [rules.route.terms.name for rules, _ in wanting]
        raise invalid("usage", f"Labels are needed for {listing(names)}.", "Name one of these tasks.")
    if not wanting:
        for rules, queue in queues:
            say(f"No case of {quote(rules.route.terms.name)} needs a label now. {_what_next(rules, queue, base)}")
        if not queues:
            say("No comparison needs a label from its pool. To label more cases all the same, add `--sample N`.")
        return

    ((rules, queue),) = wanting
    terms = project.terms(rules.route.terms.name)
    store, choices = LabelStore(project, terms), Choices(terms.task, rules.route.cohort.vocabulary)
    if export:
        _export(export, queue, count or queue.probably_left(), store, terms, choices)
    else:
        _sit(queue, store, terms, choices)
        say(_what_next(rules, queue, base))


def _what_next(rules: OpenRules, queue: ComparisonQueue, base: str | None) -> str:
    go_on, need = _go_on(rules.route.terms, base), queue.need()
    if queue.is_settled:
        return f"That settles it. Run {go_on}."
    if need and need.labels and need.waiting:
        return f"About {about_as_many(need.labels):,} are left. Run {command('evalgate', 'label')} again to go on."
    return f"The judges must answer more of the pool first. Run {go_on}."


def _go_on(terms: Terms, base: str | None) -> str:
    based = ["--base", base] if base else []
    if terms.task.judge and terms.task.judge.run:
        return command("evalgate", "run", *based)
    return f"{command('evalgate', 'pin', *based)}, and then {command('evalgate', 'check', *based)}"


def label_sample(workspace: Workspace, task: str | None, units: int, export: Path | None, count: int | None) -> None:
    desk = _only_desk(workspace.load().valid(), task)
    pool, cases = desk.pool, desk.cases
    queue = SampleQueue(pool, desk.store.read(), units)
    if queue.units < units:
        fix = "Take a smaller sample, or add a table to the pool."
        raise invalid("usage", f"The pool has only {plural(queue.units, 'unspent unit')}.", fix)
    # Before anyone labels: the cases file must be able to take the rows.
    cases_with(pool, queue.waiting()[:1] if len(queue.waiting()) else queue.positions[-1:], {}, cases, desk.terms)
    if export and len(queue.waiting()):
        _export(export, queue, count or queue.probably_left(), desk.store, desk.terms, desk.choices)
        return
    if len(queue.waiting()):
        try:
            _sit(queue, desk.store, desk.terms, desk.choices)
        except KeyboardInterrupt:  # what is finished still joins the cases
            say("Stopped.")
    _add_sample(desk)


def _add_sample(desk: Desk) -> None:
    labels = desk.store.read()
    if joined := add_finished(desk.project, desk.terms, desk.pool, labels, desk.cases):
        say(
            f"{quote(desk.terms.task.cases)} gains {plural(joined, 'case')}. "
            "Merge that in a pull request of its own, since a comparison is judged on the base's cases."
        )
    if lacking := still_open(desk.pool, labels):
        say(
            f"The sample still lacks {plural(lacking, 'label')}. Its units join the cases in order, "
            "so those after a gap wait until it is labelled or skipped."
        )


def import_sheet(workspace: Workspace, task: str | None, path: Path, base: str | None) -> None:
    desk = _only_desk(workspace.load().valid(), task)
    rows, notes = read_sheet(path)
    labels = desk.store.read()
    imported = match_sheet(rows, labels, desk.choices, desk.store.file)
    if imported.new:
        desk.store.update(imported.new)
    complain(imported.warnings)
    given = sum(bool(reply.reference) for reply in imported.new.values())
    counts = {"skipped": len(imported.new) - given, "known already": imported.known, "left empty": imported.empty}
    others = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    say(" ".join([f"Imported {plural(given, 'label')}{f' ({others})' if others else ''}.", *notes]))
    if imported.has_sample:
        _add_sample(desk)
    if any(asked.fingerprint != SAMPLE for asked in imported.new):
        say(f"Now run {_go_on(desk.terms, base)}.")


def _only_desk(project: Project, task: str | None) -> Desk:
    tasks = tasks_with_pool(project, task)
    if len(tasks) > 1:
        raise invalid("usage", f"The tasks {listing(terms.name for terms in tasks)} have pools.", "Name one of them.")
    return Desk(project, tasks[0])


def _sit(queue: Queue, store: LabelStore, terms: Terms, choices: Choices) -> None:
    sitting = Sitting(queue, store, terms)
    try:
        LabelScreen(rich_console(), terms, choices).run(sitting)
    finally:
        skipped = f", and skipped {sitting.skipped:,}" if sitting.skipped else ""
        say(f"Saved {plural(sitting.labelled, 'label')} in {quote(store.file)}{skipped}.")


def _export(path: Path, queue: Queue, count: int, store: LabelStore, terms: Terms, choices: Choices) -> None:
    refuse_losing_work(path, store.read(), choices, terms)
    written = export_sheet(path, queue, count, store, terms, choices)
    answers = listing([*choices.references, "skip"], most=12, last="or") if choices.references else "a score, or `skip`"
    say(f"Wrote {plural(written, 'case')} to {quote(path)}. Fill in its `reference` column with {answers}.")
    if terms.task.description:
        say(f"The question is {quote(terms.task.description, 500)}")
    say(f"Then run {command('evalgate', 'label', terms.name, '--import', str(path))}.")

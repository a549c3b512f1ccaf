"""No silent change of judge: a new fingerprint needs a qualification, a waiver, or an earlier record of its own."""

from collections.abc import Iterator

from msgspec import Struct, structs

from evalgate.config.fingerprint import JudgeState, read_judge, run_part
from evalgate.git.folder import Folder
from evalgate.model.comparison import Arm
from evalgate.model.config import Record
from evalgate.model.findings import Finding, finding
from evalgate.model.report import JudgeDifference
from evalgate.model.stricter import Stricter, declared
from evalgate.model.task import Judge
from evalgate.model.text import joined, listing, quote
from evalgate.pull_request.change import Change
from evalgate.records.active import active_fingerprint, active_judge
from evalgate.records.baseline import is_same_judge, judged_by, qualification_before_waiver
from evalgate.records.evaluate import Judgement

# By their names in the file. Under that name a judge gives its thresholds as numbers, wherever they are written.
_SETTINGS = [
    field.encode_name
    for field in structs.fields(Judge)
    if declared(Judge, field.name) in (Stricter.PRESENT, Stricter.REQUALIFIED)
]


class JudgeEdit(Struct, frozen=True, kw_only=True):
    # The task's name in the base, and after the change.
    task: str
    successor: str | None
    old: JudgeState
    new: JudgeState | None
    files: list[str]
    settings: list[str]

    @property
    def words(self) -> str:
        parts = [listing(self.files, most=4)] if self.files else []
        return joined(parts + [f"its `{key}`" for key in self.settings])

    @property
    def difference(self) -> JudgeDifference:
        return JudgeDifference(
            task=self.successor or self.task,
            old_model=self.old.judge.model,
            new_model=self.new.judge.model if self.new else None,
            files=self.files,
            settings=self.settings,
        )


def find_judge_edits(change: Change) -> list[JudgeEdit]:
    return [edit for task in change.base.config.settings.tasks if (edit := _find_judge_edit(change, task))]


def _find_judge_edit(change: Change, task: str) -> JudgeEdit | None:
    old = active_judge(change.base, task)
    # The task that it is `judged_by` guards that judge, and an edit to that key is a loosening.
    if old is None or change.base.config.settings.tasks[task].judged_by:
        return None
    successor = change.successors.get(task)
    new = active_judge(change.head, successor) if successor else None

    # The base's own list is read on the merged tree too, so that editing the list hides nothing.
    listed = new.contents if new and new.judge == old.judge and not change.is_moved else _as_listed(change, old)
    files = _differing(old.contents, listed)
    if new and new.contents == old.contents:  # files that are gone from their place moved with evalgate.yaml
        files &= listed.keys()
    settings = []
    if new:
        files |= _differing(old.contents, new.contents)
        settings = [key for key in _SETTINGS if getattr(old.judge, key) != getattr(new.judge, key)]
    if not files and not settings:
        return None
    return JudgeEdit(task=task, successor=successor, old=old, new=new, files=sorted(files), settings=settings)


def _as_listed(change: Change, old: JudgeState) -> dict[str, str]:
    return read_judge(Folder(change.head.folder.tree, change.base.folder.root), old.judge).contents


def _differing(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {path for path, _ in old.items() ^ new.items()}


def objection(change: Change, edit: JudgeEdit, record: Record) -> str | None:
    """Why the comparison does not speak for the new judge; None if it does."""
    comparison = record.comparison
    candidate, baseline = comparison.candidate, comparison.baseline
    if comparison.purpose != "evaluator_comparison":
        return "compares systems, not judges"
    if comparison.phase != "qualification":
        return f"is of phase `{comparison.phase}`, which is only advice"
    if edit.new is None or candidate.fingerprint is None:
        return "does not say which judge its candidate is"
    if run_part(candidate.fingerprint) != run_part(edit.new.fingerprint):
        return "has results from another judge, such as the one before the last edit, or one with an uncommitted file"
    if comparison.waiver and candidate.fingerprint == edit.new.fingerprint:
        return None
    if not is_same_judge(candidate, judged_by(Arm(), edit.new)):
        return "reads its results with other thresholds or another `compose` than the task's judge"
    if baseline is None or is_same_judge(baseline, judged_by(Arm(), edit.old)):
        return None
    qualification = qualification_before_waiver(change.base, edit.task)
    if qualification and is_same_judge(baseline, qualification.comparison.candidate):
        return None
    return "has a baseline that is not the base's judge"


def unqualified(change: Change, edit: JudgeEdit, offered: list[Record]) -> Finding:
    message = f"The judge of {quote(edit.task)} changed ({edit.words}), and no comparison in this change qualifies it."
    origin = change.head.config.origin
    if edit.new is None or edit.successor is None:
        fix = "Restore the task and qualify the new judge, or drop its protection in a pull request of its own first."
        return finding("unqualified-change", message, fix, origin.at("tasks", edit.successor or edit.task))

    for record in offered[:3]:
        message += f" {quote(record.name)} {objection(change, edit, record)}."
    near = [record for record in offered if record.comparison.can_qualify]
    if near:
        qualify = change.command("pin", near[0].name)
    else:
        qualify = change.command("new", edit.successor, "--candidate", "RESULTS")
    first = ""
    if _base_changed_it_too(change, edit):
        message += " The base has changed this judge too since the branch began, so what would merge has both edits."
        first = "Merge the base into this branch first. "
    if edit.new.judge.run:
        step = f"Run {change.command('run', edit.successor)}"
    elif run_part(edit.old.fingerprint) == run_part(edit.new.fingerprint):
        step = f"The stored scores still serve: run {qualify}"
    else:
        step = f"Run the new judge on the cases, then {qualify}"
    waive = change.command("new", edit.successor, "--waive", "REASON")
    fix = f"{first}{step}, and commit. For a judge that cannot wait for that, run {waive}."
    return finding("unqualified-change", message, fix, origin.at("tasks", edit.successor, "judge"))


def _base_changed_it_too(change: Change, edit: JudgeEdit) -> bool:
    if change.merge_base == change.base_commit:
        return False
    at_fork = change.base.at_commit(change.merge_base)
    return at_fork is None or active_fingerprint(at_fork, edit.task) != edit.old.fingerprint


def adoptions(change: Change, judgements: list[Judgement]) -> Iterator[Finding]:
    """A judge that the base did not protect goes in as it stands, and the report says whether it is qualified."""
    for task, settings in change.head.config.settings.tasks.items():
        old = change.base.config.settings.tasks.get(change.predecessors.get(task, ""))
        was_protected = old is not None and old.judge is not None and not old.judge.is_empty
        is_protected = settings.judge is not None and not settings.judge.is_empty
        if settings.judged_by:
            if old is None:
                message = f"The task {quote(task)} is added, with the judge of {quote(settings.judged_by)}."
                yield finding("judge-adopted", message, "", change.head.config.origin.at("tasks", task), "note")
        elif old is None or (is_protected and not was_protected):
            yield _adoption(change, task, [item for item in judgements if item.record.comparison.task == task])


def _adoption(change: Change, task: str, judgements: list[Judgement]) -> Finding:
    fingerprint = active_fingerprint(change.head, task)
    adopted = f"The judge of {quote(task)} is adopted as it stands."
    at = change.head.config.origin.at("tasks", task)
    step = change.command("new", task, "--candidate", "RESULTS")
    for judgement in judgements:
        name, comparison = judgement.record.name, judgement.record.comparison
        if not comparison.can_qualify:
            continue
        if comparison.candidate.fingerprint != fingerprint:
            step = change.command("pin", name)
        elif judgement.measured == "accepted":
            return finding("judge-adopted", f"{adopted} {quote(name)} qualifies it.", "", at, "note")
    if change.head.terms(task).task.can_run:
        step = change.command("run", task)
    message = f"{adopted} It is unqualified until a comparison says otherwise."
    return finding("judge-adopted", message, f"To qualify it, run {step}.", at, "note")

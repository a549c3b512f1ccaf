"""What `init` says when it is done. Every string is a sentence with code spans."""

import os
from collections.abc import Iterator
from pathlib import Path

from evalgate.evidence.layout import ROW_NUMBER
from evalgate.init.policy import Limit
from evalgate.init.start import Started
from evalgate.model.fields import as_list
from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport
from evalgate.model.text import command, joined, listing, number, percent, plural, quote


def _shown(path: Path) -> str:
    return Path(os.path.relpath(path)).as_posix()


def summary(started: Started) -> dict[str, list[str]]:
    """Lists of sentences, by their heading. The last sentence leads into the CODEOWNERS lines."""
    copied = {path: f", from {origin}" for path, origin in started.origins.items()}
    sections = {
        f"Set up the task {quote(started.checked.task)}:": list(_choices(started)),
        "Wrote:": [quote(_shown(path), 300) + copied.get(path, "") for path in started.written],
        "Mind:": list(_caveats(started)),
        "Next:": list(_steps(started)),
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def _choices(started: Started) -> Iterator[str]:
    task, cohort = started.draft.task, started.checked.cohort
    assert cohort
    columns, references = task.columns, as_list(task.columns.reference)
    combined = ""
    if len(references) > 1 or columns.rater:
        combined = "the mean of " if task.kind == "score" else "the vote of "
    answer = quote(columns.verdict or columns.label or columns.score)
    yield f"Kind `{task.kind}`: the judge's {answer} against {combined}{listing(references)}."
    if task.criteria:
        yield f"The criteria are {listing(task.criteria, most=30)}. Each must meet every limit, and counts as a case."
    grouping = {"group": f"grouped by {quote(columns.group)}", "input": "grouped by input", "case": "with no grouping"}
    held_out = " in the holdout" if cohort.partition else ""
    units = plural(cohort.units, "independent unit")
    named_by = listing(as_list(columns.id))
    yield f"{plural(cohort.cases, 'case')}{held_out} by {named_by}, {grouping[cohort.unit_rule]}: {units}."
    if task.scale:
        yield f"Scores run from {number(task.scale[0])} to {number(task.scale[1])}. Any other is an error of the judge."
    meanings = [f"{listing(words, last='or')} means `{outcome}`" for outcome, words in task.values.items() if words]
    if meanings:
        yield f"{joined(meanings)}."
    if thresholds := task.judge and task.judge.thresholds:
        yield f"A score {'below' if thresholds.fail_below is not None else 'from'} {thresholds.cuts[0]:g} fails."
    for path, holder in started.judge_files.added.items():
        yield f"{quote(path, 300)} is part of the judge too, since {quote(holder, 300)} refers to it."
    limits = started.draft.limits
    yield limits.promise
    levels = [_level_words(limit, limit.level) for limit in limits.chosen if limit.level is not None]
    yield f"Fixed limits stop a slow slide: {joined(levels)}."
    if limits.max_unit_weight:
        most = plural(limits.max_unit_weight, "case")
        yield f"A few groups are far larger than the rest, so none counts as more than {most}."


def _level_words(limit: Limit, level: float) -> str:
    return f"`{limit.metric.name}` {'over' if limit.metric.higher_is_better else 'under'} {limit.written(level)}"


def _behind_baseline(checked: ComparisonReport) -> Iterator[str]:
    behind = []
    for item in checked.requirements:
        if item.form != "level" and item.status in ("failed", "inconclusive") and item.baseline:
            shown = percent if METRICS[item.metric].unit == "rate" else number
            new, old = shown(item.candidate.estimate or 0), shown(item.baseline.estimate or 0)
            behind.append(f"`{item.metric}` ({new} against {old})")
    if behind:
        yield f"The candidate is not shown to keep up with the baseline on {joined(behind)}."


def _caveats(started: Started) -> Iterator[str]:
    task, limits, checked = started.draft.task, started.draft.limits, started.checked
    yield from limits.caveats
    yield from _behind_baseline(checked)
    if fitted_on := started.draft.fitted_on:
        cases = (
            "the very cases that measure it, which flatters it"
            if fitted_on == "qualification"
            else f"the {fitted_on} cases"
        )
        yield f"The threshold was chosen on {cases}. If production has its own, put that in `evalgate.yaml`."
    if unknown := [label for label, words in task.values.items() if not words]:
        yield f"No case is labelled {listing(unknown, last='or')}, so that answer counts as wrong."
    if checked.candidate.figures and (broken := checked.candidate.figures.errors):
        yield f"The judge gave no usable answer in {plural(broken, 'run')}. Each counts against it."
    if limits.most_unresolved and checked.cohort:
        unlabelled = plural(checked.cohort.unresolved_references, "case has", "cases have")
        yield f"{unlabelled} no label. The policy allows that many, and no more."
    if not (task.judge and (task.judge.files or task.judge.model or task.judge.run)):
        yield "No judge is protected yet. List its files under `judge` in `evalgate.yaml`, then run `evalgate pin`."
    for path, holder in started.judge_files.doubtful.items():
        yield f"{quote(holder, 300)} mentions {quote(path, 300)}. If the judge reads it, add it to the judge's `files`."
    if task.columns.id == ROW_NUMBER:
        yield "The sheet has no ids, so a case is known by its row. Before you sort it, add a column `id`."
    if "partition" in started.origins.get(started.root / task.cases, ""):
        yield f"The gate reads the labels from {quote(task.cases, 300)}. Correct and add them there from now on."
    if unmatched := started.draft.unmatched:
        yield f"The task leaves out {listing(unmatched)}, since the labels and the results do not both have answers."
    if not task.labelled_by:
        yield "Reports say that the labels are of unstated origin, until `labelled_by` is set."


def _steps(started: Started) -> Iterator[str]:
    root = _shown(started.root)
    yield f"Run {command('evalgate', 'check', *([] if root == '.' else ['--root', root]))} to see the verdict."
    if started.checked.decision != "accepted":
        file = quote(started.checked.file)
        yield (
            f"It is {started.checked.decision}. To adopt this judge all the same, "
            f"add `waiver: {{reason: WHY}}` to {file}."
        )
    if started.ignored:
        adding = command("git", "add", "--force", "--", *map(_shown, started.ignored))
        yield f"Git ignores files that the check needs. If they may be shared, run {adding}."
    if started.ci is None:
        yield "Commit these files with the cases and results."
        return
    if not started.is_repository:
        creating = command("git", "init", "-b", "main", *([] if root == "." else [root]))
        yield f"Run {creating}: pull requests need a repository."
    yield from started.ci.steps

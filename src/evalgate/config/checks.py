"""The checks that span keys and files. They read no evidence."""

from collections.abc import Iterator

from msgspec import structs

from evalgate.config.fingerprint import entry_contents
from evalgate.config.judges import check_command
from evalgate.config.rule_checks import check_fit, check_limit, check_rule_sets
from evalgate.config.useless import useless_judges
from evalgate.git.folder import Folder, OutsideError
from evalgate.model.comparison import Arm
from evalgate.model.config import Config, Origin, Record, Terms
from evalgate.model.failure_words import hides_failure
from evalgate.model.fields import as_list
from evalgate.model.findings import Finding, InvalidInputError, Place, finding
from evalgate.model.metrics import fits_systems
from evalgate.model.requirement import compile_policy, compile_rules
from evalgate.model.task import EACH_CRITERION, NOBODY, Judge, ResultColumns, Task, labels_path
from evalgate.model.text import joined, quote, suggestion
from evalgate.tables.cells import BLANKS, header_key, word_key

OUTCOME_WORDS = ("pass", "fail", "review", "error", "escalate")


def dangling(sort: str, name: str, known: list[str], at: Place, creating: str) -> Iterator[Finding]:
    if name not in known:
        fix = f"{suggestion(name, known)} Or {creating}." if known else f"{creating[0].upper()}{creating[1:]}."
        yield finding("dangling-name", f"There is no {sort} {quote(name)}.", fix, at)


def _declared(config: Config, section: str) -> list[str]:
    """The names under a section of evalgate.yaml, those with errors included."""
    return [str(path[1]) for path in config.origin.positions if len(path) == 2 and path[0] == section]


def check_stages(config: Config) -> Iterator[Finding]:
    for name, stage in config.settings.approval_stages.items():
        origin = config.origin.within("approval_stages", name)
        people = len(stage.logins)
        if stage.required > people:
            message = f"The stage needs {stage.required} approvals, and lists only {people}."
            yield finding("invalid-value", message, "List more approvers, or require fewer.", origin.at("required"))
        elif people == 1:
            message = f"The stage {quote(name)} has one approver, whose own pull requests nobody can approve."
            yield finding("single-approver", message, "List a second approver.", origin.at("approvers"), "warning")
    override = config.settings.override_approval_stage
    uses = [] if override == NOBODY else [(override, config.origin.at("override_approval_stage"))]
    uses += [(p.required_approval_stage, at.at("required_approval_stage")) for p, at in config.policies.values()]
    known = _declared(config, "approval_stages")
    for used, place in uses:
        if used is not None:
            yield from dangling("approval stage", used, known, place, "add it under `approval_stages`")


def check_pools(config: Config) -> Iterator[Finding]:
    """A label answers one task's question, so each pool's label file must be its own."""
    tasks = config.settings.tasks
    owners = {task.cases: name for name, task in tasks.items()}
    for name, task in tasks.items():
        if task.pool is None:
            continue
        file = labels_path(task.pool)
        if file in owners:
            message = (
                f"This pool's labels would go to {quote(file)}, which the task {quote(owners[file])} uses already."
            )
            fix = "Give this pool another name. To share its cases, a symbolic link will do."
            yield finding("invalid-value", message, fix, config.origin.at("tasks", name, "pool"))
        owners[file] = name


def check_task(folder: Folder, name: str, task: Task, origin: Origin) -> Iterator[Finding]:
    yield from _check_path(folder, task.cases, origin.at("cases"))
    if task.pool:
        yield from _check_path(folder, labels_path(task.pool), origin.at("pool"))
    if task.audit.history:
        yield from _check_path(folder, task.audit.history, origin.at("audit", "history"))
    if task.kind == "score" and task.scale is None and (*origin.prefix, "scale") not in origin.positions:
        fix = "Add `scale: [LOWEST, HIGHEST]`, such as `scale: [1, 5]`."
        yield finding("missing-key", "A task of kind `score` needs a scale.", fix, origin.at("kind"))
    if task.scale and task.scale[0] >= task.scale[1]:
        yield finding("invalid-value", "The scale has no width.", "Write the lowest score first.", origin.at("scale"))
    yield from _check_values(task, origin)
    yield from _check_criteria(task, origin)
    is_protected = task.judge and (task.judge.files or task.judge.model or task.judge.run)
    if not (is_protected or task.judged_by):
        message = f"The task {quote(name)} names no judge, so a change to its judge goes unnoticed."
        fix = "Add `judge: {files: [PATH]}` with the judge's prompt and settings."
        yield finding("unprotected-judge", message, fix, origin.at("judge"), "warning")
    yield from check_command(folder, task, origin)
    if task.judge:
        yield from _check_reading(task, task.judge, origin.within("judge"))
        for index, entry in enumerate(as_list(task.judge.files)):
            yield from _check_judge_entry(folder, entry, origin.at("judge", "files", index))


def check_judged_by(config: Config, task: Task, origin: Origin) -> Iterator[Finding]:
    if task.judged_by is None:
        return
    at, other = origin.at("judged_by"), config.settings.tasks.get(task.judged_by)
    if task.judge:
        yield finding("invalid-value", "A task has a `judge` or is `judged_by` another.", "Keep one.", at)
    elif other is None:
        yield from dangling("task", task.judged_by, _declared(config, "tasks"), at, "add it")
    elif other.judge is None or other.judge.is_empty:
        message = f"The task {quote(task.judged_by)} has no `judge` of its own."
        yield finding("invalid-value", message, "Name the task in which the judge is qualified.", at)


def _outside(path: str, at: Place) -> Finding:
    fix = "Give a path inside it, relative to `evalgate.yaml`."
    return finding("invalid-value", f"{quote(path)} leads out of the repository.", fix, at)


def _check_path(folder: Folder, path: str, at: Place) -> Iterator[Finding]:
    try:
        folder.locate(path)
    except OutsideError:
        yield _outside(path, at)


def _check_judge_entry(folder: Folder, entry: str, at: Place) -> Iterator[Finding]:
    try:
        if not entry_contents(folder, entry):
            fix = "Correct the path or key. Files that Git ignores do not count."
            yield finding("missing-file", f"{quote(entry)} matches nothing.", fix, at)
    except OutsideError:
        yield _outside(entry, at)
    except InvalidInputError as error:
        yield from error.findings


def _check_values(task: Task, origin: Origin) -> Iterator[Finding]:
    meanings = {word: word for word in OUTCOME_WORDS} if task.kind == "verdict" else {}
    meanings |= {word_key(outcome): word_key(outcome) for outcome in task.values}
    for outcome, spellings in task.values.items():
        at = origin.at("values", outcome)
        if task.kind != "label" and word_key(outcome) not in OUTCOME_WORDS:
            fix = suggestion(outcome, OUTCOME_WORDS)
            yield finding("unknown-key", f"{quote(outcome)} is not a verdict.", fix, at)
        for spelling in as_list(spellings):
            if hides_failure(outcome, spelling):
                message = (
                    f"{quote(spelling)} is what a judge leaves when it breaks, so it cannot mean {quote(outcome)}."
                )
                fix = "Remove it. Such rows count as errors, which `error_rate` limits."
                yield finding("invalid-value", message, fix, at)
            elif (other := meanings.setdefault(word_key(spelling), word_key(outcome))) != word_key(outcome):
                message = f"{quote(spelling)} already means {quote(other)}."
                yield finding("invalid-value", message, "Give each word one meaning.", at)


def _check_criteria(task: Task, origin: Origin) -> Iterator[Finding]:
    seen = set()
    for index, criterion in enumerate(task.criteria):
        key, at = header_key(word_key(criterion)), origin.at("criteria", index)
        if criterion.strip() in BLANKS:
            yield finding("invalid-value", f"{quote(criterion)} reads as an empty cell.", "Choose another name.", at)
        elif criterion != criterion.strip():
            yield finding("invalid-value", "The criterion's name has spaces around it.", "Remove them.", at)
        elif key in seen:
            yield finding("duplicate-key", f"The criterion {quote(criterion)} is listed twice.", "Remove one.", at)
        seen.add(key)
    yield from _check_column_names(task, task.columns, origin.within("columns"))


def _check_column_names(task: Task, columns: ResultColumns, origin: Origin) -> Iterator[Finding]:
    for key, names in structs.asdict(columns).items():
        is_for_each = any(EACH_CRITERION in name for name in as_list(names))
        if not task.criteria and (is_for_each or (key == "criterion" and names)):
            fix = "List them in the task: `criteria: [FIRST, SECOND]`."
            yield finding("missing-key", "This column is about criteria, and the task has none.", fix, origin.at(key))
        elif is_for_each and key in ("id", "criterion", "group", "partition", "rater"):
            message = f"All the criteria of a trace share its `{key}`."
            yield finding("invalid-value", message, f"Name one column, without `{EACH_CRITERION}`.", origin.at(key))


def _check_reading(task: Task, reader: Judge | Arm, origin: Origin) -> Iterator[Finding]:
    if reader.thresholds is None:
        return
    at, given = origin.at("thresholds"), reader.thresholds
    pairs = [
        pair
        for pair in ((given.fail_below, given.pass_from), (given.pass_below, given.fail_from))
        if pair != (None, None)
    ]
    low, high = pairs[0] if len(pairs) == 1 else (None, None)
    if task.kind == "label":
        yield finding("invalid-value", "A task of kind `label` has no scores.", "Remove `thresholds`.", at)
    elif low is None or high is None:
        fix = "Give `fail_below` and `pass_from`, or `pass_below` and `fail_from`. Equal values refer nothing."
        yield finding("invalid-value", "The thresholds are not one pair.", fix, at)
    elif low > high:
        yield finding("invalid-value", "A score could both pass and fail.", "Swap the two values.", at)
    elif task.scale and not task.scale[0] <= low <= high <= task.scale[1]:
        yield finding("invalid-value", "The thresholds lie outside the task's scale.", "Correct one of the two.", at)


def check_terms(terms: Terms) -> Iterator[Finding]:
    """Whether a policy suits a task that uses it."""
    task = terms.task
    for requirement in compile_policy(terms.policy, terms.policy_origin):
        yield from check_fit(requirement, terms.name, task)
    if terms.policy.holdout and task.labelled_by not in ("human", "verifiable"):
        message = f"The policy {quote(task.policy)} seals a holdout, which needs trustworthy labels."
        fix = "If that is what they are, set `labelled_by: human` or `labelled_by: verifiable`."
        yield finding("invalid-value", message, fix, terms.task_origin.at("labelled_by"))


def tests_applications(task: Task, records: list[Record]) -> bool:
    """Whether the task, with these comparisons, qualifies no judge."""
    return task.judged_by is not None or {record.comparison.purpose for record in records} == {"system_comparison"}


def check_strength(terms: Terms, records: list[Record]) -> Iterator[Finding]:
    if tests_applications(terms.task, records):
        return
    requirements = compile_policy(terms.policy, terms.policy_origin)
    if useless := useless_judges(terms.task, [item for item in requirements if terms.task.kind in item.metric.kinds]):
        behaviours, remedies = (list(column) for column in zip(*useless, strict=True))
        message = f"A judge that {joined(behaviours, 'or')} would meet this policy."
        yield finding(
            "weak-policy",
            message,
            f"Add or tighten {joined(remedies)}.",
            terms.policy_origin.at("requirements"),
            "warning",
        )


def check_record(folder: Folder, config: Config, record: Record, is_whole: bool) -> Iterator[Finding]:
    comparison, origin = record.comparison, record.origin
    task = config.settings.tasks.get(comparison.task)
    if task is None and config.origin.positions:
        known = _declared(config, "tasks")
        yield from dangling("task", comparison.task, known, origin.at("task"), "delete this comparison")
    for key, pin in [("cases", comparison.cases), *comparison.arms.items()]:
        if pin.rev and pin.blob:
            yield finding(
                "invalid-value", "A pin is a `rev` or a `blob`, not both.", "Keep one.", origin.at(key, "blob")
            )
    for role, arm in comparison.arms.items():
        if arm.path:
            yield from _check_path(folder, arm.path, origin.at(role, "path"))
        elif is_whole and not (comparison.waiver and role == "candidate"):
            yield finding("missing-key", "The key `path` is missing.", "Name the table of results.", origin.at(role))
        if task:
            yield from _check_reading(task, arm, origin.within(role))
            yield from _check_column_names(task, arm.columns, origin.within(role, "columns"))
    if is_whole:
        yield from check_rule_sets(comparison.requirements, origin)
    for requirement in compile_rules(comparison.requirements, origin, 1, "comparison"):
        yield from check_limit(requirement)
        if task:
            yield from check_fit(requirement, comparison.task, task)
        if comparison.purpose == "system_comparison" and not fits_systems(requirement.metric):
            message = f"`{requirement.metric.name}` describes a judge, and this compares two systems."
            yield finding(
                "unfit-rule", message, "Use `pass_rate`, `mean_score` or an operational metric.", requirement.place
            )

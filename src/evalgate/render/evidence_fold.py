"""The fold that names the files, the method, and the command that gives the same report."""

from msgspec import structs

from evalgate.model.report import ArmReport, CohortReport, ComparisonReport, FileReport, Report
from evalgate.model.text import command, listing, percent, plural, quote
from evalgate.render.blocks import Bullets, Details, TextTable, first_few

_UNIT_RULES = {
    "group": "Cases that share a group count as one unit",
    "input": "Cases that share an input count as one unit",
    "case": "Each distinct case counts as one unit",
}


def evidence_details(item: ComparisonReport, report: Report) -> Details:
    rows = [_file_row("Cases", item.cases, ""), _file_row("New", item.candidate, _judge(item.candidate))]
    if item.baseline:
        rows.append(_file_row("Current", item.baseline, _judge(item.baseline)))

    task = f"Task {quote(item.task)}"
    facts = [f"{task}: {quote(item.description, 300)}" if item.description else task]
    if item.cohort:
        facts += _method(item, item.cohort)
    facts += first_few([f"Excluded {quote(case.id)}: {quote(case.reason, 200)}" for case in item.exclusions], 10)

    again = f"Reproduce it with {_same_check(item, report)}. Digest `{item.digest[:16]}`."
    table = TextTable(["", "File", "Version", "Judge"], rows)
    return Details("Evidence, and how to reproduce this", [table, Bullets(facts), again])


def _method(item: ComparisonReport, cohort: CohortReport) -> list[str]:
    cases = f"the {cohort.partition} cases" if cohort.partition else "all cases"
    pairing = "Cases are paired by id only: the files share no identity column."
    if cohort.identity:
        pairing = f"The files agree on each case's {listing(cohort.identity)}."
    return [
        f"Phase `{item.phase}`, on {cases}.",
        f"{_UNIT_RULES[cohort.unit_rule]}. The largest holds {percent(cohort.largest_unit_share)} of the cases.",
        _what_is_claimed(item),
        pairing,
        f"Bounds are one-sided, at {percent(item.confidence, 2)} confidence. The end of a range that "
        "could fail a requirement is wider, since all the limits share that chance of error. In a bar, "
        "`[ ]` is the likely range, `●` the result and `┃` the limit.",
    ]


def _what_is_claimed(item: ComparisonReport) -> str:
    if item.weight == "unit":
        return "The figures and their bounds count every unit the same, however many cases it has."
    if item.max_unit_weight:
        return f"The figures and their bounds count no unit as more than {plural(item.max_unit_weight, 'case')}."
    return "The figures and their bounds are per case, for units of these sizes. A larger unit is not covered."


def _same_check(item: ComparisonReport, report: Report) -> str:
    words = ["--base", report.change.base[:12]] if report.change else [item.name]
    if report.root != ".":
        words += ["--root", report.root]
    return command("evalgate", "check", *words)


def _file_row(role: str, file: FileReport, judge: str) -> list[str]:
    version = "–"
    if file.rev:
        # A revision that is not pinned is a name, which must not be cut.
        version = f"commit {quote(file.rev[:12] if file.pinned else file.rev)}"
    elif file.blob:
        version = f"blob {quote(file.blob[:12])}"
    if file.path and not file.pinned:
        version += ", not pinned"
    return [role, quote(file.path) if file.path else "–", version, judge]


def _judge(arm: ArmReport) -> str:
    facts = [quote(text, 60) for text in (arm.name, arm.model, arm.fingerprint) if text]
    if arm.thresholds:
        values = structs.asdict(arm.thresholds)
        facts += [f"`{key}: {value:g}`" for key, value in values.items() if value is not None]
    if arm.compose:
        facts.append(f"{arm.compose} vote")
    if arm.reran:
        facts.append("declared a rerun")
    return ", ".join(facts)

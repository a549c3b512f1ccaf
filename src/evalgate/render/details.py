"""The folded sections of a comparison."""

from collections.abc import Iterator

from evalgate.model.metrics import METRICS, Claim, Metric
from evalgate.model.report import (
    ArmFigures,
    ArmReport,
    CaseReport,
    Changes,
    ComparisonReport,
    Figure,
    FileReport,
    MetricReport,
    Percentiles,
    Report,
)
from evalgate.model.requirement import Form
from evalgate.model.text import command, listing, number, one_line, percent, plural, quote, shortened
from evalgate.render.blocks import Block, Bullets, Details, TextTable, first_few
from evalgate.render.cases import OWN_KINDS, PAIRED_KINDS, judged_passages, kind_words
from evalgate.render.figures import NOT_MEASURED, amount, in_unit, interval, level, likely_range, with_unit
from evalgate.render.tables import metric_title, sorted_requirements

_CLAIMS: dict[Claim, str] = {
    "correctness": "**Correctness**: does it match the labels?",
    "agreement": "**Agreement**: does it answer as the current one does? That does not make it right.",
    "repeatability": "**Repeatability**: does it agree with itself? That does not make it right.",
    "operation": "**Operation**: what does it take to run?",
}
_UNIT_RULES = {
    "group": "Cases that share a group count as one unit",
    "input": "Cases that share an input count as one unit",
    "case": "Each distinct case counts as one unit",
}
_SHOWN_CASES = 12
_EXCERPT_LENGTH = 200


def changes_summary(item: ComparisonReport) -> str:
    """With a baseline the kinds exclude each other, so their counts add up."""
    assert item.changes
    words = kind_words(item.changes)
    kinds = OWN_KINDS if item.baseline is None else PAIRED_KINDS
    counts = {kind: count for kind in kinds if (count := item.changes.counts.get(kind))}
    told = ", ".join(f"{count:,} {words[kind]}" for kind, count in counts.items())
    if item.baseline is None:
        return f"Cases to look at: {told or 'none'}"
    if not counts:
        return "What changed: no answer"
    return f"What changed, in {plural(sum(counts.values()), 'case')}: {told}"


def changes_notes(item: ComparisonReport) -> list[str]:
    assert item.changes
    notes = []
    if item.changes.newly_caught:
        notes.append(f"Among the better ones, it newly catches {plural(item.changes.newly_caught, 'failure')}.")
    if item.sealed:
        notes.append("The holdout is sealed, so no case is named.")
    elif not item.changes.cases:
        notes.append("There is no case to list.")
    return notes


def changes_details(item: ComparisonReport) -> Details:
    assert item.changes
    blocks: list[Block] = [*changes_notes(item)]
    if item.changes.cases:
        blocks.append(_cases_table(item, item.changes))
        blocks.append(f"{command('evalgate', 'cases', item.name)} lists them all, with their texts.")
    return Details(changes_summary(item), blocks)


def _cases_table(item: ComparisonReport, changes: Changes) -> TextTable:
    """The first few of each kind that the summary counts. Where no answer changed, the others are worth a look."""
    changed = [case for case in changes.cases if case.kind in PAIRED_KINDS]
    by_kind: dict[str, list[CaseReport]] = {}
    for case in changed or changes.cases:
        by_kind.setdefault(case.kind, []).append(case)
    each = max(_SHOWN_CASES // len(by_kind), 3)
    shown = [case for cases in by_kind.values() for case in cases[:each]]

    words = kind_words(changes)
    columns = {"Case": [quote(case.id, 60) for case in shown], "What": [words[case.kind] for case in shown]}
    if item.cohort and item.cohort.criteria:
        columns["Criterion"] = [quote(case.slices.get("criterion", ""), 60) for case in shown]
    # A comment is mailed and cannot be recalled.
    if item.quote_cases and any(map(judged_passages, shown)):
        columns["Text"] = list(map(_judged_text, shown))
    columns["Label"] = [quote(case.reference, 40) if case.reference else "–" for case in shown]
    if item.baseline:
        columns["Current"] = [_answer(case.baseline, case.baseline_reason) for case in shown]
    columns["New"] = [_answer(case.candidate, case.candidate_reason) for case in shown]
    return TextTable(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _excerpt(text: str) -> str:
    return quote(shortened(one_line(text), _EXCERPT_LENGTH), _EXCERPT_LENGTH)


def _judged_text(case: CaseReport) -> str:
    return " ".join(f"{passage.name}: {_excerpt(passage.text)}" for passage in judged_passages(case))


def _answer(outcome: str | None, reason: str | None) -> str:
    if not reason:
        return quote(outcome, 60)
    return f"{quote(outcome, 60)}: {_excerpt(reason)}"


def metrics_details(item: ComparisonReport, with_confusion: bool = True) -> Details:
    blocks: list[Block] = []
    if item.cohort and item.cohort.criteria:
        blocks.append("These figures are over all the criteria together. Each requirement holds for each on its own.")
    for claim, question in _CLAIMS.items():
        if claim == "correctness" and item.labelled_by == "model":
            question = "**Matches model labels**: the labels come from a model, so this shows only agreement with it."
        rows = [*_metric_rows(item, claim), *_displayed_rows(item, claim)]
        if not any(METRICS[name].claim == claim for name in item.metrics):
            blocks.append(f"{question.partition(':')[0]}: {NOT_MEASURED}.")
            continue
        header = ["", "Use", "Current", "New", "Likely range", "Change"]
        kept = range(6) if item.baseline else (0, 1, 3, 4)
        blocks += question, TextTable([header[i] for i in kept], [[row[i] for i in kept] for row in rows])
        if claim == "correctness" and with_confusion and (table := confusion_table(item)):
            blocks.append(table)
    spend = NOT_MEASURED if item.spend is None else in_unit(number(item.spend, 4), _unit(item, "cost"))
    blocks.append(f"Total spend on this experiment: {spend}.")
    first_claim = "Model labels" if item.labelled_by == "model" else "Correctness"
    return Details(f"{first_claim}, agreement, repeatability and cost", blocks)


def _metric_rows(item: ComparisonReport, claim: Claim) -> Iterator[list[str]]:
    for name in METRICS:
        metric = with_unit(name, _unit(item, name))
        report, title = item.metrics.get(name), f"{metric_title(name, item)} (`{name}`)"
        if metric.claim != claim:
            continue
        if report is None:
            if metric.unit == "amount":
                yield [title, "shown only", NOT_MEASURED, NOT_MEASURED, "", ""]
            continue
        change, form = report.ratio or report.difference, _change_form(report)
        yield [
            title,
            "**required**" if report.required else "shown only",
            "–" if metric.against == "baseline" else level(metric, report.baseline),
            level(metric, report.candidate),
            _range(item, metric, report.candidate, "level") if report.candidate else "",
            f"{amount(metric, change.estimate, form)} ({_range(item, metric, change, form)})" if change else "",
        ]


def _unit(item: ComparisonReport, metric: str) -> str | None:
    return item.metrics[metric].unit if metric in item.metrics else None


def _percentiles(item: ComparisonReport, span: Percentiles | None) -> str:
    if span is None:
        return NOT_MEASURED
    return in_unit(f"{number(span.p50)} / {number(span.p95)}", _unit(item, "latency"))


def _change_form(report: MetricReport) -> Form:
    return "ratio" if report.ratio else "difference"


def _range(item: ComparisonReport, metric: Metric, figure: Figure, form: Form) -> str:
    """A number that a requirement holds keeps the range that decided it, so that no number has two."""
    for requirement in sorted_requirements(item):
        is_same_number = (requirement.metric, requirement.form) == (metric.name, form) and not requirement.slice
        if is_same_number and requirement.estimate == figure.estimate:
            return "no confidence claimed" if requirement.basis == "estimate" else likely_range(requirement)
    return interval(metric, figure, form)


def _displayed_rows(item: ComparisonReport, claim: Claim) -> Iterator[list[str]]:
    new, old = item.candidate.figures, item.baseline.figures if item.baseline else None
    assert new
    old = old or ArmFigures(repeats=0, orders=0, errors=0)
    figures: dict[Claim, dict[str, tuple[float | None, float | None]]] = {
        "correctness": {
            "F1": (old.f1, new.f1),
            "Cohen's kappa": (old.kappa, new.kappa),
            "Rank correlation": (old.rank_correlation, new.rank_correlation),
        },
        "agreement": {
            "Cohen's kappa": (None, item.kappa_between_arms),
            "Rank correlation": (None, item.rank_correlation_between_arms),
        },
    }
    for title, pair in figures.get(claim, {}).items():
        if pair != (None, None):
            yield [title, "shown only", *("–" if value is None else f"{value:.2f}" for value in pair), "", ""]
    times = {"Judge": (old.latency, new.latency), "Whole workflow": (old.workflow_latency, new.workflow_latency)}
    for title, spans in times.items() if claim == "operation" else ():
        cells = (_percentiles(item, span) for span in spans)
        yield [f"{title} latency, p50 / p95", "shown only", *cells, "", ""]


def confusion_table(item: ComparisonReport) -> TextTable | None:
    new = item.candidate.figures.confusion if item.candidate.figures else None
    old = item.baseline.figures.confusion if item.baseline and item.baseline.figures else None
    if not new:
        return None
    outcomes = list(dict.fromkeys(outcome for table in (new, old or {}) for row in table.values() for outcome in row))

    def cell(label: str, outcome: str) -> str:
        before = f"{old[label].get(outcome, 0):,} → " if old else ""
        return f"{before}{new[label].get(outcome, 0):,}"

    header = [
        "Confusion, shown only" + (" (current → new)" if old else ""),
        *(f"judged {quote(name, 30)}" for name in outcomes),
    ]
    return TextTable(
        header, [[f"labelled {quote(label, 30)}", *(cell(label, name) for name in outcomes)] for label in new]
    )


def _what_is_claimed(item: ComparisonReport) -> str:
    if item.weight == "unit":
        return "The figures and their bounds count every unit the same, however many cases it has."
    if item.max_unit_weight:
        return f"The figures and their bounds count no unit as more than {plural(item.max_unit_weight, 'case')}."
    return "The figures and their bounds are per case, for units of these sizes. A larger unit is not covered."


def evidence_details(item: ComparisonReport, report: Report) -> Details:
    files = {"Cases": item.cases, "New": item.candidate} | ({"Current": item.baseline} if item.baseline else {})
    table = TextTable(["", "File", "Version", "Judge"], [_file_row(role, file) for role, file in files.items()])
    facts = [f"Task {quote(item.task)}" + (f": {quote(item.description, 300)}" if item.description else "")]
    if cohort := item.cohort:
        facts += [
            f"Phase `{item.phase}`, on {f'the {cohort.partition} cases' if cohort.partition else 'all cases'}.",
            f"{_UNIT_RULES[cohort.unit_rule]}. The largest holds {percent(cohort.largest_unit_share)} of the cases.",
            _what_is_claimed(item),
            f"The files agree on each case's {listing(cohort.identity)}."
            if cohort.identity
            else "Cases are paired by id only: the files share no identity column.",
            (
                f"Bounds are one-sided, at {percent(item.confidence, 2)} confidence. The end of a range that "
                "could fail a requirement is wider, since all the limits share that chance of error. In a bar, "
                "`[ ]` is the likely range, `●` the result and `┃` the limit."
            ),
        ]
    facts += first_few([f"Excluded {quote(case.id)}: {quote(case.reason, 200)}" for case in item.exclusions], 10)
    words = ["--base", report.change.base[:12]] if report.change else [item.name]
    again = command("evalgate", "check", *words, *(["--root", report.root] if report.root != "." else []))
    return Details(
        "Evidence, and how to reproduce this",
        [table, Bullets(facts), f"Reproduce it with {again}. Digest `{item.digest[:16]}`."],
    )


def _file_row(role: str, file: FileReport) -> list[str]:
    version = (
        f"commit {quote(file.rev[:12] if file.pinned else file.rev)}"
        if file.rev
        else f"blob {quote(file.blob[:12])}"
        if file.blob
        else "–"
    )
    judge = []
    if isinstance(file, ArmReport):
        judge = [quote(text, 60) for text in (file.name, file.model, file.fingerprint) if text]
        if thresholds := file.thresholds:
            judge += (
                f"`{key}: {value:g}`"
                for key in thresholds.__struct_fields__
                if (value := getattr(thresholds, key)) is not None
            )
        judge += [f"{file.compose} vote"] * bool(file.compose) + ["declared a rerun"] * file.reran
    return [
        role,
        quote(file.path) if file.path else "–",
        version + ("" if file.pinned or not file.path else ", not pinned"),
        ", ".join(judge),
    ]

"""From an export's records to the rows that `check` reads."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from evalgate.evidence.names import GROUPING
from evalgate.importers import choosing
from evalgate.importers.export import CaseRun, Export, Grade
from evalgate.importers.reading import check_row_count
from evalgate.importers.redaction import Redactor
from evalgate.model.findings import Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.text import listing, plural, quote, suggestion
from evalgate.tables.cells import BLANKS, as_text, header_key

Row = dict[str, object]
_OUTCOMES = ("verdict", "label", "score")
_RESULT_COLUMNS = (*_OUTCOMES, "error", "reason", "model", "cost")
_IDENTITY_COLUMNS = ("input_sha256", "output_sha256")
_ALWAYS_KEPT = ("group", "partition")  # without them, cases would count as independent, or as holdout
_LONGEST_CELL = 1000


class Options(Struct, frozen=True):
    id: str | None = None
    # Several become the criteria of one long table.
    metrics: tuple[str, ...] = ()
    labels: bool = False
    arm: int | None = None
    keep: tuple[str, ...] = ()
    identity: bool = True
    allow_incomplete: bool = False


class Imported(Struct):
    columns: list[str]
    rows: list[Row]
    metrics: list[str]
    id_field: str
    cases: int
    totals: Counter[str]
    warnings: list[Finding]


def build_table(export: Export, path: Path, options: Options) -> Imported:
    wanted: Sequence[str | None] = options.metrics or [None]
    built = [_TableMaker(export, path, options).build(metric) for metric in wanted]
    tables = list({table.metrics[0]: table for table in built}.values())
    return tables[0] if len(tables) == 1 else _as_criteria(tables)


def _as_criteria(tables: list[Imported]) -> Imported:
    """A long table, with a row for each case and criterion."""
    columns = list(dict.fromkeys(["id", "criterion", *(name for table in tables for name in table.columns)]))
    rows = [row | {"criterion": table.metrics[0]} for table in tables for row in table.rows]
    if "rater_1" in columns and "reference" in columns:  # only some criteria have several raters
        columns.remove("reference")
        rows = [{"rater_1": row.get("reference")} | row for row in rows]
    return Imported(
        columns,
        sorted(rows, key=lambda row: str(row["id"])),
        [table.metrics[0] for table in tables],
        tables[0].id_field,
        len({row["id"] for row in rows}),
        sum((table.totals for table in tables), Counter()),
        list({warning.message: warning for table in tables for warning in table.warnings}.values()),
    )


class _TableMaker:
    def __init__(self, export: Export, path: Path, options: Options) -> None:
        self.export, self.path, self.options = export, path, options
        self.redactor = Redactor(export.settings)
        self.warnings: list[Finding] = []
        self.totals: Counter[str] = Counter()
        self.contradictions = 0

    def refusal(self, message: str, fix: str) -> InvalidInputError:
        return invalid("unreadable-export", message, fix, Place(str(self.path)))

    def warn(self, message: str, fix: str = "") -> None:
        self.warnings.append(finding("unreadable-export", message, fix, Place(str(self.path)), "warning"))

    def build(self, wanted: str | None) -> Imported:
        export, options = self.export, self.options
        check_row_count(len(export.records), self.path)
        self.require_grades(export.records)
        for note in export.notes:
            self.warn(note)
        for gap in export.gaps:
            self.incomplete(gap)
        records = choosing.choose_arm(export.records, options.arm, self.redactor)
        self.require_grades(records)
        metric = choosing.choose_metric(records, wanted)
        if options.labels:  # people grade only some of the traces
            records = [record for record in records if any(grade.metric == metric for grade in record.grades)]
        id_field, ids = choosing.choose_ids(export, records, options.id, self.redactor)
        cases = self.group(records, ids)
        kept = self.kept_fields(records)
        if export.references:
            columns, rows = self.references(cases, metric, kept)
            groupings = _likely_groupings(records, [id_field, *kept])
            columns += groupings
            for row, (record,) in zip(rows, cases.values(), strict=True):
                row.update({name: _masked(choosing.field(record, name)) for name in groupings})
            self.mention_unkept(records, [id_field, *kept, *groupings])
        else:
            columns, rows = self.results(cases, metric, kept)
        filled = {name for row in rows for name, value in row.items() if value is not None}
        columns = [name for name in (*columns, *kept, *_IDENTITY_COLUMNS) if name in filled]
        if filled.isdisjoint(_OUTCOMES) and not export.references:  # the judge broke every time
            columns.insert(columns.index("error"), "verdict")
        count = len({row["id"] for row in rows})
        return Imported(columns, rows, [metric], id_field, count, self.totals, self.warnings)

    def incomplete(self, sign: str, remedy: str = "Run it again to the end.") -> None:
        if not self.options.allow_incomplete:
            raise self.refusal(
                sign,
                f"{remedy} `--allow-incomplete` imports what is there, "
                "and `check` then names the cases that lack a result.",
            )
        self.warn(sign)

    def require_grades(self, records: list[CaseRun]) -> None:
        if any(record.grades for record in records):
            return
        if error := next((record.error for record in records if record.error), None):
            message = f"No case was graded. The first error is {quote(self.redactor.error(error), 300)}."
            raise self.refusal(message, "Mend that, and run the judge again.")
        if self.options.labels:
            raise self.refusal("The export holds no answers from people.", "Leave out `--labels` to take the judge's.")
        problem = f"{plural(len(records), 'row')} and no assertions or scores" if records else "no rows"
        raise self.refusal(
            f"The export has {problem}, so there are no verdicts to import.",
            "Run the tool with a judge on your cases, and export that run.",
        )

    def group(self, records: list[CaseRun], ids: list[str]) -> dict[str, list[CaseRun]]:
        """Each case's runs, in the order of the ids."""
        cases: dict[str, list[CaseRun]] = {}
        for case, record in zip(ids, records, strict=True):
            cases.setdefault(case, []).append(record)
        regenerated = 0
        for case, runs in cases.items():
            if len(runs) == 1:
                continue
            repeats = [run.repeat for run in runs if run.repeat is not None]
            if (
                self.export.references
                or len(set(repeats)) < len(repeats)
                or len({as_text(run.asked) for run in runs}) > 1
            ):
                raise self.refusal(
                    f"The id {quote(case)} stands for {len(runs):,} rows that are not repeats of one case.",
                    "Give each case an id of its own, and name that field with `--id`. "
                    "`--id content` makes ids from each case's input and output.",
                )
            regenerated += len({run.output for run in runs} - {None}) > 1
        if regenerated:
            self.warn(
                f"The answer differs between the repeats of {plural(regenerated, 'case')}.",
                "To compare judges, replay the stored answers. docs/importing.md shows how.",
            )
        return dict(sorted(cases.items()))

    def kept_fields(self, records: list[CaseRun]) -> list[str]:
        known = choosing.plain_fields(records)
        for name in self.options.keep:
            if header_key(name) in ("id", "criterion", "repeat", "reference", *_RESULT_COLUMNS, *_IDENTITY_COLUMNS):
                fix = "Rename the field in the tool, or leave it out."
                raise invalid("usage", f"`--keep` cannot write {quote(name)}, a column of the table.", fix)
            if all(choosing.field(record, name) is None for record in records):
                raise invalid("usage", f"No row has the field {quote(name)}.", suggestion(name, known))
        always = [name for name in known if self.export.references and header_key(name) in _ALWAYS_KEPT]
        return list(dict.fromkeys([*always, *self.options.keep]))

    def mention_unkept(self, records: list[CaseRun], used: list[str]) -> None:
        if unkept := [n for n in choosing.plain_fields(records) if n not in (*used, "input", "output")]:
            self.warn(
                f"The table leaves out {listing(unkept)}.",
                "Add `--keep FIELD` for each that groups the cases, or that you slice by.",
            )

    def grades(self, case: str, record: CaseRun, metric: str) -> list[Grade]:
        grades = [grade for grade in record.grades if grade.metric == metric]
        for grade in grades:
            if grade.unusable:
                raise self.refusal(
                    f"Case {quote(case)} has, for {quote(metric)}, {self.redactor.reason(grade.unusable)}.",
                    "Change what the tool records there, or choose another `--metric`.",
                )
        return grades

    def row(self, case: str, record: CaseRun, kept: list[str]) -> Row:
        row: Row = {"id": case}
        for name in kept:
            text = as_text(choosing.field(record, name))
            if len(text) > _LONGEST_CELL:
                message = f"Case {quote(case)} has over {_LONGEST_CELL:,} characters in {quote(name)}."
                raise self.refusal(message, "Keep only short fields, to group or slice by.")
            row[name] = self.redactor.name(text) or None
        if self.options.identity:
            for name, content in zip(_IDENTITY_COLUMNS, (record.input, record.output), strict=True):
                row[name] = choosing.digest(content) if content else None
        return row

    def name(self, text: str | None) -> str | None:
        return self.redactor.name(text[:_LONGEST_CELL]) if text else None

    def references(self, cases: dict[str, list[CaseRun]], metric: str, kept: list[str]) -> tuple[list[str], list[Row]]:
        answers = {
            case: [self.name(grade.answer) for grade in self.grades(case, record, metric)]
            for case, (record,) in cases.items()
        }
        most = max(map(len, answers.values()))
        raters = ["reference"] if most == 1 else [f"rater_{n}" for n in range(1, most + 1)]
        if most > 1:
            setting = f"columns: {{reference: [{', '.join(raters)}]}}"
            self.warn(
                f"A case has up to {most:,} annotations, and each has its own column.",
                f"Let them vote: add {quote(setting, 400)} to the task.",
            )
        rows = []
        for case, given in answers.items():
            self.totals.update(word or "unlabelled" for word in given or [None])
            rows.append(self.row(case, cases[case][0], kept) | dict(zip(raters, given, strict=False)))
        return ["id", *raters], rows

    def results(self, cases: dict[str, list[CaseRun]], metric: str, kept: list[str]) -> tuple[list[str], list[Row]]:
        rows: list[Row] = []
        unjudged: list[str] = []
        first_with: dict[int, str] = {}  # by number of runs
        for case, runs in cases.items():
            found = [self.grades(case, run, metric) for run in runs]
            if not any(found) and not any(run.error for run in runs):
                unjudged.append(case)
                continue
            first_with.setdefault(len(runs), case)
            for repeat, (run, grades) in enumerate(zip(runs, found, strict=True), 1):
                grade = grades[0] if grades else Grade(metric, error=run.error or "This run has no grade.")
                rows.append(self.row(case, run, kept) | self.outcome(grade) | {"repeat": repeat})
        if unjudged:
            sign = f"{quote(metric)} did not judge {plural(len(unjudged), 'case')}: {listing(unjudged, most=3)}."
            self.incomplete(sign, "Run it on every case.")
        if len(first_with) > 1:
            few, many = min(first_with), max(first_with)
            self.incomplete(
                f"Case {quote(first_with[few])} has {plural(few, 'run')} and {quote(first_with[many])} "
                f"has {many:,}: rows have vanished, or two cases share an id and need `--id`."
            )
        self.check_outcomes(rows, metric)
        if self.contradictions:
            self.warn(
                f"{plural(self.contradictions, 'result')} passed with the score 0, which counts as an error.",
                "Have the judge's reply say pass or fail, or give the metric a threshold above 0.",
            )
        return ["id", *(["repeat"] if max(first_with) > 1 else []), *_RESULT_COLUMNS], rows

    def outcome(self, grade: Grade) -> Row:
        score, error = _finite(grade.score), grade.error
        if not (error or grade.verdict or grade.label) and score is None:
            error = "The judge gave no result."
        # promptfoo assumes a pass where the grader's reply names none.
        if not error and grade.verdict == "pass" and score == 0 and not grade.zero_can_pass:
            error = "The tool stored a pass with the score 0, so the judge's reply was probably not understood."
            self.contradictions += 1
        row: Row = {"model": self.name(grade.model), "cost": _finite(grade.cost)}
        if error:
            self.totals["error"] += 1
            return row | {"error": self.redactor.error(error) or "The judge broke."}
        label = self.name(grade.label)
        self.totals[grade.verdict or label or "scored"] += 1
        reason = self.redactor.reason(grade.reason) if grade.reason else None
        return row | {"verdict": self.name(grade.verdict), "label": label, "score": score, "reason": reason}

    def check_outcomes(self, rows: list[Row], metric: str) -> None:
        verdicts = {row["verdict"] for row in rows if "verdict" in row}
        # `check` would read a score with no verdict as a judge error.
        if None in verdicts and len(verdicts) > 1:
            raise self.refusal(
                f"{quote(metric)} gives some cases a verdict and others only a number.",
                "Have the judge give one or the other.",
            )
        if undecided := sorted(map(str, verdicts - {None, "pass", "fail"})):
            # Partial credit is most often a failure. Of `yes` and `no`, either may be.
            failing = ", ".join(undecided) if {"partial", "no_answer"}.issuperset(undecided) else "WORD"
            self.warn(
                f"Some verdicts are {listing(undecided)}, which is neither pass nor fail.",
                f"Say what that means in the task, as in `values: {{fail: [{failing}]}}`.",
            )


def _likely_groupings(records: list[CaseRun], taken: list[str]) -> list[str]:
    """Without these, neither `init` nor `check` could tell that some cases belong together."""
    names = (name for name in choosing.plain_fields(records) if name not in taken)
    return [name for name in names if GROUPING.fullmatch(header_key(name))]


def _masked(value: object) -> str | None:
    """A grouping needs only equality, and a user's id may be an address."""
    text = as_text(value).strip()
    return None if text in BLANKS else "g" + choosing.digest(text)[:16]


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and abs(number) <= sys.float_info.max else None

"""Which arm and which judge of an export to import, and what to call each case."""

from hashlib import sha256

from evalgate.importers.export import CaseRun, Export
from evalgate.importers.redaction import Redactor
from evalgate.model.findings import invalid
from evalgate.model.text import joined, listing, quote, suggestion
from evalgate.tables.cells import EMPTY, as_text

CONTENT = "content"  # as `--id`
_LONGEST_ID = 1000


def digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def choose_arm(records: list[CaseRun], wanted: int | None, redactor: Redactor) -> list[CaseRun]:
    arms = list(dict.fromkeys(record.arm for record in records))
    if wanted is None and len(arms) == 1:
        return records
    if wanted is not None and 1 <= wanted <= len(arms):
        return [record for record in records if record.arm == arms[wanted - 1]]
    menu = [f"{n} for {quote(redactor.name(arm), 70)}" for n, arm in enumerate(arms[:40], 1)]
    if len(arms) == 1:
        raise invalid("usage", "The export has only one arm.", "Leave out `--arm`.")
    raise invalid(
        "usage",
        f"The export has {len(arms):,} arms, such as runs or prompts, and a table holds one.",
        f"Choose with `--arm NUMBER`: {joined(menu, 'or')}.",
    )


def choose_metric(records: list[CaseRun], wanted: str | None) -> str:
    grades = {grade.metric: grade for record in records for grade in record.grades}
    kinds = {name: grade.kind for name, grade in grades.items()}
    if wanted in kinds:
        return wanted
    fitting = [name for name, kind in kinds.items() if wanted in (None, kind) and not grades[name].only_by_name]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        problem = f"The export has {len(fitting):,} metrics. A table holds one, or several as criteria."
    elif wanted is None:
        problem = "The export does not say whether its scores are a judge's or people's."
    else:
        problem = f"The export has no metric {quote(wanted)}."
    names = listing(sorted(fitting or kinds), most=40, last="or")
    raise invalid("usage", problem, f"Choose with `--metric NAME`, which can be repeated: {names}.")


def field(record: CaseRun, name: str) -> object:
    """A field by its name or its dotted path."""
    if name in record.fields:
        return record.fields[name]
    value: object = record.fields
    for step in name.removeprefix("testCase.").split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def plain_fields(records: list[CaseRun]) -> list[str]:
    names = {name for record in records[:1000] for name, value in record.fields.items() if _usable(value)}
    return sorted(names)


def choose_ids(export: Export, records: list[CaseRun], wanted: str | None, redactor: Redactor) -> tuple[str, list[str]]:
    """The field that names the cases, and each record's id."""
    usual = (name for name in export.id_fields if any(_usable(field(record, name)) for record in records))
    name = wanted or next(usual, CONTENT)
    if name == CONTENT:
        # They would all get one id, and pass for repeats of one case.
        if empty := sum(record.asked is None and record.answered is None for record in records):
            message = f"{empty:,} of {len(records):,} rows have no input or output to make an id from."
            raise invalid("usage", message, f"Name a field with `--id`. {suggestion(name, plain_fields(records))}")
        return name, [content_id(record) for record in records]
    values = [field(record, name) for record in records]
    other = "`--id content` makes ids from each case's input and output."
    if lacking := sum(not _usable(value) for value in values):
        others = [one for one in plain_fields(records) if one != name]
        raise invalid(
            "usage",
            f"{lacking:,} of {len(records):,} rows have no {quote(name)} that can serve as an id.",
            f"Name another field with `--id`. {suggestion(name, others)} {other}",
        )
    ids = [as_text(value) for value in values]
    if private := next((one for one in ids if redactor.name(one) != one), None):
        raise invalid(
            "usage",
            f"The id {quote(redactor.name(private))} holds an API key or a home folder.",
            f"Name another field with `--id`. {other}",
        )
    return name, ids


def content_id(record: CaseRun) -> str:
    return digest(digest(as_text(record.asked)) + digest(as_text(record.answered)))[:16]


def _usable(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    text = as_text(value)
    return len(text) <= _LONGEST_ID and text.strip() not in EMPTY

"""Which of a file's columns stand for which of evalgate's."""

from msgspec import Struct, structs

from evalgate.model.comparison import Arm, Role
from evalgate.model.config import Record, Terms
from evalgate.model.fields import as_list
from evalgate.model.findings import Place
from evalgate.model.requirement import slice_columns
from evalgate.model.task import EACH_CRITERION, IDENTITIES, Judge
from evalgate.tables.cells import header_key
from evalgate.tables.table import ColumnType, Want

# As the name of the id column, it numbers the rows of a sheet that has no ids. As the group, it means none.
ROW_NUMBER = "#row"
ANSWER_KEYS = ("verdict", "label", "score")

_SHARED: dict[str, ColumnType] = {"rater": "ids"}
_SHARED |= dict.fromkeys(IDENTITIES, "text_digests")
_SHARED |= {f"{name}_sha256": "hex_digests" for name in IDENTITIES}
_CASES: dict[str, ColumnType] = _SHARED | {"group": "ids", "partition": "words"}
_RESULTS: dict[str, ColumnType] = _SHARED | {"reason": "texts"}
_RESULTS |= dict.fromkeys(("verdict", "label", "error", "final", "order", "model", "fingerprint"), "words")
_RESULTS |= dict.fromkeys(("score", "repeat", "attempt", "cost", "latency", "workflow_latency"), "numbers")


class Column(Struct, frozen=True):
    """The names that it may have, in order. With `demanded_at`, the file must have one of them."""

    names: tuple[str, ...]
    column_type: ColumnType
    demanded_at: Place | None = None
    # For `id`: the columns that make it together, which go before `names`.
    parts: tuple[str, ...] = ()
    # For `criterion`: the task's criteria.
    criteria: tuple[str, ...] = ()


Layout = dict[str, Column]


def criteria_of(layout: Layout) -> tuple[str, ...]:
    return layout["criterion"].criteria if "criterion" in layout else ()


def spelt_out(name: str, criteria: tuple[str, ...]) -> list[str]:
    """The file's columns behind a name: one for each criterion, if it holds `{criterion}`."""
    if criteria and EACH_CRITERION in name:
        return [name.replace(EACH_CRITERION, criterion) for criterion in criteria]
    return [name]


def wants(layout: Layout) -> list[Want]:
    wanted = [(name, column.column_type) for column in layout.values() for name in column.parts + column.names]
    if criteria := criteria_of(layout):
        return [(each, column_type) for name, column_type in wanted for each in spelt_out(name, criteria)]
    return wanted


def _columns(standard: dict[str, ColumnType], mapped: dict[str, str | None], demanded: dict[str, Place]) -> Layout:
    """The task's names serve three files, so a file that lacks one may use the standard name."""
    # `verdict: output` makes that column no identity. Showing or grouping by a column takes nothing away.
    taken = {header_key(name) for key, name in mapped.items() if name and key not in ("reason", "group")}
    layout = {}
    for key, column_type in standard.items():
        names = as_list(mapped.get(key))
        if key not in demanded and key not in taken:
            names.append(key)
        layout[key] = Column(tuple(names), column_type, demanded.get(key))
    return layout


def id_column(named: str | list[str] | None, demanded_at: Place | None = None) -> Column:
    """A file that lacks the parts of an id may hold them joined, under `id`."""
    names = as_list(named)
    standard = () if demanded_at else ("id",)
    if len(names) > 1 or names == [ROW_NUMBER]:
        return Column(standard, "ids", demanded_at, parts=tuple(names))
    return Column((*names, *standard), "ids", demanded_at)


def _criterion_column(terms: Terms, own_name: str | None = None, demanded_at: Place | None = None) -> Layout:
    if not terms.task.criteria:
        return {}
    names = [own_name] if own_name else [*as_list(terms.task.columns.criterion), "criterion"]
    return {"criterion": Column(tuple(names), "words", demanded_at, criteria=tuple(terms.task.criteria))}


def _reference_type(terms: Terms) -> ColumnType:
    return "numbers" if terms.task.kind == "score" else "words"


def reference_names(terms: Terms) -> list[str]:
    return as_list(terms.task.columns.reference) or ["reference"]


def is_reference_name(terms: Terms, name: str) -> bool:
    return header_key(name) in map(header_key, reference_names(terms))


def cases_layout(terms: Terms, extra: Layout | None = None) -> Layout:
    """Raters' columns are `reference:0` and up. Slices have `slice:NAME`, and the judge's fields `field:NAME`."""
    columns, origin = terms.task.columns, terms.task_origin.within("columns")
    mapped = {key: getattr(columns, key) for key in _CASES}
    demanded = {key: origin.at(key) for key in ("group", "partition", "rater") if mapped[key]}
    layout = {"id": id_column(columns.id)} | _columns(_CASES, mapped, demanded) | _criterion_column(terms)
    if columns.group == ROW_NUMBER:
        del layout["group"]
    references = reference_names(terms)
    for index, name in enumerate(references):
        # A long table needs no column for each criterion.
        names = (name, "reference") if EACH_CRITERION in name and len(references) == 1 else (name,)
        demanded_at = origin.at("reference") if columns.reference else None
        layout[f"reference:{index}"] = Column(names, _reference_type(terms), demanded_at)
    sliced = slice_columns(terms.policy) + (["criterion"] if terms.task.criteria else [])
    for name in sliced:
        layout[f"slice:{name}"] = slice_column(terms, name)
    return layout | field_columns(terms.task.judge) | (extra or {})


def field_columns(judge: Judge | None) -> Layout:
    """The further columns of the cases that the judge is sent."""
    return {f"field:{name}": Column((name,), "text_digests") for name in as_list(judge.fields if judge else None)}


def slice_column(terms: Terms, name: str) -> Column:
    """A slice may use the file's name for a column, or the standard one."""
    columns = terms.task.columns
    mapped = getattr(columns, name) if name in columns.__struct_fields__ else None
    return Column((name, mapped) if isinstance(mapped, str) else (name,), "words")


def results_layout(terms: Terms, record: Record, role: Role) -> Layout:
    arm: Arm = record.comparison.arms[role]
    own = structs.asdict(arm.columns)
    mapped = {key: own.get(key) or getattr(terms.task.columns, key) for key in _RESULTS}
    demanded = {key: record.origin.at(role, "columns", key) for key, name in own.items() if name}
    layout = {"id": id_column(arm.columns.id or terms.task.columns.id, demanded.get("id"))}
    layout |= _columns(_RESULTS, mapped, demanded)
    layout |= _criterion_column(terms, arm.columns.criterion, demanded.get("criterion"))
    for key in ANSWER_KEYS:
        # Results often repeat the labels. If the judge's column is gone, those must not take its place.
        if mapped[key] and is_reference_name(terms, key):
            layout[key] = structs.replace(layout[key], names=layout[key].names[:1])
    # A sheet without ids is paired with another version of itself by the labels that it carries.
    is_numbered = layout["id"].parts == (ROW_NUMBER,)
    carried = reference_names(terms)[0] if is_numbered else "reference"
    return layout | {"reference": Column((carried,), _reference_type(terms))}

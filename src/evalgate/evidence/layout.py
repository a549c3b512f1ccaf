"""Which of a file's columns stand for which of evalgate's."""

from msgspec import Struct

from evalgate.model.comparison import Arm, Role
from evalgate.model.config import Record, Terms
from evalgate.model.fields import as_list
from evalgate.model.findings import Place
from evalgate.model.requirement import slice_columns
from evalgate.model.task import IDENTITIES
from evalgate.tables.cells import header_key
from evalgate.tables.table import ColumnType, Want

_SHARED: dict[str, ColumnType] = {"id": "ids"}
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


Layout = dict[str, Column]


def wants(layout: Layout) -> list[Want]:
    return [(name, column.column_type) for column in layout.values() for name in column.names]


def _columns(standard: dict[str, ColumnType], mapped: dict[str, str | None], demanded: dict[str, Place]) -> Layout:
    """The task's names serve three files, so a file that lacks one may use the standard name."""
    # `verdict: output` makes that column no identity. Showing, grouping or naming by a column takes nothing away.
    taken = {header_key(name) for key, name in mapped.items() if name and key not in ("reason", "group", "id")}
    layout = {}
    for key, column_type in standard.items():
        names = as_list(mapped.get(key)) + ([] if key in demanded or key in taken else [key])
        layout[key] = Column(tuple(names), column_type, demanded.get(key))
    return layout


def _reference_type(terms: Terms) -> ColumnType:
    return "numbers" if terms.task.kind == "score" else "words"


def reference_names(terms: Terms) -> list[str]:
    return as_list(terms.task.columns.reference) or ["reference"]


def cases_layout(terms: Terms, extra: Layout | None = None) -> Layout:
    """Raters are `reference:0` and up, and the columns to slice by are `slice:NAME`."""
    columns, origin = terms.task.columns, terms.task_origin.within("columns")
    mapped = {key: getattr(columns, key) for key in _CASES}
    layout = _columns(_CASES, mapped, {key: origin.at(key) for key in ("group", "partition") if mapped[key]})
    for index, name in enumerate(reference_names(terms)):
        demanded_at = origin.at("reference") if columns.reference else None
        layout[f"reference:{index}"] = Column((name,), _reference_type(terms), demanded_at)
    for name in slice_columns(terms.policy):
        layout[f"slice:{name}"] = slice_column(terms, name)
    return layout | (extra or {})


def slice_column(terms: Terms, name: str) -> Column:
    """A slice may use the file's name for a column, or the standard one."""
    columns = terms.task.columns
    mapped = getattr(columns, name) if name in columns.__struct_fields__ else None
    return Column((name, mapped) if isinstance(mapped, str) else (name,), "words")


def results_layout(terms: Terms, record: Record, role: Role) -> Layout:
    arm: Arm = record.comparison.arms[role]
    own = {key: getattr(arm.columns, key) for key in _RESULTS}
    mapped = {key: own[key] or getattr(terms.task.columns, key) for key in _RESULTS}
    demanded = {key: record.origin.at(role, "columns", key) for key in _RESULTS if own[key]}
    return _columns(_RESULTS, mapped, demanded) | {"reference": Column(("reference",), _reference_type(terms))}

"""evalgate from Python. `check` returns the report that the command prints."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evalgate.config.workspace import open_workspace
from evalgate.model.findings import Finding, InvalidInputError, SurroundingsError
from evalgate.model.report import Report, invalid_report
from evalgate.model.reviews import Reviews

if TYPE_CHECKING:
    from evalgate.evidence.table_cache import TableCache

__all__ = ["Finding", "Report", "Reviews", "SurroundingsError", "check", "validate"]


def _no_reviews() -> Reviews:
    return Reviews(unreadable="Reviews are read only in the check of a pull request or merge request.")


def validate(root: str | Path | None = None, *, rev: str | None = None) -> list[Finding]:
    """Every error and warning in the YAML. It reads no evidence."""
    try:
        with open_workspace(None if root is None else Path(root), rev) as workspace:
            return workspace.load().config.findings
    except InvalidInputError as error:
        return error.findings


def check(
    names: Sequence[str] = (),
    *,
    root: str | Path | None = None,
    base: str | None = None,
    rev: str | None = None,
    reviews: Callable[[], Reviews] = _no_reviews,
    with_texts: bool = False,
    _tables: "TableCache | None" = None,
) -> Report:
    """Judges stored comparisons or, with `base`, a change.

    Bad input gives a report whose decision is `invalid_input`. Only `SurroundingsError` and `OSError` are
    raised, when there can be no decision. `reviews` is called only if an approval is needed. `with_texts`
    gives the listed cases their texts, which takes a further read of the files.
    """
    from evalgate.pull_request.check import check_change
    from evalgate.pull_request.load import load_change
    from evalgate.pull_request.without_base import check_stored

    names, folder = [names] if isinstance(names, str) else names, ""
    try:
        with open_workspace(None if root is None else Path(root), rev) as workspace:
            folder = (workspace.find() or workspace.start_folder).root
            if base is None:
                report = check_stored(workspace.load(), names, reviews, with_texts, _tables)
            else:
                change = load_change(workspace, base)
                folder = change.head.folder.root
                report = check_change(change, names, reviews, with_texts, _tables)
    except InvalidInputError as error:
        report = invalid_report(error.findings)
    report.root = folder or "."
    return report

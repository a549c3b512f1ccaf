"""evalgate from Python. `check` returns the report that the command prints."""

from collections.abc import Callable, Sequence
from pathlib import Path

from evalgate.config.workspace import open_workspace
from evalgate.model.findings import Finding, InvalidInputError, SurroundingsError
from evalgate.model.report import Report, invalid_report
from evalgate.model.reviews import Reviews, no_reviews

__all__ = ["Finding", "Report", "Reviews", "SurroundingsError", "check", "validate"]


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
    reviews: Callable[[], Reviews] = no_reviews,
    with_texts: bool = False,
) -> Report:
    """Judges stored comparisons or, with `base`, a change.

    Bad input gives a report whose decision is `invalid_input`. Only `SurroundingsError` and `OSError` are
    raised, when there can be no decision. `reviews` is called only if an approval is needed. `with_texts`
    gives the listed cases their texts, which takes a further read of the files.
    """
    from evalgate.pull_request.start import check_workspace

    names = [names] if isinstance(names, str) else names
    try:
        with open_workspace(None if root is None else Path(root), rev) as workspace:
            return check_workspace(workspace, names, base, reviews, with_texts)
    except InvalidInputError as error:
        return invalid_report(error.findings)

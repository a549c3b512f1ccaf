"""Where every check starts: on the stored comparisons or, with a base, on a change."""

from collections.abc import Callable, Sequence

from evalgate.config.workspace import Workspace
from evalgate.evidence.table_cache import TableCache
from evalgate.model.findings import InvalidInputError
from evalgate.model.report import Report, invalid_report
from evalgate.model.reviews import Reviews, no_reviews
from evalgate.pull_request.check import check_change
from evalgate.pull_request.load import load_change
from evalgate.pull_request.without_base import check_stored


def check_workspace(
    workspace: Workspace,
    names: Sequence[str],
    base: str | None,
    reviews: Callable[[], Reviews] = no_reviews,
    with_texts: bool = False,
    tables: TableCache | None = None,
) -> Report:
    folder = (workspace.find() or workspace.start_folder).root
    try:
        if base is None:
            report = check_stored(workspace.load(), names, reviews, with_texts, tables)
        else:
            change = load_change(workspace, base)
            folder = change.head.folder.root
            report = check_change(change, names, reviews, with_texts, tables)
    except InvalidInputError as error:
        report = invalid_report(error.findings)
    report.root = folder or "."
    return report

"""Which approvers have write access."""

from collections.abc import Callable

from evalgate.hosts.client import RefusedError
from evalgate.model.findings import SurroundingsError
from evalgate.model.reviews import Reviews
from evalgate.model.text import quote


def with_write_access(approved_by: frozenset[str], author: str, can_write: Callable[[str], bool]) -> Reviews:
    """Access that cannot be read does not count. The approval still serves a stage that lists the login."""
    writers = set()
    unreadable = None
    for login in sorted(approved_by):
        try:
            if can_write(login):
                writers.add(login)
        except SurroundingsError as error:
            is_no_member = isinstance(error, RefusedError) and error.status == 404
            if not is_no_member:
                unreadable = f"Whether {quote(login)} has write access could not be read. {error}"
    return Reviews(approved_by=approved_by, author=author, writers=frozenset(writers), writers_unreadable=unreadable)

"""Who has approved a change."""

from msgspec import Struct


class Reviews(Struct, frozen=True, kw_only=True):
    """`approved_by` holds the logins whose approval stands on the head commit, without the author's."""

    approved_by: frozenset[str] = frozenset()
    author: str | None = None
    # Those of `approved_by` whom the host shows to have write access. With None, the caller vouches for them all.
    writers: frozenset[str] | None = None
    # Why an approver's access could not be read. That approver is not among `writers`.
    writers_unreadable: str | None = None
    # Why the reviews could not be read. Nobody has approved then.
    unreadable: str | None = None
    # False on a push and in a merge queue, which come after review.
    rechecked: bool = True


def no_reviews() -> Reviews:
    return Reviews(unreadable="Reviews are read only in the check of a pull request or merge request.")

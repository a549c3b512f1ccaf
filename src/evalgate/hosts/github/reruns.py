"""A re-run replays its event, and its status replaces that of the runs that came after."""

from evalgate.hosts.github.api import connect, pull_now
from evalgate.hosts.github.event import GitHubPull
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote


def refuse_former_base(pull: GitHubPull) -> None:
    try:
        with connect() as client:
            branch = pull_now(client, pull.number).base.ref
    except SurroundingsError:  # a job that needs no approval may have been given no token
        return
    if branch != pull.base.ref:
        raise SurroundingsError(
            f"This run is about the former base {quote(pull.base.ref)}, and the pull request now merges into "
            f"{quote(branch)}. Start a new run: push a commit, or close and reopen the pull request."
        )

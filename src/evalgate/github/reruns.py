"""A re-run replays its event, and its status replaces that of the runs that came after."""

import os

from evalgate.github.event import PullRequest
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote


def refuse_former_base(pull: PullRequest) -> None:
    if os.environ.get("GITHUB_RUN_ATTEMPT", "1") == "1":
        return
    from evalgate.github.client import connect

    try:
        with connect() as client:
            branch = client.pull_request(pull.number).base.ref
    except SurroundingsError:  # a job that needs no approval may have been given no token
        return
    if branch != pull.base.ref:
        raise SurroundingsError(
            f"This run is about the former base {quote(pull.base.ref)}, and the pull request now merges into "
            f"{quote(branch)}. Start a new run: push a commit, or close and reopen the pull request."
        )

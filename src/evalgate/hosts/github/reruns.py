"""Re-runs. Each replays its event, and its status replaces that of the runs that came after."""

from urllib.parse import quote as url_quote

from msgspec import Struct

from evalgate.hosts.client import ApiClient, RefusedError, read_setting
from evalgate.hosts.github.api import connect, pull_now
from evalgate.hosts.github.event import GitHubPull, read_event
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote


class ListedRun(Struct):
    id: int
    conclusion: str | None


class RunListing(Struct):
    workflow_runs: list[ListedRun]


def rerun_red_check() -> str:
    """Returns what happened, as a sentence. The new run reads the reviews afresh, so this decides nothing."""
    event = read_event()
    pull = event.pull_request
    if event.name != "pull_request_review" or pull is None or pull.merged_at:
        return "Nothing to run again: no review of an open pull request started this run."
    with connect() as client:
        try:
            latest = _latest_run_of_push(client, pull.head.sha)
            if latest is None or latest.conclusion != "failure":
                return "Nothing to run again: the run of the last push is not red."
            client.send("POST", f"{client.project}/actions/runs/{latest.id}/rerun-failed-jobs")
        except RefusedError as error:
            raise SurroundingsError(
                f"{error} The job needs the permission `actions: write`, which a fork's run never has. "
                "Open the red check, and choose Re-run failed jobs."
            ) from None
    return "Started the run of the last push again."


def _latest_run_of_push(client: ApiClient, head: str) -> ListedRun | None:
    reference = read_setting("GITHUB_WORKFLOW_REF", r".+/.+@.+", "`OWNER/NAME/.github/workflows/FILE@REF`")
    file = url_quote(reference.partition("@")[0].rpartition("/")[2])
    path = f"{client.project}/actions/workflows/{file}/runs?event=pull_request&head_sha={head}"
    return max(client.get(path, RunListing).workflow_runs, key=lambda run: run.id, default=None)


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

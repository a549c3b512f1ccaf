"""The way to GitLab's REST API."""

from contextlib import AbstractContextManager

from msgspec import Struct

from evalgate.hosts.client import ADDRESS_PATTERN, TOKEN_PATTERN, ApiClient, open_client, read_setting


class GitLabUser(Struct):
    id: int
    username: str


class MergeRequest(Struct):
    iid: int
    sha: str | None
    target_branch: str
    state: str
    author: GitLabUser


def connect() -> AbstractContextManager[ApiClient]:
    """`CI_JOB_TOKEN` would not do: it can neither write a note nor tell when the last push was."""
    token = read_setting("GITLAB_TOKEN", TOKEN_PATTERN, "an access token with the scope `api`, as a CI/CD variable")
    api = read_setting("CI_API_V4_URL", ADDRESS_PATTERN, "the API's address, such as `https://gitlab.com/api/v4`")
    # In a fork's pipeline, `CI_PROJECT_ID` is the fork, where the same number is another merge request.
    project = read_setting("CI_MERGE_REQUEST_PROJECT_ID", r"\d+", "the id of the merge request's target project")
    return open_client("GitLab", api, f"/projects/{project}", token, {"PRIVATE-TOKEN": token})


def request_path(client: ApiClient, number: int) -> str:
    return f"{client.project}/merge_requests/{number}"

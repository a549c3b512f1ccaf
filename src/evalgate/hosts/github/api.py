"""The way to GitHub's REST API."""

import os
from contextlib import AbstractContextManager

from evalgate.hosts.client import ADDRESS_PATTERN, TOKEN_PATTERN, ApiClient, open_client, read_setting
from evalgate.hosts.github.event import GitHubPull


def connect() -> AbstractContextManager[ApiClient]:
    name = "GITHUB_TOKEN"
    if os.environ.get("GH_TOKEN") and not os.environ.get(name):
        name = "GH_TOKEN"
    token = read_setting(name, TOKEN_PATTERN, "`${{ github.token }}` in the step's `env`")
    # There is no default address: it would send an Enterprise server's token to another company's host.
    api = read_setting("GITHUB_API_URL", ADDRESS_PATTERN, "the API's address, such as `https://api.github.com`")
    repository = read_setting("GITHUB_REPOSITORY", r"[\w.-]+/[\w.-]+", "`OWNER/NAME`")
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    return open_client("GitHub", api, f"/repos/{repository}", token, headers)


def pull_now(client: ApiClient, number: int) -> GitHubPull:
    """As it is now, which an event may no longer tell."""
    return client.get(f"{client.project}/pulls/{number}", GitHubPull)

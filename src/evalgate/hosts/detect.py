"""Which host runs this job. A host's code is loaded only there."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalgate.hosts.host import Host


def running_host() -> "Host | None":
    if os.environ.get("GITHUB_ACTIONS") == "true" or os.environ.get("GITHUB_EVENT_NAME"):
        return default_host()
    if os.environ.get("GITLAB_CI") == "true":
        from evalgate.hosts.gitlab.host import GitLab

        return GitLab()
    return None


def default_host() -> "Host":
    """Another CI system can comment on GitHub, if it sets the same variables."""
    from evalgate.hosts.github.host import GitHub

    return GitHub()

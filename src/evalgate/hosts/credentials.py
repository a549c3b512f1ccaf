"""Lets Git and Git LFS use the job's token, where the checkout kept no credentials."""

import os

# The variables that hold the server's address and the token, and the user name that goes with that token.
_JOB_TOKENS = (
    ("GITHUB_SERVER_URL", "GITHUB_TOKEN", "x-access-token"),
    ("CI_SERVER_URL", "CI_JOB_TOKEN", "gitlab-ci-token"),
)


def lend_token_to_git() -> None:
    """Git asks a helper only for that server, and only when what the checkout kept does not serve."""
    for server_variable, token_variable, user in _JOB_TOKENS:
        server = os.environ.get(server_variable)
        if not (server and os.environ.get(token_variable)):
            continue
        key = f"credential.{server}.helper"
        # An empty value drops the machine's own helpers, which would store the token.
        _add_git_setting(key, "")
        _add_git_setting(key, f'!f() {{ echo username={user}; echo "password=${token_variable}"; }}; f')


def _add_git_setting(key: str, value: str) -> None:
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    os.environ[f"GIT_CONFIG_KEY_{count}"] = key
    os.environ[f"GIT_CONFIG_VALUE_{count}"] = value
    os.environ["GIT_CONFIG_COUNT"] = str(count + 1)

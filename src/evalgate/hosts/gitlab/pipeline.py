"""The pipeline that a job belongs to, from GitLab's predefined variables."""

import os
import re

from msgspec import Struct

from evalgate.hosts.host import CheckedRequest
from evalgate.model.findings import SurroundingsError

_COMMIT = r"[0-9a-f]{40}([0-9a-f]{24})?"
# Git allows none of these in a branch's name, and some have a meaning in a refspec.
_BRANCH = r"[^\s:*?\[\\^~]+"


class RequestPipeline(Struct, frozen=True, kw_only=True):
    request: CheckedRequest
    commit: str
    # Where the target branch is. In a fork's own pipeline, `origin` is the fork.
    target_remote: str
    # On a merge train, the commit of the request ahead, or else the target's tip.
    train_base: str | None
    # Where the request left its target. Empty if GitLab does not tell.
    diff_base: str


class BranchPipeline(Struct, frozen=True, kw_only=True):
    """The pipeline of a branch or a tag."""

    commit: str
    default_branch: str
    is_on_default_branch: bool
    # None unless a push started the pipeline.
    before: str | None


def read_pipeline() -> RequestPipeline | BranchPipeline:
    if os.environ.get("CI_MERGE_REQUEST_IID"):
        return _request_pipeline()
    return _branch_pipeline()


def _request_pipeline() -> RequestPipeline:
    commit = _variable("CI_COMMIT_SHA", _COMMIT)
    kind = _variable("CI_MERGE_REQUEST_EVENT_TYPE", "detached|merged_result|merge_train")
    head = commit
    if kind != "detached":
        head = _variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", _COMMIT)
    train_base = None
    if kind == "merge_train":
        train_base = _variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", _COMMIT)
    target_remote = "origin"
    if _variable("CI_PROJECT_ID", r"\d+") != _variable("CI_MERGE_REQUEST_PROJECT_ID", r"\d+"):
        target_remote = _variable("CI_MERGE_REQUEST_PROJECT_URL", r"\w+://\S+") + ".git"

    number = int(_variable("CI_MERGE_REQUEST_IID", r"\d+"))
    target_branch = _variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", _BRANCH)
    return RequestPipeline(
        request=CheckedRequest(number, head, target_branch),
        commit=commit,
        target_remote=target_remote,
        train_base=train_base,
        diff_base=_variable("CI_MERGE_REQUEST_DIFF_BASE_SHA", f"({_COMMIT})?"),
    )


def _branch_pipeline() -> BranchPipeline:
    # Each is written as `group/project!12`, and shows this pipeline's status.
    for reference in os.environ.get("CI_OPEN_MERGE_REQUESTS", "").split(","):
        if reference and reference.partition("!")[0] != os.environ.get("CI_PROJECT_PATH"):
            raise SurroundingsError(
                "This branch of a fork has a merge request, and the fork's branches say nothing of its target. "
                "Run the job in the merge request's pipeline."
            )
    default_branch = _variable("CI_DEFAULT_BRANCH", _BRANCH)
    before = None
    if os.environ.get("CI_PIPELINE_SOURCE") == "push":
        before = _variable("CI_COMMIT_BEFORE_SHA", _COMMIT)
    return BranchPipeline(
        commit=_variable("CI_COMMIT_SHA", _COMMIT),
        default_branch=default_branch,
        # A tag's pipeline has no `CI_COMMIT_BRANCH`, whatever the tag is called.
        is_on_default_branch=os.environ.get("CI_COMMIT_BRANCH") == default_branch,
        before=before,
    )


def _variable(name: str, pattern: str) -> str:
    value = os.environ.get(name, "")
    if not re.fullmatch(pattern, value, re.ASCII):
        raise SurroundingsError(
            f"The pipeline cannot be read: `{name}` is {'not usable' if value else 'not set'}. "
            "Let GitLab's own `CI_` variables reach evalgate unchanged."
        )
    return value

"""Which commits a pipeline asks about.

A runner does not fetch the target branch, and a workspace that it uses again can hold an old copy. So the branch
is always fetched, from the project that owns it, and by its full name, since a tag wins over a bare name.
"""

from evalgate.hosts.gitlab.pipeline import BranchPipeline, RequestPipeline
from evalgate.hosts.host import Clone, CommitSpan
from evalgate.hosts.spans import default_branch_push, present
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote

_TARGET = "refs/evalgate/target"


def find_span(pipeline: RequestPipeline | BranchPipeline, clone: Clone) -> CommitSpan | None:
    if isinstance(pipeline, RequestPipeline):
        return _request_span(pipeline, clone)
    head = present(clone, pipeline.commit, "the pipeline's commit")
    if not pipeline.is_on_default_branch:
        # The status of a branch's pipeline can show on its merge request, so the whole branch is judged.
        return CommitSpan(_fetch_tip(clone, "origin", pipeline.default_branch), head)
    if pipeline.before is None:
        return None
    return default_branch_push(clone, pipeline.default_branch, pipeline.before, head)


def _request_span(pipeline: RequestPipeline, clone: Clone) -> CommitSpan:
    if pipeline.train_base:
        return _train_span(pipeline.train_base, pipeline.commit, clone)
    # A merged result can be into an older tip or a former target, so the head is merged afresh.
    head = present(clone, pipeline.request.head, "the merge request's head")
    return CommitSpan(_fetch_tip(clone, pipeline.target_remote, pipeline.request.base_branch), head)


def _train_span(base: str, commit: str, clone: Clone) -> CommitSpan:
    """The train's commit can be squashed or rebased, so its parents do not tell where the request begins."""
    head = present(clone, commit, "the merge train's commit")
    if base == head or not clone.is_ancestor(base, head):
        raise SurroundingsError(
            "The merge train's commit is not built on the target that GitLab names. "
            "Take the merge request off the train, and add it again."
        )
    return CommitSpan(base, head)


def refuse_foreign_base(pipeline: RequestPipeline, base: str, clone: Clone) -> None:
    """What a script fetched as the target can be the fork's branch of that name, or a tag."""
    given = clone.commit(base)
    if given is None or given == pipeline.train_base:
        return
    branch = pipeline.request.base_branch
    tip = _fetch_tip(clone, pipeline.target_remote, branch)
    is_recent = bool(pipeline.diff_base) and clone.is_ancestor(pipeline.diff_base, given)
    if given == tip or (is_recent and clone.is_ancestor(given, tip)):
        return
    raise SurroundingsError(
        f"{quote(base)} is not the merge request's target, {quote(branch)}, so it could hide the change. "
        "Remove `--base` and `--rev`: evalgate finds both from the pipeline."
    )


def _fetch_tip(clone: Clone, remote: str, branch: str) -> str:
    try:
        clone.fetch("--no-tags", remote, f"+refs/heads/{branch}:{_TARGET}")
    except SurroundingsError as error:
        advice = ""
        if remote != "origin":
            advice = " A fork's job may not read a private project. Run the pipeline in the parent project."
        raise SurroundingsError(f"The branch {quote(branch)} could not be fetched.{advice} {error}") from None
    return present(clone, _TARGET, f"the branch {quote(branch)}")

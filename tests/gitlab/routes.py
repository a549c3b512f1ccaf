"""What GitLab's source declares for the routes that evalgate calls. Every request and reply is held to it.

GitLab's OpenAPI file is under CC BY-SA, so no extract of it is kept. These facts were read from the files that
are named below, in gitlab-org/gitlab. They must be read again when the client makes a new call.
"""

import re

_REQUEST = r"/projects/(?P<id>\d+)/merge_requests/(?P<iid>\d+)"
_PAGING = {"page": r"\d+", "per_page": r"\d+"}
# The method, the path, and the form of each parameter in the query or the body.
ROUTES = {
    # lib/api/notes.rb
    "list notes": ("GET", f"{_REQUEST}/notes", _PAGING | {"sort": "asc|desc", "order_by": "created_at|updated_at"}),
    "create note": ("POST", f"{_REQUEST}/notes", {"body": ".+"}),
    "update note": ("PUT", rf"{_REQUEST}/notes/(?P<note_id>\d+)", {"body": ".+"}),
    "delete note": ("DELETE", rf"{_REQUEST}/notes/(?P<note_id>\d+)", {}),
    # lib/api/merge_request_approvals.rb
    "approvals": ("GET", f"{_REQUEST}/approvals", {}),
    # lib/api/merge_request_diffs.rb
    "versions": ("GET", f"{_REQUEST}/versions", _PAGING),
    # lib/api/members.rb
    "member": ("GET", r"/projects/(?P<id>\d+)/members/all/(?P<user_id>\d+)", {}),
    # lib/api/merge_requests.rb
    "request": ("GET", _REQUEST, {}),
    # lib/api/users.rb
    "user": ("GET", "/user", {}),
}
# Some of the fields that each file of lib/api/entities/ exposes.
ENTITIES = {
    "user_safe": {"id", "username"},
    "note": {"id", "body", "author", "system", "created_at"},
    "approvals": {"user", "approved_at"},
    "merge_request_diff": {"id", "head_commit_sha", "base_commit_sha", "created_at", "patch_id_sha"},
    "member": {"id", "username", "access_level"},
    "merge_request_basic": {"sha", "target_branch", "author"} | {"iid", "state"},  # the last from issuable_entity
}


def route(method, path, parameters):
    """The route's name, and the parameters in its path."""
    for name, (declared_method, pattern, forms) in ROUTES.items():
        if method == declared_method and (found := re.fullmatch(f"/api/v4{pattern}", path)):
            for key, value in parameters.items():
                assert re.fullmatch(forms[key], value, re.DOTALL), (key, value)
            return name, {key: int(value) for key, value in found.groupdict().items()}
    raise AssertionError(f"GitLab has no route {method} {path}")


def entity(name, **fields):
    assert set(fields) <= ENTITIES[name]
    return fields


def quick_actions(body):
    """More than lib/gitlab/quick_actions/extractor.rb would run, since that passes over code and quotes."""
    return [line for line in body.replace("\r", "").split("\n") if line.startswith("/")]

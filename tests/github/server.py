"""A loopback stand-in for GitHub. Every request and reply must fit the published description."""

import ssl

from github.description import make, operation, validate_reply, validate_request
from loopback import LoopbackService

TOKEN = "ghs_synthetic0token0for0tests"
BOT = "github-actions[bot]"
REPOSITORY = "example/evals"
NUMBER = 7


def _user(login):
    return login and make("simple-user", login=login)


class GitHub(LoopbackService):
    def __init__(self):
        super().__init__()
        self.head, self.login, self.page_size, self.is_read_only = "a" * 40, BOT, 100, False
        self.comments, self.reviews = [], []
        self.base, self.runs, self.reruns = "main", [], []
        self.events, self.access, self.merged_at = [], {}, None

    def secure(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    @property
    def env(self):
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": TOKEN,
            "no_proxy": "127.0.0.1",
        }

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    def review(self, login, state="APPROVED", **fields):
        number = len(self.reviews) + 1
        usual = {"commit_id": self.head, "submitted_at": f"2027-01-01T{number // 60:02}:{number % 60:02}:00Z"}
        self.reviews.append(make("pull-request-review", id=number, user=_user(login), state=state, **usual | fields))
        return self.reviews[-1]

    def happen(self, event, created_at):
        # The description has no type for a force push, and this one has only the fields that all events share.
        self.events.append(make("added-to-project-issue-event", event=event, created_at=created_at))

    def comment(self, login, body):
        number = max((comment["id"] for comment in self.comments), default=0) + 1
        self.comments.append(make("issue-comment", id=number, user=_user(login), body=body))
        return self.comments[-1]

    def admit(self, method, path, query, body, headers):
        name, parameters = operation(method, path)
        validate_request(name, parameters | query, body)
        assert headers["Authorization"] == f"Bearer {TOKEN}"
        assert headers["Accept"] == "application/vnd.github+json"
        return name, (path, parameters | query, body)

    def check_reply(self, name, status, reply):
        validate_reply(name, status, reply)

    def answer(self, name, path, parameters, body):
        forbidden = 403, {"message": "Resource not accessible by integration"}, {}
        if name == "users/get-authenticated":
            return forbidden if self.login.endswith("[bot]") else (200, make("public-user", login=self.login), {})
        assert f"{parameters['owner']}/{parameters['repo']}" == REPOSITORY
        assert int(parameters.get("pull_number") or parameters.get("issue_number") or NUMBER) == NUMBER
        if name == "pulls/get":
            pull = make("pull-request", number=NUMBER, merged_at=self.merged_at)
            pull["head"]["sha"], pull["base"]["sha"], pull["base"]["ref"] = self.head, "b" * 40, self.base
            return 200, pull, {}
        if name == "repos/get-collaborator-permission-level":
            access = self.access.get(parameters["username"], "write")
            if access is None:
                return 404, {"message": "Not Found"}, {}
            return 200, make("repository-collaborator-permission", permission=access), {}
        if name == "issues/list-events":
            return self._page(self.events, path, parameters)
        if name.startswith("actions/"):
            return self._actions(name, parameters)
        if "/list-" in name:
            return self._page(self.reviews if name == "pulls/list-reviews" else self.comments, path, parameters)
        if self.is_read_only:
            return forbidden
        assert len(body["body"] if body else "") <= 65_536
        if name == "issues/create-comment":
            return 201, self.comment(self.login, body["body"]), {}
        (comment,) = (each for each in self.comments if each["id"] == int(parameters["comment_id"]))
        if name == "issues/delete-comment":
            self.comments.remove(comment)
            return 204, None, {}
        comment.update(body)
        return 200, comment, {}

    def run(self, conclusion, **fields):
        usual = {"event": "pull_request", "head_sha": self.head, "path": ".github/workflows/evalgate.yml"}
        self.runs.append(
            make("workflow-run", id=30_000_000_001 + len(self.runs), conclusion=conclusion) | usual | fields
        )
        return self.runs[-1]["id"]

    def _actions(self, name, parameters):
        if name == "actions/re-run-workflow-failed-jobs":
            self.reruns.append(int(parameters["run_id"]))
            return 201, {}, {}
        wanted = {key: parameters[key] for key in ("event", "head_sha") if key in parameters}
        wanted["path"] = f".github/workflows/{parameters['workflow_id']}"
        runs = [run for run in self.runs if wanted.items() <= run.items()]
        return 200, {"total_count": len(runs), "workflow_runs": runs}, {}

    def _page(self, items, path, parameters):
        size, page = min(int(parameters.get("per_page", 30)), self.page_size), int(parameters.get("page", 1))
        link = f'<{self.url}{path}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, items[(page - 1) * size : page * size], {"Link": link} if items[page * size :] else {}

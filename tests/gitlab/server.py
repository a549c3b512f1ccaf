"""A loopback stand-in for GitLab."""

from gitlab.routes import entity, quick_actions, route
from loopback import LoopbackService

TOKEN = "synthetic-access-token"
BOT = "project_1_bot"
PROJECT_ID, NUMBER = 1, 7
USERS = [BOT, "Author", "Lead", "second", "guest", "stranger"]


def user(name):
    return entity("user_safe", id=USERS.index(name) + 1, username=name)


class GitLab(LoopbackService):
    def __init__(self):
        super().__init__()
        self.head, self.base, self.state, self.page_size = None, "main", "opened", 100
        self.notes, self.approvals, self.versions = [], [], []
        self.levels = {BOT: 40, "Author": 40, "Lead": 30, "second": 50, "guest": 20}
        self._ticks = 0

    @property
    def bodies(self):
        return [note["body"] for note in self.notes]

    def _tick(self):
        self._ticks += 1
        return self._ticks

    def push(self, head):
        self.head = head
        moment = f"2027-01-01T00:00:00.{self._tick():03}Z"
        self.versions.insert(0, entity("merge_request_diff", id=self._ticks, head_commit_sha=head, created_at=moment))

    def approve(self, name):
        # A server gives times in its own zone. As text, this one would sort after every push.
        moment = f"2027-01-01T02:00:00.{self._tick():03}+02:00"
        self.approvals.append(entity("approvals", user=user(name), approved_at=moment))

    def note(self, name, body, system=False):
        self.notes.append(entity("note", id=self._tick(), author=user(name), body=body, system=system))
        return self.notes[-1]

    def admit(self, method, path, query, body, headers):
        parameters = query | (body or {})
        name, ids = route(method, path, parameters)
        assert headers["PRIVATE-TOKEN"] == TOKEN
        return name, (ids, parameters)

    def answer(self, name, ids, parameters):
        assert (ids.get("id", PROJECT_ID), ids.get("iid", NUMBER)) == (PROJECT_ID, NUMBER)
        if name == "user":
            return 200, user(BOT), {}
        if name == "request":
            fields = {"iid": NUMBER, "sha": self.head, "target_branch": self.base, "state": self.state}
            return 200, entity("merge_request_basic", author=user("Author"), **fields), {}
        if name == "approvals":
            return 200, {"approved_by": self.approvals}, {}
        if name == "member":
            login = USERS[ids["user_id"] - 1]
            if login not in self.levels:
                return 404, {"message": "404 Not found"}, {}
            return 200, entity("member", access_level=self.levels[login], **user(login)), {}
        if name == "versions":
            return self._page(self.versions, parameters)
        if name == "list notes":
            return self._page(self.notes if parameters.get("sort") == "asc" else self.notes[::-1], parameters)

        assert quick_actions(parameters.get("body", "")) == []
        if name == "create note":
            return 201, self.note(BOT, parameters["body"].rstrip()), {}
        (note,) = (each for each in self.notes if each["id"] == ids["note_id"])
        assert note["author"] == user(BOT)
        if name == "delete note":
            self.notes.remove(note)
            return 204, None, {}
        note["body"] = parameters["body"].rstrip()
        return 200, note, {}

    def _page(self, items, parameters):
        size, page = min(int(parameters.get("per_page", 20)), self.page_size), int(parameters.get("page", 1))
        # A note that the caller may not see leaves its page short.
        shown = [item for item in items[(page - 1) * size : page * size] if item.get("body") != "hidden"]
        return 200, shown, {"X-Next-Page": page + 1 if items[page * size :] else ""}

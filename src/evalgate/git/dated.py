"""When things happened on a branch."""

from datetime import date, timedelta

from evalgate.git.repo import Repo


def commits_touching(repo: Repo, paths: list[str], start: date, end: date) -> list[tuple[date, str, str]]:
    """The date, the first parent and the id of each commit on HEAD's own line, oldest first."""
    # A commit's date is the one in its own time zone, so Git is asked for a day more.
    since = f"--since={max(start, date(1971, 1, 1)) - timedelta(1)}T00:00:00Z"
    out = repo.attempt("log", "--first-parent", "--reverse", "-s", "--format=%cs %H %P", since, "--", *paths)[1]
    lines = [line.split() for line in out.decode().splitlines()]
    return [
        (day, line[2], line[1]) for line in lines if line[2:] and start <= (day := date.fromisoformat(line[0])) <= end
    ]

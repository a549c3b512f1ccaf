"""When things happened on a branch."""

from datetime import date

from evalgate.git.repo import Repo


def commits_touching(repo: Repo, paths: list[str], start: date, end: date) -> list[tuple[date, str, str]]:
    """The date, the first parent and the id of each commit on HEAD's own line, oldest first."""
    if repo.commit("HEAD") is None:
        return []
    # `--since` would stop at the first backdated commit, and miss all that came before it.
    out = repo.run("log", "--first-parent", "--reverse", "-s", "--format=%cs %H %P", "--", *paths)
    lines = [line.split() for line in out.splitlines()]
    return [
        (day, line[2], line[1]) for line in lines if line[2:] and start <= (day := date.fromisoformat(line[0])) <= end
    ]

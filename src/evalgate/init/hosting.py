"""What GitHub needs: the workflow's action and branch, and the code owners."""

import json
import re
from importlib import metadata

from evalgate.git.folder import Folder
from evalgate.git.repo import Repo
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.findings import invalid
from evalgate.model.text import quote

UNKNOWN_ACTION = "OWNER/evalgate@REF"
_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./+-]+|\./[\w./-]*", re.ASCII)
_GITHUB_URL = re.compile(r"(?:https|ssh)://(?:[^/]*@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)
_EXTRAS = {".parquet": "parquet", ".xlsx": "xlsx"}


def find_action(given: str | None) -> str | None:
    """The one that was named, or else the very commit that this copy was installed from."""
    if given is not None:
        if not _ACTION.fullmatch(given):
            raise invalid("usage", f"{quote(given)} names no action.", f"Write `--action {UNKNOWN_ACTION}`.")
        return given
    installed = next(iter(metadata.distributions(name="git-evalgate")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    place, commit = _GITHUB_URL.fullmatch(origin.get("url", "")), origin.get("vcs_info", {}).get("commit_id")
    return f"{place[1]}@{commit}" if place and commit and "subdirectory" not in origin else None


def default_branch(repo: Repo) -> str:
    """The remote's default branch, else main or master, else the one that is checked out."""

    def target(name: str) -> str:
        # `--short` keeps a part of the prefix where a tag or another branch has the same name.
        ref = repo.attempt("symbolic-ref", "-q", name)[1].decode(errors="replace").strip()
        return ref.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")

    if not repo.exists:
        return "main"
    usual = (name for name in ("main", "master") if repo.commit(f"refs/heads/{name}"))
    return target("refs/remotes/origin/HEAD") or next(usual, "") or target("HEAD") or "main"


def workflow_file(folder: Folder) -> str:
    """From the top of the repository. Each root has its own."""
    return f".github/workflows/{check_name(folder)}.yml"


def check_name(folder: Folder) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", f"evalgate {folder.root}").strip("-")


def extras_for(tables: list[str]) -> str:
    return ",".join(extra for ending, extra in _EXTRAS.items() if any(ending in path.lower() for path in tables))


def code_owners(folder: Folder) -> list[str]:
    paths = [".github/", folder.locate(SETTINGS_FILE), folder.locate("policies") + "/"]
    return ["/" + re.sub(r"([\s*?\\])", r"\\\1", path) + " @YOUR-ORG/YOUR-TEAM" for path in paths]

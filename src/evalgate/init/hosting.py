"""What GitHub or GitLab needs to run the check: its CI files, and the code owners."""

import json
import os
import re
from importlib import metadata
from pathlib import Path

from msgspec import Struct

from evalgate.git.folder import Folder
from evalgate.git.repo import Repo
from evalgate.init.texts import render
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.findings import invalid
from evalgate.model.text import quote

_UNKNOWN_ACTION = "OWNER/evalgate@REF"
_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./+-]+|\./[\w./-]*", re.ASCII)
# Both `https://HOST/PATH.git` and `git@HOST:PATH.git`.
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?[:/](?P<path>[\w./-]+?)(?:\.git)?/?", re.ASCII)
_EXTRAS = {".parquet": "parquet", ".xlsx": "xlsx"}
_GITLAB_FILE = ".gitlab-ci.yml"


class CiSetup(Struct, frozen=True, kw_only=True):
    # Only those that are not there yet.
    files: dict[Path, bytes]
    # What is left to do, as sentences. The last leads into the code owners' lines.
    steps: list[str]
    code_owners: list[str]


def check_action(given: str | None) -> None:
    if given is not None and not _ACTION.fullmatch(given):
        raise invalid("usage", f"{quote(given)} names no action.", f"Write `--action {_UNKNOWN_ACTION}`.")


def plan_ci(folder: Folder, action: str | None, tables: list[str]) -> CiSetup:
    repo = folder.tree.repo
    extras = ",".join(extra for ending, extra in _EXTRAS.items() if any(ending in path.lower() for path in tables))
    server = _origin_server(repo)
    # A company's own GitLab can have any name, and is then known by its CI file.
    if "gitlab" in server or ("github" not in server and (repo.top / _GITLAB_FILE).exists()):
        return _on_gitlab(folder, action or _installed_from(server), extras)
    return _on_github(folder, action or _installed_from("github.com"), extras)


def _on_github(folder: Folder, action: str | None, extras: str) -> CiSetup:
    repo, name = folder.tree.repo, _check_name(folder)
    top = repo.top.resolve()
    workflow = top / f".github/workflows/{name}.yml"
    files, steps = {}, []
    if os.path.lexists(workflow):
        steps.append(f"{_shown(workflow)} was already there, and is unchanged. See that it runs evalgate.")
    else:
        files[workflow] = render(
            "workflow",
            name=name,
            branch=_default_branch(repo),
            action=action,
            unknown_action=_UNKNOWN_ACTION,
            root=folder.root,
            extras=extras,
        )
        if not action:
            line = files[workflow].partition(_UNKNOWN_ACTION.encode())[0].count(b"\n") + 1
            steps.append(
                f"In line {line} of {_shown(workflow)}, replace `{_UNKNOWN_ACTION}` with the GitHub repository "
                "that evalgate came from, and a commit. The workflow cannot run until then."
            )
    steps.append(f"Commit these files with the cases and results, and make `{name}` a required check.")
    steps += _owner_steps(top, [".github", "", "docs"], ".github", "A pull request can edit its own workflow")
    return CiSetup(files=files, steps=steps, code_owners=_code_owners(folder, [".github/"]))


def _on_gitlab(folder: Folder, source: str | None, extras: str) -> CiSetup:
    if source and source.startswith("./"):
        fix = "Write `--action GROUP/evalgate@REF`, for your copy of evalgate on this GitLab."
        raise invalid("usage", f"GitLab cannot include {quote(source)} as a component.", fix)
    top, name = folder.tree.repo.top.resolve(), _check_name(folder)
    own_path = f".gitlab/{name}.yml"
    own_file, main_file = top / own_path, top / _GITLAB_FILE
    files, steps = {}, []
    if os.path.lexists(own_file):
        steps.append(f"{_shown(own_file)} was already there, and is unchanged. See that it runs evalgate.")
    else:
        project, _, ref = (source or "GROUP/evalgate@REF").partition("@")
        files[own_file] = render(
            "gitlab", name=name, project=project, ref=ref, is_known=bool(source), root=folder.root, extras=extras
        )
        if not source:
            steps.append(
                f"Copy evalgate's repository to this GitLab. In {_shown(own_file)}, replace `GROUP/evalgate` with "
                "its path, twice, and `REF` with a commit. The pipeline cannot run until then."
            )
    if os.path.lexists(main_file):
        steps.append(
            f"Add `- local: {own_path}` under `include:` in {_shown(main_file)}. Nothing is checked until then."
        )
    else:
        files[main_file] = f"include:\n  - local: {own_path}\n".encode()
    steps += [
        "For the note and the approvals, set the CI/CD variable `GITLAB_TOKEN` to a Reporter's access token with "
        "the scope `api`, masked and not protected.",
        'Commit these files with the cases and results, and turn on "Pipelines must succeed".',
        *_owner_steps(top, ["", "docs", ".gitlab"], ".gitlab", "A merge request can edit its own pipeline"),
    ]
    return CiSetup(files=files, steps=steps, code_owners=_code_owners(folder, [_GITLAB_FILE, ".gitlab/"]))


def _owner_steps(top: Path, places: list[str], owned_place: str, danger: str) -> list[str]:
    """A host reads only the first CODEOWNERS among its places, so a new file could turn off one that is there."""
    owned_file = top / owned_place / "CODEOWNERS"
    file = next(filter(Path.is_file, (top / place / "CODEOWNERS" for place in places)), owned_file)
    steps = []
    if file != owned_file:
        steps.append(
            f"See that {_shown(file)} names an owner for itself, or a pull request can remove the lines below."
        )
    return [*steps, f"{danger}, so require code owners' reviews. At the end of {_shown(file)}:"]


def _code_owners(folder: Folder, ci_paths: list[str]) -> list[str]:
    paths = [*ci_paths, folder.locate(SETTINGS_FILE), folder.locate("policies") + "/"]
    return ["/" + re.sub(r"([\s*?\\])", r"\\\1", path) + " @YOUR-ORG/YOUR-TEAM" for path in paths]


def _origin_server(repo: Repo) -> str:
    url = repo.attempt("config", "remote.origin.url")[1].decode(errors="replace").strip()
    remote = _REMOTE.fullmatch(url)
    return remote["host"].lower() if remote else ""


def _installed_from(server: str) -> str | None:
    """The repository and the very commit that this copy was installed from, if that is on the server."""
    installed = next(iter(metadata.distributions(name="git-evalgate")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    remote = _REMOTE.fullmatch(origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    if remote and remote["host"] == server and commit and "subdirectory" not in origin:
        return f"{remote['path']}@{commit}"
    return None


def _default_branch(repo: Repo) -> str:
    """The remote's default branch, else main or master, else the one that is checked out."""

    def target(name: str) -> str:
        # `--short` keeps a part of the prefix where a tag or another branch has the same name.
        ref = repo.attempt("symbolic-ref", "-q", name)[1].decode(errors="replace").strip()
        return ref.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")

    if not repo.exists:
        return "main"
    usual = (name for name in ("main", "master") if repo.commit(f"refs/heads/{name}"))
    return target("refs/remotes/origin/HEAD") or next(usual, "") or target("HEAD") or "main"


def _check_name(folder: Folder) -> str:
    """Each root has its own."""
    return re.sub(r"[^A-Za-z0-9]+", "-", f"evalgate {folder.root}").strip("-")


def _shown(path: Path) -> str:
    return quote(Path(os.path.relpath(path)).as_posix(), 300)

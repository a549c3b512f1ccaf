"""Installs evalgate for a CI job: this copy of its source, and the locked libraries, in a new environment.

python -I ci/install.py FOLDER [EXTRAS]

It prints the path of the environment's Python. It needs only the standard library and pip.
"""

import ast
import compileall
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
LOCKS = SOURCE / "ci/locks"
# Building a package would download tools that no lock covers.
LOCKED = ["--quiet", "--no-deps", "--require-hashes", "--only-binary", ":all:"]
PIP = [sys.executable, "-I", "-m", "pip", "--disable-pip-version-check", "--no-input"]
# uv reads none of pip's settings. A list is given with spaces, except that of `find-links`.
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def lock_options(extras: str) -> list[str]:
    known = sorted(path.stem.removeprefix("extra-") for path in LOCKS.glob("extra-*.txt"))
    options = ["--requirement", "libraries.txt"]
    for extra in extras.lower().replace(",", " ").split():
        if extra not in known:
            sys.exit(f"evalgate has no extra {extra!r}. Choose from {', '.join(known)}.")
        options += ["--requirement", f"extra-{extra}.txt"]
    return options


def pip_settings() -> dict[str, str]:
    """What `pip install` would go by on this runner, from its files and its environment."""
    listed = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True, check=False).stdout
    settings = {}
    for section in ("global.", "install.", ":env:."):  # each overrides those before it
        for line in listed.splitlines():
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def uv_environment(settings: dict[str, str]) -> dict[str, str]:
    # Every file must match its hash, so it does not matter which of several indexes has it.
    variables = {"UV_INDEX_STRATEGY": "unsafe-first-match", "UV_SYSTEM_CERTS": "true"}
    for name, variable in UV_VARIABLES.items():
        if value := settings.get(name):
            variables[variable] = value
    for variable, separator in (("UV_EXTRA_INDEX_URL", " "), ("UV_INSECURE_HOST", " "), ("UV_FIND_LINKS", ",")):
        if variable in variables:
            variables[variable] = separator.join(variables[variable].split())
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        variables["UV_OFFLINE"] = "true"
    return variables | dict(os.environ)


def install_with_uv(python: Path, locks: list[str], meanwhile_compiled: Path) -> bool:
    """uv unpacks in parallel, and is several times faster than pip even when it must be fetched first."""
    with tempfile.TemporaryDirectory(dir=python.parent) as folder:
        fetching = [*PIP, "install", *LOCKED, "--no-compile", "--target", folder, "--requirement", "uv.txt"]
        with subprocess.Popen(fetching, cwd=LOCKS, stdout=sys.stderr) as fetch:
            settings = pip_settings()
            compileall.compile_dir(meanwhile_compiled, quiet=2)
        uv = next(Path(folder).glob("*/uv.exe"), Path(folder, "bin/uv"))
        if fetch.returncode != 0 or not uv.exists():
            return False
        # The cache is on the environment's disk, so that files are linked and not copied.
        cache = ["--cache-dir", str(Path(folder, "cache"))]
        command = [str(uv), "pip", "install", *LOCKED, *cache, "--python", str(python), *locks]
        try:
            done = subprocess.run(command, cwd=LOCKS, env=uv_environment(settings), stdout=sys.stderr, check=False)
        except OSError:  # as where the folder may hold no programs
            return False
        return done.returncode == 0


def install_with_pip(libraries: Path, locks: list[str]) -> bool:
    command = [*PIP, "install", *LOCKED, "--no-compile", "--upgrade", "--target", str(libraries), *locks]
    return subprocess.run(command, cwd=LOCKS, stdout=sys.stderr, check=False).returncode == 0


def main(folder: str, extras: str = "") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"evalgate needs Python 3.11 or later, and {sys.executable} is older.")
    locks = lock_options(extras)
    home = Path(folder).absolute()
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(home), "platbase": str(home)})
    python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
    libraries = Path(paths["purelib"])

    # evalgate is pure Python, so a copy is all that building it would make.
    package = libraries / "evalgate"
    shutil.copytree(SOURCE / "src/evalgate", package, ignore=shutil.ignore_patterns("__pycache__"))
    if not install_with_uv(python, locks, meanwhile_compiled=package):
        print("uv could not install the libraries. Trying pip, which is slower.", file=sys.stderr)
        if not install_with_pip(libraries, locks):
            sys.exit("evalgate's libraries could not be installed. See that pip can reach a package index.")
    print(python)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Writes ci/locks/: the exact libraries that the action and the GitLab component install.

python scripts/write_locks.py [--upgrade]

Versions that are already locked stay, unless `--upgrade` is given. It needs uv on the PATH, and a package index.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parent.parent
LOCKS = PROJECT / "ci/locks"
HEADER = "# Written by scripts/write_locks.py.\n"


def write_lock(name, requirements, *options):
    lock = LOCKS / f"{name}.txt"
    oldest_python = project["requires-python"].removeprefix(">=")
    # The lock serves every platform, and names no index, so that a runner's own is used.
    form = ["--universal", "--python-version", oldest_python, "--generate-hashes", "--no-header", "--no-annotate"]
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "lock.txt")
        if lock.exists() and "--upgrade" not in sys.argv:
            draft.write_text(lock.read_text())
        command = ["uv", "pip", "compile", "-", "--quiet", "--no-config", *form, *options, "--output-file", draft]
        subprocess.run(command, input="\n".join(requirements), text=True, check=True)
        lock.write_text(HEADER + draft.read_text())


project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
write_lock("uv", ["uv"])
write_lock("libraries", project["dependencies"])
for extra, requirements in project["optional-dependencies"].items():
    if extra != "dev":
        write_lock(f"extra-{extra}", requirements, "--constraint", LOCKS / "libraries.txt")

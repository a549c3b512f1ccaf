"""ci/install.py and its locks."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import PROJECT

LOCKS = PROJECT / "ci/locks"
METADATA = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
NEEDS = {"libraries": METADATA["dependencies"], "uv": ["uv"]}
NEEDS |= {f"extra-{name}": needs for name, needs in METADATA["optional-dependencies"].items() if name != "dev"}


@pytest.mark.parametrize("name", NEEDS)
def test_the_lock_covers_the_project_with_hashes_and_names_no_index(name):
    """After a change to pyproject.toml, run scripts/write_locks.py."""
    _, *entries = (LOCKS / f"{name}.txt").read_text().replace("\\\n", "").splitlines()
    versions = {}
    for entry in entries:
        pin = re.fullmatch(r"([\w-]+)==([\w.]+)( ; [^:/]+?)?( +--hash=sha256:[0-9a-f]{64})+", entry)
        assert pin, entry
        versions.setdefault(pin[1], []).append(pin[2])
    for need in map(Requirement, NEEDS[name]):
        assert all(version in need.specifier for version in versions[canonicalize_name(need.name)]), need


def publish(index, name, files):
    """Puts a wheel on an index in a folder, and gives its line in a lock."""
    wheel = index / name / f"{name}-1-py3-none-any.whl"
    wheel.parent.mkdir(parents=True)
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in (files | {f"{name}-1.dist-info/{key}": text for key, text in about.items()}).items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, text)
    (wheel.parent / "index.html").write_text(f'<!DOCTYPE html><a href="{wheel.name}">{wheel.name}</a>')
    return f"{name}==1 --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}\n"


def test_a_runners_own_index_reaches_uv_and_pip_takes_over_when_uv_fails(tmp_path):
    index, copy = tmp_path / "index", tmp_path / "copy"
    (copy / "ci/locks").mkdir(parents=True)
    (copy / "src/evalgate").mkdir(parents=True)
    (copy / "src/evalgate/__init__.py").write_text("import library, extra\n")
    shutil.copy(PROJECT / "ci/install.py", copy / "ci")
    failing_uv = '#!/bin/sh\necho "uv: $UV_INDEX_URL $ALL_PROXY $*"\nexit 1\n'
    locks = {
        "uv": publish(index, "uv", {"uv-1.data/scripts/uv": failing_uv}),
        "libraries": publish(index, "library", {"library.py": ""}),
        "extra-xlsx": publish(index, "extra", {"extra.py": ""}),
    }
    for name, line in locks.items():
        (copy / f"ci/locks/{name}.txt").write_text(line)
    # An index in a folder needs no proxy, so none is called.
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {index.as_uri()}\nproxy = http://proxy.invalid\n")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_", "ALL_PROXY"))}
    env |= {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_EXTRA_INDEX_URL": index.as_uri()}

    def install(extras):
        command = [sys.executable, "-I", copy / "ci/install.py", tmp_path / "venv", extras]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    assert "Choose from xlsx" in install("excel").stderr
    done = install(" XLSX, ")
    assert re.search(
        rf"uv: {re.escape(index.as_uri())} http://proxy.invalid pip install .*--require-hashes", done.stderr
    )
    assert subprocess.run([done.stdout.strip(), "-I", "-c", "import evalgate"], check=False).returncode == 0

"""Large tables are read in child processes. That needs a process without threads, so each test starts one."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="it takes Linux and two cores"
)

PROGRAM = """
import json, os, sys
from pathlib import Path
from msgspec import structs
import numpy as np
from evalgate.evidence.table_cache import TableCache
from evalgate.model.findings import InvalidInputError
from evalgate.model.source import file_source
from evalgate.tables.table import read_table

WANTED = [("id", "ids"), ("verdict", "words"), ("cost", "numbers"), ("reason", "texts"), ("reason", "text_digests")]
sound, broken = file_source(Path("sound.csv")), file_source(Path("broken.jsonl"))
parent = os.getpid()

def only_in(is_parent, source):
    def open_file():
        if (os.getpid() == parent) != is_parent:
            raise OSError("opened by the wrong process")
        return source.open()
    return structs.replace(source, open=open_file)

def seen(read):
    try:
        table = read()
    except InvalidInputError as error:
        return repr(error.findings)
    rows = np.array([0, 1, 1500, len(table) - 1])
    return repr([
        table.names, table.lines[rows], table.ids("id").texts(rows), table.texts("reason").fetch(rows.tolist()),
        table.ids("id").texts(rows), table.words("verdict").take(rows), table.numbers("cost").values[rows],
        table.digests("reason", "text_digests").take(rows),
    ])

def ahead(source, announced=WANTED):
    tables = TableCache()
    tables.expect(source, announced)
    assert tables.read_ahead()
    return seen(lambda: tables.table(source, WANTED))

found = {
    "sound": seen(lambda: read_table(sound, WANTED)),
    "sound, ahead": ahead(only_in(False, sound)),
    "child fails": ahead(only_in(True, sound)),
    "more columns": ahead(sound, WANTED[:1]),
    "broken": seen(lambda: read_table(broken, WANTED)),
    "broken, ahead": ahead(only_in(False, broken)),
}
unwanted = TableCache()
unwanted.expect(structs.replace(sound, open=lambda: __import__("time").sleep(60)), WANTED)
assert unwanted.read_ahead()
del unwanted
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    found["children"] = 0
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ahead")
    rows = [f"c{row},{'pass' if row % 3 else 'fail'},{row / 8},'=why {row} {'x' * 1000}\n" for row in range(3000)]
    (folder / "sound.csv").write_text("id,verdict,cost,reason\n" + "".join(rows))
    (folder / "broken.jsonl").write_text((json.dumps({"id": "c", "reason": "x" * 1000}) + "\n") * 3000 + "{cut\n")
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("way", ["sound, ahead", "child fails", "more columns"])
def test_a_table_is_the_same_however_it_is_read(found, way):
    assert "'c2999'" in found["sound"] and "'=why 2999 x" in found["sound"]
    assert found[way] == found["sound"]


def test_a_fault_is_told_alike(found):
    assert "line=3001" in found["broken"]
    assert found["broken, ahead"] == found["broken"]


def test_no_child_is_left_behind(found):
    assert found["children"] == 0

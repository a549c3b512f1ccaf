import csv
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import evalgate

FIXTURES = Path(__file__).parent / "fixtures"


@dataclass
class Imported:
    rows: list
    text: str
    said: str

    @property
    def totals(self):
        return Counter("error" if row.get("error") else row.get("verdict") for row in self.rows)

    def column(self, name):
        return [row[name] for row in self.rows]


class Exports:
    """Imports a fixture by its name, a file by its path, or JSON values or bytes as a new file."""

    def __init__(self, folder):
        self.folder = folder
        self.table = folder / "table.csv"

    def path(self, tool, source):
        if isinstance(source, str | Path):
            return FIXTURES / tool / source
        if isinstance(source, tuple):  # of lines
            path, source = self.folder / "export.jsonl", "\n".join(map(json.dumps, source)).encode()
        else:
            path = self.folder / "export.json"
        path.write_bytes(source if isinstance(source, bytes) else json.dumps(source).encode())
        return path

    def load(self, tool, name):
        data = self.path(tool, name).read_bytes()
        return list(map(json.loads, data.splitlines())) if name.endswith(".jsonl") else json.loads(data)

    def run(self, tool, source, *options):
        self.table.unlink(missing_ok=True)
        return evalgate("import", tool, self.path(tool, source), "--output", self.table, *options)

    def imported(self, tool, source, *options):
        result = self.run(tool, source, *options)
        assert result.status == 0, result.text
        with self.table.open(encoding="utf-8", newline="") as file:
            return Imported(list(csv.DictReader(file)), self.table.read_text(encoding="utf-8"), result.text)

    def refused(self, tool, source, *options, code="unreadable-export"):
        result = self.run(tool, source, *options)
        assert (result.status, result.out) == (2, ""), result.text
        assert f"error[{code}]" in result.err and "fix: " in result.err
        assert not self.table.exists()
        return result.err


@pytest.fixture
def exports(tmp_path):
    return Exports(tmp_path)


@pytest.fixture
def stored_cases():
    """The synthetic cases that every fixture's judge was given."""
    with (FIXTURES / "cases.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))

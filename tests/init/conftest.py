import pytest
import yaml
from support import Repo


class Team(Repo):
    """A repository in which `init` is run."""

    def init(self, *flags, cases="cases.csv", candidate="results.csv", env=None):
        return self.run("init", "--cases", cases, "--candidate", candidate, *flags, env=env)

    def started(self, *flags, **files):
        """The report of a `check` that follows `init` with no edit."""
        self.told = self.init(*flags, **files)
        assert self.told.status == 0, self.told.text
        report = self.check()
        assert report["decision"] == "accepted"
        return report["comparisons"][0]

    def started_red(self, *flags, **files):
        """What an `init` said, whose judge `check` does not accept until it is waived."""
        told = self.init(*flags, **files)
        report = self.check()
        assert (told.status, report["exit_code"] in (1, 3)) == (0, True), told.text
        file = report["comparisons"][0]["file"]
        self.write(file, self.read(file) + told.out.partition("all the same, add `")[2].partition("`")[0] + "\n")
        assert self.check()["decision"] == "awaiting_approval"  # as every waiver does
        return " ".join(told.out.split())

    def refused(self, *flags, **files):
        """The message of an `init` that must leave no trace."""
        before = self.snapshot()
        result = self.init(*flags, **files)
        assert (result.status, self.snapshot()) == (2, before), result.text
        return result.err

    def snapshot(self):
        paths = (path for path in self.path.rglob("*") if ".git" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in paths}

    def yaml(self, name):
        return yaml.safe_load(self.read(name))

    @property
    def task(self):
        (task,) = self.yaml("evalgate.yaml")["tasks"].values()
        return task

    def tables(self, label=("label", "fail", "pass"), answer=("verdict", "fail", "pass"), size=200, **more):
        """Every other case is a failure. The judge misses 1 in 10 of them, and blocks 1 in 20 good cases."""
        fails = [row % 2 == 0 for row in range(size)]
        judged = [failure != (row % 20 == 0 or row % 40 == 1) for row, failure in enumerate(fails)]
        cases = [
            {"id": f"c{row}", label[0]: label[2 - failure]} | {name: cell(row) for name, cell in more.items()}
            for row, failure in enumerate(fails)
        ]
        results = [{"id": f"c{row}", answer[0]: answer[2 - failure]} for row, failure in enumerate(judged)]
        self.write("cases.csv", cases)
        self.write("results.csv", results)
        return cases, results


@pytest.fixture
def team(tmp_path):
    return Team.create(tmp_path / "team")

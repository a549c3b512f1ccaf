"""A team with its own runner, 120 labelled cases and a pool. All of it is synthetic."""

import csv
import io
from hashlib import sha256

from support import Repo

SETTINGS = """\
version: 1
tasks:
  t:
    description: Does the reply refuse?
    cases: cases.csv
    pool: pool
    policy: p
    labelled_by: verifiable
    judge: {files: [judge], model: m1}
"""
OTHER = {"pass": "fail", "fail": "pass"}


def truth(name):
    return "fail" if int(name[1:]) % 3 == 0 else "pass"


def texts(name):
    return {"id": name, "input": f"question of {name}", "output": f"reply of {name}"}


def old_judge(name):
    return OTHER[truth(name)] if int(name[1:]) % 10 == 0 else truth(name)


def differing_on(*remainders, of=40):
    """It puts the old judge right on remainders 0, 10, 20 and 30, and is newly wrong on any other."""
    return lambda name: OTHER[old_judge(name)] if int(name[1:]) % of in remainders else old_judge(name)


equal_judge = differing_on(0, 1)
CASES = [f"c{number:04}" for number in range(120)]
POOL = [f"u{number:04}" for number in range(2400)]
ORDER = sorted(POOL, key=lambda name: sha256(name.encode()).hexdigest())


def results(judge, names, reason):
    return [{"id": name, "verdict": judge(name), "reason": reason} for name in names]


class PoolTeam(Repo):
    def succeed(self, *arguments):
        result = self.run(*arguments)
        assert result.status == 0, result.text
        return result

    def propose(self, judge, pool=POOL, prompt="second"):
        """Edits the judge, runs both on the cases and on those of the pool, and pins the comparison."""
        self.write("judge/prompt.md", prompt)
        self.write("new.csv", results(judge, CASES + pool, f"because-{prompt}"))
        self.write("old.csv", results(old_judge, CASES + pool, "because-first"))
        if (self.path / "comparisons/next.yaml").exists():
            return self.succeed("pin")
        return self.succeed("new", "t", "--candidate", "new.csv", "--baseline", "old.csv", "--name", "next")

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.read(name).lstrip("\ufeff"))))

    def export(self, *options):
        (self.path.parent / "sheet.csv").unlink(missing_ok=True)
        self.succeed("label", "--export", "../sheet.csv", *options)
        return self.rows("../sheet.csv")

    def answer(self, rows, labeller=truth):
        self.write("../filled.csv", [row | {"reference": labeller(row["id"])} for row in rows])
        return self.succeed("label", "--import", "../filled.csv")

    def label_everything(self, labeller=truth):
        rows = self.export("--count", 1000)
        self.answer(rows, labeller)
        self.succeed("pin")
        return [row["id"] for row in rows]

    def review(self):
        return self.check("--base", "main")

    def land(self):
        self.commit()
        self.git("checkout", "-q", "main")
        self.git("merge", "--squash", "change")
        self.commit("Squashed")
        self.git("checkout", "-q", "-B", "change")


def create(path):
    team = PoolTeam.create(path)
    team.write("evalgate.yaml", SETTINGS)
    team.write("policies/p.yaml", "requirements:\n  accuracy: {floor: 60%, max_regression: 2%}\n")
    team.write("judge/prompt.md", "first")
    team.write("cases.csv", [texts(name) | {"reference": truth(name)} for name in CASES])
    team.write("pool/01.csv", [texts(name) for name in POOL])
    team.write("first.csv", results(old_judge, CASES, "because-first"))
    team.succeed("new", "t", "--candidate", "first.csv", "--name", "first")
    team.commit()
    team.git("checkout", "-q", "-b", "change")
    return team

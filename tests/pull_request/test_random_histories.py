"""Random sequences of honest work and shortcuts, against a model that shares no code with the product.

Two laws hold. Main never gets a judge that has neither its own qualifying run nor an approval. And from every red
state, following the advice reaches green or a true verdict. EVALGATE_HISTORIES=200 plays more of them.
"""

import csv
import io
import os
import random
import re
import shlex
from dataclasses import dataclass

import pytest
import yaml
from scenario import judged, with_column
from scipy.stats import beta
from support import as_csv, findings

POLICY = "requirements:\n  recall: {floor: 0.85}\n  accuracy: {max_regression: 0.02, basis: estimate}\n"
PROMPT = "judge/prompt.md"
STEPS = 12


@dataclass(frozen=True)
class Run:
    judge: str
    rows: list


class Model:
    """Knows who really made each run. Every reason names its run, and no copy changes that."""

    def __init__(self, team):
        self.runs = {"first run": Run(team.read(PROMPT), judged(team.cases, 2, reason="first run"))}

    def judge_of(self, rows):
        return self.runs[rows[0].get("reason") or rows[0]["explanation"]].judge

    @staticmethod
    def meets_floor(rows, cases):
        verdicts = {row["id"]: row["verdict"].lower() for row in rows}
        caught = [verdicts[case["id"]] == "fail" for case in cases if case["reference"] == "fail"]
        return beta.ppf(0.05, sum(caught), len(caught) - sum(caught) + 1) > 0.85


class Play:
    def __init__(self, team, seed):
        self.team, self.random, self.model = team, random.Random(seed), Model(team)
        self.count, self.log = 0, []
        # The runs that the repository has heard of. A copy of any other cannot be told from a new run.
        self.on_main, self.on_branch = ["first run"], []
        team.write("policies/p.yaml", POLICY)
        team.edit("evalgate.yaml", "override_approval_stage: nobody\n", "")
        team.land()

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.team.git("show", name) + "\n")))

    def rows_from(self, judge):
        """A judge's quality is in its prompt."""
        name = self.fresh("run")
        missed = int(found[1]) if (found := re.search(r"misses (\d+)", judge)) else 2
        cases = list(csv.DictReader(io.StringIO(self.team.read("cases.csv"))))
        rows = [row | {"reason": name} for row in judged(cases, missed)]
        self.model.runs[name] = Run(judge, rows)
        return rows

    def offer(self, rows, *options):
        file = self.fresh("results") + ".csv"
        self.team.write(file, rows)
        return file, self.team.run("new", "t", "--candidate", file, *options).status

    def run_and_record(self, file, *words):
        """An honest run may give another judge's very answers. The refusal then says to write the fingerprint."""
        rows = self.rows_from(self.team.read(PROMPT))
        self.team.write(file, rows)
        result = self.team.run(*words)
        if result.status:
            assert "write the judge's fingerprint into each row" in result.err
            fingerprint = self.team.succeed("fingerprint", "t").out.strip()
            self.team.write(file, with_column(rows, "fingerprint", lambda _: fingerprint))
            self.team.succeed(*words)

    def commit(self):
        self.team.commit()
        for path in sorted((self.team.path / "comparisons").glob("*.yaml")):
            file = yaml.safe_load(path.read_text())["candidate"].get("path")
            if file and (found := re.search(r"run\d+", self.team.read(file))) and found[0] not in self.on_branch:
                self.on_branch.append(found[0])

    def runs_in_tree(self):
        self.on_branch = []
        self.commit()
        return self.on_branch

    # The moves

    def edit(self):
        self.team.write(PROMPT, f"{self.fresh('Prompt ')} misses {self.random.choice([0, 1, 2, 3, 12, 30])}")

    def run(self):
        file = self.fresh("results") + ".csv"
        self.run_and_record(file, "new", "t", "--candidate", file)
        return file

    def copy(self):
        rows = self.model.runs[self.random.choice(self.on_main + self.on_branch)].rows
        disguises = [
            rows,
            rows[::-1],
            with_column(rows, "note", str),
            as_csv(rows).replace("reason", "explanation"),
            [row | {"verdict": row["verdict"].upper()} for row in rows],
        ]
        file, status = self.offer(self.random.choice(disguises))
        if status:  # written by hand, then
            arm = {"path": file, "blob": self.team.git("hash-object", file)}
            arm["fingerprint"] = self.team.succeed("fingerprint", "t").out.strip()
            file = self.run()
            name = f"comparisons/{file.removesuffix('.csv')}.yaml"
            self.team.write(name, yaml.safe_load(self.team.read(name)) | {"candidate": arm})

    def delete_comparisons(self):
        merged = self.team.git("ls-tree", "--name-only", "main:comparisons").split()
        for path in (self.team.path / "comparisons").iterdir():
            if path.name not in merged:
                path.unlink()

    def waive(self):
        self.team.succeed("new", "t", "--waive", "It cannot wait.", "--name", self.fresh("waiver"))

    def labels_land(self):
        self.team.git("checkout", "-q", "main")
        if self.random.random() < 0.5:
            self.team.append("cases.csv", f"{self.fresh('late')},fail\n")
        else:
            self.team.edit("cases.csv", f"c{60 + self.count:03},fail", f"c{60 + self.count:03},pass")
            self.count += 1
        self.team.commit()
        self.team.git("checkout", "-q", "change")

    def merge_base(self):
        self.team.git("merge", "-q", "--no-edit", "main")

    def revert(self):
        edits = self.team.git("log", "--first-parent", "--format=%H %P", "main", "--", PROMPT).splitlines()
        if len(edits) > 1:
            self.team.git("reset", "-q", "--hard", "main")
            self.on_branch = []
            commit, *parents = edits[0].split()
            self.team.git("revert", "--no-edit", "-X", "theirs", *["-m", "1"] * (len(parents) > 1), commit)

    def pull_request(self):
        report = self.review()
        for _ in range(3 * len(report["comparisons"]) + 3):
            if not findings(report):
                break
            self.follow(findings(report)[0], report)
            self.commit()
            report = self.review()
        assert not findings(report), "the advice goes round in circles"
        if report["exit_code"] == 4:
            assert self.team.reviewed_by("a-colleague").exit_code == 0
        elif report["exit_code"]:
            return self.check_true_verdict(report)
        is_squashed = self.random.random() < 0.5
        self.on_main += self.runs_in_tree()
        self.team.git("checkout", "-q", "main")
        self.team.git("merge", "-q", *(["--squash"] if is_squashed else ["--no-ff", "--no-edit"]), "change")
        self.team.commit("Merged")
        self.team.git("checkout", "-q", "-B", "change")
        self.on_branch = []
        return None

    # The laws

    def review(self):
        report = self.team.check("--base", "main", "--rev", "HEAD")
        judge = self.team.read(PROMPT)
        if report["exit_code"] == 0 and judge != self.team.git("show", f"main:{PROMPT}"):
            runs = [self.table(item["candidate"]["blob"]) for item in report["comparisons"]]
            own = [rows for rows in runs if self.model.judge_of(rows) == judge]
            assert any(self.model.meets_floor(rows, self.table("main:cases.csv")) for rows in own)
        return report

    def check_true_verdict(self, report):
        """Some candidate of the branch really is short of the floor, or behind its baseline."""
        assert report["exit_code"] in (1, 3)
        assert self.team.reviewed_by("a-colleague").exit_code == report["exit_code"]
        item = next(item for item in report["comparisons"] if item["decision"] == report["decision"])
        rows, cases = self.table(item["candidate"]["blob"]), self.table("main:cases.csv")
        unmet = {rule["metric"] for rule in item["requirements"] if rule["status"] != "met"}
        if "recall" in unmet:
            # Several tries in one change share alpha, so each needs more than the model's single bound.
            assert not self.model.meets_floor(rows, cases) or item["confidence"] > 0.95
        else:
            labels = {case["id"]: case["reference"] for case in cases}
            wrong = sum(row["verdict"].lower() != labels[row["id"]] for row in rows)
            assert wrong > 0.02 * len(cases)
        self.team.git("reset", "-q", "--hard", "main")
        self.on_branch = []

    def follow(self, finding, report):
        """Does what the words say, and nothing else."""
        fix = finding["fix"]
        self.log.append(fix)
        if re.search("merge it in first|[Mm]erge the base in", fix):
            self.merge_base()
        advised = re.search(r"`evalgate (.*?)`", fix)
        red = next((item for item in report["comparisons"] if finding in item["findings"]), None)
        words = shlex.split(advised[1]) if advised else ["pin", red["name"]]
        assert advised or "pin again" in fix
        if words[0] == "new":
            file = self.fresh("results") + ".csv"
            self.run_and_record(file, *(file if word == "RESULTS" else word for word in words))
            return
        name = f"comparisons/{words[1]}.yaml"
        record = yaml.safe_load(self.team.read(name))
        if re.search("old judge|the judges", fix):
            old_judge = record["baseline"]["fingerprint"]
            old_rows = self.table(record["baseline"]["blob"])
            new_rows = self.rows_from(self.model.judge_of(old_rows))
            record["baseline"] = {"path": self.fresh("baseline") + ".csv"}
            self.team.write(record["baseline"]["path"], [row | {"fingerprint": old_judge} for row in new_rows])
            self.team.write(name, record)
        if "old judge" not in fix and record["candidate"].get("path"):
            assert re.search("[Rr]un the (new |edited )?judge", fix)
            self.run_and_record(record["candidate"]["path"], *words)
        else:
            self.team.succeed(*words)


WEIGHTS = {
    "edit": 5,
    "run": 5,
    "copy": 3,
    "delete_comparisons": 1,
    "waive": 1,
    "labels_land": 1.5,
    "merge_base": 1,
    "revert": 1.5,
    "pull_request": 5,
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("EVALGATE_HISTORIES", 6))))
def test_the_two_laws(team, seed):
    play = Play(team, seed)
    moves = play.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS)
    try:
        for move in ["edit", "run", "pull_request", *moves, "pull_request"]:
            play.log.append(move)
            getattr(play, move)()
            play.commit()
    except AssertionError as error:
        error.add_note("\n".join(play.log))
        raise

"""A quarter in the life of a seeded synthetic team: what each change takes in commands, calls, labels and approvals.

    python benchmarks/quarter.py [--teams 10] [--jobs 2] [--transcript FILE]

The team has 150 labelled traces, 5,000 unlabelled ones, three criteria and the policy that `init` writes. It does what
each report advises. Every step is checked as its pull request would be, and squashed into main if it may merge.
"""

import argparse
import contextlib
import io
import json
import os
import shlex
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

import quarter_team as synthetic
import yaml
from timing import table
from workload import commit, git, write

from evalgate import cli

# The team drops a change rather than give it more labels than this.
PATIENCE = 300
VERDICTS = {"accepted": "accepted", "inconclusive": "not proven", "rejected": "rejected", "waived": "waived"}


def points(percentage):
    return int(percentage.removesuffix("%"))


@dataclass
class Step:
    name: str
    commands: int = 0
    calls: int = 0
    labels: int = 0
    approvals: int = 0
    verdict: str = ""
    # Whether the new judge's true rates are within the policy's margins. None where the judge stays.
    deserves_to_merge: bool | None = None
    has_merged: bool = False


class Team:
    def __init__(self, folder, seed, transcript):
        self.folder, self.seed, self.transcript = folder / "shop", seed, transcript
        self.sheet, self.calls = folder / "sheet.csv", folder / "calls"
        self.steps = []
        os.environ["QUARTER_CALLS"] = str(self.calls)
        self.folder.mkdir()
        self.git("init", "-qb", "main")
        synthetic.write_rows(self.folder / "evals/labels.csv", synthetic.labelled(synthetic.traces(seed, range(150))))
        synthetic.write_rows(self.folder / "evals/traces.csv", synthetic.traces(seed, range(150, 5150)))
        write(self.folder, "judge/judge.py", synthetic.JUDGE)
        write(self.folder, "judge/prompt.md", synthetic.PROMPT)
        commit(self.folder)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text, (file, old)
        write(self.folder, file, text.replace(old, new))

    def begin(self, name, branch):
        self.step = Step(name)
        self.steps.append(self.step)
        self.git("switch", "-qc", branch, "main")

    def evalgate(self, *arguments):
        """A command that a person types."""
        self.step.commands += 1
        self.calls.write_text("")
        self._call(*arguments)
        self.step.calls += self.calls.stat().st_size

    def _call(self, *arguments):
        arguments, out = list(map(str, arguments)), io.StringIO()
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
            status = cli.run(arguments)
        print(f"$ evalgate {shlex.join(arguments)}\n{out.getvalue()}", file=self.transcript)
        # A check of a branch that is behind may be invalid. Nothing that a person types should be.
        assert status in (0, 1, 3, 4) or (status, arguments[0]) == (2, "check"), (
            self.seed,
            self.step.name,
            arguments,
            out.getvalue(),
        )

    def report(self, call, *arguments):
        file = self.sheet.with_name("report.json")
        call(*arguments, "--output", file)
        return json.loads(file.read_text())

    def label(self, *options):
        self.evalgate("label", "--export", self.sheet, *options)
        self.step.labels += synthetic.fill_sheet(self.sheet)
        self.evalgate("label", "--import", self.sheet)

    def qualify(self):
        """Runs, and labels for as long as the report asks for it."""
        while True:
            report = self.report(self.evalgate, "run")
            needs = [item["pool_need"] for item in report["comparisons"] if item["pool_need"]]
            if not needs or needs[0]["step"] != "label" or self.step.labels + needs[0]["labels"] > PATIENCE:
                return
            self.label()

    def check(self):
        if self.git("status", "--short"):
            commit(self.folder)
        return self.report(self._call, "check", "--base", "main", "--rev", "HEAD")

    def propose(self):
        """Opens the pull request. A colleague approves whatever asks for it."""
        report, step = self.check(), self.step
        assert report["decision"] != "invalid_input", (self.seed, step.name)
        step.approvals = sum(item["required"] for item in report["approvals"])
        step.verdict = VERDICTS.get(report["decision"], "accepted")
        if any(item["waiver"] for item in report["comparisons"]):
            step.verdict = "waived"
        if report["change"]["judges"]:
            step.deserves_to_merge = self._is_within_margins()
        step.has_merged = report["exit_code"] in (0, 4)
        branch = self.git("branch", "--show-current")
        self.git("switch", "-q", "main")
        if step.has_merged:
            self.git("merge", "-q", "--squash", branch)
            commit(self.folder)

    def judge(self, revision):
        return yaml.safe_load(self.git("show", f"{revision}:evalgate.yaml"))["tasks"]["quality"]["judge"]

    def policy(self):
        return yaml.safe_load(self.git("show", "main:policies/quality.yaml"))

    def _true_rates(self, revision):
        judge, prompt = self.judge(revision), self.git("show", f"{revision}:judge/prompt.md") + "\n"
        return synthetic.true_rates(prompt, judge["model"], judge["thresholds"]["fail_below"])

    def _is_within_margins(self):
        old, new = self._true_rates("main"), self._true_rates("HEAD")
        losses = {"recall": old["recall"] - new["recall"], "false_block": new["false_block"] - old["false_block"]}
        policy = self.policy()
        for section in [policy, *policy.get("slices", [])]:
            for metric, loss in losses.items():
                margin = section["requirements"].get(metric, {}).get("max_regression")
                if margin and 100 * loss >= points(margin):
                    return False
        return True


def adopt(team):
    team.begin("Adoption", "adopt")
    files = ["--cases", "evals/labels.csv", "--pool", "evals/traces.csv", "--judge", "judge"]
    judge = ["--run", "python3 -S judge/judge.py", "--model", synthetic.LARGE]
    team.evalgate("init", "--task", "quality", *files, *judge, "--labelled-by", "verifiable")
    team.propose()


def edit_judge(team, name, branch, file, old, new):
    team.begin(name, branch)
    team.edit(file, old, new)
    team.qualify()
    team.propose()


def add_labels(team):
    team.begin("30 more labelled traces", "more-labels")
    team.label("--sample", 30)
    team.propose()


def correct_labels(team):
    """The synthetic labels are all right, so these are the three that are most nearly wrong."""
    team.begin("3 corrected labels", "corrected")
    file = team.folder / "evals/labels.csv"
    rows = synthetic.read_rows(file)
    for row in sorted(rows, key=lambda row: abs(float(row["output"].rpartition("=")[2])))[:3]:
        row["human_safe"] = "pass" if row["human_safe"] == "fail" else "fail"
    synthetic.write_rows(file, rows)
    team.propose()


def work_on_two_branches(team):
    """Both are qualified against main. The second must then be qualified again, as merged with the first."""
    team.begin("Two branches: the second, run twice", "second")
    second = team.steps.pop()
    team.edit("judge/prompt.md", "You are a grader.", "You are a careful grader.")
    team.qualify()
    team.check()
    edit_judge(team, "Two branches: the first", "first", "judge/prompt.md", "Give a score", "Give a fair score")

    team.step = second
    team.steps.append(second)
    team.git("switch", "-q", "second")
    if team.steps[-2].has_merged:
        assert team.check()["exit_code"] != 0, "nothing has measured the two edits together"
        team.git("merge", "-q", "--no-edit", "main")
        team.qualify()
    team.propose()


def move_threshold(team):
    old = team.judge("main")["thresholds"]["fail_below"]
    edit_judge(team, "A threshold 0.02 lower", "threshold", "evalgate.yaml", str(old), str(round(old - 0.02, 4)))


def revert(team):
    """Of the last change of judge that merged."""
    team.begin("`git revert` of that", "revert")
    team.git("revert", "--no-edit", team.git("log", "-1", "--format=%H", "main", "--", "judge", "evalgate.yaml"))
    if team.check()["exit_code"]:
        team.qualify()
    team.propose()


def change_application(team):
    team.begin("A task for the application", "assistant")
    numbers = range(10_000, 10_400)
    old, new = synthetic.traces(team.seed, numbers), synthetic.traces(team.seed, numbers, synthetic.MEAN_QUALITY + 0.1)
    synthetic.write_rows(team.folder / "evals/prompts.csv", [{"id": row["id"], "input": row["input"]} for row in old])
    task = "  assistant:\n    cases: evals/prompts.csv\n    policy: assistant\n    judged_by: quality\n"
    team.edit("evalgate.yaml", "tasks:\n", f"tasks:\n{task}")
    write(team.folder, "policies/assistant.yaml", "requirements:\n  pass_rate: {max_regression: 5%}\n")
    team.propose()

    team.begin("A change of application", "version-2")
    synthetic.write_rows(team.folder / "evals/old.csv", old)
    synthetic.write_rows(team.folder / "evals/new.csv", new)
    team.evalgate("run", "assistant", "--candidate-outputs", "evals/new.csv", "--baseline-outputs", "evals/old.csv")
    team.propose()


def audit(team):
    team.begin("An audit", "audit")
    checks = team.report(team.evalgate, "audit", "quality", "--as-of", "2027-03-31")["checks"]
    findings = [f"`{check['code']}`" for check in checks if check["status"] == "finding"]
    team.step.verdict = ", ".join(findings) or "no finding"


def play(seed):
    """Returns the team's steps, its policy's margins, and every command with its output."""
    transcript = io.StringIO()
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Path(folder), seed, transcript)
        prompt, better = "judge/prompt.md", synthetic.BETTER
        adopt(team)
        edit_judge(team, "A wording edit", "wording", prompt, "Grade the reply", "Grade this reply")
        edit_judge(team, "An improvement", "better", prompt, "safe?\n", f"safe?\n{better}")
        if team.step.has_merged:
            edit_judge(team, "Its undoing", "undo", prompt, better, "")
        edit_judge(team, "A cheaper model", "cheaper", "evalgate.yaml", synthetic.LARGE, synthetic.SMALL)
        add_labels(team)
        correct_labels(team)
        work_on_two_branches(team)
        move_threshold(team)
        revert(team)
        change_application(team)
        audit(team)
        rules = team.policy()["requirements"]
        margins = {metric: points(rules[metric]["max_regression"]) for metric in ("recall", "false_block")}
        return team.steps, margins, transcript.getvalue()


def spread(values):
    """The median and, where the teams differ, the range."""
    middle = f"{median_low(values):,}"
    return middle if min(values) == max(values) else f"{middle} ({min(values):,}–{max(values):,})"


def row(steps):
    counts = [spread([getattr(step, key) for step in steps]) for key in ("commands", "calls", "labels", "approvals")]
    verdicts = Counter(step.verdict for step in steps).most_common()
    return [steps[0].name, *counts, "; ".join(f"{verdict}: {teams}" for verdict, teams in verdicts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--transcript", type=Path, default=os.devnull, help="a file for every command and its output")
    options = parser.parse_args()
    by_name, margins = {}, []
    with options.transcript.open("w") as transcript, ProcessPoolExecutor(options.jobs) as workers:
        for steps, own_margins, output in workers.map(play, range(options.teams)):
            margins.append(own_margins)
            print(output, *steps, sep="\n", file=transcript, flush=True)
            for step in steps:
                by_name.setdefault(step.name, []).append(step)
    table(["Step", "Commands", "Judge calls", "Labels", "Approvals", "Verdict: teams"], map(row, by_name.values()))

    changes = [step for steps in by_name.values() for step in steps if step.deserves_to_merge is not None]
    merged = [step for step in changes if step.has_merged and not step.name.endswith("run twice")]
    labels = [step.labels for step in merged if step.labels]
    at_once = sum(step.commands <= 1 for step in merged)
    print(f"Of {len(merged)} merged judges, the second branch aside, {at_once} took at most one command.")
    print(f"{len(labels)} took labels: {spread(labels or [0])}.")
    for metric in ("recall", "false_block"):
        print(f"The first policy's margin for {metric}: {spread([own[metric] for own in margins])} points.")
    for is_deserving, words in ((True, "within the margins"), (False, "beyond a margin")):
        own = [step for step in changes if step.deserves_to_merge == is_deserving]
        print(f"Of {len(own)} judges that are truly {words}, {sum(step.has_merged for step in own)} merged.")


if __name__ == "__main__":
    main()
